//! Text for a terminal.

use super::line::{Line, Tone};
use super::page::Page;

pub(super) fn write(page: &Page, color: bool) -> String {
    let mut terminal = Terminal::new(color);
    for section in &page.sections {
        terminal.line("", &section.title);
        for line in &section.lines {
            match line.tone.mark() {
                Some(mark) => terminal.line(&format!("    {mark} "), line),
                None if line.tone == Tone::Hunk => terminal.line("    ", line),
                None => terminal.line("  ", line),
            }
        }
        terminal.text.push('\n');
    }
    terminal.line("", &page.summary);
    terminal.text
}

/// Collects lines, with ANSI colours if they are wanted.
pub(super) struct Terminal {
    pub text: String,
    color: bool,
}

impl Terminal {
    pub fn new(color: bool) -> Self {
        Self {
            text: String::new(),
            color,
        }
    }

    pub fn line(&mut self, prefix: &str, line: &Line) {
        self.paint(line.tone, &[prefix, line.text()].concat());
        self.paint(Tone::Quiet, &line.remarks());
        self.text.push('\n');
    }

    fn paint(&mut self, tone: Tone, text: &str) {
        match ansi_style(tone) {
            Some(style) if self.color && !text.is_empty() => {
                self.text.extend(["\x1b[", style, "m", text, "\x1b[0m"]);
            }
            _ => self.text.push_str(text),
        }
    }
}

fn ansi_style(tone: Tone) -> Option<&'static str> {
    match tone {
        Tone::Field => Some("1"),
        Tone::Removed => Some("31"),
        Tone::Added => Some("32"),
        Tone::Context => None,
        Tone::Hunk => Some("36"),
        Tone::Quiet => Some("2"),
        Tone::Warning => Some("33"),
        Tone::Error => Some("1;31"),
    }
}

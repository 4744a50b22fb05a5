//! Text for a terminal.

use super::line::{Line, Tone};
use super::outline::Outline;

pub(super) fn write(outline: &Outline, color: bool) -> String {
    let mut screen = Screen::new(color);
    for section in &outline.sections {
        screen.line("", &section.title);
        for line in &section.lines {
            match line.tone.mark() {
                Some(mark) => screen.line(&format!("    {mark} "), line),
                None if line.tone == Tone::Hunk => screen.line("    ", line),
                None => screen.line("  ", line),
            }
        }
        screen.text.push('\n');
    }
    screen.line("", &outline.summary);
    screen.text
}

pub(super) struct Screen {
    pub text: String,
    color: bool,
}

impl Screen {
    pub fn new(color: bool) -> Self {
        Self {
            text: String::new(),
            color,
        }
    }

    pub fn line(&mut self, prefix: &str, line: &Line) {
        self.paint(line.tone, &[prefix, line.text()].concat());
        self.paint(Tone::Quiet, &line.aside());
        self.text.push('\n');
    }

    fn paint(&mut self, tone: Tone, text: &str) {
        match ansi_style(tone).filter(|_| self.color && !text.is_empty()) {
            Some(style) => self.text.extend(["\x1b[", style, "m", text, "\x1b[0m"]),
            None => self.text.push_str(text),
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

//! Text for a terminal.

use super::line::{Line, Tone};
use super::page::Page;

/// The verdict and the plan.
pub(super) fn write_plan(page: &Page, color: bool) -> Terminal {
    let mut terminal = Terminal::new(color);
    terminal.line("", &page.verdict);
    for line in page.plan_lines() {
        terminal.line("", &line);
    }
    terminal
}

/// The details push the plan off the screen, so the verdict is repeated below them.
pub(super) fn write(page: &Page, color: bool) -> String {
    let mut terminal = write_plan(page, color);
    if page.plan.is_empty() && page.sections.is_empty() {
        return terminal.text;
    }
    for section in &page.sections {
        terminal.text.push('\n');
        terminal.line("", &section.title);
        for line in section.lines.iter().chain(&section.pointer()) {
            match line.tone.mark() {
                Some(mark) => terminal.line(&format!("    {mark} "), line),
                None if line.tone == Tone::Hunk => terminal.line("    ", line),
                None => terminal.line("  ", line),
            }
        }
    }
    terminal.text.push('\n');
    for line in &page.failures {
        terminal.line("", line);
    }
    terminal.line("", &Line::new(page.verdict.tone, page.verdict.text()));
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
        Tone::Changed | Tone::Warning => Some("33"),
        Tone::Error => Some("1;31"),
    }
}

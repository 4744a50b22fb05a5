//! An HTML fragment with inline styles and no scripts, for a notebook or a page.

use super::escape;
use super::line::{Line, Tone};
use super::page::Page;

/// A report with more sections than this starts with them folded.
const OPEN_SECTIONS: usize = 10;

const START_LINES: &str = "<pre style=\"margin:.3em 0 .8em 1.2em;white-space:pre-wrap\">";

pub(super) fn write(page: &Page) -> String {
    let mut html = format!(
        "<div class=\"kubedelta\">\n<p>{}</p>\n",
        spans("", &page.verdict)
    );
    let plan = page.plan_lines();
    if !plan.is_empty() {
        html.push_str(START_LINES);
        for line in &plan {
            html.extend([&spans("", line), "\n"]);
        }
        html.push_str("</pre>\n");
    }
    let is_open = page.sections.len() <= OPEN_SECTIONS;
    let attribute = if is_open { " open" } else { "" };
    for section in &page.sections {
        let title = spans("", &section.title);
        html.extend(["<details", attribute, "><summary>", &title, "</summary>"]);
        html.push_str(START_LINES);
        for line in section.lines.iter().chain(&section.pointer()) {
            let prefix = match line.tone.mark() {
                Some(mark) => format!("  {mark} "),
                None => String::new(),
            };
            html.extend([&spans(&prefix, line), "\n"]);
        }
        html.push_str("</pre></details>\n");
    }
    html + "</div>\n"
}

fn spans(prefix: &str, line: &Line) -> String {
    span(line.tone, &[prefix, line.text()].concat()) + &span(Tone::Quiet, &line.remarks())
}

fn span(tone: Tone, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    format!(
        "<span style=\"{}\">{}</span>",
        css(tone),
        escape::html(text)
    )
}

/// The backgrounds are translucent, which suits both light and dark pages.
fn css(tone: Tone) -> &'static str {
    match tone {
        Tone::Field => "font-weight:bold",
        Tone::Removed => "background:#f003",
        Tone::Added => "background:#0b03",
        Tone::Context => "opacity:.85",
        Tone::Hunk | Tone::Quiet => "opacity:.65",
        Tone::Changed | Tone::Warning => "background:#fb03",
        Tone::Error => "background:#f003;font-weight:bold",
    }
}

//! An HTML fragment with inline styles and no scripts, for a notebook or a page.

use super::escape;
use super::line::{Line, Tone};
use super::page::Page;

/// A report with more sections than this starts with them folded.
const OPEN_SECTIONS: usize = 10;

pub(super) fn write(page: &Page) -> String {
    let mut html = format!(
        "<div class=\"kubedelta\">\n<p>{}</p>\n",
        spans("", &page.summary)
    );
    for section in page.errors_first() {
        let title = spans("", &section.title);
        if section.lines.is_empty() {
            html.extend(["<div>", &title, "</div>\n"]);
            continue;
        }
        let is_open = section.has_error() || page.sections.len() <= OPEN_SECTIONS;
        html.push_str(&start_details(&title, is_open));
        html.push_str("<pre style=\"margin:.3em 0 .8em 1.2em;white-space:pre-wrap\">");
        for line in &section.lines {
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

/// Starts a section that can be folded. The title must be HTML already.
pub(super) fn start_details(title: &str, is_open: bool) -> String {
    let attribute = if is_open { " open" } else { "" };
    format!("<details{attribute}><summary>{title}</summary>")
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
        Tone::Warning => "background:#fb03",
        Tone::Error => "background:#f003;font-weight:bold",
    }
}

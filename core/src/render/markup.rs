//! Markdown and HTML, which both fold a section with `<details>`.

use super::escape;
use super::line::{Line, Tone};
use super::outline::{Outline, Section};
use super::phrases::count;

/// Users' text appears only in code, where Markdown, mentions and issue references do nothing.
pub(super) fn markdown(outline: &Outline, max_length: Option<usize>) -> String {
    let omission = |sections| {
        format!(
            "\n_{} left out to fit the length limit._\n",
            count(sections, "section")
        )
    };
    let mut page = format!("**{}**\n", outline.summary.text());
    let limit = max_length.map_or(usize::MAX, |length| {
        length.saturating_sub(omission(outline.sections.len()).len())
    });
    let mut left_out = 0;
    for section in errors_first(outline) {
        let block = markdown_section(section);
        if page.len() + block.len() <= limit {
            page.push_str(&block);
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        page.push_str(&omission(left_out));
    }
    page
}

fn errors_first(outline: &Outline) -> impl Iterator<Item = &Section> {
    let sections = outline.sections.iter();
    sections
        .clone()
        .filter(|section| section.has_error())
        .chain(sections.filter(|section| !section.has_error()))
}

fn markdown_section(section: &Section) -> String {
    let title = format!(
        "<code>{}</code>",
        escape::html(&[section.title.text(), &section.title.aside()].concat())
    );
    if section.lines.is_empty() {
        return format!("\n<p>{title}</p>\n");
    }
    let mut code = String::new();
    for line in &section.lines {
        // The marks are those that highlighters know in a `diff` block.
        let mark = match line.tone {
            Tone::Hunk => "",
            Tone::Added => "+   ",
            Tone::Removed => "-   ",
            Tone::Context => "    ",
            Tone::Field => "  ",
            Tone::Quiet => "# ",
            Tone::Warning | Tone::Error => "! ",
        };
        code.extend([mark, line.text(), &line.aside(), "\n"]);
    }
    let fence = escape::fence(&code);
    format!(
        "\n{}\n\n{fence}diff\n{code}{fence}\n\n</details>\n",
        details(section.has_error(), &title)
    )
}

fn details(open: bool, title: &str) -> String {
    format!(
        "<details{}><summary>{title}</summary>",
        if open { " open" } else { "" }
    )
}

/// A report with more sections than this starts folded.
const OPEN_SECTIONS: usize = 10;

pub(super) fn html(outline: &Outline) -> String {
    let mut page = format!(
        "<div class=\"kubedelta\">\n<p>{}</p>\n",
        span("", &outline.summary)
    );
    for section in errors_first(outline) {
        let title = span("", &section.title);
        if section.lines.is_empty() {
            page.extend(["<div>", &title, "</div>\n"]);
            continue;
        }
        page.push_str(&details(
            section.has_error() || outline.sections.len() <= OPEN_SECTIONS,
            &title,
        ));
        page.push_str("<pre style=\"margin:.3em 0 .8em 1.2em;white-space:pre-wrap\">");
        for line in &section.lines {
            let mark = line
                .tone
                .mark()
                .map(|mark| format!("  {mark} "))
                .unwrap_or_default();
            page.extend([&span(&mark, line), "\n"]);
        }
        page.push_str("</pre></details>\n");
    }
    page + "</div>\n"
}

fn span(prefix: &str, line: &Line) -> String {
    let styled = |tone, text: &str| match text {
        "" => String::new(),
        _ => format!(
            "<span style=\"{}\">{}</span>",
            css(tone),
            escape::html(text)
        ),
    };
    styled(line.tone, &[prefix, line.text()].concat()) + &styled(Tone::Quiet, &line.aside())
}

/// Translucent backgrounds, which suit both light and dark pages.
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

//! Markdown for a pull request. Users' text appears only in code, where Markdown's own syntax,
//! mentions and references do nothing.

use super::line::Tone;
use super::page::{Page, Section};
use super::phrases::count;
use super::{escape, html};

pub(super) fn write(page: &Page, max_length: Option<usize>) -> String {
    // There must be room left to say that every section was left out.
    let limit = match max_length {
        Some(length) => length.saturating_sub(omission(page.sections.len()).len()),
        None => usize::MAX,
    };
    let mut markdown = format!("**{}**\n", page.summary.text());
    let mut left_out = 0;
    for section in page.errors_first() {
        let block = write_section(section);
        if markdown.len() + block.len() <= limit {
            markdown.push_str(&block);
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        markdown.push_str(&omission(left_out));
    }
    markdown
}

fn omission(sections: usize) -> String {
    format!(
        "\n_{} left out to fit the length limit._\n",
        count(sections, "section")
    )
}

fn write_section(section: &Section) -> String {
    let title = [section.title.text(), &section.title.remarks()].concat();
    let title = format!("<code>{}</code>", escape::html(&title));
    if section.lines.is_empty() {
        return format!("\n<p>{title}</p>\n");
    }
    let mut code = String::new();
    for line in &section.lines {
        code.extend([mark(line.tone), line.text(), &line.remarks(), "\n"]);
    }
    let start = html::start_details(&title, section.has_error());
    let fence = escape::fence(&code);
    format!("\n{start}\n\n{fence}diff\n{code}{fence}\n\n</details>\n")
}

/// These are the marks that highlighters know in a `diff` block.
fn mark(tone: Tone) -> &'static str {
    match tone {
        Tone::Hunk => "",
        Tone::Added => "+   ",
        Tone::Removed => "-   ",
        Tone::Context => "    ",
        Tone::Field => "  ",
        Tone::Quiet => "# ",
        Tone::Warning | Tone::Error => "! ",
    }
}

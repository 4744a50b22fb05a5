//! Markdown for a pull request. Users' text appears only in code, where Markdown's own syntax,
//! mentions and references do nothing.

use super::escape;
use super::line::{Line, Tone};
use super::page::Page;
use super::phrases::count;
use super::sections::Section;

/// Under a limit, one section may take a quarter of the room, and never has to do with less than
/// this many bytes. So one huge section does not crowd out all that is less dangerous.
const MIN_SECTION_BYTES: usize = 4096;

/// There is always room for the line that says what was left out.
const OMISSION_BYTES: usize = 100;

/// For a limit that has room for little more than the verdict.
const REST_OMITTED: &str = "\n_The rest is left out._\n";

/// Where the whole does not fit, a line is cut after this many characters.
const MAX_LINE_LENGTH: usize = 300;

pub(super) fn write(mut page: Page, max_length: Option<usize>) -> String {
    let whole = |page: &Page| {
        let mut markdown = verdict_and_plan(page);
        for section in &page.sections {
            markdown.push_str(&details(section, &section.lines, section.pointer()));
        }
        markdown
    };
    let uncut = whole(&page);
    let Some(limit) = max_length.filter(|&limit| uncut.len() > limit) else {
        return uncut;
    };
    page.cut_lines(MAX_LINE_LENGTH);
    let with_short_lines = whole(&page);
    if with_short_lines.len() <= limit {
        return with_short_lines;
    }
    let start = verdict_and_plan(&page);
    let room = limit.saturating_sub(OMISSION_BYTES);
    match room.checked_sub(start.len()) {
        Some(room) => start + &most_dangerous_sections(&page.sections, room),
        None => terse_plan(&page, limit),
    }
}

fn verdict_and_plan(page: &Page) -> String {
    let mut verdict = format!("**{}**", page.verdict.text());
    let remarks = page.verdict.remarks();
    if !remarks.is_empty() {
        verdict.extend([" <code>", &escape::html(remarks.trim()), "</code>"]);
    }
    verdict + "\n" + &plan_block(&page.plan_lines())
}

/// The first sections, as many as fit.
fn most_dangerous_sections(sections: &[Section], room: usize) -> String {
    let share = (room / 4).max(MIN_SECTION_BYTES);
    let mut blocks = Vec::new();
    let mut used = 0;
    for section in sections {
        let Some(block) = shortened(section, share.min(room - used), section.pointer()) else {
            break;
        };
        used += block.len();
        blocks.push(block);
    }
    let (kept, cut) = sections.split_at(blocks.len());
    let Some(first_cut) = cut.first() else {
        return blocks.concat() + &omission("Some lines");
    };

    // A resource's shared sections stand before its own or right after it. So only the last
    // resource that is kept can point at one that is cut.
    let last_own = kept.iter().zip(&mut blocks).rfind(|(it, _)| !it.is_shared);
    if let Some((section, block)) = last_own
        && first_cut.is_shared
        && section.shared_changes > 0
    {
        let note = Line::new(Tone::Quiet, "more changes left out");
        *block = shortened(section, block.len(), Some(note)).unwrap_or_default();
    }
    blocks.concat() + &omission(&count(cut.len(), "section"))
}

/// As much of a section as fits. It is `None` once the room is too small to show a field and its
/// values. `ending` follows the section if that is whole.
fn shortened(section: &Section, room: usize, ending: Option<Line>) -> Option<String> {
    let with_lines = |number: usize| {
        let (kept, cut) = section.lines.split_at(number);
        if cut.is_empty() {
            return details(section, kept, ending.clone());
        }
        let left_out = format!("{} left out", count(cut.len(), "more line"));
        details(section, kept, Some(Line::new(Tone::Quiet, &left_out)))
    };
    let all = section.lines.len();
    let number = most_that_fit(all, |number| with_lines(number).len() <= room)?;
    (number >= all.min(3) || room >= MIN_SECTION_BYTES).then(|| with_lines(number))
}

/// The plan with only its names and codes, and then without its least dangerous lines.
fn terse_plan(page: &Page, limit: usize) -> String {
    let verdict = format!("**{}**\n", page.verdict.text());
    let lines: Vec<Line> = page.plan.iter().map(|step| step.terse.clone()).collect();
    let with_lines = |number: usize| {
        let (kept, cut) = lines.split_at(number);
        let left_out = match cut.len() {
            0 => "Details".into(),
            cut => format!("{} of the plan and all details", count(cut, "line")),
        };
        [verdict.as_str(), &plan_block(kept), &omission(&left_out)].concat()
    };
    match most_that_fit(lines.len(), |number| with_lines(number).len() <= limit) {
        Some(number) => with_lines(number),
        None if verdict.len() + REST_OMITTED.len() <= limit => verdict + REST_OMITTED,
        None => verdict,
    }
}

/// The greatest number, up to `all`, for which `fits` holds. It must hold for all smaller ones.
fn most_that_fit(all: usize, fits: impl Fn(usize) -> bool) -> Option<usize> {
    if fits(all) {
        return Some(all);
    }
    let numbers: Vec<usize> = (0..all).collect();
    numbers.partition_point(|&it| fits(it)).checked_sub(1)
}

fn omission(what: &str) -> String {
    format!("\n_{what} left out to fit the length limit._\n")
}

fn plan_block(lines: &[Line]) -> String {
    let mut code = String::new();
    for line in lines {
        let mark = match line.tone {
            Tone::Added => "+ ",
            Tone::Removed | Tone::Error => "- ",
            Tone::Changed => "! ",
            _ => "# ",
        };
        code.extend([mark, line.text(), &line.remarks(), "\n"]);
    }
    if code.is_empty() { code } else { fenced(&code) }
}

fn details(section: &Section, lines: &[Line], last: Option<Line>) -> String {
    let title = escape::html(section.title.text());
    let mut code = String::new();
    for line in lines.iter().chain(&last) {
        code.extend([mark(line.tone), line.text(), &line.remarks(), "\n"]);
    }
    let code = fenced(&code);
    format!("\n<details><summary><code>{title}</code></summary>\n{code}\n</details>\n")
}

fn fenced(code: &str) -> String {
    let fence = escape::fence(code);
    format!("\n{fence}diff\n{code}{fence}\n")
}

/// These are the marks that highlighters know in a `diff` block.
fn mark(tone: Tone) -> &'static str {
    match tone {
        Tone::Hunk => "",
        Tone::Added => "+   ",
        Tone::Removed => "-   ",
        Tone::Changed => "!   ",
        Tone::Context => "    ",
        Tone::Field => "  ",
        Tone::Quiet => "# ",
        Tone::Warning | Tone::Error => "! ",
    }
}

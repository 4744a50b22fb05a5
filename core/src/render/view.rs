//! A report as plain data, for the npm package's `<kubedelta-report>` to draw. The overview is
//! small, and the rest is asked for one resource at a time.

use serde::Serialize;

use super::basis::Basis;
use super::block_string::BlockString;
use super::entry::{self, DisplayStatus, Entry};
use super::line::{Line, Tone};
use super::paragraphs::{self, Notice, Paragraph};
use super::{Options, change_names, line_diff, page, phrases, plan, sections, summary};
use crate::error::Error;
use crate::report::{Diagnostic, Range, Report, Resource, Severity};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    /// The summary's whole line, which is `headline` and then `counts`.
    verdict: Line,
    headline: String,
    counts: String,
    /// Nothing changes, and the verdict has no caveat.
    is_clean: bool,
    basis: Option<Line>,
    /// The errors that belong to no resource.
    errors: Vec<Block>,
    /// The most dangerous is the first.
    cards: Vec<Card>,
    notes: Vec<Block>,
    unchecked: Vec<Block>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Card {
    /// The index in the report.
    resource: usize,
    /// For a renaming, the index of the resource that has the old name.
    former: Option<usize>,
    outcome: &'static str,
    /// The name, in the tone of the outcome and with the plan's remarks.
    title: Line,
    /// What the title starts with.
    kind: String,
    /// The effects and the caveats.
    findings: String,
    is_in_plan: bool,
    errors: Vec<Block>,
    warnings: usize,
}

/// A paragraph, such as one change or one diagnostic.
#[derive(Serialize)]
pub struct Block {
    lines: Vec<LineWithRange>,
    location: Option<String>,
    range: Option<Range>,
    notice: Option<Notice>,
}

#[derive(Serialize)]
struct LineWithRange {
    line: Line,
    /// Only a changed line of a block string has a range of its own.
    range: Option<Range>,
}

/// A hunk of the line diff. `before` and `after` are its first line numbers, counted from 1.
#[derive(Serialize)]
pub struct Hunk {
    before: usize,
    after: usize,
    lines: Vec<Line>,
}

/// `option_labels` has pairs of an option's name and what the UI calls that option.
pub fn options(verbose: bool, option_labels: Vec<(String, String)>) -> Options {
    Options {
        verbose,
        option_labels,
        ..Options::default()
    }
}

/// It reads neither the report's objects nor the values of its changes.
pub fn overview(report: &Report, options: &Options) -> Overview {
    let entries = entry::most_dangerous_first(report);
    let basis = Basis::of(&entries);
    let mut cards = Vec::with_capacity(entries.len());
    for entry in &entries {
        let resource = entry.resource;
        let mut title = Line::new(entry.status.tone(), &phrases::name(resource));
        let changes = change_names::count_of(entry);
        plan::add_remarks(&mut title, entry, &changes, &basis);
        let is_warning = |it: &&Diagnostic| it.severity == Severity::Warning;
        cards.push(Card {
            resource: entry.position,
            former: entry.former.map(|(position, _)| position),
            outcome: entry.status.word(),
            title,
            kind: super::escape::controls(&phrases::qualified_kind(resource)),
            findings: super::escape::controls(&plan::findings(resource)),
            is_in_plan: plan::is_listed(entry),
            errors: errors(&resource.diagnostics, options),
            warnings: resource.diagnostics.iter().filter(is_warning).count(),
        });
    }
    let notes = sections::general(report, &entries, |_| true, options);
    let unchecked = report.unchecked.iter();
    let unchecked = unchecked.map(|gap| paragraphs::of_unchecked(gap, options));
    let headline = summary::verdict(report);
    Overview {
        verdict: page::verdict(report, options),
        is_clean: headline == summary::NO_CHANGES,
        headline: headline + ".",
        counts: summary::counts(report),
        basis: basis.line(&entries, options),
        errors: errors(&report.diagnostics, options),
        cards,
        notes: notes.into_iter().map(block).collect(),
        unchecked: unchecked.map(block).collect(),
    }
}

/// All that there is to say about a resource but its errors, which its card has.
pub fn details(resource: &Resource, options: &Options) -> Vec<Block> {
    let entry = Entry {
        resource,
        position: 0,
        status: DisplayStatus::of(resource),
        former: None,
    };
    let mut paragraphs = paragraphs::of_entry(&entry, |_| true, options);
    // A card has room for the ignored changes that a page only counts.
    if !options.verbose {
        paragraphs.extend(resource.ignored.iter().map(paragraphs::of_ignored));
    }

    let block_strings: Vec<_> = entry
        .changes()
        .iter()
        .filter_map(BlockString::of)
        .filter(BlockString::looks_literal)
        .collect();
    let mut blocks = Vec::with_capacity(paragraphs.len());
    for paragraph in paragraphs {
        let range = paragraph.range.as_ref();
        let ranges = match block_strings.iter().find(|it| Some(it.range) == range) {
            Some(block_string) => block_string.ranges(&paragraph.lines),
            None => Vec::new(),
        };
        let mut block = block(paragraph);
        for (line, range) in block.lines.iter_mut().zip(ranges) {
            line.range = range;
        }
        blocks.push(block);
    }
    blocks
}

/// The line diff of a resource's objects. Two sides that are equal are one hunk of context.
pub fn sides(resource: &Resource, options: &Options) -> Result<Vec<Hunk>, Error> {
    let texts = super::sides(resource)?;
    let mut hunks = Vec::new();
    for hunk in line_diff::hunks(&texts.before, &texts.after, options.context) {
        hunks.push(Hunk {
            before: hunk.before.start + 1,
            after: hunk.after.start + 1,
            lines: hunk.lines,
        });
    }
    if hunks.is_empty() {
        let lines = texts.after.split_terminator('\n');
        hunks.push(Hunk {
            before: 1,
            after: 1,
            lines: lines.map(|text| Line::new(Tone::Context, text)).collect(),
        });
    }
    Ok(hunks)
}

fn errors(diagnostics: &[Diagnostic], options: &Options) -> Vec<Block> {
    let mut blocks = Vec::new();
    for error in diagnostics.iter().filter(|it| it.is_error()) {
        blocks.push(block(paragraphs::of_diagnostic(error, options)));
    }
    blocks
}

fn block(paragraph: Paragraph) -> Block {
    let without_range = |line| LineWithRange { line, range: None };
    Block {
        lines: paragraph.lines.into_iter().map(without_range).collect(),
        location: paragraph.location.as_deref().map(super::escape::controls),
        range: paragraph.range,
        notice: paragraph.notice,
    }
}

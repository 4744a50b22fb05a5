//! A report as plain data, for the npm package's `<kubedelta-report>` to draw. The overview is
//! small, and the rest is asked for one resource at a time.

use foldhash::HashSet;
use serde::Serialize;

use super::basis::Basis;
use super::block_string::BlockString;
use super::change_names::{self, ChangeCounts};
use super::entry::{self, DisplayStatus, Entry};
use super::groups::Groups;
use super::line::{Line, Tone};
use super::paragraphs::{self, Notice, Paragraph};
use super::{Options, escape, line_diff, page, phrases, plan, sections, summary};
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
    plan: Vec<Step>,
    /// The most dangerous is the first.
    cards: Vec<Card>,
    notes: Vec<Block>,
    unchecked: Vec<Block>,
    left_out: Vec<String>,
}

/// A line of the plan. Resources are given by their indices in the report.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Step {
    Notice(Block),
    Resource {
        resource: usize,
        /// Unlike a card's, its remarks name the changes where they are few.
        title: Line,
    },
    Alike {
        outcome: &'static str,
        title: Line,
        resources: Vec<usize>,
        errors: Vec<Block>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Card {
    /// The index in the report.
    resource: usize,
    /// For a renaming, the index of the resource that has the old name.
    former: Option<usize>,
    outcome: &'static str,
    /// The name, in the tone of the outcome and with remarks such as the number of changes.
    title: Line,
    /// What the title starts with.
    kind: String,
    /// The effects and the caveats.
    findings: String,
    is_in_plan: bool,
    /// It does not change, and has nothing to say that the plan and the notes leave out.
    is_quiet: bool,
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

/// It does not read the report's objects, nor the paths and values of changes that are
/// [too many to name](change_names::are_too_many).
pub fn overview(report: &Report, options: &Options) -> Overview {
    let entries = entry::most_dangerous_first(report);
    let basis = Basis::of(&entries);
    let counts = ChangeCounts::of(&entries);
    let (mut notes, repeated) = repeated_warnings(&entries, options);
    let mut cards = Vec::with_capacity(entries.len());
    for entry in &entries {
        let resource = entry.resource;
        let is_warning = |it: &&Diagnostic| it.severity == Severity::Warning;
        let warnings = || resource.diagnostics.iter().filter(is_warning);
        let is_said_above =
            |it| plan::is_server_warning(it) || repeated.contains(&sections::wording(it));
        let is_quiet = !plan::is_listed(entry)
            && !entry.has_failed()
            && resource.unmanaged.is_empty()
            && warnings().all(is_said_above);
        cards.push(Card {
            resource: entry.position,
            former: entry.former.map(|(position, _)| position),
            outcome: entry.status.word(),
            title: title(entry, &change_names::count_of(entry), &basis),
            kind: escape::controls(&phrases::qualified_kind(resource)),
            findings: escape::controls(&plan::findings(resource)),
            is_in_plan: plan::is_listed(entry),
            is_quiet,
            errors: errors(&resource.diagnostics, options),
            warnings: warnings().count(),
        });
    }
    let may_share = |entry: &Entry<'_>| !change_names::are_too_many(entry);
    let steps = plan::steps(report, &entries, &basis, may_share, options).into_iter();
    let steps = steps.filter_map(|it| step(it, &basis, &counts, options));
    let is_not_in_plan = |warning: &Diagnostic| !plan::is_server_warning(warning);
    notes.extend(sections::general(report, &entries, is_not_in_plan, options));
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
        plan: steps.collect(),
        cards,
        notes: notes.into_iter().map(block).collect(),
        unchecked: unchecked.map(block).collect(),
        left_out: Vec::from_iter(report.left_out.iter().map(|it| escape::controls(it))),
    }
}

fn title(entry: &Entry<'_>, changes: &str, basis: &Basis) -> Line {
    let mut title = Line::new(entry.status.tone(), &phrases::name(entry.resource));
    plan::add_remarks(&mut title, entry, changes, basis);
    title
}

fn step(
    step: plan::Step<'_>,
    basis: &Basis,
    counts: &ChangeCounts<'_>,
    options: &Options,
) -> Option<Step> {
    Some(match step {
        plan::Step::Notice(paragraph) => Step::Notice(block(paragraph)),
        plan::Step::Resource(entry) => Step::Resource {
            resource: entry.position,
            title: title(&entry, &counts.describe(&entry), basis),
        },
        plan::Step::Alike(alike) => {
            let first = alike.first()?;
            let mut title = Line::new(first.status.tone(), &plan::name_alike(&alike));
            plan::add_remarks(&mut title, first, &counts.describe(first), basis);
            Step::Alike {
                outcome: first.status.word(),
                title,
                resources: alike.iter().map(|entry| entry.position).collect(),
                errors: errors(&first.resource.diagnostics, options),
            }
        }
    })
}

/// A note for each warning that several resources have, and the wordings of those warnings. The
/// server's warnings are left to the plan.
fn repeated_warnings(
    entries: &[Entry<'_>],
    options: &Options,
) -> (Vec<Paragraph>, HashSet<String>) {
    let (mut groups, mut warnings) = (Groups::default(), Vec::new());
    for &Entry { resource, .. } in entries {
        for diagnostic in &resource.diagnostics {
            if diagnostic.severity == Severity::Warning
                && !plan::is_server_warning(diagnostic)
                && groups.add(&sections::wording(diagnostic), resource)
            {
                warnings.push(diagnostic);
            }
        }
    }
    let (mut notes, mut wordings) = (Vec::new(), HashSet::default());
    for (warning, group) in warnings.into_iter().zip(groups.all) {
        if group.resources.len() > 1 {
            notes.push(paragraphs::of_repeated(warning, &group.resources, options));
            wordings.insert(group.text);
        }
    }
    (notes, wordings)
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
        location: paragraph.location.as_deref().map(escape::controls),
        range: paragraph.range,
        notice: paragraph.notice,
    }
}

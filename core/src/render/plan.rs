//! The plan: the errors, and then one line for each changed resource, the most dangerous first.

use std::collections::{BTreeMap, HashMap};

use super::basis::Basis;
use super::line::{Line, Tone};
use super::outcome::{Entry, Outcome};
use super::phrases::{self, count};
use super::{Options, paragraphs};
use crate::report::{Code, Diagnostic, Effect, EffectCode, Report, Resource};

/// A line gives the messages of one effect while they fit in this many bytes, and counts the rest.
const MESSAGES_WIDTH: usize = 100;

/// The length of the longest outcome, `unchanged`.
const WORD_WIDTH: usize = 9;

/// Warnings that qualify a verdict, so that even an unchanged resource is in the plan with them.
const CAVEATS: [Code; 2] = [Code::ApplyConflict, Code::IgnoredButApplied];

/// The lines of one resource, or of one error that belongs to none.
pub(super) struct PlanItem {
    pub line: Line,
    /// The same with only the name, the codes and the start of an error, for where there is little room.
    pub terse: Line,
    errors: Vec<Line>,
}

impl PlanItem {
    pub fn lines(&self) -> Vec<Line> {
        let mut lines = vec![self.line.clone()];
        lines.extend_from_slice(&self.errors);
        lines
    }
}

pub(super) fn items(
    report: &Report,
    entries: &[Entry<'_>],
    basis: &Basis,
    options: &Options,
) -> Vec<PlanItem> {
    let mut items = Vec::new();
    for error in report.diagnostics.iter().filter(|it| it.is_error()) {
        let mut lines = error_lines(error, options).into_iter();
        if let Some(line) = lines.next() {
            items.push(PlanItem {
                terse: Line::new(Tone::Error, &phrases::cut(line.text(), MESSAGES_WIDTH)),
                line,
                errors: lines.collect(),
            });
        }
    }
    let listed: Vec<_> = entries.iter().filter(|entry| is_listed(entry)).collect();
    let mut unread: HashMap<_, Vec<&Resource>> = HashMap::new();
    for entry in &listed {
        if let Some(reason) = why_unread(entry) {
            unread.entry(reason).or_default().push(entry.resource);
        }
    }
    for entry in listed {
        match why_unread(entry).and_then(|reason| unread.get(&reason)) {
            Some(alike) if alike.len() > 1 && !options.verbose => {
                let is_first = alike
                    .first()
                    .is_some_and(|it| std::ptr::eq(*it, entry.resource));
                items.extend(is_first.then(|| unread_item(alike, options)));
            }
            _ => items.push(item(entry, basis, options)),
        }
    }
    items
}

/// The help of a resource's only diagnostic, if that is a failed read. A user who may not read a kind
/// gets one for each of its objects, and they share a line.
pub(super) fn why_unread<'r>(entry: &Entry<'r>) -> Option<&'r str> {
    match entry.resource.diagnostics.as_slice() {
        [only] if only.code == Code::RequestFailed && only.is_error() => only.help.as_deref(),
        _ => None,
    }
}

/// For example, `error 13 resources could not be read: Role (1), Secret (12)`, with the first one's error.
fn unread_item(resources: &[&Resource], options: &Options) -> PlanItem {
    let mut by_kind = BTreeMap::new();
    for resource in resources {
        *by_kind.entry(resource.kind.as_str()).or_insert(0) += 1;
    }
    let kinds = by_kind
        .iter()
        .map(|(kind, number)| format!("{kind} ({number})"));
    let text = format!(
        "{:>WORD_WIDTH$} {} could not be read: {}",
        Outcome::NoVerdict.word(),
        count(resources.len(), "resource"),
        Vec::from_iter(kinds).join(", ")
    );
    let errors = resources.iter().flat_map(|it| &it.diagnostics).take(1);
    let errors = errors.flat_map(|error| error_lines(error, options));
    PlanItem {
        line: Line::new(Tone::Error, &text),
        terse: Line::new(Tone::Error, &text),
        errors: errors.map(|line| line.indented(WORD_WIDTH + 1)).collect(),
    }
}

pub(super) fn is_listed(entry: &Entry<'_>) -> bool {
    entry.outcome != Outcome::Unchanged
        || !entry.resource.effects.is_empty()
        || !caveats(entry.resource).is_empty()
}

fn item(entry: &Entry<'_>, basis: &Basis, options: &Options) -> PlanItem {
    let resource = entry.resource;
    let mut codes = Vec::new();
    let mut errors = Vec::new();
    for error in resource.diagnostics.iter().filter(|it| it.is_error()) {
        if !codes.contains(&error.code.as_str()) {
            codes.push(error.code.as_str());
        }
        for line in error_lines(error, options) {
            errors.push(line.indented(WORD_WIDTH + 1));
        }
    }

    for alike in by_code(resource) {
        codes.extend(alike.first().map(|effect| effect.code.as_str()));
    }
    codes.extend(caveats(resource));

    // The words are aligned on their right, so that the names start in one column.
    let (word, name) = (entry.outcome.word(), phrases::name(resource));
    let line_with = |findings: String| {
        let text = format!("{word:>WORD_WIDTH$} {name}  {findings}");
        Line::new(entry.outcome.tone(), text.trim_end())
    };
    let mut line = line_with(findings(resource));
    add_remarks(&mut line, entry, basis);
    let mut terse = line_with(codes.join(", "));
    if let (Outcome::Renamed, Some(old_name)) = (entry.outcome, &resource.renamed_from) {
        terse.add_remark(&format!("was {old_name}"));
    }
    if let Some(error) = resource.diagnostics.iter().find(|it| it.is_error()) {
        terse.add_remark(&phrases::cut(&error.message, MESSAGES_WIDTH));
    }
    PlanItem {
        line,
        terse,
        errors,
    }
}

/// A resource's effects and caveats, such as `restarts; image: app 1.4 → 1.5`.
pub(super) fn findings(resource: &Resource) -> String {
    let mut told: Vec<String> = by_code(resource).map(describe_effects).collect();
    told.extend(super::source::phrases(resource));
    told.extend(caveats(resource).into_iter().map(str::to_owned));
    told.join("; ")
}

pub(super) fn add_remarks(line: &mut Line, entry: &Entry<'_>, basis: &Basis) {
    if let (Outcome::Renamed, Some(old_name)) = (entry.outcome, &entry.resource.renamed_from) {
        line.add_remark(&format!("was {old_name}"));
    }
    if !entry.changes().is_empty() {
        line.add_remark(&count(entry.changes().len(), "change"));
    }
    line.add_remark(&basis.exceptions(entry.resource));
}

fn error_lines(error: &Diagnostic, options: &Options) -> Vec<Line> {
    paragraphs::of_diagnostic(error, options).located_lines()
}

fn caveats(resource: &Resource) -> Vec<&'static str> {
    let mut found = Vec::new();
    for code in CAVEATS {
        let mut diagnostics = resource.diagnostics.iter();
        if diagnostics.any(|it| it.code == code && !it.is_error()) {
            found.push(code.as_str());
        }
    }
    found
}

/// The effects that the plan has no room for, which the details must give.
pub(super) fn untold_effects(resource: &Resource) -> Vec<&Effect> {
    let mut untold = Vec::new();
    for alike in by_code(resource) {
        if count_that_fit(alike) < alike.len() {
            untold.extend(alike);
        }
    }
    untold
}

/// A resource's effects are sorted by their codes.
pub(super) fn by_code(resource: &Resource) -> impl Iterator<Item = &[Effect]> {
    resource.effects.chunk_by(|a, b| a.code == b.code)
}

/// How many of the messages fit in a line.
fn count_that_fit(alike: &[Effect]) -> usize {
    let mut width = 0;
    let fits = |effect: &&Effect| {
        width += effect.message.len();
        width <= MESSAGES_WIDTH
    };
    alike.iter().take_while(fits).count()
}

/// Effects that have one code, such as `image: app 1.4 → 1.5, and 2 more`.
pub(super) fn describe_effects(alike: &[Effect]) -> String {
    let Some(first) = alike.first() else {
        return String::new();
    };
    let is_plain_deletion = first.code == EffectCode::Deletes && first.path.is_none();
    if is_plain_deletion || first.code == EffectCode::Restarts {
        // The code says it all.
        return first.code.to_string();
    }
    let mut messages = vec![phrases::cut(&first.message, MESSAGES_WIDTH)];
    for effect in alike.iter().take(count_that_fit(alike)).skip(1) {
        messages.push(effect.message.clone());
    }
    if messages.len() < alike.len() {
        messages.push(format!("{} more", alike.len() - messages.len()));
    }
    format!("{}: {}", first.code, messages.join(" and "))
}

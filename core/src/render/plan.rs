//! The plan: the errors, and then the changed resources, the most dangerous first. A resource has a
//! line of its own unless others change in the same way.

use foldhash::HashMap;

use super::basis::Basis;
use super::change_names::{ChangeCounts, ChangeKey};
use super::entry::{DisplayStatus, Entry};
use super::groups::Groups;
use super::line::Line;
use super::paragraphs::Paragraph;
use super::phrases::{self, count};
use super::shared::SHARED_FROM;
use super::{Options, paragraphs};
use crate::report::{Code, Diagnostic, Effect, EffectCode, Report, Resource, Severity};

/// A line gives the messages of one effect while they fit in this many bytes, and counts the rest.
const MESSAGES_WIDTH: usize = 100;

/// The first message of an effect is cut only after this many characters.
const FIRST_MESSAGE_LENGTH: usize = 250;

/// The length of the longest status, `unchanged`.
const WORD_WIDTH: usize = 9;

/// Warnings that qualify a verdict, so that even an unchanged resource is in the plan with them.
const CAVEATS: [Code; 2] = [Code::ApplyConflict, Code::IgnoredButApplied];

/// What one item of the plan is about.
pub(super) enum Step<'r> {
    /// An error that belongs to no resource, or one of the server's warnings.
    Notice(Paragraph),
    Resource(Entry<'r>),
    Alike(Vec<Entry<'r>>),
}

/// The lines of one resource, of several that are alike, or of one diagnostic.
pub(super) struct PlanItem {
    pub lines: Vec<Line>,
    /// One line with only the name, the codes and the start of an error, for where there is little
    /// room.
    pub terse: Line,
}

impl PlanItem {
    /// An item whose first line is enough to stand for it.
    fn of_lines(lines: Vec<Line>) -> Option<Self> {
        let first = lines.first()?;
        let terse = Line::new(first.tone, &phrases::cut(first.text(), MESSAGES_WIDTH));
        Some(Self { lines, terse })
    }
}

/// What resources must have in common to share a line.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'r> {
    /// They could not be read, and have this help.
    Unread(&'r str),
    /// They have these changes and nothing else to tell, and depart from the basis in this way.
    Changes(Vec<ChangeKey<'r>>, String),
}

impl<'r> Likeness<'r> {
    fn of(entry: &Entry<'r>, basis: &Basis) -> Option<Self> {
        if let Some(help) = why_unread(entry) {
            return Some(Self::Unread(help));
        }
        let has_only_changes = entry.status == DisplayStatus::Modified
            && !entry.has_failed()
            && findings(entry.resource).is_empty();
        if !has_only_changes {
            return None;
        }
        let keys = entry.changes().iter().map(ChangeKey::of);
        let keys = keys.collect::<Option<_>>()?;
        Some(Self::Changes(keys, basis.exceptions(entry.resource)))
    }

    fn least_for_a_line(&self) -> usize {
        match self {
            Self::Unread(_) => 2,
            Self::Changes(..) => SHARED_FROM,
        }
    }
}

pub(super) fn items(
    report: &Report,
    entries: &[Entry<'_>],
    basis: &Basis,
    options: &Options,
) -> Vec<PlanItem> {
    let counts = ChangeCounts::of(entries);
    let steps = steps(report, entries, basis, |_| true, options).into_iter();
    let items = steps.filter_map(|step| match step {
        Step::Notice(paragraph) => PlanItem::of_lines(paragraph.located_lines()),
        Step::Resource(entry) => Some(item(&entry, basis, &counts, options)),
        Step::Alike(alike) => shared_item(&alike, basis, &counts, options),
    });
    items.collect()
}

/// `may_share` says which entries can share a step with others.
pub(super) fn steps<'r>(
    report: &Report,
    entries: &[Entry<'r>],
    basis: &Basis,
    may_share: fn(&Entry<'_>) -> bool,
    options: &Options,
) -> Vec<Step<'r>> {
    let errors = report.diagnostics.iter().filter(|it| it.is_error());
    let errors = errors.map(|error| Step::Notice(paragraphs::of_diagnostic(error, options)));
    let mut steps = Vec::from_iter(errors);

    let listed = entries.iter().filter(|entry| is_listed(entry));
    let listed: Vec<_> = listed.map(|it| (*it, Likeness::of(it, basis))).collect();
    let mut by_likeness: HashMap<&Likeness<'_>, Vec<Entry<'r>>> = HashMap::default();
    for (entry, likeness) in &listed {
        if let Some(likeness) = likeness
            && may_share(entry)
            && !options.verbose
        {
            by_likeness.entry(likeness).or_default().push(*entry);
        }
    }
    by_likeness.retain(|likeness, alike| alike.len() >= likeness.least_for_a_line());

    let mut warnings = server_warnings(report, entries, options);
    for (entry, likeness) in &listed {
        if !entry.has_failed() && entry.resource.effects.is_empty() {
            steps.append(&mut warnings);
        }
        let likeness = likeness.as_ref().filter(|_| may_share(entry));
        match likeness.and_then(|it| by_likeness.get_mut(it)) {
            None => steps.push(Step::Resource(*entry)),
            // The first of them has taken them all.
            Some(alike) if alike.is_empty() => {}
            Some(alike) => steps.push(Step::Alike(std::mem::take(alike))),
        }
    }
    steps.append(&mut warnings);
    steps
}

/// Whether a diagnostic is a warning that the API server gives, or is predicted to give.
pub(super) fn is_server_warning(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == Severity::Warning
        && matches!(
            diagnostic.code,
            Code::ServerWarning | Code::AdmissionWarning
        )
}

/// Each of the server's warnings once, with the resources that get it.
fn server_warnings<'r>(report: &Report, entries: &[Entry<'_>], options: &Options) -> Vec<Step<'r>> {
    let general = report.diagnostics.iter().filter(|it| is_server_warning(it));
    let mut paragraphs = Vec::from_iter(general.map(|it| paragraphs::of_diagnostic(it, options)));
    let (mut groups, mut warnings) = (Groups::default(), Vec::new());
    for &Entry { resource, .. } in entries {
        for warning in resource
            .diagnostics
            .iter()
            .filter(|it| is_server_warning(it))
        {
            if groups.add(&warning.message, resource) {
                warnings.push(warning);
            }
        }
    }
    for (warning, group) in warnings.into_iter().zip(&groups.all) {
        paragraphs.push(paragraphs::of_repeated(warning, &group.resources, options));
    }
    paragraphs.into_iter().map(Step::Notice).collect()
}

/// The help of a resource's only diagnostic, if that is a failed read. A user who may not read a kind
/// gets one for each of its objects, and they share a line.
pub(super) fn why_unread<'r>(entry: &Entry<'r>) -> Option<&'r str> {
    match entry.resource.diagnostics.as_slice() {
        [only] if only.code == Code::RequestFailed && only.is_error() => only.help.as_deref(),
        _ => None,
    }
}

/// The changes and the error are those of the first entry.
fn shared_item(
    alike: &[Entry<'_>],
    basis: &Basis,
    counts: &ChangeCounts<'_>,
    options: &Options,
) -> Option<PlanItem> {
    let first = alike.first()?;
    let text = format!("{:>WORD_WIDTH$} {}", first.status.word(), name_alike(alike));
    let mut line = Line::new(first.status.tone(), &text);
    add_remarks(&mut line, first, &counts.describe(first), basis);
    PlanItem::of_lines([vec![line], errors_of(first.resource, options)].concat())
}

/// For example, `13 resources could not be read: Role (1), Secret (12)`.
pub(super) fn name_alike(alike: &[Entry<'_>]) -> String {
    let what = match alike.first().and_then(why_unread) {
        Some(_) => "could not be read",
        None => "in the same way",
    };
    let resources = Vec::from_iter(alike.iter().map(|entry| entry.resource));
    let names = phrases::names_or_kinds(&resources);
    format!("{} {what}: {names}", count(alike.len(), "resource"))
}

pub(super) fn is_listed(entry: &Entry<'_>) -> bool {
    entry.status != DisplayStatus::Unchanged
        || !entry.resource.effects.is_empty()
        || !caveats(entry.resource).is_empty()
}

fn item(
    entry: &Entry<'_>,
    basis: &Basis,
    counts: &ChangeCounts<'_>,
    options: &Options,
) -> PlanItem {
    let resource = entry.resource;
    let mut codes = Vec::new();
    for error in resource.diagnostics.iter().filter(|it| it.is_error()) {
        if !codes.contains(&error.code.as_str()) {
            codes.push(error.code.as_str());
        }
    }
    for alike in by_code(resource) {
        codes.extend(alike.first().map(|effect| effect.code.as_str()));
    }
    codes.extend(caveats(resource));

    // The words are aligned on their right, so that the names start in one column.
    let (word, name) = (entry.status.word(), phrases::name(resource));
    let line_with = |findings: String| {
        let text = format!("{word:>WORD_WIDTH$} {name}  {findings}");
        Line::new(entry.status.tone(), text.trim_end())
    };
    let mut line = line_with(findings(resource));
    add_remarks(&mut line, entry, &counts.describe(entry), basis);
    let mut terse = line_with(codes.join(", "));
    if let (DisplayStatus::Renamed, Some(old_name)) = (entry.status, &resource.renamed_from) {
        terse.add_remark(&format!("was {old_name}"));
    }
    if let Some(error) = resource.diagnostics.iter().find(|it| it.is_error()) {
        terse.add_remark(&phrases::cut(&error.message, MESSAGES_WIDTH));
    }
    PlanItem {
        lines: [vec![line], errors_of(resource, options)].concat(),
        terse,
    }
}

/// A resource's errors, to stand under its line.
fn errors_of(resource: &Resource, options: &Options) -> Vec<Line> {
    let errors = resource.diagnostics.iter().filter(|it| it.is_error());
    let lines = errors.flat_map(|error| error_lines(error, options));
    lines.map(|line| line.indented(WORD_WIDTH + 1)).collect()
}

/// A resource's effects and caveats, such as `restarts; image: app 1.4 → 1.5`.
pub(super) fn findings(resource: &Resource) -> String {
    let mut parts: Vec<String> = by_code(resource).map(describe_effects).collect();
    parts.extend(super::source::phrases(resource));
    parts.extend(caveats(resource).into_iter().map(str::to_owned));
    parts.join("; ")
}

/// `changes` names or counts the entry's changes.
pub(super) fn add_remarks(line: &mut Line, entry: &Entry<'_>, changes: &str, basis: &Basis) {
    if let (DisplayStatus::Renamed, Some(old_name)) = (entry.status, &entry.resource.renamed_from) {
        line.add_remark(&format!("was {old_name}"));
    }
    line.add_remark(changes);
    if entry.is_doubtful() {
        line.add_remark("with no schema, this may only be a default");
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
pub(super) fn overflow_effects(resource: &Resource) -> Vec<&Effect> {
    let mut overflow = Vec::new();
    for alike in by_code(resource) {
        let is_cut = |effect: &Effect| effect.message.len() > FIRST_MESSAGE_LENGTH;
        if count_that_fit(alike).max(1) < alike.len() || alike.iter().any(is_cut) {
            overflow.extend(alike);
        }
    }
    overflow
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
    let mut messages = vec![phrases::cut(&first.message, FIRST_MESSAGE_LENGTH)];
    for effect in alike.iter().take(count_that_fit(alike)).skip(1) {
        messages.push(effect.message.clone());
    }
    if messages.len() < alike.len() {
        messages.push(format!("{} more", alike.len() - messages.len()));
    }
    format!("{}: {}", first.code, messages.join(" and "))
}

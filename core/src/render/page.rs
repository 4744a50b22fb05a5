//! A report as a verdict, a plan and sections of details, which text, Markdown and HTML each write
//! in their own way.

use super::basis::Basis;
use super::entry::{self, Entry};
use super::line::{Line, Tone};
use super::plan::{self, PlanItem};
use super::sections::{self, Section};
use super::summary::{qualifies_verdict, summary};
use super::{Options, phrases};
use crate::report::{Code, Report, Topic};

/// The last lines of a terminal name at most this many failures.
const NAMED_FAILURES: usize = 10;

pub(super) struct Page {
    pub verdict: Line,
    /// What the verdict rests on. A clean run has none, so that it takes one line.
    pub basis: Option<Line>,
    pub plan: Vec<PlanItem>,
    /// The most dangerous is the first.
    pub sections: Vec<Section>,
    /// One short line for each thing that failed.
    pub failures: Vec<Line>,
}

impl Page {
    pub fn with_details(report: &Report, options: &Options) -> Self {
        let entries = entry::most_dangerous_first(report);
        let sections = sections::of(report, &entries, options);
        Self::new(report, &entries, sections, options)
    }

    pub fn without_details(report: &Report, options: &Options) -> Self {
        let entries = entry::most_dangerous_first(report);
        Self::new(report, &entries, Vec::new(), options)
    }

    fn new(
        report: &Report,
        entries: &[Entry<'_>],
        sections: Vec<Section>,
        options: &Options,
    ) -> Self {
        let basis = Basis::of(entries);
        let plan = plan::items(report, entries, &basis, options);
        let is_clean = plan.is_empty() && sections.is_empty() && !options.verbose;
        Self {
            verdict: verdict(report, options),
            basis: basis.line(entries, options).filter(|_| !is_clean),
            plan,
            sections,
            failures: failures(report, entries),
        }
    }

    /// Shortens each long line of the plan and the details.
    pub fn cut_lines(&mut self, length: usize) {
        let in_plan = self.plan.iter_mut().flat_map(|item| &mut item.lines);
        let in_details = self.sections.iter_mut().flat_map(|it| &mut it.lines);
        for line in in_plan.chain(in_details) {
            line.cut(length);
        }
    }

    /// The basis and the plan, line by line.
    pub fn plan_lines(&self) -> Vec<Line> {
        let mut lines = Vec::from_iter(self.basis.clone());
        for item in &self.plan {
            lines.extend_from_slice(&item.lines);
        }
        lines
    }
}

/// The summary, with a remark that names the unchecked topics which the summary does not. If the
/// summary says that deletions were not looked for, a remark says how to look.
pub(super) fn verdict(report: &Report, options: &Options) -> Line {
    let tone = if report.ok { Tone::Field } else { Tone::Error };
    let mut line = Line::new(tone, &summary(report));
    let mut other_topics = Vec::new();
    for gap in &report.unchecked {
        if !qualifies_verdict(report, gap) {
            other_topics.push(gap.topic.as_str());
        } else if gap.topic == Topic::Deletions {
            let help = options.fill_in(&gap.help, &gap.options);
            line.add_remark(&format!("{}: {help}", Code::DeletionsUnknown));
        }
    }
    if !other_topics.is_empty() {
        line.add_remark(&format!("not checked: {}", other_topics.join(", ")));
    }
    line
}

fn failures(report: &Report, entries: &[Entry<'_>]) -> Vec<Line> {
    let mut failures = Vec::new();
    for error in report.diagnostics.iter().filter(|it| it.is_error()) {
        let first_line = error.message.lines().next().unwrap_or("");
        failures.push((phrases::cut(first_line, 100), Some(error.code)));
    }
    let is_unread = |entry: &Entry<'_>| plan::why_unread(entry).is_some();
    let unread = entries.iter().filter(|entry| is_unread(entry)).count();
    if unread > 1 {
        let what = format!("{unread} resources could not be read");
        failures.push((what, Some(Code::RequestFailed)));
    }
    for entry in entries.iter().filter(|entry| entry.has_failed()) {
        if unread > 1 && is_unread(entry) {
            continue;
        }
        let error = entry.resource.diagnostics.iter().find(|it| it.is_error());
        failures.push((phrases::name(entry.resource), error.map(|it| it.code)));
    }

    let mut lines = Vec::new();
    for (what, code) in failures.iter().take(NAMED_FAILURES) {
        let mut line = Line::new(Tone::Error, &format!("failed: {what}"));
        line.add_remark(code.map_or("", Code::as_str));
        lines.push(line);
    }
    if failures.len() > NAMED_FAILURES {
        let more = failures.len() - NAMED_FAILURES;
        lines.push(Line::new(Tone::Error, &format!("failed: {more} more")));
    }
    lines
}

//! The status that is displayed for each resource, and the order in which resources are listed.

use std::collections::HashMap;

use super::line::Tone;
use super::phrases;
use crate::report::{Change, Diagnostic, EffectCode, Report, Resource, Status};

/// These are in the order of their danger.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    /// The server or the deployer will not do it, whatever the status says would happen.
    Refused,
    NoVerdict,
    Pruned,
    Replaced,
    Modified,
    /// It is created, and takes the place of one whose name differs by a hash.
    Renamed,
    Created,
    Unchanged,
}

impl Outcome {
    const COUNT: usize = Self::Unchanged as usize + 1;

    pub fn of(resource: &Resource) -> Self {
        match resource.status {
            _ if resource.refused => Self::Refused,
            Status::Error => Self::NoVerdict,
            Status::Pruned => Self::Pruned,
            Status::Replaced => Self::Replaced,
            Status::Modified => Self::Modified,
            Status::Created if resource.renamed_from.is_some() => Self::Renamed,
            Status::Created => Self::Created,
            Status::Unchanged => Self::Unchanged,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::NoVerdict => "error",
            Self::Pruned => "pruned",
            Self::Replaced => "replaced",
            Self::Modified => "modified",
            Self::Renamed => "renamed",
            Self::Created => "created",
            Self::Unchanged => "unchanged",
        }
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::Refused | Self::NoVerdict => Tone::Error,
            Self::Pruned | Self::Replaced => Tone::Removed,
            Self::Modified | Self::Renamed => Tone::Changed,
            Self::Created => Tone::Added,
            Self::Unchanged => Tone::Quiet,
        }
    }
}

/// A resource, or the two that make a renaming.
#[derive(Clone, Copy)]
pub(super) struct Entry<'r> {
    pub resource: &'r Resource,
    /// The resource's index in the report.
    pub position: usize,
    pub outcome: Outcome,
    /// For a renaming, the pruned resource that has the old name, after its index in the report.
    pub former: Option<(usize, &'r Resource)>,
}

impl<'r> Entry<'r> {
    /// For example, `modified Deployment.apps shop/web`.
    pub fn heading(&self) -> String {
        format!("{} {}", self.outcome.word(), phrases::name(self.resource))
    }

    pub fn changes(&self) -> &'r [Change] {
        match self.outcome {
            Outcome::Renamed => &self.resource.rename_changes,
            _ => &self.resource.changes,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.outcome == Outcome::NoVerdict
            || self.resource.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Failures come first, then the effects by their danger, then what has no effect.
    fn rank(&self) -> usize {
        let worst_effect = self.resource.effects.iter().map(|it| it.code).min();
        let danger = match worst_effect {
            _ if self.has_failed() => 0,
            Some(code) => 1 + code as usize,
            // A report that 0.1.0 saved has no effects.
            None if self.outcome == Outcome::Pruned => 1 + EffectCode::Deletes as usize,
            None => 1 + EffectCode::ALL.len(),
        };
        danger * Outcome::COUNT + self.outcome as usize
    }
}

/// The entries in the order of the report.
pub(super) fn entries(report: &Report) -> Vec<Entry<'_>> {
    let mut entries = Vec::with_capacity(report.resources.len());
    let mut renamed_by_old_name: HashMap<String, usize> = HashMap::new();
    for (position, resource) in report.resources.iter().enumerate() {
        let outcome = Outcome::of(resource);
        if let (Outcome::Renamed, Some(old_name)) = (outcome, &resource.renamed_from) {
            renamed_by_old_name.insert(phrases::name_as(resource, old_name), entries.len());
        }
        // Pruned resources follow all others in a report.
        if outcome == Outcome::Pruned
            && resource.diagnostics.is_empty()
            && let Some(&renamed) = renamed_by_old_name.get(&phrases::name(resource))
            && let Some(Entry { former, .. }) = entries.get_mut(renamed)
        {
            *former = Some((position, resource));
            continue;
        }
        entries.push(Entry {
            resource,
            position,
            outcome,
            former: None,
        });
    }
    entries
}

/// Entries of equal danger keep the order of the report.
pub(super) fn most_dangerous_first(report: &Report) -> Vec<Entry<'_>> {
    let mut by_rank = vec![Vec::new(); (2 + EffectCode::ALL.len()) * Outcome::COUNT];
    for entry in entries(report) {
        if let Some(equals) = by_rank.get_mut(entry.rank()) {
            equals.push(entry);
        }
    }
    by_rank.concat()
}

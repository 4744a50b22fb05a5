//! The status that is displayed for each resource, and the order in which resources are listed.

use foldhash::HashMap;

use super::line::Tone;
use super::{causes, phrases};
use crate::report::{Change, Diagnostic, EffectCode, Report, Resource, Status};
use crate::sort::Sort;

/// These are in the order of their danger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DisplayStatus {
    /// The server or the deployer will not do it, whatever the status says would happen.
    Refused,
    Error,
    Pruned,
    Replaced,
    Modified,
    /// It is created, and takes the place of one whose name differs by a hash.
    Renamed,
    Created,
    Unchanged,
}

impl DisplayStatus {
    pub fn of(resource: &Resource) -> Self {
        match resource.status {
            _ if resource.refused => Self::Refused,
            Status::Error => Self::Error,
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
            Self::Error => "error",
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
            Self::Refused | Self::Error => Tone::Error,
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
    pub status: DisplayStatus,
    /// For a renaming, the pruned resource that has the old name, after its index in the report.
    pub former: Option<(usize, &'r Resource)>,
}

impl<'r> Entry<'r> {
    /// For example, `modified Deployment.apps shop/web`.
    pub fn heading(&self) -> String {
        format!("{} {}", self.status.word(), phrases::name(self.resource))
    }

    pub fn changes(&self) -> &'r [Change] {
        match self.status {
            DisplayStatus::Renamed => &self.resource.rename_changes,
            _ => &self.resource.changes,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.status == DisplayStatus::Error
            || self.resource.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Whether each change may be none, because it is a removal and the kind has no schema.
    pub fn is_doubtful(&self) -> bool {
        self.has_only(|change| causes::may_be_a_default(self.resource, change))
    }

    fn has_only(&self, test: impl Fn(&Change) -> bool) -> bool {
        let changes = self.changes();
        self.status == DisplayStatus::Modified && !changes.is_empty() && changes.iter().all(test)
    }

    fn rank(&self) -> (Danger, DisplayStatus) {
        let worst_effect = self.resource.effects.iter().map(|it| it.code).min();
        let danger = match worst_effect {
            _ if self.has_failed() => Danger::Failure,
            Some(code) => Danger::Effect(code),
            // A report that 0.1.0 saved has no effects.
            None if self.status == DisplayStatus::Pruned => Danger::Effect(EffectCode::Deletes),
            None if self.status == DisplayStatus::Unchanged => Danger::None,
            None if self.is_doubtful() => Danger::Doubtful,
            None if self.has_only(|it| it.pointer.starts_with("/metadata/labels")) => {
                Danger::Labels
            }
            None => Danger::Change,
        };
        (danger, self.status)
    }
}

/// The greatest danger comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Danger {
    Failure,
    Effect(EffectCode),
    Change,
    Labels,
    Doubtful,
    None,
}

/// The entries in the order of the report.
pub(super) fn entries(report: &Report) -> Vec<Entry<'_>> {
    let mut entries = Vec::with_capacity(report.resources.len());
    let mut renamed_by_old_name: HashMap<String, usize> = HashMap::default();
    for (position, resource) in report.resources.iter().enumerate() {
        let status = DisplayStatus::of(resource);
        if let (DisplayStatus::Renamed, Some(old_name)) = (status, &resource.renamed_from) {
            renamed_by_old_name.insert(phrases::name_as(resource, old_name), entries.len());
        }
        // Pruned resources follow all others in a report.
        if status == DisplayStatus::Pruned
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
            status,
            former: None,
        });
    }
    entries
}

/// Entries of equal danger keep the order of the report.
pub(super) fn most_dangerous_first(report: &Report) -> Vec<Entry<'_>> {
    let mut entries = entries(report);
    entries.order_by_cached_key(Entry::rank);
    entries
}

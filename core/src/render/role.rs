//! A role as the permissions that it gains and loses. Its rules have no names, and their indices
//! shift, so the changed fields say little.

use super::entry::{DisplayStatus, Entry};
use super::line::{Line, Tone};
use crate::report::{Change, Diagnostic, Effect, EffectCode, Resource};

/// Whether the resource's effects tell all that the changes to its rules mean.
pub(super) fn reads_as_permissions(entry: &Entry<'_>) -> bool {
    let resource = entry.resource;
    resource
        .api_version
        .starts_with("rbac.authorization.k8s.io/")
        && matches!(resource.kind.as_str(), "Role" | "ClusterRole")
        && entry.status == DisplayStatus::Modified
        && (resource.effects.iter().any(is_permission) || is_only_regrouped(resource))
}

/// No effects proves that no permission changes, unless the effects may be missing. Some saved
/// reports have none beside an error, and the oldest have none at all and name no deployer.
fn is_only_regrouped(resource: &Resource) -> bool {
    let has_error = resource.diagnostics.iter().any(Diagnostic::is_error);
    resource.deployer.is_some() && resource.effects.is_empty() && !has_error
}

pub(super) fn is_in_rules(change: &Change) -> bool {
    change.pointer.split('/').nth(1) == Some("rules")
}

/// Labels and selectors grant and revoke too, and a masked effect has no path.
pub(super) fn is_permission(effect: &Effect) -> bool {
    matches!(effect.code, EffectCode::Grants | EffectCode::Revokes)
        && effect.path.as_deref() == Some(".rules")
}

pub(super) fn permissions(resource: &Resource) -> Vec<Line> {
    let mut lines = Vec::new();
    for effect in resource.effects.iter().filter(|it| is_permission(it)) {
        let tone = match effect.code {
            EffectCode::Grants => Tone::Added,
            _ => Tone::Removed,
        };
        lines.push(Line::new(tone, &effect.message));
    }
    if lines.is_empty() {
        lines.push(Line::new(
            Tone::Hunk,
            "rewritten, with no permission gained or lost",
        ));
    }
    lines
}

//! A role as the permissions that it gains and loses. Its rules have no names, and their indices
//! shift, so the changed fields say little.

use super::line::{Line, Tone};
use super::outcome::{Entry, Outcome};
use crate::report::{Change, Effect, EffectCode, Resource};

/// Whether the resource's effects tell all that the changes to its rules mean.
pub(super) fn reads_as_permissions(entry: &Entry<'_>) -> bool {
    let resource = entry.resource;
    resource
        .api_version
        .starts_with("rbac.authorization.k8s.io/")
        && matches!(resource.kind.as_str(), "Role" | "ClusterRole")
        && entry.outcome == Outcome::Modified
        && resource.effects.iter().any(is_permission)
}

pub(super) fn is_in_rules(change: &Change) -> bool {
    change.pointer.split('/').nth(1) == Some("rules")
}

pub(super) fn is_permission(effect: &Effect) -> bool {
    matches!(effect.code, EffectCode::Grants | EffectCode::Revokes)
}

pub(super) fn permissions(resource: &Resource) -> Vec<Line> {
    let mut lines = Vec::new();
    for effect in &resource.effects {
        match effect.code {
            EffectCode::Grants => lines.push(Line::new(Tone::Added, &effect.message)),
            EffectCode::Revokes => lines.push(Line::new(Tone::Removed, &effect.message)),
            _ => {}
        }
    }
    lines
}

//! What a line of the plan says of the chart, version or revision that changes, and of its users.

use super::phrases;
use crate::report::{Resource, SourceChange};

const MOST_NAMED_USERS: usize = 3;

/// For example, `version of redis: 20.1 → 21.0` and `used by HelmRelease shop/cache`.
pub(super) fn phrases(resource: &Resource) -> Vec<String> {
    let mut parts: Vec<_> = resource.source_changes.iter().map(describe).collect();
    let named = resource.used_by.iter().take(MOST_NAMED_USERS);
    let named: Vec<_> = named
        .map(|it| format!("{} {}/{}", it.kind, it.namespace, it.name))
        .collect();
    match resource.used_by.len() - named.len() {
        _ if named.is_empty() => {}
        0 => parts.push(format!("used by {}", named.join(", "))),
        more => parts.push(format!("used by {} and {more} more", named.join(", "))),
    }
    parts
}

fn describe(change: &SourceChange) -> String {
    // Twelve digits of a digest are enough to tell two apart.
    let short = |value: &str| match value.find("sha256:") {
        Some(at) if at < 80 => phrases::abbreviate(value, at + 20),
        _ => phrases::cut(value, 100),
    };
    let after = change.after.as_deref().map_or("unset".into(), short);
    let values = match &change.before {
        Some(before) => format!("{} → {after}", short(before)),
        None => after,
    };
    match &change.of {
        Some(subject) => format!("{} of {}: {values}", change.field, short(subject)),
        None => format!("{}: {values}", change.field),
    }
}

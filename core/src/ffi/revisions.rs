//! For the command: what it learns by rendering two revisions itself.

use foldhash::HashSet;
use serde_json::Value;

use crate::report::{AnyCode, Code, Diagnostic, EffectCode, Status, Topic, Unchecked};
use crate::{Differ, Report, Resource};

/// The settings of a Kustomization, HelmRelease or Application that say when and how it deploys. Any
/// other may change what it deploys, or where.
const SETTINGS_THAT_KEEP_MANIFESTS: [&str; 23] = [
    "deletionPolicy",
    "dependsOn",
    "driftDetection",
    "force",
    "healthCheckExprs",
    "healthChecks",
    "ignoreDifferences",
    "info",
    "install",
    "interval",
    "maxHistory",
    "project",
    "prune",
    "retryInterval",
    "revisionHistoryLimit",
    "rollback",
    "serviceAccountName",
    "suspend",
    "syncPolicy",
    "test",
    "timeout",
    "upgrade",
    "wait",
];

/// A `config` applies to both revisions, which hides what its own edit does to the manifests. This
/// leaves `rendering` unchecked if its objects `before` and `after` differ in that way.
pub fn note_changed_config(
    report: &mut Report,
    differ: &Differ,
    before: &[Value],
    after: &[Value],
) {
    let is_same = |old: &Value, new: &Value| {
        let identity = ["/kind", "/metadata/namespace", "/metadata/name"];
        identity.iter().all(|it| old.pointer(it) == new.pointer(it))
    };
    let is_renamed = |old: &Value, new: &Value| {
        old.get("kind") == new.get("kind")
            && !after.iter().any(|it| is_same(old, it))
            && !before.iter().any(|it| is_same(it, new))
    };
    let settings = |object: &Value| {
        let mut spec = object.get("spec")?.as_object()?.clone();
        spec.retain(|name, _| !SETTINGS_THAT_KEEP_MANIFESTS.contains(&name.as_str()));
        Some(spec)
    };
    let changed = after.iter().find(|new| {
        let mut earlier = before
            .iter()
            .filter(|old| is_same(old, new) || is_renamed(old, new));
        earlier.any(|old| settings(old) != settings(new))
    });
    let Some(changed) = changed else {
        return;
    };
    let text = |pointer| {
        changed
            .pointer(pointer)
            .and_then(Value::as_str)
            .unwrap_or_default()
    };
    let gap = Unchecked::new(
        Topic::Rendering,
        format!(
            "{} {} has changed its source or how it alters the manifests, and both revisions were \
             compared under its new settings",
            text("/kind"),
            text("/metadata/name")
        ),
        "Give the manifests as Flux or Argo CD renders them, or give that object among the \
         manifests.",
    );
    add_gap(report, differ, gap);
}

/// Leaves `deletions` unchecked, because a deleted file may have been among the previous manifests.
pub fn note_unseen_deletions(report: &mut Report, differ: &Differ, file: &str) {
    let gap = Unchecked::new(
        Topic::Deletions,
        format!("{file} was deleted or moved, and may have been among the manifests"),
        "Name its folder as well, so that both revisions of it are compared.",
    );
    add_gap(report, differ, gap);
}

/// Adds a gap that may hide any effect. A report has one entry for each topic.
pub(super) fn add_gap(report: &mut Report, differ: &Differ, mut gap: Unchecked) {
    gap.add_codes(EffectCode::ALL.iter().copied().map(AnyCode::Effect));
    gap.allowed = differ.settings.options.allow_unchecked.contains(&gap.topic);
    if let Some(known) = report.unchecked.iter_mut().find(|it| it.topic == gap.topic) {
        known.message.extend(["; ", &gap.message]);
        known.add_codes(gap.codes);
    } else {
        let position = report.unchecked.partition_point(|it| it.topic < gap.topic);
        report.unchecked.insert(position, gap);
    }
}

/// Warns on each changed resource that also differs `between_renders` of one and the same chart.
pub fn note_unstable_render(report: &mut Report, between_renders: &Report) {
    let key = |it: &Resource| (it.kind.clone(), it.namespace.clone(), it.name.clone());
    let is_changed = |it: &Resource| !matches!(it.status, Status::Unchanged | Status::Created);
    let unstable = between_renders.resources.iter().filter(|it| is_changed(it));
    let unstable = HashSet::from_iter(unstable.map(key));
    for resource in &mut report.resources {
        if is_changed(resource) && unstable.contains(&key(resource)) {
            resource.diagnostics.push(Diagnostic::new(
                Code::UnsupportedSetting,
                "the chart renders this object differently each time, and with no cluster it cannot \
                 look up the values in use",
                "If the chart keeps these values with lookup, compare with the cluster, or give \
                 them as values.",
            ));
        }
    }
}

//! For the command: what it learns by rendering two revisions itself.

use foldhash::HashSet;
use serde_json::Value;

use crate::report::{AnyCode, Code, Diagnostic, EffectCode, Status, Topic, Unchecked};
use crate::{Differ, Report, Resource};

/// The settings of a Kustomization, HelmRelease or Application that a diff applies to the manifests.
const SETTINGS_THAT_ALTER_MANIFESTS: [&str; 5] = [
    "/spec/commonMetadata",
    "/spec/destination",
    "/spec/postBuild",
    "/spec/releaseName",
    "/spec/targetNamespace",
];

/// A `config` applies to both revisions, which hides what its own edit does to the manifests. This
/// leaves `rendering` unchecked if its objects `before` and `after` differ in that way.
pub fn note_changed_config(
    report: &mut Report,
    differ: &Differ,
    before: &[Value],
    after: &[Value],
) {
    let is_same =
        |old: &Value, new: &Value, pointer: &&str| old.pointer(pointer) == new.pointer(pointer);
    let identity = ["/kind", "/metadata/namespace", "/metadata/name"];
    let changed = after.iter().find(|new| {
        before.iter().any(|old| {
            identity.iter().all(|it| is_same(old, new, it))
                && !SETTINGS_THAT_ALTER_MANIFESTS
                    .iter()
                    .all(|it| is_same(old, new, it))
        })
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
    let mut gap = Unchecked::new(
        Topic::Rendering,
        format!(
            "{} {} has changed how it alters the manifests, and both revisions were compared \
             under its new settings",
            text("/kind"),
            text("/metadata/name")
        ),
        "Give the manifests as Flux or Argo CD renders them, or give that object among the \
         manifests.",
    );
    gap.add_codes(EffectCode::ALL.iter().copied().map(AnyCode::Effect));
    gap.allowed = differ.settings.options.allow_unchecked.contains(&gap.topic);
    report.unchecked.retain(|it| it.topic != gap.topic);
    let position = report.unchecked.partition_point(|it| it.topic < gap.topic);
    report.unchecked.insert(position, gap);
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

//! Labels and annotations that a deployment tool adds to whatever it applies. The user's manifest lacks them, but
//! they are not removals.

use super::{Applier, Subject};
use crate::model::value::Value;

const ARGO_TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";

/// Keys that only a tool sets, and the word in that tool's manager name.
const ANNOTATIONS: [(&str, &str); 5] = [
    (ARGO_TRACKING_ID, "argocd"),
    ("argocd.argoproj.io/installation-id", "argocd"),
    ("meta.helm.sh/release-name", "helm"),
    ("meta.helm.sh/release-namespace", "helm"),
    ("config.k8s.io/owning-inventory", ""),
];
const LABELS: [(&str, &str); 6] = [
    ("argocd.argoproj.io/instance", "argocd"),
    ("kustomize.toolkit.fluxcd.io/name", "kustomize-controller"),
    (
        "kustomize.toolkit.fluxcd.io/namespace",
        "kustomize-controller",
    ),
    ("helm.toolkit.fluxcd.io/name", "helm-controller"),
    ("helm.toolkit.fluxcd.io/namespace", "helm-controller"),
    ("applyset.kubernetes.io/part-of", ""),
];

/// The manifest as the applier sends it.
pub fn as_sent<'a>(subject: &Subject<'a>, applier: &Applier<'a>) -> Value<'a> {
    let Some(live) = subject.server.live.map(|live| live.field("metadata")) else {
        return subject.desired;
    };
    let arena = subject.server.arena;
    let is_helm =
        applier.name.contains("helm") || applier.helm_entry(subject.server.managers).is_some();
    // With no managedFields the keys themselves are the only sign of the tool.
    let is_applier = |tool: &str| {
        applier.name.contains(tool)
            || (tool == "helm" && is_helm)
            || (subject.server.managers.is_empty() && applier.guessed)
    };
    let mut metadata = subject.desired.field("metadata");
    let mut carry = |group: &'a str, key: &'a str| {
        if let Some(value) = live
            .field(group)
            .get(key)
            .filter(|_| metadata.field(group).get(key).is_none())
        {
            metadata = metadata.with(arena, group, metadata.field(group).with(arena, key, value));
        }
    };
    for (group, keys) in [
        ("annotations", ANNOTATIONS.as_slice()),
        ("labels", LABELS.as_slice()),
    ] {
        let present = keys
            .iter()
            .filter(|(key, _)| live.field(group).get(key).is_some());
        present
            .filter(|(_, tool)| is_applier(tool))
            .for_each(|(key, _)| carry(group, key));
    }

    // These two are common in charts as well, so they count only where the tool would set just this value.
    let labels = live.field("labels");
    if is_helm && labels.field("app.kubernetes.io/managed-by").text() == "Helm" {
        carry("labels", "app.kubernetes.io/managed-by");
    }
    if applier.name.contains("argocd") {
        let application = live
            .field("annotations")
            .field(ARGO_TRACKING_ID)
            .text()
            .split(':')
            .next();
        if application.is_none_or(|name| {
            name.is_empty() || name == labels.field("app.kubernetes.io/instance").text()
        }) {
            carry("labels", "app.kubernetes.io/instance");
        }
    }
    subject.desired.with(arena, "metadata", metadata)
}

//! When Argo CD deletes what an Application deployed.

use super::{Parent, Scope, Setting, Uninstall, differs, finalizers};
use crate::deployer::argocd::{self, SyncOptions};
use crate::deployer::tracking::annotation;
use crate::deployer::{DeletionPolicy, DeployerConfig, Propagation};
use crate::model::Identity;
use crate::model::value::Value;

pub const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// The finalizer may end in `/foreground` or `/background`. See `Application.CascadedDeletion`.
pub fn spares_children(application: Value<'_>) -> Option<Setting> {
    let cascades = finalizers(application).any(|it| it.starts_with(FINALIZER));
    (!cascades).then_some(Setting {
        path: ".metadata.finalizers",
        clause: "it lacks the resources finalizer",
    })
}

pub fn propagation(application: Value<'_>) -> Propagation {
    if finalizers(application).any(|it| it.strip_prefix(FINALIZER) == Some("/background")) {
        return Propagation::Background;
    }
    Propagation::Foreground
}

pub fn options(application: Value<'_>) -> SyncOptions {
    let options = application.at("spec.syncPolicy.syncOptions").items();
    SyncOptions::parse(options.iter().map(|it| it.text())).0
}

pub fn is_remote(application: Value<'_>) -> bool {
    let destination = application.at("spec.destination");
    let server = destination.field("server").text();
    !["", "in-cluster"].contains(&destination.field("name").text())
        || !(server.is_empty() || server.starts_with("https://kubernetes.default.svc"))
}

/// An edit that moves the objects, of an Application that prunes without being asked. Objects that
/// name their own namespace stay, but nothing here tells them from the others.
pub fn retargeted<'a>(before: Value<'a>, after: Value<'a>) -> Option<(Setting, Scope<'a>)> {
    let automated = after.at("spec.syncPolicy.automated");
    let prunes = automated.field("prune").is_true()
        && automated
            .get("enabled")
            .is_none_or(|it| it.is_null() || it.is_true());
    let [former, target] = [before, after].map(|it| it.at("spec.destination.namespace").text());
    let setting = Setting {
        path: ".spec.destination.namespace",
        clause: "its destination namespace changes",
    };
    (prunes && !former.is_empty() && differs(former, target))
        .then_some((setting, Scope::In(former)))
}

/// See `shouldBeDeleted`. After an edit it is an ordinary sync that prunes.
pub fn deletion_policy<'a>(
    uninstall: &Uninstall<'a>,
    config: &DeployerConfig,
    id: &Identity<'a>,
    child: Value<'a>,
) -> DeletionPolicy<'a> {
    let (own, inherited) = (SyncOptions::of_object(child).0, options(uninstall.object));
    let is_own = |owner| Parent::of_owner(owner).is_some_and(|it| it.is(&uninstall.id));
    // A label alone may be the chart's, so only the annotation shows a move.
    let is_annotated = annotation(child, argocd::TRACKING_ID).is_some();
    let reason = match argocd::owner(&config.argocd, child) {
        Some(other) if is_annotated && !is_own(other) => {
            return DeletionPolicy::Keep(format!("it has moved to {other}"));
        }
        _ if uninstall.edit.is_some() => match own.prune.or(inherited.prune) {
            Some(false) => "of the sync option Prune=false",
            _ => return DeletionPolicy::Delete,
        },
        _ if id.kind == "CustomResourceDefinition" => "Argo CD does not delete CRDs",
        _ if own.delete.or(inherited.delete) == Some(false) => "of the sync option Delete=false",
        _ if annotation(child, "helm.sh/resource-policy") == Some("keep") => {
            "it has helm.sh/resource-policy: keep"
        }
        _ => return DeletionPolicy::Delete,
    };
    DeletionPolicy::Keep(reason.into())
}

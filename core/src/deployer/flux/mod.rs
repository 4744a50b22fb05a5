//! Flux: its kustomize-controller, and what its helm-controller adds to Helm.

mod config;
mod envsubst;
mod helm_release;
mod inventory;
mod kustomization;
mod post_build;

pub use self::helm_release::{CrdPolicy, HelmRelease};
pub(super) use self::helm_release::{
    add_helm_release_labels, check_post_rendering, corrects_drift, crd_policy, import_helm_release,
    post_rendered_hook, shortened_release_name, unwatched_drift, with_origin_labels,
};
pub use self::inventory::Inventory;
pub(super) use self::kustomization::import_kustomization;
pub use self::kustomization::{Kustomization, wanted_kustomization};
use super::applier::Takeover;
use super::tracking::{TrackingLabels, annotation, label};
use super::{
    Action, Applier, DeletionPolicy, DeployTarget, DeployerConfig, DeployerSetup, FoundIn, Owner,
    Plan, Versions, kubectl,
};
use crate::apiserver::{ApiServer, canonical, fold_aliases};
use crate::model::bytes::decode_bytes;
use crate::model::managed_fields::Manager;
use crate::model::schema::{flag, is_crd};
use crate::model::value::{Arena, Value};
use crate::report::{Code, Deployer, Diagnostic, Topic};

pub(super) const MANAGER: &str = "kustomize-controller";
const NAME_LABEL: &str = "kustomize.toolkit.fluxcd.io/name";
const NAMESPACE_LABEL: &str = "kustomize.toolkit.fluxcd.io/namespace";

/// A label or annotation by which one object steers the controller.
#[derive(Clone, Copy)]
struct Switch {
    key: &'static str,
    value: &'static str,
}

const RECONCILE_DISABLED: Switch = Switch::new("kustomize.toolkit.fluxcd.io/reconcile", "disabled");
const PRUNE_DISABLED: Switch = Switch::new("kustomize.toolkit.fluxcd.io/prune", "disabled");
const FORCE: Switch = Switch::new("kustomize.toolkit.fluxcd.io/force", "enabled");
const IGNORE: Switch = Switch::new("kustomize.toolkit.fluxcd.io/ssa", "Ignore");
const IF_NOT_PRESENT: Switch = Switch::new("kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent");
const MERGE: Switch = Switch::new("kustomize.toolkit.fluxcd.io/ssa", "Merge");

impl Switch {
    const fn new(key: &'static str, value: &'static str) -> Self {
        Self { key, value }
    }

    /// See `utils.AnyInMetadata`.
    fn is_on(self, object: Value<'_>) -> bool {
        let given = [label(object, self.key), annotation(object, self.key)];
        let mut values = given.into_iter().flatten();
        values.any(|value| value.eq_ignore_ascii_case(self.value))
    }

    fn is_on_either(self, manifest: Value<'_>, live: Option<Value<'_>>) -> bool {
        self.is_on(manifest) || live.is_some_and(|live| self.is_on(live))
    }
}

impl std::fmt::Display for Switch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.key, self.value)
    }
}

pub(super) fn is_manager(name: &str) -> bool {
    name.contains(MANAGER)
}

/// The Kustomization that a live object names.
pub(super) fn owner(live: Value<'_>) -> Option<Owner<'_>> {
    Some(Owner::Kustomization {
        name: label(live, NAME_LABEL)?,
        namespace: label(live, NAMESPACE_LABEL)?,
    })
}

/// Whether a manifest comes from `flux build`, which gives it its Kustomization's labels.
pub fn is_built(manifest: Value<'_>) -> bool {
    owner(manifest).is_some()
}

/// The label selector that lists the objects of a Kustomization.
pub(super) fn owner_selector(name: &str, namespace: &str) -> String {
    format!("{NAME_LABEL}={name},{NAMESPACE_LABEL}={namespace}")
}

pub(super) fn applier<'a>(mut applier: Applier<'a>, target: &DeployTarget<'a>) -> Applier<'a> {
    let switched = with_common_metadata(target.server.arena, applier.setup, target.desired);
    if !MERGE.is_on_either(switched, target.server.live) {
        applier.takeover = Takeover::LikeFlux;
    }
    applier
}

/// `commonMetadata` is on the manifest before the controller reads any switch.
fn with_common_metadata<'a>(
    arena: &'a Arena,
    setup: &DeployerSetup<'a>,
    manifest: Value<'a>,
) -> Value<'a> {
    let mut labels = TrackingLabels::new(arena, manifest);
    if let Some(kustomization) = &setup.config.kustomization {
        kustomization.common_metadata.put_on(&mut labels);
    }
    labels.manifest
}

/// Flux undoes what was done with kubectl, by taking those fields. See the `FieldManagers` of
/// `KustomizationReconciler.apply`.
pub(super) fn takes_over(entry: &Manager<'_>, own_name: &str) -> bool {
    let is_earlier_manager = entry.name == kubectl::BEFORE_FIRST_APPLY || entry.name == own_name;
    kubectl::is_kubectl(entry.name) || (is_earlier_manager && !entry.applied)
}

/// See `ResourceManager.Apply`.
pub(super) fn plan<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> Plan<'a> {
    let (setup, server) = (applier.setup, &target.server);
    let switched = with_common_metadata(server.arena, setup, target.desired);
    if let Some(switch) = reason_to_skip(switched, server.live) {
        let note = Diagnostic::new(
            Code::ResourceSkipped,
            format!("{} has {switch}, so Flux does not apply it", target.id),
            "Nothing that differs from the manifest will change.",
        );
        return Plan::skip(target, note);
    }

    let as_sent = |manifest| with_tracking_labels(applier, target, normalized(server, manifest));
    let (sent, previous) = (as_sent(target.desired), target.previous.map(as_sent));
    let mut action = applier.server_side(server, previous);
    if let (Action::Apply(apply), Takeover::LikeFlux) = (&mut action, applier.takeover) {
        apply.cleaned = without_legacy_tracking_labels(server);
    }
    let mut plan = Plan {
        previous,
        has_placeholders: has_variables(target.desired),
        ..Plan::new(action, sent)
    };
    if changes_only_unwatched_metadata(applier, target, &plan) {
        let note = Diagnostic::new(
            Code::ResourceSkipped,
            format!(
                "{} differs only in metadata that Flux does not compare, such as finalizers or \
                 ownerReferences, so Flux does not apply it",
                target.id
            ),
            "The difference is applied along with the next other change to the object.",
        );
        return Plan::skip(target, note);
    }

    let kustomization = setup.config.kustomization.as_ref();
    let is_altered = match kustomization {
        Some(kustomization) => {
            kustomization.alters(target.desired)
                && (setup.has_cluster || !kustomization.substitutes_as_before(target))
        }
        None => has_variable_as_value(target.desired.field("spec")),
    };
    if is_altered {
        plan.unchecked.push(Topic::Rendering);
    }
    let forces =
        FORCE.is_on_either(switched, server.live) || kustomization.is_some_and(|it| it.force);
    let early_refusal = plan.refusal_before_takeover(applier, target);
    if forces && (early_refusal.is_some() || plan.is_invalid_update(applier, target)) {
        plan = plan.recreating();
    } else {
        plan.notes.extend(early_refusal);
    }
    plan.notes
        .extend(kustomization.and_then(|it| it.namespace_warning(&target.id)));
    plan.notes
        .extend(kustomization.and_then(|it| it.refusal(setup.config, target)));
    if let (Some(own), Some(actual)) = (setup.owner, server.live.and_then(owner))
        && own != actual
        && setup.claims_every_manifest()
    {
        plan.notes.push(Diagnostic::new(
            Code::ResourceMoved,
            format!("the object belongs to {actual}, and moves to {own}"),
            "If both still have it in their manifests, they will take it from each other in turn.",
        ));
    }
    plan
}

/// Flux applies an object that it had to clean up, or whose dry run differs from live. Of metadata
/// it compares only labels and annotations. See `hasDrifted`.
fn changes_only_unwatched_metadata<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    plan: &Plan<'a>,
) -> bool {
    const UNWATCHED: [&str; 3] = [
        "metadata.finalizers",
        "metadata.ownerReferences",
        "metadata.generateName",
    ];
    let (server, sent) = (&target.server, plan.sent);
    let (Some(live), Action::Apply(apply)) = (server.live, plan.action) else {
        return false;
    };
    let is_cleaned_up =
        apply.after_takeover.is_some() || apply.cleaned.is_some() || server.last_applied.is_some();
    if is_cleaned_up || UNWATCHED.iter().all(|path| sent.at(path) == live.at(path)) {
        return false;
    }
    let applied = plan.object(applier, target);
    let watched = |mut object: Value<'a>| {
        for path in UNWATCHED {
            object = object.with_path(server.arena, path, None);
        }
        object
    };
    applied != live && watched(applied) == watched(live)
}

/// Whether a manifest has a `${VARIABLE}` that `postBuild` may replace.
pub fn has_variables(value: Value<'_>) -> bool {
    match value {
        Value::Str(text) => text.contains("${"),
        Value::List(items) => items.iter().any(|item| has_variables(*item)),
        Value::Map(map) => map.entries().iter().any(|(_, child)| has_variables(*child)),
        _ => false,
    }
}

/// Whether a field is nothing but a variable. Elsewhere a `${...}` is as likely a shell's.
fn has_variable_as_value(value: Value<'_>) -> bool {
    value.entries().iter().any(|(_, child)| match child {
        Value::Str(text) => text.starts_with("${") && text.ends_with('}'),
        Value::List(items) => items.iter().any(|item| has_variable_as_value(*item)),
        _ => has_variable_as_value(*child),
    })
}

/// Whether a variable may stand for a value of a Secret. Only a Kustomization can say that none does.
pub fn may_substitute_secrets(config: &DeployerConfig, deployer: Option<Deployer>) -> bool {
    let kustomization = config.kustomization.as_ref();
    deployer == Some(Deployer::Flux)
        && kustomization.is_none_or(|it| it.post_build.has_secret_source)
}

/// See `shouldSkipApply`.
fn reason_to_skip(manifest: Value<'_>, live: Option<Value<'_>>) -> Option<Switch> {
    if live.is_some() && IF_NOT_PRESENT.is_on(manifest) {
        return Some(IF_NOT_PRESENT);
    }
    let mut switches = [RECONCILE_DISABLED, IGNORE].into_iter();
    switches.find(|switch| switch.is_on_either(manifest, live))
}

/// Whether a manifest's own switches keep Flux from ever writing it.
pub(super) fn skips_manifest(manifest: Value<'_>) -> bool {
    reason_to_skip(manifest, None).is_some()
}

pub(super) fn skips<'a>(
    arena: &'a Arena,
    setup: &DeployerSetup<'a>,
    versions: Versions<'a>,
) -> bool {
    let switched = with_common_metadata(arena, setup, versions.desired);
    reason_to_skip(switched, versions.live).is_some()
}

/// Flux sends a manifest through its Go type first, where client-go has one. That drops zero
/// values, and adds the structs that are always written. See `normalize.UnstructuredList`.
fn normalized<'a>(server: &ApiServer<'a>, manifest: Value<'a>) -> Value<'a> {
    if is_crd(manifest) {
        return without_placeholder_bundle(server, manifest);
    }
    let is_left_alone = matches!(
        manifest.field("kind").text(),
        "Role" | "ClusterRole" | "APIService"
    );
    if is_left_alone || server.ty.is(flag::CUSTOM) {
        return manifest;
    }
    let folded = fold_aliases(server.arena, server.ty, manifest);
    canonical(server.arena, server.ty, folded).without(server.arena, "status")
}

/// Flux leaves out a conversion webhook's `caBundle` that holds no certificate, so the injected one
/// stays. See `RemoveCABundleFromCRD`.
fn without_placeholder_bundle<'a>(server: &ApiServer<'a>, crd: Value<'a>) -> Value<'a> {
    const CA_BUNDLE: &str = "spec.conversion.webhook.clientConfig.caBundle";
    let bundle = crd.at(CA_BUNDLE);
    let pem = decode_bytes(bundle.text()).unwrap_or_default();
    // A certificate is a DER sequence of 128 bytes or more, whose base64 starts with "MI".
    let has_certificate = String::from_utf8_lossy(&pem)
        .split("-----BEGIN CERTIFICATE-----")
        .skip(1)
        .any(|block| block.trim_start().starts_with("MI"));
    if bundle.text().is_empty() || has_certificate || has_variables(bundle) {
        return crd;
    }
    crd.with_path(server.arena, CA_BUNDLE, None)
}

/// A manifest with the Kustomization's labels and its `commonMetadata`.
pub(super) fn with_tracking_labels<'a>(
    applier: &Applier<'a>,
    target: &DeployTarget<'a>,
    manifest: Value<'a>,
) -> Value<'a> {
    let (setup, live) = (applier.setup, target.server.live);
    let mut labels = TrackingLabels::new(target.server.arena, manifest);
    if let Some(kustomization) = &setup.config.kustomization {
        kustomization.common_metadata.put_on(&mut labels);
    }
    let belongs_to_deploy = live.is_none() || setup.claims_every_manifest();
    if let (Some(Owner::Kustomization { name, namespace }), true) = (setup.owner, belongs_to_deploy)
    {
        labels.label(NAME_LABEL, name);
        labels.label(NAMESPACE_LABEL, namespace);
    }
    labels.carry_label(live, NAME_LABEL);
    labels.carry_label(live, NAMESPACE_LABEL);
    labels.manifest
}

/// The live object without the tracking labels and annotations of older Flux versions, if it has
/// any. See `cleanupMetadata`.
fn without_legacy_tracking_labels<'a>(server: &ApiServer<'a>) -> Option<Value<'a>> {
    const LEGACY: [(&str, &str); 3] = [
        (
            "metadata.annotations",
            "kustomize.toolkit.fluxcd.io/checksum",
        ),
        ("metadata.annotations", "fluxcd.io/sync-checksum"),
        ("metadata.labels", "fluxcd.io/sync-gc-mark"),
    ];
    let live = server.live?;
    let mut cleaned = live;
    for (path, key) in LEGACY {
        if cleaned.at(path).get(key).is_some() {
            let rest = cleaned.at(path).without(server.arena, key);
            cleaned = cleaned.with_path(server.arena, path, Some(rest).filter(|it| !it.is_zero()));
        }
    }
    (!cleaned.same(live)).then_some(cleaned)
}

/// Flux deletes an object that has left its inventory and still has its labels. See
/// `deleteObjects`.
pub(super) fn deletion_policy<'a>(
    setup: &DeployerSetup<'a>,
    object: Value<'a>,
    found_in: FoundIn,
) -> DeletionPolicy<'a> {
    let actual = owner(object);
    let is_own = actual.is_some() && (actual == setup.owner || setup.owner.is_none());
    // Endpoints have their Service's labels, but Flux has never written them.
    let entries = object.at("metadata.managedFields").items();
    let was_applied = entries.is_empty()
        || entries
            .iter()
            .any(|it| is_manager(it.field("manager").text()));
    match (found_in, actual) {
        (FoundIn::LiveOnly, _) if !is_own || !was_applied => return DeletionPolicy::NotManaged,
        (FoundIn::HistoryAndLive, Some(other)) if !is_own => {
            return DeletionPolicy::Keep(format!("it has moved to {other}"));
        }
        (FoundIn::HistoryAndLive, None) => {
            return DeletionPolicy::Keep("it lacks the Kustomization's labels".into());
        }
        _ => {}
    }
    if setup.inventory.is_some_and(|inventory| !inventory.prunes) {
        return DeletionPolicy::Keep("the Kustomization does not have prune: true".into());
    }
    policy_of_switches(object, found_in != FoundIn::HistoryOnly)
}

/// A label or annotation lets an object opt out of every deletion. Flux reads it from the live
/// object, which a manifest that Flux skips has never reached.
pub(super) fn policy_of_switches<'a>(object: Value<'_>, is_live: bool) -> DeletionPolicy<'a> {
    let mut switches = [PRUNE_DISABLED, RECONCILE_DISABLED, IGNORE].into_iter();
    match switches.find(|switch| switch.is_on(object)) {
        None => DeletionPolicy::Delete,
        Some(switch) if is_live || !skips_manifest(object) => {
            DeletionPolicy::Keep(format!("it has {switch}"))
        }
        Some(switch) => DeletionPolicy::KeepIf(format!("the live object has {switch} too")),
    }
}

/// Whether the object or its Kustomization has it recreated when an update is invalid.
pub(super) fn forces(config: &DeployerConfig, object: Value<'_>) -> bool {
    FORCE.is_on(object) || config.kustomization.as_ref().is_some_and(|it| it.force)
}

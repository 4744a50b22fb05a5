//! Argo CD's sync, with pruning.

mod application;
mod children;
mod config_map;
mod exclusions;
mod hooks;
mod options;
mod tracking;

use self::application::Application;
pub(super) use self::application::import_application;
pub use self::children::StatefulSetClaims;
pub(super) use self::config_map::import_config_map;
use self::exclusions::KindFilter;
pub(super) use self::hooks::{is_target, role};
pub(super) use self::options::SyncOptions;
use self::tracking::TrackingMethod;
pub use self::tracking::tracked_objects;
pub(super) use self::tracking::{
    TRACKING_ID, has_qualified_name, owner, owner_in, wanted_application, with_tracking_labels,
};
use self::tracking::{is_rendered, is_tracked};
use super::applier::Takeover;
use super::hooks::is_hook;
use super::tracking::annotation;
use super::{
    Action, Applier, DeletionPolicy, DeployTarget, DeployerSetup, FoundIn, Owner, Plan, kubectl,
};
use crate::KnownTypeField;
use crate::model::Identity;
use crate::model::schema::is_crd;
use crate::model::value::Value;
use crate::report::{Apply, Code, Deployer, Diagnostic, Topic};
use crate::rules::KnownType;

pub(super) const MANAGER: &str = "argocd-controller";

/// What an `Application` and `argocd-cm` say.
#[derive(Default, Hash)]
pub struct Config {
    application: Option<Application>,
    tracking_method: Option<TrackingMethod>,
    instance_label: Option<String>,
    installation_id: Option<String>,
    kinds: KindFilter,
}

impl Config {
    /// What `argocd-cm` says, which holds for every Application.
    pub(super) fn without_application(&self) -> Self {
        Self {
            application: None,
            instance_label: self.instance_label.clone(),
            installation_id: self.installation_id.clone(),
            kinds: self.kinds.clone(),
            ..*self
        }
    }

    pub(super) fn options(&self) -> SyncOptions {
        match &self.application {
            Some(application) => application.options,
            None => SyncOptions::default(),
        }
    }

    /// The namespace of the Application object itself.
    pub(super) fn application_namespace(&self) -> &str {
        let application = self.application.as_ref();
        application
            .and_then(|it| it.namespace.as_deref())
            .unwrap_or("argocd")
    }

    pub(super) fn creates_namespace(&self) -> bool {
        self.options().create_namespace
    }

    /// Whether a sync may leave the fields that Argo CD's rules ignore.
    pub fn respects_ignore_differences(&self) -> bool {
        self.options().may_leave_ignored_fields()
    }

    /// Whether a sync leaves ignored fields only by skipping an object that has no other change.
    /// See `filterOutOfSyncTasks`.
    pub fn applies_ignored_fields_with_others(&self) -> bool {
        self.options().out_of_sync_only && !self.options().respect_ignore_differences
    }

    pub(super) fn excludes(&self, id: &Identity<'_>) -> bool {
        let cluster = self
            .application
            .as_ref()
            .and_then(|it| it.server.as_deref());
        self.kinds.excludes(id, cluster)
    }

    /// The Application's destination, and the namespaces in which its status says that it has
    /// objects.
    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        let namespaces =
            (self.application.iter()).flat_map(|it| it.namespaces.iter().chain(&it.destination));
        namespaces.map(String::as_str)
    }
}

/// Argo CD knows without being told that a Rollout holds a pod spec. See
/// `NewKnownTypesNormalizer`.
pub fn known_type() -> Result<KnownType, String> {
    KnownType::new(&KnownTypeField {
        group: "argoproj.io".into(),
        kind: "Rollout".into(),
        field: "spec.template.spec".into(),
        type_name: "core/v1/PodSpec".into(),
    })
}

/// `argocd-server` does not count, because it stands for a person in the web editor.
pub(super) fn is_manager(name: &str) -> bool {
    name.contains("argocd") && name != "argocd-server"
}

/// Whether a manifest's kind may be missing before the sync, because a controller creates its CRD
/// meanwhile.
pub fn allows_missing_crd(config: &super::DeployerConfig, manifest: Value<'_>) -> bool {
    let may_be_argocd = matches!(config.deployer, None | Some(Deployer::ArgoCd));
    let reads_annotations = config.argocd_annotations.unwrap_or(may_be_argocd);
    config.argocd.options().allows_missing_crd
        || (reads_annotations && SyncOptions::of_object(manifest).0.allows_missing_crd)
}

fn reads_annotations(setup: &DeployerSetup<'_>) -> bool {
    setup.config.argocd_annotations != Some(false)
}

/// The options on one object, or none where annotations are turned off.
fn options_on(setup: &DeployerSetup<'_>, object: Value<'_>) -> SyncOptions {
    if reads_annotations(setup) {
        SyncOptions::of_object(object).0
    } else {
        SyncOptions::default()
    }
}

/// Server-side, Argo CD migrates one manager's fields itself, and the kubectl inside it migrates
/// whoever wrote last-applied. See `syncContext.applyObject`.
pub(super) fn applier<'a>(applier: Applier<'a>, target: &DeployTarget<'a>) -> Applier<'a> {
    let mut applier = applier_by_annotations(applier, target);
    let config = &applier.setup.config.argocd;
    let own = options_on(applier.setup, target.desired);
    let application = config.application.as_ref();
    let named = application.and_then(|it| it.migration_manager.as_deref());
    let migrates = own.migrate.or(config.options().migrate) != Some(false);
    applier.takeover = Takeover::ClientSide {
        and: migrates.then_some(named.unwrap_or(kubectl::CLIENT_SIDE)),
    };
    applier
}

/// Adjusts an applier by the sync options in the manifest's annotations.
pub(super) fn applier_by_annotations<'a>(
    mut applier: Applier<'a>,
    target: &DeployTarget<'a>,
) -> Applier<'a> {
    let own = options_on(applier.setup, target.desired);
    if let Some(shows_admission) = own.include_mutation_webhook {
        applier.shows_admission = shows_admission;
    }
    match own.server_side {
        Some(true) => {
            applier.apply = Apply::Server;
            applier.name = applier
                .setup
                .config
                .field_manager
                .as_deref()
                .unwrap_or(MANAGER);
            applier.deployer = Some(Deployer::ArgoCd);
            applier.takeover = Takeover::ClientSide { and: None };
            applier.guessed = false;
        }
        Some(false) => {
            applier.apply = Apply::Client;
            applier.guessed = false;
        }
        None => {}
    }
    applier
}

pub(super) fn plan<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> Plan<'a> {
    let (setup, manifest) = (applier.setup, target.desired);
    let config = &setup.config.argocd;
    if applier.deployer == Some(Deployer::ArgoCd) && config.excludes(&target.id) {
        let note = Diagnostic::new(
            Code::ResourceSkipped,
            format!(
                "Argo CD excludes the kind of {}, and does not apply it",
                target.id
            ),
            "Apply it in another way, or check resource.exclusions in argocd-cm.",
        );
        return Plan::skip(target, note);
    }
    if let Some(plan) = hooks::plan_hook(applier, target) {
        return plan;
    }
    let mut plan = sync(applier, target);
    if config
        .application
        .as_ref()
        .is_some_and(|it| it.has_overrides)
        && !is_rendered(manifest)
    {
        plan.unchecked.push(Topic::Rendering);
    }
    if !reads_annotations(setup) {
        return plan;
    }
    for setting in SyncOptions::of_object(manifest).1 {
        plan.notes.push(Diagnostic::new(
            Code::UnsupportedSetting,
            format!("{setting} is not modelled, so the diff is made without it"),
            "Check whether it matters for this resource.",
        ));
    }
    plan
}

/// See `syncContext.applyObject`.
fn sync<'a>(applier: &Applier<'a>, target: &DeployTarget<'a>) -> Plan<'a> {
    let (setup, live) = (applier.setup, target.server.live);
    let as_sent = |manifest| match applier.deployer {
        Some(Deployer::ArgoCd) => with_tracking_labels(applier, target, manifest),
        _ => kubectl::with_tracking_labels(applier, target, manifest),
    };
    let (sent, previous) = (as_sent(target.desired), target.previous.map(as_sent));

    let of_application = setup.config.argocd.options();
    let own = options_on(setup, target.desired);
    let of_live = options_on(setup, live.unwrap_or(Value::Null));
    let replaces = of_application.replace || own.replace || of_live.replace;
    let forces = of_application.force || own.force || of_live.force;

    // An object that an apply would not change is in sync, so it is not replaced either.
    if of_application.out_of_sync_only && (replaces || forces) && !is_hook(target.desired) {
        let plan = kubectl::apply(applier, target, sent, previous);
        if live == Some(plan.object(applier, target)) {
            return plan;
        }
    }

    let mut plan = if replaces {
        // Deleting a CRD or a Namespace would delete its objects, so these are only ever updated.
        let is_container = is_crd(sent) || target.id.kind == "Namespace";
        let action = match live {
            None => Action::Create(sent),
            Some(_) if forces && !is_container => Action::Recreate(sent),
            Some(_) => Action::Replace(sent),
        };
        Plan {
            previous,
            ..Plan::new(action, sent)
        }
    } else {
        kubectl::apply(applier, target, sent, previous)
    };
    plan.is_strict = !of_application.skips_validation && !own.skips_validation;
    if !replaces && applier.apply == Apply::Client {
        // `kubectl apply --force` deletes an object whose patch is refused as invalid.
        if changes_role_ref(target) || (forces && plan.is_invalid_update(applier, target)) {
            plan = plan.recreating();
            plan.notes.clear();
        }
    }
    if forces && !replaces && applier.apply == Apply::Server {
        // See `ApplyOptions.Validate`.
        plan.notes.push(Diagnostic::new(
            Code::DeployRefused,
            "the sync has Force=true without Replace=true, and Argo CD 3.2 and later refuse that \
             for a server-side apply",
            "Add Replace=true to recreate the object, or remove Force=true from it.",
        ));
    }
    plan.notes.extend(shared_resource(setup, target));
    plan
}

/// Before a client-side apply Argo CD runs `kubectl auth reconcile`, which deletes a binding whose
/// `roleRef` differs. See `computeReconciledRoleBinding`.
fn changes_role_ref(target: &DeployTarget<'_>) -> bool {
    const AUTOUPDATE: &str = "rbac.authorization.kubernetes.io/autoupdate";
    let Some(live) = target.server.live else {
        return false;
    };
    let differs = |field| {
        target.desired.field("roleRef").field(field).text()
            != live.field("roleRef").field(field).text()
    };
    target.id.api_version == "rbac.authorization.k8s.io/v1"
        && ["apiGroup", "kind", "name"].into_iter().any(differs)
        && annotation(live, AUTOUPDATE) != Some("false")
}

/// The diagnostic for an object that another Application tracks.
fn shared_resource(setup: &DeployerSetup<'_>, target: &DeployTarget<'_>) -> Option<Diagnostic> {
    let config = &setup.config.argocd;
    let own = setup.owner.filter(|_| setup.claims_every_manifest())?;
    let actual = owner_in(setup, target.server.live?).filter(|actual| *actual != own)?;
    if config.options().fail_on_shared_resource {
        return Some(Diagnostic::new(
            Code::DeployRefused,
            format!("the object belongs to {actual}, and FailOnSharedResource stops the sync"),
            "Take the object out of one of the two Applications.",
        ));
    }
    Some(Diagnostic::new(
        Code::ResourceMoved,
        format!("the object belongs to {actual}, and moves to {own}"),
        "If both still have it in their manifests, they will take it from each other in turn.",
    ))
}

/// Argo CD deletes what it tracks and has no manifest for. See `syncContext.pruneObject`.
pub(super) fn deletion_policy<'a>(
    setup: &DeployerSetup<'a>,
    object: Value<'a>,
    found_in: FoundIn,
) -> DeletionPolicy<'a> {
    let config = &setup.config.argocd;
    if is_crd(object) && owner(config, object).is_none() {
        return match found_in {
            FoundIn::LiveOnly => DeletionPolicy::NotManaged,
            _ => DeletionPolicy::Keep("Argo CD does not track CRDs".into()),
        };
    }
    // If the tracking method is unknown, a missing tracking label proves nothing.
    let knows_tracking = setup.example.is_some() || config.tracking_method.is_some();
    match (found_in, owner_in(setup, object)) {
        _ if is_tracked(setup, object) => {}
        (FoundIn::HistoryOnly, _) => {}
        (FoundIn::HistoryAndLive, Some(other @ Owner::Application { .. })) => {
            return DeletionPolicy::Keep(format!("it has moved to {other}"));
        }
        (FoundIn::HistoryAndLive, None) if !knows_tracking => {}
        (FoundIn::HistoryAndLive, _) => {
            return DeletionPolicy::Keep("Argo CD does not track it".into());
        }
        (FoundIn::LiveOnly, _) => return DeletionPolicy::NotManaged,
    }
    if !reads_annotations(setup) {
        return DeletionPolicy::Delete;
    }
    deletion_policy_of_annotations(object)
}

/// `IgnoreExtraneous` only keeps an object out of the sync status. See `isPruningDisabled`.
pub(super) fn deletion_policy_of_annotations(object: Value<'_>) -> DeletionPolicy<'_> {
    if is_hook(object) {
        return DeletionPolicy::NotManaged;
    }
    match SyncOptions::of_object(object).0.prune {
        Some(false) => DeletionPolicy::Keep("it has the sync option Prune=false".into()),
        _ => DeletionPolicy::Delete,
    }
}

/// Why Argo CD does not see an object that it would otherwise prune. See `GetManagedLiveObjs`.
pub(super) fn spares(
    config: &Config,
    id: &Identity<'_>,
    object: Value<'_>,
    claims: &StatefulSetClaims,
) -> Option<String> {
    if config.excludes(id) {
        return Some("Argo CD excludes its kind".into());
    }
    let owner = children::owner_kind(id, object, claims)?;
    Some(format!("Argo CD takes it for a child of a {owner}"))
}

/// The version of Argo CD is unknown, so an Application's `Prune=false` is not relied on. See
/// `WithDefaultPruneOption`.
pub(super) fn deletion_caveat(config: &Config, object: Value<'_>) -> Option<Diagnostic> {
    let has_own_option = SyncOptions::of_object(object).0.prune.is_some();
    (config.options().prune == Some(false) && !has_own_option).then(|| {
        Diagnostic::new(
            Code::UnsupportedSetting,
            "the Application's Prune=false keeps the object only from Argo CD 3.4 on. Earlier \
             versions prune it, and the diff assumes that they run",
            "To keep it under every version, give the live object the sync option Prune=false.",
        )
    })
}

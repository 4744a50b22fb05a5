//! Argo CD's sync, with pruning.

mod application;
mod config_map;
mod options;
mod tracking;

use self::application::Application;
pub(super) use self::application::import_application;
pub(super) use self::config_map::import_config_map;
use self::options::SyncOptions;
use self::tracking::TrackingMethod;
pub use self::tracking::tracked_objects;
use self::tracking::{is_tracked, owner_in};
pub(super) use self::tracking::{owner, wanted_application, with_marks};
use super::applier::Takeover;
use super::hooks::{self, ARGOCD_HOOK};
use super::marks::annotation;
use super::{Action, Applier, Evidence, Fate, Owner, Plan, Setup, Subject, kubectl};
use crate::KnownTypeField;
use crate::model::schema::is_crd;
use crate::model::value::Value;
use crate::report::{Apply, Code, Deployer, Diagnostic};
use crate::rules::KnownType;

pub(super) const MANAGER: &str = "argocd-controller";

/// What an `Application` and `argocd-cm` say.
#[derive(Default)]
pub struct Config {
    application: Option<Application>,
    tracking_method: Option<TrackingMethod>,
    instance_label: Option<String>,
    installation_id: Option<String>,
}

impl Config {
    fn options(&self) -> SyncOptions {
        match &self.application {
            Some(application) => application.options,
            None => SyncOptions::default(),
        }
    }

    /// Where the Application itself is.
    pub(super) fn application_namespace(&self) -> &str {
        let application = self.application.as_ref();
        application
            .and_then(|it| it.namespace.as_deref())
            .unwrap_or("argocd")
    }

    pub(super) fn creates_namespace(&self) -> bool {
        self.options().create_namespace
    }

    /// Whether a sync leaves the fields that Argo CD's rules ignore.
    pub fn respects_ignore_differences(&self) -> bool {
        self.options().respect_ignore_differences
    }

    /// The namespaces in which the Application's status says that it has objects.
    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        let namespaces = self.application.iter().flat_map(|it| &it.namespaces);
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

/// `argocd-server` is not among them: that is a person in the web editor.
pub(super) fn is_manager(name: &str) -> bool {
    name.contains("argocd") && name != "argocd-server"
}

fn reads_annotations(setup: &Setup<'_>) -> bool {
    setup.profile.argocd_annotations != Some(false)
}

/// The options on one object, or none where annotations are turned off.
fn options_on(setup: &Setup<'_>, object: Value<'_>) -> SyncOptions {
    if reads_annotations(setup) {
        SyncOptions::of_object(object).0
    } else {
        SyncOptions::default()
    }
}

/// Server-side, Argo CD migrates one manager's fields itself, and the kubectl inside it migrates
/// whoever wrote last-applied. See `syncContext.applyObject`.
pub(super) fn applier<'a>(applier: Applier<'a>, subject: &Subject<'a>) -> Applier<'a> {
    let mut applier = applier_by_annotations(applier, subject);
    let config = &applier.setup.profile.argocd;
    let own = options_on(applier.setup, subject.desired);
    let application = config.application.as_ref();
    let named = application.and_then(|it| it.migration_manager.as_deref());
    let migrates = own.migrate.or(config.options().migrate) != Some(false);
    applier.takeover = Takeover::ClientSide {
        and: migrates.then_some(named.unwrap_or(kubectl::CLIENT_SIDE)),
    };
    applier
}

/// An applier with what the manifest's own annotations say of it.
pub(super) fn applier_by_annotations<'a>(
    mut applier: Applier<'a>,
    subject: &Subject<'a>,
) -> Applier<'a> {
    let own = options_on(applier.setup, subject.desired);
    if let Some(shows_admission) = own.include_mutation_webhook {
        applier.shows_admission = shows_admission;
    }
    match own.server_side {
        Some(true) => {
            applier.apply = Apply::Server;
            applier.name = applier
                .setup
                .profile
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

pub(super) fn plan<'a>(applier: &Applier<'a>, subject: &Subject<'a>) -> Plan<'a> {
    let (setup, manifest) = (applier.setup, subject.desired);
    let mut plan = sync(applier, subject);
    if !reads_annotations(setup) {
        return plan;
    }
    if hooks::is_hook(manifest) {
        return plan_hook(setup, subject, plan);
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
fn sync<'a>(applier: &Applier<'a>, subject: &Subject<'a>) -> Plan<'a> {
    let (setup, live) = (applier.setup, subject.server.live);
    let as_sent = |manifest| match applier.deployer {
        Some(Deployer::ArgoCd) => with_marks(applier, subject, manifest),
        _ => kubectl::with_marks(applier, subject, manifest),
    };
    let (sent, previous) = (as_sent(subject.desired), subject.previous.map(as_sent));

    let of_application = setup.profile.argocd.options();
    let own = options_on(setup, subject.desired);
    let of_live = options_on(setup, live.unwrap_or(Value::Null));
    let replaces = of_application.replace || own.replace || of_live.replace;
    let forces = own.force || of_live.force;

    let mut plan = if replaces {
        // Deleting one of these would delete all that is in it, so they are only ever updated.
        let is_container = is_crd(sent) || subject.id.kind == "Namespace";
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
        kubectl::apply(applier, subject, sent, previous)
    };
    plan.is_strict = !of_application.skips_validation && !own.skips_validation;
    if !replaces && applier.apply == Apply::Client {
        // `kubectl apply --force` deletes an object whose patch is refused as invalid.
        if changes_role_ref(subject) || (forces && plan.is_invalid_update(applier, subject)) {
            plan.action = Action::Recreate(sent);
            plan.notes.clear();
        }
    }
    plan.notes.extend(shared_resource(setup, subject));
    plan
}

/// Before a client-side apply Argo CD runs `kubectl auth reconcile`, which deletes a binding whose
/// `roleRef` differs. See `computeReconciledRoleBinding`.
fn changes_role_ref(subject: &Subject<'_>) -> bool {
    const AUTOUPDATE: &str = "rbac.authorization.kubernetes.io/autoupdate";
    let Some(live) = subject.server.live else {
        return false;
    };
    let differs = |field| {
        subject.desired.field("roleRef").field(field).text()
            != live.field("roleRef").field(field).text()
    };
    subject.id.api_version == "rbac.authorization.k8s.io/v1"
        && ["apiGroup", "kind", "name"].into_iter().any(differs)
        && annotation(live, AUTOUPDATE) != Some("false")
}

/// The word on an object that another Application tracks.
fn shared_resource(setup: &Setup<'_>, subject: &Subject<'_>) -> Option<Diagnostic> {
    let config = &setup.profile.argocd;
    let own = setup.owner.filter(|_| setup.claims_every_manifest())?;
    let actual = owner_in(setup, subject.server.live?).filter(|actual| *actual != own)?;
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

/// Argo CD runs Helm's hooks as its own, those for an install too. See `hook.Types`.
fn plan_hook<'a>(setup: &Setup<'a>, subject: &Subject<'a>, mut ordinary: Plan<'a>) -> Plan<'a> {
    const POLICY: &str = "argocd.argoproj.io/hook-delete-policy";
    const HELM_POLICY: &str = "helm.sh/hook-delete-policy";

    let manifest = subject.desired;
    let runs = if annotation(manifest, ARGOCD_HOOK).is_some() {
        hooks::lists_any(manifest, ARGOCD_HOOK, &["PreSync", "Sync", "PostSync"])
    } else {
        hooks::runs_on_install(manifest) || hooks::runs_on_upgrade(manifest)
    };
    if !runs {
        return hooks::not_run(subject);
    }
    let has_policy = annotation(manifest, POLICY)
        .or(annotation(manifest, HELM_POLICY))
        .is_some();
    let is_gone_by_then = !has_policy
        || hooks::lists_any(manifest, POLICY, &["BeforeHookCreation", "HookSucceeded"])
        || hooks::lists_any(
            manifest,
            HELM_POLICY,
            &["before-hook-creation", "hook-succeeded"],
        );
    ordinary.notes.clear();
    hooks::run(setup, subject, ordinary, is_gone_by_then)
}

/// Argo CD deletes what it tracks and has no manifest for. See `syncContext.pruneObject`.
pub(super) fn fate<'a>(setup: &Setup<'a>, object: Value<'a>, evidence: Evidence) -> Fate<'a> {
    let config = &setup.profile.argocd;
    if is_crd(object) && owner(config, object).is_none() {
        return match evidence {
            Evidence::Found => Fate::Untouched,
            _ => Fate::Kept("Argo CD does not track CRDs".into()),
        };
    }
    // Where nothing shows how objects are tracked, the lack of a mark proves nothing.
    let knows_tracking = setup.example.is_some() || config.tracking_method.is_some();
    match (evidence, owner_in(setup, object)) {
        _ if is_tracked(setup, object) => {}
        (Evidence::RecordedOnly, _) => {}
        (Evidence::Recorded, Some(other @ Owner::Application { .. })) => {
            return Fate::Kept(format!("it has moved to {other}"));
        }
        (Evidence::Recorded, None) if !knows_tracking => {}
        (Evidence::Recorded, _) => return Fate::Kept("Argo CD does not track it".into()),
        (Evidence::Found, _) => return Fate::Untouched,
    }
    if !reads_annotations(setup) {
        return Fate::Deleted;
    }
    fate_by_annotations(config, object)
}

/// An object's own `Prune` option wins over the Application's. `IgnoreExtraneous` only keeps it
/// out of the sync status. See `isPruningDisabled`.
pub(super) fn fate_by_annotations<'a>(config: &Config, object: Value<'a>) -> Fate<'a> {
    if hooks::is_hook(object) {
        return Fate::Untouched;
    }
    match (
        SyncOptions::of_object(object).0.prune,
        config.options().prune,
    ) {
        (Some(false), _) => Fate::Kept("it has the sync option Prune=false".into()),
        (None, Some(false)) => Fate::Kept("the Application has Prune=false".into()),
        _ => Fate::Deleted,
    }
}

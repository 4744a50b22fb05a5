//! A manifest that the deployer skips changes nothing, and its object can still be harmed.

use kubedelta::{Code, Deploy, EffectCode, Report, Slot, Topic};
use serde_json::{Value, json};

use crate::support::*;

/// Each deployer with a way to leave a manifest out, and the edit that does so.
fn ways_to_leave_out() -> [(Value, [(&'static str, Value); 1]); 5] {
    let exclusions = json!([{"kinds": ["Namespace", "LimitRange", "ConfigMap"]}]).to_string();
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "argocd-cm"}, "data": {"resource.exclusions": exclusions}});
    [
        ("flux", json!({"kustomize.toolkit.fluxcd.io/ssa": "Ignore"})),
        ("argocd", json!({"argocd.argoproj.io/hook": "Skip"})),
        ("argocd", json!({})),
        ("helm3", json!({"helm.sh/hook": "test"})),
        ("helm4", json!({"helm.sh/hook": "pre-delete"})),
    ]
    .map(|(deployer, annotations)| {
        let mut options = json!({"deployer": deployer});
        if annotations == json!({}) {
            options["config"] = settings.clone();
        }
        (options, [("/metadata/annotations", annotations)])
    })
}

fn web_reading(config_map: &str) -> Value {
    deployment(json!([{"name": "app", "image": "app:1",
        "resources": {"limits": {"cpu": "2"}}, "envFrom": [{"configMapRef": {"name": config_map}}]}]))
}

fn has_effect(report: &Report, code: EffectCode) -> bool {
    let mut effects = report.resources.iter().flat_map(|it| &it.effects);
    effects.any(|it| it.code == code)
}

#[test]
fn a_manifest_that_the_deployer_leaves_out_creates_nothing() {
    let settings = config_map("settings", json!({}));
    let range = json!({"apiVersion": "v1", "kind": "LimitRange",
        "metadata": {"name": "small", "namespace": "shop"},
        "spec": {"limits": [{"type": "Container", "max": {"cpu": "1"}}]}});
    let empty = ["Namespace", "LimitRange", "ConfigMap"].map(|kind| core_list(kind, json!([])));
    let (no_namespace, state) = (json!(empty), json!([empty, namespace("shop")]));
    for (options, leave_out) in ways_to_leave_out() {
        let deploy = |manifest: &Value, state: &Value| {
            let desired = json!([edited(manifest, &leave_out), web_reading("settings")]);
            diff_beside(options.clone(), &desired, state)
        };
        let report = deploy(&namespace("shop"), &no_namespace);
        assert!(only(report).refused, "{options}");
        let report = deploy(&range, &state);
        assert!(!has_effect(&report, EffectCode::PodsRefused), "{options}");
        let report = deploy(&settings, &state);
        assert!(has_effect(&report, EffectCode::Dangling), "{options}");
    }
    let applied = diff_beside(
        json!({}),
        &json!([range, settings, web_reading("settings")]),
        &state,
    );
    assert!(has_effect(&applied, EffectCode::PodsRefused));
    assert!(!has_effect(&applied, EffectCode::Dangling));
}

#[test]
fn an_object_that_the_deployer_leaves_out_is_unknown_until_the_state_shows_it() {
    let settings = config_map("settings", json!({}));
    for (options, leave_out) in ways_to_leave_out() {
        let left_out = edited(&settings, &leave_out);
        let previous = json!([left_out, web()]);
        let desired = json!([left_out, web_reading("settings")]);
        for (state, is_unchecked) in [(json!([]), true), (json!([settings]), false)] {
            let deploy = Deploy::new(&desired).with_previous(&previous);
            let report = differ(options.clone()).diff_deploy(&deploy.with_cluster_state(&state));
            assert!(!has_effect(&report, EffectCode::Dangling), "{options}");
            let lacks_state = report.unchecked.iter().any(|it| it.topic == Topic::State);
            assert_eq!(lacks_state, is_unchecked, "{options} {state}");
        }
    }
}

#[test]
fn an_upgrade_does_not_create_a_new_hook_of_the_install() {
    let state = core_list("ConfigMap", json!([]));
    for (events, dangles) in [("pre-install", true), ("pre-install,pre-upgrade", false)] {
        let annotations = [("/metadata/annotations", json!({"helm.sh/hook": events}))];
        let hook = edited(&config_map("settings", json!({})), &annotations);
        let (previous, desired) = (web(), json!([hook, web_reading("settings")]));
        let deploy = Deploy::new(&desired).with_previous(&previous);
        let helm = differ(json!({"deployer": "helm3"}));
        let report = helm.diff_deploy(&deploy.with_cluster_state(&state));
        assert_eq!(
            has_effect(&report, EffectCode::Dangling),
            dangles,
            "{events}"
        );
    }
}

const ONCE: (&str, &str) = ("kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent");
const DISABLED: (&str, &str) = ("kustomize.toolkit.fluxcd.io/reconcile", "disabled");
const HOOK: &str = "helm.sh/hook";
const DELETED_ON_SUCCESS: (&str, &str) = ("helm.sh/hook-delete-policy", "hook-succeeded");

fn annotated(object: &Value, (key, value): (&str, &str)) -> Value {
    super::annotated(object, key, value)
}

fn labels_of_flux() -> Value {
    json!({
        "kustomize.toolkit.fluxcd.io/name": "shop",
        "kustomize.toolkit.fluxcd.io/namespace": "flux-system",
    })
}

fn web_reading_key(key: &str) -> Value {
    let source = json!({"configMapKeyRef": {"name": "settings", "key": key}});
    deployment(
        json!([{"name": "app", "image": "app:1", "env": [{"name": "A", "valueFrom": source}]}]),
    )
}

fn job_reading(config_map: &str) -> Value {
    let containers = web_reading(config_map).pointer(CONTAINERS).cloned();
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "check", "namespace": "shop"},
        "spec": {"template": {"spec": {"restartPolicy": "Never", "containers": containers}}}})
}

fn service(app: &str, service_type: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "namespace": "shop"},
        "spec": {"type": service_type, "selector": {"app": app}, "ports": [{"port": 80}]}})
}

fn between(deployer: &str, previous: &Value, desired: &Value, state: &Value) -> Report {
    let deploy = Deploy::new(desired).with_previous(previous);
    differ(json!({"deployer": deployer})).diff_deploy(&deploy.with_cluster_state(state))
}

/// The reports against the live objects, between two revisions, and beside a snapshot.
fn in_each_mode(deployer: &str, before: &Value, desired: &Value) -> [Report; 3] {
    let against_live = Deploy::new(desired).with_previous(before).with_live(before);
    [
        differ(json!({"deployer": deployer})).diff_deploy(&against_live),
        between(deployer, before, desired, &json!([])),
        between(deployer, before, desired, before),
    ]
}

#[test]
fn a_skipped_object_gains_no_key_from_its_manifest() {
    let (old, new) = (json!({"a": "1"}), json!({"a": "1", "b": "2"}));
    for (deployer, mark, dangles) in [
        ("flux", ONCE, true),
        ("helm3", (HOOK, "pre-install"), true),
        ("flux", ("note", "none"), false),
    ] {
        let [old, new] =
            [&old, &new].map(|it| annotated(&config_map("settings", it.clone()), mark));
        let (before, desired) = (
            json!([old, web_reading_key("a")]),
            json!([new, web_reading_key("b")]),
        );
        for report in in_each_mode(deployer, &before, &desired) {
            assert_eq!(
                has_effect(&report, EffectCode::Dangling),
                dangles,
                "{report:#?}"
            );
        }
    }
}

#[test]
fn a_skipped_workload_keeps_its_references_and_its_labels() {
    let [mut first, second] = ["first", "second"].map(|name| config_map(name, json!({})));
    // Flux prunes only what has its labels.
    first["metadata"]["labels"] = labels_of_flux();
    let labels = json!({"app": "shop"});
    let relabelled = edited(
        &web_reading("second"),
        &[
            ("/spec/selector/matchLabels", labels.clone()),
            ("/spec/template/metadata/labels", labels),
        ],
    );
    for mark in [ONCE, DISABLED] {
        let before = json!([
            annotated(&web_reading("first"), mark),
            first,
            service("web", "ClusterIP")
        ]);
        let desired = json!([
            annotated(&relabelled, mark),
            second,
            service("shop", "ClusterIP")
        ]);
        for report in in_each_mode("flux", &before, &desired) {
            assert!(has_effect(&report, EffectCode::Dangling), "{report:#?}");
            assert!(has_effect(&report, EffectCode::Unreachable), "{report:#?}");
        }
    }
}

#[test]
fn a_skipped_workload_is_exposed_and_goes_stale_as_any_other() {
    let workload = annotated(&web_reading("settings"), ONCE);
    let settings = |level| config_map("settings", json!({"level": level}));
    let before = json!([workload, settings("info"), service("other", "LoadBalancer")]);
    let desired = json!([workload, settings("debug"), service("web", "LoadBalancer")]);
    for report in in_each_mode("flux", &before, &desired) {
        let effects = report.resources.iter().flat_map(|it| &it.effects);
        let codes = Vec::from_iter(effects.map(|it| it.code));
        assert_eq!(codes, [EffectCode::StaleConfig, EffectCode::Exposes]);
    }
}

#[test]
fn the_state_overrules_the_manifests_of_a_skipped_volume() {
    let claim = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim",
        "metadata": {"name": "data", "namespace": "shop"}, "spec": {"volumeName": "disk"}});
    let volume = |policy| {
        let volume = json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"},
            "spec": {"persistentVolumeReclaimPolicy": policy}});
        annotated(&volume, ONCE)
    };
    let (previous, desired) = (json!([volume("Retain"), claim]), volume("Retain"));
    for (state, loses_data) in [
        (volume("Delete"), true),
        (json!([]), false),
        (volume("Retain"), false),
    ] {
        let report = between("flux", &previous, &desired, &state);
        assert_eq!(
            has_effect(&report, EffectCode::LosesData),
            loses_data,
            "{state}"
        );
    }
}

#[test]
fn a_previous_manifest_that_left_no_object_proves_nothing() {
    let settings = config_map("settings", json!({}));
    let of_install = annotated(&settings, (HOOK, "pre-install"));
    let transient = annotated(&of_install, DELETED_ON_SUCCESS);
    let of_test = annotated(&settings, (HOOK, "test"));
    for (old, new, dangles) in [
        (&of_install, &of_install, false),
        (&transient, &transient, true),
        (&of_test, &Value::Null, true),
    ] {
        let (previous, desired) = (json!([old, web()]), json!([new, web_reading("settings")]));
        let report = between(
            "helm3",
            &previous,
            &desired,
            &core_list("ConfigMap", json!([])),
        );
        assert_eq!(has_effect(&report, EffectCode::Dangling), dangles, "{old}");
    }
}

#[test]
fn helm_deletes_a_hook_before_the_next_phase_and_argo_cd_after_the_last() {
    let job = job_reading("settings");
    let settings = annotated(&config_map("settings", json!({})), DELETED_ON_SUCCESS);
    for (deployer, events, dangles) in [
        ("helm3", "pre-upgrade", true),
        ("helm3", "pre-upgrade,post-upgrade", false),
        ("argocd", "pre-upgrade", false),
    ] {
        let hooks = [
            annotated(&settings, (HOOK, events)),
            annotated(&job, (HOOK, "post-upgrade")),
        ];
        let report = between(deployer, &web(), &json!([hooks, web()]), &json!([]));
        assert_eq!(
            has_effect(&report, EffectCode::Dangling),
            dangles,
            "{deployer} {events}"
        );
    }
}

fn crd(maximum: u32) -> Value {
    let spec =
        json!({"type": "object", "properties": {"size": {"type": "integer", "maximum": maximum}}});
    gadget_crd(spec)
}

#[test]
fn a_crd_is_the_schema_only_if_it_is_applied() {
    let mut gadget = gadget(json!({"size": 20}));
    gadget["metadata"]["labels"] = json!({"part": "app"});
    let in_chart = |folder, crd: &Value| {
        json!(format!(
            "# Source: app/{folder}/crd.yaml\n{}",
            kubedelta::render::yaml(crd)
        ))
    };
    for (in_cluster, in_manifest) in [(5, 50), (50, 5)] {
        let (live, new) = (crd(in_cluster), crd(in_manifest));
        for (options, manifest, maximum) in [
            (json!({"deployer": "flux"}), new.clone(), in_manifest),
            (
                json!({"deployer": "flux"}),
                annotated(&new, ONCE),
                in_cluster,
            ),
            (
                json!({"deployer": "helm3"}),
                in_chart("templates", &new),
                in_manifest,
            ),
            (
                json!({"deployer": "helm3"}),
                in_chart("crds", &new),
                in_cluster,
            ),
            (json!({"selector": "part=app"}), new.clone(), in_cluster),
            (json!({"prune": false}), Value::Null, in_cluster),
        ] {
            let (desired, previous) = (json!([manifest, gadget]), json!([new, web()]));
            let deploy = Deploy::new(&desired)
                .with_live(&live)
                .with_previous(&previous);
            let report = differ(options.clone()).diff_deploy(&deploy);
            let is_refused = !all_with(&report, Code::InvalidValue).is_empty();
            assert_eq!(is_refused, maximum < 20, "{options} {manifest}");
        }
    }
}

#[test]
fn a_session_follows_the_live_copy_of_a_skipped_crd() {
    let flux = differ(json!({"deployer": "flux"}));
    let mut session = flux.session();
    let mut desired = vec![
        annotated(&crd(10), ONCE),
        gadget(json!({"size": 20})),
        web(),
    ];
    for maximum in [10, 50, 10, 5, 50, 10] {
        desired.rotate_left(1);
        let (desired, live) = (json!(desired), crd(maximum));
        session.set(Slot::Desired, "", &desired).unwrap();
        session.set(Slot::Live, "", &live).unwrap();
        assert_eq!(session.diff(), &flux.diff(&desired, &live), "{maximum}");
        assert_eq!(session.diff().ok, maximum >= 20, "{maximum}");
    }
}

#[test]
fn admission_sees_the_live_value_of_a_field_that_argo_cd_respects() {
    let enforcing = |level| {
        let labels = json!({"pod-security.kubernetes.io/enforce": level});
        edited(&namespace("shop"), &[("/metadata/labels", labels)])
    };
    let privileged = deployment(
        json!([{"name": "app", "image": "app:1", "securityContext": {"privileged": true}}]),
    );
    for (sync_options, is_refused) in [
        (json!(["RespectIgnoreDifferences=true"]), true),
        (json!([]), false),
    ] {
        let application = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
            "metadata": {"name": "shop"},
            "spec": {"syncPolicy": {"syncOptions": sync_options},
                "ignoreDifferences": [{"kind": "Namespace", "jsonPointers": ["/metadata/labels"]}]}});
        let (desired, live) = (
            json!([enforcing("privileged"), privileged]),
            enforcing("baseline"),
        );
        let report = diff(json!({"config": application}), &desired, &live);
        assert_eq!(has_effect(&report, EffectCode::PodsRefused), is_refused);
    }
}

#[test]
fn the_field_manager_alone_may_say_who_skips() {
    let desired = json!([annotated(&namespace("shop"), DISABLED), web()]);
    for (manager, is_refused) in [("kustomize-controller", true), ("kubectl", false)] {
        let state = core_list("Namespace", json!([]));
        let report = diff_beside(json!({"fieldManager": manager}), &desired, &state);
        assert_eq!(report.ok, !is_refused, "{manager}");
    }
}

#[test]
fn flux_may_prune_an_object_whose_manifest_was_paused() {
    let settings = config_map("settings", json!({}));
    let opt_out = ("kustomize.toolkit.fluxcd.io/prune", "disabled");
    for (switch, is_unchecked) in [(DISABLED, true), (opt_out, false)] {
        let previous = json!([annotated(&settings, switch), web()]);
        let report = between("flux", &previous, &web(), &json!([]));
        assert_eq!(statuses(&report), ["web unchanged"]);
        let gate = report.matching(&["deletes".parse().unwrap()]);
        assert_eq!(!gate.is_empty(), is_unchecked, "{switch:?}");
    }
}

#[test]
fn a_manifest_that_is_resumed_meets_the_object_from_before_the_pause() {
    let paused = annotated(&config_map("settings", json!({"a": "1"})), DISABLED);
    let resumed = config_map("settings", json!({"b": "1"}));
    let [previous, desired] = [paused, resumed].map(|it| json!([it, web_reading_key("a")]));
    let report = between("flux", &previous, &desired, &json!([]));
    assert!(has_effect(&report, EffectCode::Dangling));
}

#[test]
fn a_job_that_has_run_needs_nothing_more() {
    let job = |config_map| annotated(&job_reading(config_map), ONCE);
    let [previous, desired] =
        ["first", "second"].map(|name| json!([job(name), config_map(name, json!({}))]));
    let report = between("flux", &previous, &desired, &json!([]));
    assert!(has_effect(&report, EffectCode::Deletes));
    assert!(!has_effect(&report, EffectCode::Dangling));
}

#[test]
fn the_references_of_a_hook_that_ran_before_are_not_new() {
    let job = annotated(&job_reading("outside"), (HOOK, "pre-upgrade"));
    let old = annotated(&job, DELETED_ON_SUCCESS);
    let new = edited(&old, &[(&format!("{CONTAINERS}/0/image"), "app:2".into())]);
    let report = between("helm3", &old, &new, &json!([]));
    assert!(has_effect(&report, EffectCode::RunsHook));
    assert_eq!(report.matching(&["dangling".parse().unwrap()]).len(), 0);
}

#[test]
fn a_hook_has_run_before_if_an_install_or_an_upgrade_runs_hooks() {
    let claim = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim",
        "metadata": {"name": "data", "namespace": "shop"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    let hook = annotated(&claim, (HOOK, "pre-install,pre-upgrade"));
    let release = json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
        "metadata": {"name": "shop", "namespace": "shop"}, "spec": {"install": {"disableHooks": true}}});
    let report =
        differ(json!({"config": release})).diff_deploy(&Deploy::new(&hook).with_previous(&hook));
    assert!(has_effect(&report, EffectCode::LosesData));
}

#[test]
fn a_value_that_flux_substituted_in_a_skipped_object_stays_masked() {
    let substitution = json!({"substituteFrom": [{"kind": "Secret", "name": "variables"}]});
    let config = json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
        "metadata": {"name": "shop", "namespace": "flux-system"}, "spec": {"postBuild": substitution}});
    let workload = annotated(&web_reading_key("${KEY}"), DISABLED);
    let [previous, desired] = [json!({"hunter2": "1"}), json!({})]
        .map(|data| json!([workload, config_map("settings", data)]));
    let state = web_reading_key("hunter2");
    let deploy = Deploy::new(&desired).with_previous(&previous);
    let report = differ(json!({"config": config})).diff_deploy(&deploy.with_cluster_state(&state));
    assert!(has_effect(&report, EffectCode::Dangling));
    let mut effects = report.resources.iter().flat_map(|it| &it.effects);
    assert!(
        effects.all(|it| !it.message.contains("hunter2")),
        "{report:#?}"
    );
}

#[test]
fn a_skipped_crd_is_missing_or_older_only_where_the_cluster_shows_that() {
    let gadget = gadget(json!({"size": 20}));
    let [previous, new] = [5, 50].map(|maximum| annotated(&crd(maximum), DISABLED));
    let desired = json!([new, gadget]);
    let none = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinitionList", "items": []});
    let report = between("flux", &previous, &desired, &none);
    assert_has(&says(&report, Code::UnservedKind), &["CRD"]);
    for (state, is_refused) in [(json!([]), false), (crd(5), true), (crd(50), false)] {
        let report = between("flux", &previous, &desired, &state);
        assert_eq!(report.ok, !is_refused, "{state}");
    }
}

#[test]
fn an_object_that_is_pruned_as_its_kustomization_pauses_was_deployed() {
    let annotations = json!({DISABLED.0: DISABLED.1});
    let config = json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
        "metadata": {"name": "shop", "namespace": "flux-system"},
        "spec": {"prune": true, "commonMetadata": {"annotations": annotations}}});
    let desired = service("web", "ClusterIP");
    let previous = json!([desired, web()]);
    let deploy = Deploy::new(&desired).with_previous(&previous);
    let report = differ(json!({"config": config})).diff_deploy(&deploy);
    assert!(has_effect(&report, EffectCode::Unreachable));
}

#[test]
fn a_paused_autoscaler_may_have_set_the_replicas() {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let autoscaler = json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "web", "namespace": "shop"},
        "spec": {"maxReplicas": 9, "scaleTargetRef": target}});
    let workload = edited(&web(), &[("/spec/replicas", Value::Null)]);
    let manifests = json!([annotated(&autoscaler, DISABLED), workload]);
    let report = between("flux", &manifests, &manifests, &web());
    assert_eq!(only(report).unmanaged, []);
}

#[test]
fn a_paused_object_is_certain_to_stay_if_its_parent_leaves_it() {
    for (policy, is_unchecked) in [("Orphan", false), ("Delete", true)] {
        let parent = json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
            "metadata": {"name": "shop", "namespace": "flux-system"},
            "spec": {"prune": true, "deletionPolicy": policy}});
        let mut child = annotated(&config_map("settings", json!({})), DISABLED);
        child["metadata"]["labels"] = labels_of_flux();
        let (previous, desired) = (json!([web(), parent, child]), web());
        let report = differ(json!({})).diff_deploy(&Deploy::new(&desired).with_previous(&previous));
        let is_doubted = !all_with(&report, Code::DeletionsUnknown).is_empty();
        assert_eq!(is_doubted, is_unchecked, "{report:#?}");
    }
}

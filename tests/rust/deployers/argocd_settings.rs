//! What Argo CD tracks, skips and refuses under its settings.

use kubedelta::{Code, EffectCode, Report, Status, Topic};
use serde_json::{Value, json};

use super::*;

const INSTANCE: &str = "app.kubernetes.io/instance";
const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";

fn synced(application: Value, settings: Value) -> Value {
    json!({"config": [application, config_map("argocd-cm", settings)], "prune": true})
}

fn by_label() -> Value {
    let settings = json!({"application.resourceTrackingMethod": "label", "installationID": "hub"});
    synced(application(&[]), settings)
}

fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}})
}

fn with_label(object: &Value) -> Value {
    labelled(object, INSTANCE, "shop")
}

fn pruned(report: &Report) -> Vec<&str> {
    let pruned = report
        .resources
        .iter()
        .filter(|it| it.status == Status::Pruned);
    pruned.map(|it| it.name.as_str()).collect()
}

#[test]
fn children_that_have_a_copy_of_the_label_are_not_pruned() {
    let mut set = edited(&web(), &[("/kind", json!("StatefulSet"))]);
    set["spec"]["volumeClaimTemplates"] = json!([{"metadata": {"name": "data"}}]);
    let mut token = object("v1", "Secret", "token");
    token["type"] = json!("kubernetes.io/service-account-token");
    token["metadata"]["annotations"] = json!({
        "kubernetes.io/service-account.name": "web", "kubernetes.io/service-account.uid": "1"});
    let mut dependent = config_map("dependent", json!({}));
    dependent["metadata"]["ownerReferences"] = json!([{"kind": "Gadget", "name": "g"}]);
    let claim = |name| object("v1", "PersistentVolumeClaim", name);
    let mut live = vec![applied(&with_label(&set))];
    let others = [token, dependent, object("v1", "Endpoints", "peers")];
    let claims = ["data-web-12", "data-web-x", "data-db-0"].map(claim);
    live.extend(others.iter().chain(&claims).map(with_label));

    let report = diff(by_label(), &set, &json!(live));
    assert_eq!(pruned(&report), ["data-web-x", "data-db-0"]);
    assert!(all_with(&report, Code::ResourceKept).is_empty());

    let own = applied(&with_label(&object("v1", "Endpoints", "own")));
    assert_eq!(pruned(&diff(by_label(), &set, &own)), ["own"]);

    // Without their StatefulSet the claims are next.
    let report = diff(by_label(), &config_map("a", json!({})), &json!(live));
    assert_eq!(
        pruned(&report),
        ["web", "data-web-12", "data-web-x", "data-db-0"]
    );
}

#[test]
fn label_tracking_reads_no_annotation() {
    let stays = config_map("stays", json!({}));
    let stale = |name, id| annotated(&with_label(&config_map(name, json!({}))), TRACKING_ID, id);
    let mut live = vec![
        applied(&with_label(&stays)),
        with_label(&config_map("plain", json!({}))),
        stale("copied", "shop:/ConfigMap:shop/stays"),
        stale("moved", "other:/ConfigMap:shop/moved"),
    ];
    let expected = ["plain", "copied", "moved"];
    assert_eq!(pruned(&diff(by_label(), &stays, &json!(live))), expected);

    // Here only the live objects show the method.
    for object in &mut live {
        *object = owned(object, "argocd-controller", "Update", object);
    }
    let options = synced(application(&[]), json!({}));
    assert_eq!(pruned(&diff(options, &stays, &json!(live))), expected);
}

#[test]
fn an_application_in_any_namespace_is_known_by_objects_that_have_no_manifest() {
    let application = edited(&application(&[]), &[("/metadata/namespace", json!("team"))]);
    let live = json!([
        by_argocd(&config_map("old", json!({})), "team_shop"),
        by_argocd(&config_map("namesake", json!({})), "shop"),
    ]);
    let new = config_map("new", json!({}));
    assert_eq!(
        pruned(&diff(synced(application, json!({})), &new, &live)),
        ["old"]
    );
}

#[test]
fn a_long_name_is_cut_in_the_label() {
    let name = format!("{}--tail", "a".repeat(61));
    let application = edited(&application(&[]), &[("/metadata/name", json!(name))]);
    let manifest = config_map("a", json!({}));
    let live = by_argocd(&labelled(&manifest, INSTANCE, &name[..61]), &name);
    for settings in [
        json!({}),
        json!({"application.resourceTrackingMethod": "annotation+label"}),
    ] {
        let report = diff(synced(application.clone(), settings), &manifest, &live);
        assert_eq!(statuses(&report), ["a unchanged"]);
    }
}

#[test]
fn an_object_in_sync_is_not_applied_with_apply_out_of_sync_only() {
    let mut ignoring = application(&["ApplyOutOfSyncOnly=true"]);
    ignoring["spec"]["ignoreDifferences"] =
        json!([{"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}]);
    let live = edited(&by_argocd(&web(), "shop"), &[("/spec/replicas", json!(6))]);
    let scales = |manifest: &Value| {
        let report = diff(synced(ignoring.clone(), json!({})), manifest, &live);
        let is_warned = !all_with(&report, Code::IgnoredButApplied).is_empty();
        let effects = only(report).effects;
        (
            effects.iter().any(|it| it.code == EffectCode::Scales),
            is_warned,
        )
    };
    assert_eq!(scales(&web()), (false, false));
    assert_eq!(scales(&labelled(&web(), "new", "label")), (true, true));

    let forced = |image| annotated(&job(image), SYNC_OPTIONS, "Force=true,Replace=true");
    let (options, live) = (
        synced(ignoring, json!({})),
        by_argocd(&forced("run:1"), "shop"),
    );
    let status = |image| only(diff(options.clone(), &forced(image), &live)).status;
    assert_eq!(
        ["run:1", "run:2"].map(status),
        [Status::Unchanged, Status::Replaced]
    );
}

#[test]
fn excluded_kinds_are_neither_applied_nor_pruned() {
    let manifests = json!([
        object("coordination.k8s.io/v1", "Lease", "lease"),
        object("v1", "ServiceAccount", "account"),
        gadget(json!({})),
    ]);
    let live = by_argocd(&object("old.example.com/v1", "Relic", "relic"), "shop");
    let mut application = application(&[]);
    let mut under = |server: Value, settings| {
        application["spec"]["destination"]["server"] = server;
        let report = diff(synced(application.clone(), settings), &manifests, &live);
        assert!(all_with(&report, Code::UnsupportedSetting).is_empty());
        statuses(&report)
    };
    let all = ["account created", "g created", "relic pruned"];
    assert_eq!(under(Value::Null, json!({})), all);
    let exclusions =
        json!({"resource.exclusions": "- {apiGroups: ['*example.com'], clusters: ['*']}"});
    assert_eq!(under(Value::Null, exclusions), ["account created"]);
    let inclusions = json!({"resource.inclusions": "- {kinds: [Gadget, Lease]}"});
    assert_eq!(under(Value::Null, inclusions), ["g created"]);

    let in_one = json!({"resource.exclusions": "- {kinds: [Gadget, Relic], clusters: ['*.test']}"});
    assert_eq!(
        under(json!("https://a.test"), in_one.clone()),
        ["account created"]
    );
    assert_eq!(under(json!("https://a.invalid"), in_one.clone()), all);
    assert_eq!(under(Value::Null, in_one), all);
}

#[test]
fn force_is_refused_server_side_and_is_no_option_of_an_application() {
    let live = by_argocd(&job("run:1"), "shop");
    let forced = annotated(&job("run:1"), SYNC_OPTIONS, "Force=true");
    let options = synced(application(&["ServerSideApply=true"]), json!({}));
    assert_has(
        &says(&diff(options, &forced, &live), Code::DeployRefused),
        &["error", "3.2"],
    );

    let mut application = application(&["Force=true"]);
    let report = diff(synced(application.clone(), json!({})), &job("run:2"), &live);
    assert_has(&says(&report, Code::UnsupportedSetting), &["has no effect"]);
    assert!(only(report).refused);

    application["operation"] = json!({"sync": {"syncStrategy": {"hook": {"force": true}}}});
    let report = diff(synced(application, json!({})), &job("run:2"), &live);
    assert_eq!(statuses(&report), ["migrate replaced"]);
}

#[test]
fn kustomize_overrides_are_unchecked_unless_argo_cd_rendered_the_manifests() {
    let mut application = application(&[]);
    application["spec"]["sources"] = json!([{}, {"kustomize": {"images": ["app:2"]}}]);
    let (options, live) = (synced(application, json!({})), by_argocd(&web(), "shop"));
    let is_unchecked = |manifest: &Value| {
        let report = diff(options.clone(), manifest, &live);
        assert_has(
            &says(&report, Code::UnsupportedSetting),
            &["kustomize.images"],
        );
        report
            .unchecked
            .iter()
            .any(|it| it.topic == Topic::Rendering)
    };
    assert!(is_unchecked(&web()));
    assert!(!is_unchecked(&annotated(
        &web(),
        TRACKING_ID,
        "shop:apps/Deployment:shop/web"
    )));
}

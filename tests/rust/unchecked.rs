//! A gate closes on whatever the diff could not check.

use kubedelta::{AnyCode, Code, Deploy, EffectCode, Method, Report, Status, Topic};
use serde_json::{Value, json};

use crate::support::*;

/// What closes a gate on a code: the code itself, or `unchecked TOPIC`.
fn gate(report: &Report, code: &str) -> Vec<String> {
    let found = report.matching(&[code.parse::<AnyCode>().unwrap()]);
    let name = |it: kubedelta::Match| {
        it.unchecked
            .map_or(it.code, |topic| format!("unchecked {topic}"))
    };
    found.into_iter().map(name).collect()
}

fn topics(report: &Report) -> Vec<Topic> {
    report.unchecked.iter().map(|it| it.topic).collect()
}

fn revisions(options: Value, desired: &Value, previous: &Value) -> Report {
    differ(options).diff_deploy(&Deploy::new(desired).with_previous(previous))
}

fn settings() -> Value {
    config_map("settings", json!({"a": "1"}))
}

fn role(resources: &[&str]) -> Value {
    json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role",
        "metadata": {"name": "ci", "namespace": "shop"},
        "rules": [{"apiGroups": [""], "resources": resources, "verbs": ["get"]}]})
}

const OPEN: [&str; 0] = [];

#[test]
fn a_gate_on_deletions_closes_under_every_deployer_until_they_are_looked_for() {
    let (desired, live) = (settings(), applied(&settings()));
    for deployer in ["auto", "kubectl", "helm3", "helm4", "flux", "argocd"] {
        let with = |key: &str, value: Value| {
            diff(json!({"deployer": deployer, key: value}), &desired, &live)
        };
        let blind = with("prune", Value::Null);
        for code in ["deletes", "loses-data", "unreachable", "exposes"] {
            assert_eq!(gate(&blind, code), ["unchecked deletions"], "{deployer}");
        }
        // A key that has left the ConfigMap unseen could dangle too.
        let mut hiding = topics(&blind);
        hiding.retain(|topic| [Topic::Deletions, Topic::Removals].contains(topic));
        let expected = Vec::from_iter(hiding.iter().map(|topic| format!("unchecked {topic}")));
        assert_eq!(gate(&blind, "dangling"), expected, "{deployer}");
        assert_eq!(gate(&blind, "restarts"), OPEN);
        assert_eq!(gate(&with("prune", json!(false)), "deletes"), OPEN);

        let allowed = with("allowUnchecked", json!(["deletions"]));
        assert_eq!(gate(&allowed, "deletes"), OPEN);
        assert!(topics(&allowed).contains(&Topic::Deletions));

        let report = revisions(json!({"deployer": deployer}), &desired, &desired);
        assert_eq!(topics(&report), []);
    }
    assert_has(
        &options_error(json!({"allowUnchecked": ["deletion"]})),
        &["deletions"],
    );
}

#[test]
fn a_match_is_given_in_place_of_a_gap() {
    let report = diff(
        json!({}),
        &role(&["pods"]),
        &applied(&role(&["pods", "secrets"])),
    );
    assert_eq!(gate(&report, "revokes"), ["revokes"]);
}

#[test]
fn an_unreadable_manifest_leaves_deletions_unchecked() {
    let report = revisions(json!({}), &json!([settings(), "{broken"]), &settings());
    assert_eq!(gate(&report, "deletes"), ["unchecked deletions"]);
}

#[test]
fn what_a_failed_command_leaves_is_an_error_unless_it_is_meant() {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": []});
    for empty in [json!(""), json!("# nothing\n---\n"), json!([]), list] {
        let report = revisions(json!({}), &settings(), &empty);
        assert_has(
            &says(&report, Code::UnreadableInput),
            &["error", "no previous manifests"],
        );
        assert_eq!(gate(&report, "deletes"), ["unchecked deletions"]);

        let allowed = json!({"allowEmpty": true});
        assert_eq!(
            statuses(&revisions(allowed.clone(), &settings(), &empty)),
            ["settings created"]
        );
        assert!(!revisions(json!({}), &empty, &settings()).ok);
        let report = revisions(allowed, &empty, &settings());
        assert_eq!(
            (report.ok, gate(&report, "deletes")),
            (true, vec!["deletes".into()])
        );
    }
    assert!(!revisions(json!({}), &settings(), &json!([settings(), "\n"])).ok);
    assert_has(
        &options_error(json!({"config": [""]})),
        &["config[0]", "empty"],
    );
    differ(json!({"config": [""], "allowEmpty": true}));
}

#[test]
fn a_dry_run_that_is_not_proven_takes_no_effect_away() {
    let (old, new) = (role(&["pods"]), role(&["pods", "secrets"]));
    let stamp = ("/metadata/annotations", json!({"checked-at": "now"}));
    for stale in [
        old.clone(),
        role(&["pods", "services"]),
        edited(&old, &[stamp]),
    ] {
        let report = differ(json!({"apply": "server"})).diff_with_dry_run(&new, &old, &stale);
        let effects = only(report).effects;
        let grants_secrets = |it: &kubedelta::Effect| {
            it.code == EffectCode::Grants && it.message.contains("secrets")
        };
        assert!(effects.iter().any(grants_secrets), "{stale}: {effects:?}");
    }
}

#[test]
fn an_error_about_the_input_is_no_refusal_and_leaves_the_effects() {
    let with_uid =
        |object: &Value, uid: &str| edited(&applied(object), &[("/metadata/uid", json!(uid))]);
    let (old, new) = (role(&["pods"]), role(&["*"]));
    let report =
        differ(json!({})).diff_with_dry_run(&new, &with_uid(&old, "1"), &with_uid(&new, "2"));
    assert_eq!(
        (report.ok, gate(&report, "grants")),
        (false, vec!["grants".into()])
    );
    assert!(!only(report).refused);
}

#[test]
fn an_rbac_escalation_is_a_refusal_and_a_missing_permission_is_not() {
    let forbidden = |why: &str| {
        let message = format!("roles.rbac.authorization.k8s.io \"ci\" is forbidden: {why}");
        let status =
            json!({"kind": "Status", "code": 403, "reason": "Forbidden", "message": message});
        only(differ(json!({})).diff_with_dry_run(
            &role(&["*"]),
            &applied(&role(&["pods"])),
            &status,
        ))
    };
    let escalation = forbidden(
        "user \"ci\" (groups=[]) is attempting to grant RBAC permissions not currently held:\n{}",
    );
    assert!(escalation.refused && escalation.effects.is_empty());
    let unauthorized =
        forbidden("User \"ci\" cannot patch resource \"roles\" in API group \"rbac\"");
    assert_eq!(
        (unauthorized.refused, unauthorized.method),
        (false, Method::Offline)
    );
    assert_eq!(unauthorized.effects.len(), 1);
}

#[test]
fn a_saved_report_without_the_fields_reads_the_same() {
    let invalid = edited(&web(), &[("/spec/replicas", json!(-1))]);
    let mut saved = json!(diff(json!({"deployer": "flux"}), &invalid, &Value::Null));
    saved.as_object_mut().unwrap().remove("unchecked").unwrap();
    saved["resources"][0]
        .as_object_mut()
        .unwrap()
        .remove("refused")
        .unwrap();
    let opened: Report = serde_json::from_value(saved).unwrap();
    assert_eq!(gate(&opened, "deletes"), ["unchecked deletions"]);
    assert!(only(opened).refused);
}

#[test]
fn two_revisions_differ_if_their_ciphertexts_do() {
    let encrypted = |data: &str| {
        let value = format!("ENC[AES256_GCM,data:{data},iv:aXY=,tag:dGFn,type:str]");
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"},
            "stringData": {"password": value}, "sops": {"mac": value, "version": "3.9.0"}})
    };
    let report = revisions(json!({}), &encrypted("bmV3"), &encrypted("b2xk"));
    assert!(topics(&report).contains(&Topic::Encrypted));
    assert_eq!(paths(&only(report).changes), [".data.password"]);
    let same = revisions(json!({}), &encrypted("b2xk"), &encrypted("b2xk"));
    assert_eq!(only(same).status, Status::Unchanged);
}

#[test]
fn a_previous_manifest_is_read_in_its_own_api_version() {
    let autoscaler = |version: &str, more: Value| {
        let mut spec = json!({"maxReplicas": 5, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}});
        spec.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        json!({"apiVersion": version, "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"}, "spec": spec})
    };
    let old = autoscaler(
        "autoscaling/v1",
        json!({"targetCPUUtilizationPercentage": 30}),
    );
    let changes = |percent: u32| {
        let target = json!({"type": "Utilization", "averageUtilization": percent});
        let metrics = json!({"metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}]});
        only(revisions(
            json!({}),
            &autoscaler("autoscaling/v2", metrics),
            &old,
        ))
        .changes
    };
    assert_eq!(changes(30), []);
    let [change] = &changes(80)[..] else { panic!() };
    assert_eq!(
        (&change.before, &change.after),
        (&Some(json!(30)), &Some(json!(80)))
    );
}

#[test]
fn a_gate_closes_on_what_a_resource_of_that_kind_could_hide() {
    // Nothing records what was applied, so a rule that left the manifest would not show.
    let report = diff(
        json!({"apply": "server", "prune": false}),
        &role(&["pods"]),
        &role(&["pods"]),
    );
    assert_eq!(gate(&report, "revokes"), ["unchecked removals"]);
    assert_eq!(gate(&report, "restarts"), OPEN);

    let hook = edited(
        &role(&["*"]),
        &[(
            "/metadata/annotations",
            json!({"helm.sh/hook": "pre-upgrade"}),
        )],
    );
    let report = diff(
        json!({"deployer": "helm3"}),
        &json!([hook, settings()]),
        &Value::Null,
    );
    assert!(!gate(&report, "grants").is_empty());

    let kustomization = json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
        "metadata": {"name": "apps"}, "spec": {"images": [{"name": "app", "newTag": "2"}]}});
    let report = revisions(json!({"config": [kustomization]}), &web(), &web());
    assert_eq!(gate(&report, "image"), ["unchecked rendering"]);
}

#[test]
fn a_gate_on_the_servers_answer_needs_a_dry_run() {
    let (new, live) = (
        config_map("settings", json!({"a": "2"})),
        applied(&settings()),
    );
    assert_eq!(
        gate(&diff(json!({}), &new, &live), "server-warning"),
        ["unchecked admission"]
    );
    let tried = differ(json!({})).diff_with_dry_run(&new, &live, &applied(&new));
    assert_eq!(gate(&tried, "server-warning"), OPEN);
    let report = revisions(json!({"deployer": "helm4"}), &new, &settings());
    assert_eq!(gate(&report, "apply-conflict"), ["unchecked conflicts"]);
}

#[test]
fn a_deleted_custom_resource_that_asks_for_storage_may_own_claims() {
    let stays = config_map("c", json!({}));
    let is_closed = |spec, state: &Value| {
        let previous = json!([stays, gadget(spec)]);
        let deploy = Deploy::new(&stays)
            .with_previous(&previous)
            .with_cluster_state(state);
        let report = differ(json!({})).diff_deploy(&deploy);
        !report.matching(&["loses-data".parse().unwrap()]).is_empty()
    };
    let database = json!({"storage": {"size": "1Gi"}});
    let no_claims = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaimList", "items": []});
    assert!(is_closed(database.clone(), &Value::Null));
    assert!(!is_closed(database, &no_claims));
    assert!(!is_closed(json!({"interval": "30s"}), &Value::Null));

    let claim_of = |api_version| {
        let owner = json!({"apiVersion": api_version, "kind": "Member", "name": "m", "uid": "1"});
        let metadata = json!({"name": "data", "namespace": "shop", "ownerReferences": [owner]});
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaimList", "items": [{"metadata": metadata}]})
    };
    assert!(is_closed(json!({}), &claim_of("example.com/v1")));
    assert!(!is_closed(json!({}), &claim_of("example.org/v1")));
}

#[test]
fn pruning_among_no_live_objects_finds_no_deletions_and_says_so() {
    let (differ, desired) = (differ(json!({"prune": true})), settings());
    for report in [
        differ.diff_deploy(&Deploy::new(&desired)),
        differ.diff(&desired, ""),
    ] {
        assert_eq!(gate(&report, "deletes"), ["unchecked deletions"]);
    }
    assert_eq!(gate(&differ.diff(&desired, &json!([])), "deletes"), OPEN);
    let report = differ.diff_deploy(&Deploy::new(&desired).with_previous(&desired));
    assert_eq!(gate(&report, "deletes"), OPEN);
}

#[test]
fn an_encrypted_release_may_have_any_effect() {
    let live = json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
        "metadata": {"name": "db", "namespace": "shop"}, "spec": {"releaseName": "db"}});
    let mut desired = live.clone();
    desired["spec"]["releaseName"] = "ENC[AES256_GCM,data:bmV3,iv:aXY=,tag:dGFn,type:str]".into();
    desired["sops"] = json!({"mac": desired["spec"]["releaseName"], "version": "3.9.0"});
    let report = diff(json!({"prune": false}), &desired, &applied(&live));
    assert_eq!(gate(&report, "uninstalls"), ["unchecked encrypted"]);
}

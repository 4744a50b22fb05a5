//! The admission plugins and `pods-refused`, where no real server is needed to judge them: what is
//! concluded from a partial state, other deployers' orders, gates, masks and sessions.

use kubedelta::{AnyCode, Code, Deploy, EffectCode, Report, Slot, Topic};
use serde_json::{Value, json};

use crate::support::*;

fn object(kind: &str, name: &str, fields: Value) -> Value {
    let mut object = fields;
    object["apiVersion"] = "v1".into();
    object["kind"] = kind.into();
    object["metadata"]["name"] = name.into();
    if kind != "Namespace" {
        object["metadata"]["namespace"] = "shop".into();
    }
    object
}

fn list(api_version: &str, kind: &str, items: &[&Value]) -> Value {
    json!({"apiVersion": api_version, "kind": format!("{kind}List"), "items": items})
}

fn namespace(level: &str) -> Value {
    let labels = json!({"pod-security.kubernetes.io/enforce": level});
    object("Namespace", "shop", json!({"metadata": {"labels": labels}}))
}

fn quota(hard: Value, used: Value) -> Value {
    let fields = json!({"spec": {"hard": hard}, "status": {"hard": hard, "used": used}});
    object("ResourceQuota", "budget", fields)
}

fn service(name: &str, node_port: u16) -> Value {
    let spec = json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": node_port}]});
    object("Service", name, json!({"spec": spec}))
}

fn privileged() -> Value {
    deployment(json!([{"name": "app", "image": "app:1", "securityContext": {"privileged": true}}]))
}

fn sized(replicas: i64, image: &str) -> Value {
    let limits = json!({"limits": {"cpu": "700m"}});
    let web = deployment(json!([{"name": "app", "image": image, "resources": limits}]));
    edited(&web, &[("/spec/replicas", replicas.into())])
}

fn with_state(options: Value, desired: Value, live: Value, state: Value) -> Report {
    differ(options).diff_deploy(
        &Deploy::new(&desired)
            .with_live(&live)
            .with_cluster_state(&state),
    )
}

fn refused(report: &Report) -> Vec<&str> {
    let all = report.resources.iter().filter(|it| it.refused);
    all.map(|it| it.name.as_str()).collect()
}

/// Each effect as `name code: message`.
fn effects(report: &Report, code: EffectCode) -> Vec<String> {
    let found = report.matching(&[AnyCode::Effect(code)]).into_iter();
    found
        .filter(|it| it.unchecked.is_none())
        .map(|it| it.to_string())
        .collect()
}

fn pods(report: &Report) -> String {
    effects(report, EffectCode::PodsRefused).join("\n")
}

#[test]
fn the_same_object_is_refused_in_whatever_order_helm_is_given_them() {
    let [a, b] = ["a", "b"].map(|name| config_map(name, json!({})));
    let state = quota(json!({"configmaps": "2"}), json!({"configmaps": "1"}));
    let [c, d] = ["c", "d"].map(|name| service(name, 30001));
    for desired in [json!([a, b, c, d]), json!([d, c, b, a])] {
        let report = with_state(
            json!({"deployer": "helm3"}),
            desired,
            json!([]),
            state.clone(),
        );
        let mut names = refused(&report);
        names.sort_unstable();
        assert_eq!(names, ["b", "d"]);
    }
}

#[test]
fn a_dry_run_overrules_a_denial_but_not_a_sum() {
    let [a, b] = ["a", "b"].map(|name| config_map(name, json!({})));
    let run = |desired: Value, used: &str| {
        let state = quota(json!({"configmaps": "2"}), json!({"configmaps": used}));
        let none = json!([]);
        let deploy = Deploy::new(&desired)
            .with_live(&none)
            .with_cluster_state(&state);
        differ(json!({})).diff_deploy(&deploy.with_dry_run(&desired))
    };
    assert!(run(json!([a]), "2").ok);
    assert_eq!(refused(&run(json!([a, b]), "1")), ["b"]);
}

#[test]
fn a_quota_that_the_deploy_changes_denies_only_what_fits_neither_limit() {
    let live = applied(&quota(
        json!({"configmaps": "1"}),
        json!({"configmaps": "1"}),
    ));
    let run = |hard: &str, live: Value| {
        let new = object(
            "ResourceQuota",
            "budget",
            json!({"spec": {"hard": {"configmaps": hard}}}),
        );
        diff(
            json!({"deployer": "kubectl"}),
            &json!([new, config_map("a", json!({}))]),
            &live,
        )
    };
    assert!(run("2", live.clone()).ok);
    assert_eq!(refused(&run("0", live)), ["a"]);
    let brought = run("0", json!([]));
    assert!(brought.ok);
    assert_has(
        &says(&brought, Code::AdmissionWarning),
        &["if that limit is in force"],
    );
}

#[test]
fn a_quota_keeps_the_scopes_that_its_manifest_never_had() {
    let hard = json!({"pods": "0"});
    let manifest = object("ResourceQuota", "budget", json!({"spec": {"hard": hard}}));
    let status = json!({"hard": hard, "used": hard});
    let unscoped = edited(&applied(&manifest), &[("/status", status)]);
    let scoped = edited(&unscoped, &[("/spec/scopes", json!(["Terminating"]))]);
    let spec = json!({"containers": [{"name": "app", "image": "app:1"}]});
    let desired = json!([manifest, object("Pod", "web", json!({"spec": spec}))]);
    assert_eq!(refused(&diff(json!({}), &desired, &unscoped)), ["web"]);
    assert!(diff(json!({}), &desired, &scoped).ok);
}

#[test]
fn a_renamed_service_gets_its_port_only_where_pruning_comes_first() {
    let (old, new) = (service("old", 30001), service("new", 30001));
    let run = |deployer| {
        differ(json!({"deployer": deployer})).diff_deploy(&Deploy::new(&new).with_previous(&old))
    };
    let by_helm = run("helm3");
    assert_eq!(refused(&by_helm), ["new"]);
    let field = all_with(&by_helm, Code::InvalidValue)[0].field.as_deref();
    assert_eq!(field, Some("spec.ports[0].nodePort"));
    assert!(run("argocd").ok);
}

#[test]
fn an_object_that_is_being_deleted_has_a_warning_even_if_it_is_unchanged() {
    let manifest = config_map("a", json!({"a": "b"}));
    let deleted = ("/metadata/deletionTimestamp", json!("2026-01-01T00:00:00Z"));
    let report = diff(
        json!({}),
        &manifest,
        &edited(&applied(&manifest), &[deleted]),
    );
    assert!(report.ok);
    assert_has(&says(&report, Code::BeingDeleted), &["whatever is applied"]);
}

#[test]
fn a_refusal_says_what_follows_under_each_strategy() {
    let run = |strategy: Value| {
        let with = |it| {
            edited(
                &it,
                &[
                    ("/spec/replicas", 2.into()),
                    ("/spec/strategy", strategy.clone()),
                ],
            )
        };
        with_state(
            json!({}),
            with(privileged()),
            applied(&with(web())),
            namespace("baseline"),
        )
    };
    let rolling = run(json!({}));
    assert!(rolling.ok);
    assert_eq!(
        pods(&rolling),
        "Deployment shop/web: pods-refused: the rollout sticks, with 2 old pods still serving: \
         containers[name=\"app\"].securityContext.privileged must not be true under PodSecurity \
         \"baseline:latest\""
    );
    assert!(effects(&rolling, EffectCode::Restarts).is_empty());
    let recreate = run(json!({"type": "Recreate"}));
    assert_has(&pods(&recreate), &["an outage"]);
    assert_eq!(effects(&recreate, EffectCode::Restarts).len(), 1);
}

#[test]
fn a_label_that_another_manager_set_outlasts_the_namespaces_manifest() {
    let manifest = object("Namespace", "shop", json!({}));
    let labels = namespace("baseline")["metadata"]["labels"].clone();
    let live = edited(&applied(&manifest), &[("/metadata/labels", labels)]);
    let desired = json!([manifest, privileged()]);
    assert_has(
        &pods(&diff(json!({}), &desired, &live)),
        &["no pod will start"],
    );
    assert_eq!(
        pods(&diff(json!({}), &desired, &applied(&namespace("baseline")))),
        ""
    );
}

#[test]
fn a_label_that_only_the_snapshot_has_outlasts_an_edit_of_the_namespaces_manifest() {
    let previous = object("Namespace", "shop", json!({}));
    let relabelled = edited(&previous, &[("/metadata/labels", json!({"team": "a"}))]);
    let (desired, snapshot) = (json!([relabelled, privileged()]), namespace("baseline"));
    let deploy = Deploy::new(&desired)
        .with_previous(&previous)
        .with_cluster_state(&snapshot);
    for deployer in ["kubectl", "helm3", "helm4", "flux", "argocd"] {
        let report = differ(json!({"deployer": deployer})).diff_deploy(&deploy);
        assert_has(&pods(&report), &["no pod will start"]);
    }
}

#[test]
fn a_missing_limit_counts_only_where_the_limit_ranges_are_known() {
    let budget = quota(json!({"limits.cpu": "2"}), json!({"limits.cpu": "0"}));
    let run = |state| pods(&with_state(json!({}), web(), json!([]), state));
    assert_eq!(run(json!([budget])), "");
    assert_has(
        &run(json!([budget, list("v1", "LimitRange", &[])])),
        &["limits.cpu must be set"],
    );
    let limits = json!({"spec": {"limits": [{"type": "Container", "max": {"cpu": 1}}]}});
    assert_eq!(
        run(json!([budget, object("LimitRange", "bounds", limits)])),
        ""
    );
}

#[test]
fn workloads_that_fit_alone_may_not_fit_together() {
    let state = quota(json!({"limits.cpu": "2"}), json!({"limits.cpu": "0"}));
    let other = edited(&sized(2, "app:1"), &[("/metadata/name", "other".into())]);
    let run = |desired| pods(&with_state(json!({}), desired, json!([]), state.clone()));
    assert_eq!(run(json!([other])), "");
    let together = run(json!([other, sized(1, "app:1")]));
    assert_eq!(
        together
            .matches("not all of this deploy's new pods fit")
            .count(),
        2
    );
}

#[test]
fn a_quota_that_has_counted_too_little_is_charged_for_the_pods_that_run() {
    let run = |hard: &str, status: Value| {
        let state = quota(json!({"limits.cpu": hard}), json!({"limits.cpu": "700m"}));
        let live = edited(&applied(&sized(2, "app:1")), &[("/status", status)]);
        pods(&with_state(json!({}), sized(2, "app:2"), live, state))
    };
    let running =
        |updated: i64| json!({"observedGeneration": 1, "replicas": 2, "updatedReplicas": updated});
    assert_has(
        &run("2", running(2)),
        &["the rollout sticks", "with 1400m in use"],
    );
    assert_eq!(run("2100m", running(2)), "");
    // Nothing shows that these pods run, or how large they are, so the quota's count stands.
    assert_eq!(run("2", json!({})), "");
    assert_eq!(run("2", running(1)), "");
}

#[test]
fn a_pruned_workload_gives_its_room_back() {
    let state = quota(json!({"limits.cpu": "2"}), json!({"limits.cpu": "1400m"}));
    let old = applied(&edited(
        &sized(2, "app:1"),
        &[("/metadata/name", "old".into())],
    ));
    let run = |prune| {
        pods(&with_state(
            json!({"prune": prune}),
            sized(2, "app:1"),
            old.clone(),
            state.clone(),
        ))
    };
    assert_has(
        &run(false),
        &[
            "no pod will start",
            "allows 2 of limits.cpu, with 1400m in use",
        ],
    );
    assert_eq!(run(true), "");
}

#[test]
fn a_hooks_job_meets_only_what_helm_has_written_before_it() {
    let hook = |event: &str| json!({"helm.sh/hook": event, "helm.sh/hook-delete-policy": "hook-succeeded"});
    let run = |job_event, account_annotations: Value| {
        let pod = json!({"serviceAccountName": "runner", "restartPolicy": "Never",
            "containers": [{"name": "migrate", "image": "app:1"}]});
        let job = json!({"metadata": {"annotations": hook(job_event)}, "spec": {"template": {"spec": pod}}});
        let job = edited(
            &object("Job", "migrate", job),
            &[("/apiVersion", "batch/v1".into())],
        );
        let account = object(
            "ServiceAccount",
            "runner",
            json!({"metadata": {"annotations": account_annotations}}),
        );
        let options = json!({"deployer": "helm3", "namespace": "shop", "allowEmpty": true});
        let (desired, none) = (json!([job, account]), json!([]));
        let state = list("v1", "ServiceAccount", &[]);
        let first = Deploy::new(&desired).with_live(&none).with_previous(&none);
        pods(&differ(options).diff_deploy(&first.with_cluster_state(&state)))
    };
    let (before, after) = ("pre-install,pre-upgrade", "post-install,post-upgrade");
    assert_has(
        &run(before, json!({})),
        &["the Job will not start", "ServiceAccount runner"],
    );
    assert_eq!(run(after, json!({})), "");
    // Hooks of one weight run by name.
    assert_has(&run(before, hook(before)), &["the Job will not start"]);
    let mut earlier = hook(before);
    earlier["helm.sh/hook-weight"] = "-1".into();
    assert_eq!(run(before, earlier), "");
}

#[test]
fn a_policy_on_pods_sees_the_token_volume_by_the_start_of_its_name() {
    let of_kind = |kind: &str, spec: Value| {
        json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind,
            "metadata": {"name": "tokenless"}, "spec": spec})
    };
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]});
    let expression =
        "!has(object.spec.volumes) || object.spec.volumes.all(v, !v.name.startsWith('kube-api-'))";
    let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": expression}]});
    let binding = json!({"policyName": "tokenless", "validationActions": ["Deny"]});
    let state = json!([
        of_kind("ValidatingAdmissionPolicy", policy),
        of_kind("ValidatingAdmissionPolicyBinding", binding),
        list("v1", "ServiceAccount", &[]),
    ]);
    let run = |mounts: bool| {
        let edit = (
            "/spec/template/spec/automountServiceAccountToken",
            mounts.into(),
        );
        pods(&with_state(
            json!({}),
            edited(&web(), &[edit]),
            json!([]),
            state.clone(),
        ))
    };
    assert_has(&run(true), &["no pod will start", "tokenless"]);
    assert_eq!(run(false), "");
}

#[test]
fn the_largest_number_of_replicas_takes_no_longer() {
    let state = quota(json!({"pods": "1000000"}), json!({"pods": "0"}));
    let report = with_state(json!({}), sized(i32::MAX.into(), "app:1"), json!([]), state);
    assert_has(
        &pods(&report),
        &["only 1000000 of 2147483647 pods will run"],
    );
}

#[test]
fn a_tightened_namespace_names_the_workloads_that_it_newly_stops() {
    let outside = edited(&privileged(), &[("/metadata/name", "agent".into())]);
    let run = |from: &str, to: &str| {
        let live = json!([applied(&namespace(from)), applied(&privileged())]);
        let state = list("apps/v1", "Deployment", &[&outside]);
        pods(&with_state(
            json!({}),
            json!([namespace(to), privileged()]),
            live,
            state,
        ))
    };
    assert_has(
        &run("privileged", "baseline"),
        &[
            "Namespace shop: pods-refused: Deployment agent is outside this deploy",
            "Deployment shop/web: pods-refused: it could not replace a pod",
        ],
    );
    assert_eq!(run("baseline", "restricted"), "");
    assert_eq!(run("baseline", "baseline"), "");
}

#[test]
fn a_gate_on_pods_closes_unless_the_state_could_have_shown_a_refusal() {
    let gate = |desired: &Value, state: Value| {
        let live = applied(&web());
        let deploy = Deploy::new(desired)
            .with_live(&live)
            .with_cluster_state(&state);
        let report = differ(json!({})).diff_deploy(&deploy.with_dry_run(desired));
        let found = report.matching(&[AnyCode::Effect(EffectCode::PodsRefused)]);
        Vec::from_iter(found.iter().map(|it| it.unchecked))
    };
    let new = deployment(json!([{"name": "app", "image": "app:2"}]));
    assert_eq!(gate(&new, json!([])), [Some(Topic::Admission)]);
    assert_eq!(gate(&new, namespace("baseline")), [Some(Topic::Admission)]);
    assert_eq!(gate(&web(), json!([])), []);

    let mut whole = vec![
        namespace("baseline"),
        list("scheduling.k8s.io/v1", "PriorityClass", &[]),
    ];
    whole.extend(["LimitRange", "ResourceQuota"].map(|kind| list("v1", kind, &[])));
    for kind in ["Validating", "Mutating"] {
        for rest in [
            "AdmissionPolicy",
            "AdmissionPolicyBinding",
            "WebhookConfiguration",
        ] {
            whole.push(list(
                "admissionregistration.k8s.io/v1",
                &format!("{kind}{rest}"),
                &[],
            ));
        }
    }
    assert_eq!(gate(&new, whole.into()), []);
}

#[test]
fn a_refusal_shows_no_masked_value() {
    let options = json!({"mask": [{"kind": "Deployment", "jsonPointers": [
        "/spec/template/spec/serviceAccountName", "/spec/template/spec/serviceAccount",
        "/spec/template/spec/containers/0/resources",
    ]}]});
    let account = (
        "/spec/template/spec/serviceAccountName",
        json!("unsayable-name"),
    );
    let state = json!([
        list("v1", "ServiceAccount", &[]),
        quota(json!({"limits.cpu": "1"}), json!({"limits.cpu": "0"})),
    ]);
    for desired in [edited(&web(), &[account]), sized(2, "app:1")] {
        let said = pods(&with_state(
            options.clone(),
            desired,
            json!([]),
            state.clone(),
        ));
        assert!(
            !said.is_empty() && !said.contains("unsayable") && !said.contains("700m"),
            "{said}"
        );
    }
}

#[test]
fn a_session_follows_the_state_the_other_manifests_and_moved_lines() {
    let differ = differ(json!({}));
    let mut session = differ.session();
    let mut check = |desired: &[&Value], state: &Value| {
        let documents = desired.iter().map(|it| kubedelta::render::yaml(it));
        let (text, state) = (Vec::from_iter(documents).join("---\n"), state.to_string());
        session
            .set(Slot::Desired, "app.yaml", named("app.yaml", &text))
            .unwrap();
        session
            .set(Slot::Live, "live.json", named("live.json", &state))
            .unwrap();
        let deploy = Deploy::new(named("app.yaml", &text)).with_live(state.as_str());
        let fresh = differ.diff_deploy(&deploy);
        assert_eq!(session.diff(), &fresh);
        let effects = fresh.resources.iter().flat_map(|it| &it.effects);
        let lines = effects
            .flat_map(|it| &it.range)
            .map(|it| it.start.line as usize - 1);
        let lines = Vec::from_iter(lines.map(|at| text.lines().nth(at).unwrap().trim().to_owned()));
        (refused(&fresh).len(), lines.join("\n"))
    };
    let (a, b, web) = (service("a", 30001), service("b", 30001), privileged());
    let (open, strict) = (namespace("privileged"), namespace("baseline"));
    assert_eq!(check(&[&a, &b, &web], &open), (1, String::new()));
    assert_eq!(
        check(&[&a, &b, &web], &strict),
        (1, "privileged: true".into())
    );
    assert_eq!(check(&[&b, &web], &strict), (0, "privileged: true".into()));
}

#[test]
fn a_node_port_is_unchecked_until_the_services_of_all_namespaces_are_known() {
    let is_open = |link: &str| {
        let services = json!({"apiVersion": "v1", "kind": "ServiceList", "metadata": {"selfLink": link}, "items": []});
        let report = with_state(json!({}), service("web", 30080), json!([]), services);
        report
            .matching(&["invalid-value".parse().unwrap()])
            .is_empty()
    };
    assert!(!is_open("/api/v1/namespaces/shop/services"));
    assert!(is_open("/api/v1/services"));
}

//! Admission policies and webhooks. tests/server/test_policies.py compares decisions with a real
//! server's, so these tests are for what it cannot see: order, unknown results, causes and masks.

use kubedelta::{Cause, Code, Deploy, Report, Severity, Slot, Status, Topic};
use serde_json::{Value, json};

use crate::support::*;

const GROUP: &str = "admissionregistration.k8s.io/v1";
const KINDS: [&str; 6] = [
    "MutatingAdmissionPolicy",
    "MutatingAdmissionPolicyBinding",
    "MutatingWebhookConfiguration",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
];

fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": GROUP, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn rules(resource: &str) -> Value {
    json!([{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": [resource]}])
}

/// A policy for one resource, and its binding.
fn validating(resource: &str, mut spec: Value) -> Vec<Value> {
    spec["matchConstraints"]["resourceRules"] = rules(resource);
    let binding = json!({"policyName": "guard", "validationActions": ["Deny"]});
    vec![
        object("ValidatingAdmissionPolicy", "guard", spec),
        object("ValidatingAdmissionPolicyBinding", "guard", binding),
    ]
}

fn requiring(expression: &str) -> Vec<Value> {
    validating(
        "configmaps",
        json!({"validations": [{"expression": expression, "message": "not so"}]}),
    )
}

fn mutating(name: &str, data: &str) -> Vec<Value> {
    let patch = json!({"expression": format!("Object{{data: {data}}}")});
    let spec = json!({
        "matchConstraints": {"resourceRules": rules("configmaps")},
        "mutations": [{"patchType": "ApplyConfiguration", "applyConfiguration": patch}],
        "reinvocationPolicy": "Never",
    });
    vec![
        object("MutatingAdmissionPolicy", name, spec),
        object(
            "MutatingAdmissionPolicyBinding",
            name,
            json!({"policyName": name}),
        ),
    ]
}

fn webhook(kind: &str, more: Value) -> Value {
    let mut hook = more;
    hook["name"] = "hook.example.com".into();
    hook["rules"] = rules("configmaps");
    json!({"apiVersion": GROUP, "kind": kind, "metadata": {"name": "hooks"}, "webhooks": [hook]})
}

/// All that admission reads for a ConfigMap, with these objects in it.
fn state(objects: &[Value]) -> Value {
    let list =
        |version, kind| json!({"apiVersion": version, "kind": format!("{kind}List"), "items": []});
    let mut all = Vec::from(KINDS.map(|kind| list(GROUP, kind)));
    all.push(list("v1", "ResourceQuota"));
    all.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": {"team": "a"}}}));
    all.extend_from_slice(objects);
    all.into()
}

fn run(mut options: Value, desired: &Value, live: &Value, state: &Value) -> Report {
    options["kubernetesVersion"] = "1.36".into();
    options["objects"] = true.into();
    differ(options).diff_deploy(
        &Deploy::new(desired)
            .with_live(live)
            .with_cluster_state(state),
    )
}

fn create(desired: &Value, objects: &[Value]) -> Report {
    run(json!({}), desired, &json!([]), &state(objects))
}

fn settings(mode: &str) -> Value {
    config_map("settings", json!({"mode": mode}))
}

fn gap(report: &Report) -> Option<&str> {
    let found = report
        .unchecked
        .iter()
        .find(|it| it.topic == Topic::Admission);
    found.map(|it| it.message.as_str())
}

fn denials(report: &Report) -> Vec<Severity> {
    all_with(report, Code::AdmissionDenied)
        .iter()
        .map(|it| it.severity)
        .collect()
}

const IS_FAST: &str = "object.data.mode == 'fast'";

#[test]
fn a_denial_names_the_policy_and_has_its_message() {
    let report = create(&settings("slow"), &requiring(IS_FAST));
    let denial = all_with(&report, Code::AdmissionDenied)[0];
    assert_eq!(
        denial.message,
        "the ValidatingAdmissionPolicy guard denies the request: not so"
    );
    assert_eq!(denial.policy.as_deref(), Some("guard"));
    assert!(report.resources[0].refused);
    assert_eq!(gap(&report), None);
    assert!(create(&settings("fast"), &requiring(IS_FAST)).ok);
}

#[test]
fn admission_is_unchecked_for_what_changes_until_the_state_is_whole() {
    let (slow, none) = (settings("slow"), json!([]));
    let report = run(json!({}), &slow, &none, &none);
    assert_has(
        gap(&report).unwrap(),
        &["ConfigMap shop/settings", "policies and webhooks"],
    );
    for code in ["admission-denied", "admission-warning"] {
        assert!(!report.matching(&[code.parse().unwrap()]).is_empty());
    }
    assert_eq!(gap(&run(json!({}), &slow, &applied(&slow), &none)), None);
    assert_eq!(gap(&create(&slow, &[])), None);
    let loose = run(json!({}), &slow, &none, &requiring("true").into());
    assert_has(
        gap(&loose).unwrap(),
        &["the admission policies", "the webhooks"],
    );
}

#[test]
fn what_ends_unknown_refuses_nothing_and_is_unchecked() {
    for expression in [
        "request.userInfo.username == 'ci'",
        "authorizer.path('/').check('get').allowed()",
        "object.metadata.uid == ''",
    ] {
        let report = create(&settings("slow"), &requiring(expression));
        assert!(report.ok);
        assert_has(gap(&report).unwrap(), &["the policy guard"]);
    }
    let spec = json!({
        "matchConditions": [{"name": "user", "expression": "request.userInfo.username != 'ci'"}],
        "validations": [{"expression": IS_FAST}],
    });
    let policy = validating("configmaps", spec);
    let slow = create(&settings("slow"), &policy);
    assert!(slow.ok && gap(&slow).is_some());
    assert_eq!(gap(&create(&settings("fast"), &policy)), None);
}

#[test]
fn a_namespace_that_the_state_lacks_is_selected_only_by_its_name() {
    let under = |labels: Value| {
        let mut policy = requiring(IS_FAST);
        policy[1]["spec"]["matchResources"] = json!({"namespaceSelector": {"matchLabels": labels}});
        let report = run(json!({}), &settings("slow"), &json!([]), &policy.into());
        (
            report.ok,
            gap(&report).unwrap().contains("the policy guard"),
        )
    };
    assert_eq!(under(json!({"team": "a"})), (true, true));
    assert_eq!(
        under(json!({"kubernetes.io/metadata.name": "shop"})),
        (false, false)
    );
    assert_eq!(
        under(json!({"kubernetes.io/metadata.name": "x", "team": "a"})),
        (true, false)
    );
}

#[test]
fn an_apply_that_changes_nothing_is_judged_only_if_it_is_sent() {
    let (slow, state) = (settings("slow"), state(&requiring(IS_FAST)));
    assert!(run(json!({"apply": "client"}), &slow, &applied(&slow), &state).ok);
    assert!(!run(json!({"apply": "server"}), &slow, &applied(&slow), &state).ok);
}

fn prune(object: &Value, state: &Value) -> Report {
    let other = config_map("other", json!({}));
    let (both, live) = (
        json!([other, object]),
        json!([applied(&other), applied(object)]),
    );
    let deploy = Deploy::new(&other).with_previous(&both).with_live(&live);
    differ(json!({"deployer": "helm3"})).diff_deploy(&deploy.with_cluster_state(state))
}

#[test]
fn a_deletion_is_judged_and_with_no_state_is_unchecked() {
    let report = prune(&settings("slow"), &state(&requiring("object != null")));
    let deleted = report.resources.last().unwrap();
    assert_eq!((deleted.status, deleted.refused), (Status::Pruned, true));
    assert_has(&deleted.diagnostics[0].message, &["guard", "not so"]);
    let unknown = prune(
        &settings("slow"),
        &state(&requiring("object != null || request.userInfo.uid == '1'")),
    );
    assert_has(
        gap(&unknown).unwrap(),
        &["shop/settings", "the policy guard"],
    );
    assert!(gap(&prune(&settings("slow"), &json!([]))).is_some());
}

#[test]
fn a_policy_in_the_same_deploy_counts_only_where_it_is_certain_to_be_in_force() {
    let (policy, slow) = (requiring(IS_FAST), settings("slow"));
    let deploy = |deployer: &str, desired: Value, live: Value| {
        let report = run(json!({"deployer": deployer}), &desired, &live, &state(&[]));
        (denials(&report), gap(&report).is_some())
    };
    let first = json!([policy[0], policy[1], slow]);
    let last = json!([slow, policy[0], policy[1]]);
    assert_eq!(
        deploy("kubectl", first.clone(), json!([])),
        (vec![Severity::Warning], true)
    );
    assert_eq!(deploy("kubectl", last.clone(), json!([])), (vec![], false));
    assert_eq!(deploy("helm3", first.clone(), json!([])), (vec![], false));

    let wave = json!({"argocd.argoproj.io/sync-wave": "1"});
    let later = json!([
        policy[0],
        policy[1],
        edited(&slow, &[("/metadata/annotations", wave)])
    ]);
    assert_eq!(
        deploy("argocd", later, json!([])),
        (vec![Severity::Error], false)
    );

    let unchanged = json!([applied(&policy[0]), applied(&policy[1])]);
    assert_eq!(
        deploy("kubectl", first.clone(), unchanged),
        (vec![Severity::Error], false)
    );
    let lax = json!([applied(&requiring("true")[0]), applied(&policy[1])]);
    assert_eq!(
        deploy("kubectl", first.clone(), lax),
        (vec![Severity::Warning], true)
    );
    let strict = json!([applied(&requiring("false")[0]), applied(&policy[1])]);
    assert_eq!(
        deploy("kubectl", first, strict),
        (vec![Severity::Error], false)
    );
}

#[test]
fn between_revisions_a_policys_manifest_is_applied_to_the_snapshots_copy() {
    let first_wave = json!({"argocd.argoproj.io/sync-wave": "-1"});
    let denials_with = |in_manifests: &str, in_snapshot: &str| {
        let annotations = [("/metadata/annotations", first_wave.clone())];
        let policy = edited(&requiring(in_manifests)[0], &annotations);
        let desired = json!([policy, settings("slow")]);
        let snapshot = state(&requiring(in_snapshot));
        let deploy = Deploy::new(&desired)
            .with_previous(&policy)
            .with_cluster_state(&snapshot);
        denials(&differ(json!({"deployer": "argocd"})).diff_deploy(&deploy))
    };
    assert_eq!(denials_with(IS_FAST, "true"), [Severity::Error]);
    assert_eq!(denials_with("true", IS_FAST), []);
}

#[test]
fn a_policy_that_the_deployer_leaves_out_stays_as_the_state_has_it() {
    for (deployer, annotations) in [
        ("flux", json!({"kustomize.toolkit.fluxcd.io/ssa": "Ignore"})),
        ("argocd", json!({"argocd.argoproj.io/hook": "Skip"})),
        ("helm3", json!({"helm.sh/hook": "test"})),
    ] {
        let annotations = [("/metadata/annotations", annotations)];
        let desired = json!([
            edited(&requiring("true")[0], &annotations),
            settings("slow")
        ]);
        let (options, in_force) = (json!({"deployer": deployer}), state(&requiring(IS_FAST)));
        let report = run(options, &desired, &json!([]), &in_force);
        assert_eq!(denials(&report), [Severity::Error], "{deployer}");
    }
}

#[test]
fn an_expression_that_does_not_compile_is_refused_in_a_policy_that_is_deployed() {
    for (expression, problem) in [
        ("object.data ==", "is not valid CEL"),
        ("obj.data == 1", "undeclared reference to 'obj'"),
        (
            "variables.mode == 1",
            "undeclared reference to 'variables.mode'",
        ),
    ] {
        let report = create(&requiring(expression)[0], &[]);
        assert_has(&says(&report, Code::InvalidValue), &[problem]);
    }
}

#[test]
fn a_mutation_has_the_cause_admission_and_validation_sees_it() {
    let (old, new) = (
        config_map("settings", json!({"a": "1"})),
        config_map("settings", json!({"a": "2"})),
    );
    let policies = [mutating("speed", "{'mode': 'fast'}"), requiring(IS_FAST)].concat();
    let report = run(json!({}), &new, &applied(&old), &state(&policies));
    assert!(report.ok && gap(&report).is_none());
    let causes = Vec::from_iter(
        report.resources[0]
            .changes
            .iter()
            .map(|it| (it.path.as_str(), it.cause)),
    );
    assert_eq!(
        causes,
        [
            (".data.a", Cause::Manifest),
            (".data.mode", Cause::Admission)
        ]
    );
    let invalid = create(&new, &mutating("slip", "{'a b': ''}"));
    assert!(invalid.resources[0].refused);
}

#[test]
fn a_mutation_that_is_unknown_or_depends_on_the_order_is_unchecked() {
    let by_user = [
        mutating("user", "{'mode': request.userInfo.username}"),
        requiring(IS_FAST),
    ]
    .concat();
    let report = create(&settings("slow"), &by_user);
    assert_eq!(denials(&report), [Severity::Warning]);
    assert_has(gap(&report).unwrap(), &["the policy user"]);
    let rivals = [
        mutating("a", "{'mode': 'a'}"),
        mutating("b", "{'mode': 'b'}"),
    ]
    .concat();
    assert_has(
        gap(&create(&settings("slow"), &rivals)).unwrap(),
        &["the order"],
    );
}

#[test]
fn a_json_patch_cannot_make_an_endless_object() {
    let mut policy = mutating("copy", "{}");
    let copies =
        "lists.range(90).map(i, JSONPatch{op: 'copy', from: '/data', path: '/data/' + string(i)})";
    policy[0]["spec"]["mutations"] =
        json!([{"patchType": "JSONPatch", "jsonPatch": {"expression": copies}}]);
    assert_has(
        gap(&create(&settings("slow"), &policy)).unwrap(),
        &["the policy copy"],
    );
}

#[test]
fn a_webhook_that_matches_is_named_and_a_mutating_one_softens_what_it_might_fix() {
    let invalid = config_map("settings", json!({"a b": ""}));
    let under = |kind, more| create(&invalid, &[webhook(kind, more)]);
    let checked = create(
        &settings("slow"),
        &[webhook("ValidatingWebhookConfiguration", json!({}))],
    );
    assert_has(gap(&checked).unwrap(), &["hook.example.com of hooks"]);
    assert!(!under("ValidatingWebhookConfiguration", json!({})).ok);

    let softened = under("MutatingWebhookConfiguration", json!({}));
    assert!(softened.ok && !softened.resources[0].refused);
    assert_has(
        &says(&softened, Code::InvalidValue),
        &["unless the webhook hook.example.com"],
    );
    for elsewhere in [
        json!({"namespaceSelector": {"matchLabels": {"team": "b"}}}),
        json!({"objectSelector": {"matchLabels": {"inject": "yes"}}}),
        json!({"matchConditions": [{"name": "n", "expression": "object.metadata.name == 'x'"}]}),
    ] {
        let report = under("MutatingWebhookConfiguration", elsewhere);
        assert!(!report.ok && gap(&report).is_none());
    }
    let undecodable = config_map("settings", json!({"a": 1}));
    assert!(
        !create(
            &undecodable,
            &[webhook("MutatingWebhookConfiguration", json!({}))]
        )
        .ok
    );
}

#[test]
fn a_message_shows_no_masked_value() {
    const PASSWORD: &str = "correct-horse-battery";
    const ENCODED: &str = "Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5";
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "namespace": "shop"},
        "stringData": {"key": PASSWORD}});
    let workload = deployment(
        json!([{"name": "app", "image": "app:1", "env": [{"name": "DB_PASSWORD", "value": PASSWORD}]}]),
    );
    let quoting = |resource, value: &str, validation: &Value| {
        validating(
            resource,
            json!({"variables": [{"name": "v", "expression": value}], "validations": [validation]}),
        )
    };
    let assert_clean = |report: Report| {
        let text = serde_json::to_string(&report).unwrap().to_lowercase();
        assert_has(&text, &["policy guard denies"]);
        for part in ["horse", &ENCODED[3..12].to_lowercase()] {
            assert!(!text.contains(part), "{text}");
        }
    };
    for validation in [
        json!({"expression": "variables.v == ''", "messageExpression": "'it is ' + variables.v"}),
        json!({"expression": "variables.v == ''", "messageExpression": "variables.v.substring(2, 15).upperAscii()"}),
        json!({"expression": "{'a': true}[variables.v.upperAscii()]"}),
    ] {
        assert_clean(create(
            &secret,
            &quoting("secrets", "object.data.key", &validation),
        ));
        assert_clean(prune(
            &secret,
            &state(&quoting("secrets", "oldObject.data.key", &validation)),
        ));
        let value = "object.spec.template.spec.containers[0].env[0].value";
        assert_clean(create(
            &workload,
            &quoting("deployments", value, &validation),
        ));
        assert_clean(create(
            &workload,
            &quoting(
                "pods",
                "object.spec.containers[0].env[0].value",
                &validation,
            ),
        ));

        let mut with_params = quoting("configmaps", "params.data.password", &validation);
        with_params[0]["spec"]["paramKind"] = json!({"apiVersion": "v1", "kind": "ConfigMap"});
        with_params[1]["spec"]["paramRef"] =
            json!({"name": "params", "parameterNotFoundAction": "Deny"});
        let desired = json!([
            config_map("params", json!({"password": PASSWORD})),
            settings("slow")
        ]);
        assert_clean(create(&desired, &with_params));

        // SOPS makes every value secret, whatever its key. The server drops the field `sops`.
        with_params[0]["spec"]["variables"][0]["expression"] = "params.data.plain".into();
        let mut encrypted = config_map("params", json!({"plain": PASSWORD}));
        encrypted["sops"] = json!({"mac": "ENC[AES256_GCM,data:x,iv:y,tag:z,type:str]"});
        let live = applied(&config_map("params", json!({"plain": "old"})));
        let desired = json!([encrypted, settings("slow")]);
        assert_clean(run(json!({}), &desired, &live, &state(&with_params)));
    }
    let plain = json!({"expression": "false", "messageExpression": "'no ' + object.metadata.name"});
    assert_has(
        &says(
            &create(&secret, &quoting("secrets", "1", &plain)),
            Code::AdmissionDenied,
        ),
        &[": no s"],
    );
}

#[test]
fn a_message_shows_no_short_masked_value_of_its_params() {
    let options =
        json!({"mask": [{"kind": "ConfigMap", "name": "params", "paths": [".data.word"]}]});
    let data = json!({"password": "tulip7", "word": "tulip-garden", "mode": "fast"});
    for (value, shown) in [
        ("params.data.password", "withheld"),
        ("params.data.password.upperAscii()", "withheld"),
        ("params.data.word", "withheld"),
        ("params.data.mode", "it is fast"),
    ] {
        let message = format!("'it is ' + {value}");
        let validations = json!([{"expression": "false", "messageExpression": message}]);
        let mut objects = validating("configmaps", json!({"validations": validations}));
        objects[0]["spec"]["paramKind"] = json!({"apiVersion": "v1", "kind": "ConfigMap"});
        objects[1]["spec"]["paramRef"] =
            json!({"name": "params", "parameterNotFoundAction": "Deny"});
        objects.push(config_map("params", data.clone()));
        let report = run(
            options.clone(),
            &settings("slow"),
            &json!([]),
            &state(&objects),
        );
        let said = says(&report, Code::AdmissionDenied);
        assert_has(&said, &[shown]);
        assert!(!said.to_lowercase().contains("tulip"), "{said}");
    }
}

#[test]
fn a_message_shows_no_value_of_encrypted_params_that_flux_skips() {
    let message = json!({"expression": "false", "messageExpression": "params.data.mode"});
    let mut objects = validating("configmaps", json!({"validations": [message]}));
    objects[0]["spec"]["paramKind"] = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    objects[1]["spec"]["paramRef"] = json!({"name": "params", "parameterNotFoundAction": "Deny"});
    let decrypted = config_map("params", json!({"mode": "tulip-garden"}));
    objects.push(decrypted.clone());

    let ciphertext = "ENC[AES256_GCM,data:abcd,iv:abcd,tag:abcd,type:str]";
    let mut params = config_map("params", json!({"mode": ciphertext}));
    params["sops"] = json!({"mac": ciphertext, "version": "3.9.0"});
    params["metadata"]["annotations"] = json!({"kustomize.toolkit.fluxcd.io/ssa": "Ignore"});
    let desired = json!([params, settings("slow")]);
    for live in [decrypted, json!([])] {
        let report = run(
            json!({"deployer": "flux"}),
            &desired,
            &live,
            &state(&objects),
        );
        assert_has(&says(&report, Code::AdmissionDenied), &["withheld"]);
    }
}

#[test]
fn a_message_shows_no_value_that_flux_substituted_in_a_paused_workload() {
    let image = "object.spec.containers[0].image";
    let validations = json!([{"expression": "false", "messageExpression": image}]);
    let mut objects = validating("pods", json!({"validations": validations}));
    objects[1]["spec"]["matchResources"] =
        json!({"namespaceSelector": {"matchLabels": {"team": "b"}}});
    let running = |image| deployment(json!([{"name": "app", "image": image}]));
    objects.push(running("tulip-garden/app"));

    let switch = json!({"kustomize.toolkit.fluxcd.io/reconcile": "disabled"});
    let paused = edited(
        &running("${REGISTRY}/app"),
        &[("/metadata/annotations", switch)],
    );
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": {"team": "b"}}});
    let desired = json!([paused, namespace]);
    let report = run(
        json!({"deployer": "flux"}),
        &desired,
        &json!([]),
        &state(&objects),
    );
    assert_has(
        &only(report).effects[0].message,
        &["Deployment web", "withheld"],
    );
}

#[test]
fn a_session_follows_a_policy_and_its_params() {
    let mut policy = requiring("object.data.mode == params.data.mode");
    policy[0]["spec"]["paramKind"] = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    policy[1]["spec"]["paramRef"] = json!({"name": "params", "parameterNotFoundAction": "Deny"});
    let mut session = differ(json!({})).session();
    session.set(Slot::Desired, "", &settings("slow")).unwrap();
    session.set(Slot::Live, "", &json!([])).unwrap();
    assert!(session.diff().ok);
    session
        .set(Slot::ClusterState, "policy", &state(&policy))
        .unwrap();
    for (mode, is_ok) in [("fast", false), ("slow", true), ("fast", false)] {
        session
            .set(
                Slot::ClusterState,
                "params",
                &config_map("params", json!({"mode": mode})),
            )
            .unwrap();
        assert_eq!(session.diff().ok, is_ok);
    }
    session
        .set(Slot::ClusterState, "policy", &state(&requiring("true")))
        .unwrap();
    assert!(session.diff().ok);
}

//! Foreseen refusals. tests/server/slips.py holds the rules against a real server, so these tests
//! are for what that cannot see: wording, ranges, releases, and the cases where nothing is claimed.

mod custom;

use kubedelta::{Code, Diagnostic, Report, Severity};
use serde_json::{Value, json};

use crate::support::*;

const POD: &str = "/spec/template/spec";

fn on(release: &str) -> Value {
    json!({"kubernetesVersion": release})
}

fn errors(report: &Report) -> Vec<&Diagnostic> {
    let of_resources = report.resources.iter().flat_map(|it| &it.diagnostics);
    let all = report.diagnostics.iter().chain(of_resources);
    all.filter(|it| it.severity == Severity::Error).collect()
}

/// The fields that errors name, for a creation if `live` is null.
fn refused(options: Value, desired: &Value, live: &Value) -> Vec<String> {
    let live = if live.is_null() {
        json!([])
    } else {
        live.clone()
    };
    let report = diff(options, desired, &live);
    errors(&report)
        .iter()
        .map(|it| it.field.clone().unwrap())
        .collect()
}

fn refused_anew(options: Value, desired: &Value) -> Vec<String> {
    refused(options, desired, &Value::Null)
}

fn object(api_version: &str, kind: &str, rest: Value) -> Value {
    let mut object = rest;
    object["apiVersion"] = api_version.into();
    object["kind"] = kind.into();
    object["metadata"]["name"] = "web".into();
    object["metadata"]["namespace"] = "shop".into();
    object
}

fn service(ports: Value) -> Value {
    object("v1", "Service", json!({"spec": {"ports": ports}}))
}

fn claim(size: &str) -> Value {
    let spec =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
    object("v1", "PersistentVolumeClaim", json!({"spec": spec}))
}

#[test]
fn a_refusal_has_the_servers_field_a_range_and_help() {
    let text = "\
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - name: app
    image: app:1
    volumeMounts:
    - {name: data, mountPath: /data, subPath: ../up}
  volumes:
  - name: data
";
    let report = differ(json!({})).diff(named("pod.yaml", text), &json!([]));
    let [error] = errors(&report)[..] else {
        panic!("{report:#?}")
    };
    assert_eq!(error.code, Code::InvalidValue);
    assert_eq!(
        error.field.as_deref(),
        Some("spec.containers[0].volumeMounts.subPath")
    );
    assert_eq!(
        error.pointer.as_deref(),
        Some("/spec/containers/0/volumeMounts/0/subPath")
    );
    assert_eq!(error.range.as_ref().unwrap().start.line, 9);
    assert_has(
        &says(&report, Code::InvalidValue),
        &["name=\"app\"", "will refuse", "Start it"],
    );
    assert!(!report.ok);
}

#[test]
fn a_valid_manifest_whose_merge_is_not_says_so() {
    let before = service(json!([{"name": "http", "port": 80}]));
    let live = edited(&applied(&before), &[("/spec/ports/0/port", json!(8080))]);
    let report = diff(json!({}), &before, &live);
    assert_eq!(
        errors(&report)[0].field.as_deref(),
        Some("spec.ports[1].name")
    );
    assert_has(&says(&report, Code::InvalidValue), &["valid by itself"]);
}

#[test]
fn what_the_server_allocates_trips_no_rule() {
    let ports = json!([{"name": "a", "port": 80}, {"name": "b", "port": 81}]);
    let balancer = edited(
        &service(ports),
        &[
            ("/spec/type", json!("LoadBalancer")),
            ("/spec/externalTrafficPolicy", json!("Local")),
        ],
    );
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "app", "image": "app:1"}]});
    let job = object(
        "batch/v1",
        "Job",
        json!({"spec": {"template": {"spec": pod}}}),
    );
    assert_eq!(refused_anew(on("1.34"), &json!([balancer, job])), [""; 0]);
}

#[test]
fn a_fault_that_live_has_already_is_tolerated() {
    let selector =
        json!({"matchExpressions": [{"key": "a", "operator": "In", "values": ["not valid"]}]});
    let budget = |most: i64| {
        let spec = json!({"selector": selector, "maxUnavailable": most});
        object("policy/v1", "PodDisruptionBudget", json!({"spec": spec}))
    };
    assert_eq!(
        refused_anew(json!({}), &budget(1)),
        ["spec.selector.matchExpressions[0].values[0]"]
    );
    let wider = edited(
        &budget(2),
        &[("/spec/selector/matchLabels", json!({"b": "c"}))],
    );
    assert_eq!(refused(json!({}), &wider, &applied(&budget(1))), [""; 0]);
    assert_eq!(
        refused(json!({}), &budget(-1), &applied(&budget(1))),
        ["spec.maxUnavailable"]
    );
}

#[test]
fn rules_follow_the_release_and_its_gates() {
    let digit_first =
        deployment(json!([{"name": "app", "image": "app:1", "env": [{"name": "1ST"}]}]));
    let field = "spec.template.spec.containers[0].env[0].name";
    assert_eq!(refused_anew(on("1.31"), &digit_first), [field]);
    assert_eq!(refused_anew(on("1.32"), &digit_first), [""; 0]);
    let gates = json!({"RelaxedEnvironmentVariableValidation": true});
    let relaxed = json!({"kubernetesVersion": "1.31", "featureGates": gates});
    assert_eq!(refused_anew(relaxed, &digit_first), [""; 0]);

    // A rule that came lately is held back while the release is only a guess.
    let spec = json!({"maxReplicas": 2, "scaleTargetRef": {"kind": "Deployment", "name": "web"}});
    let autoscaler = object(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        json!({"spec": spec}),
    );
    assert_eq!(
        refused_anew(on("1.34"), &autoscaler),
        ["spec.scaleTargetRef.apiVersion"]
    );
    assert_eq!(refused_anew(on("1.33"), &autoscaler), [""; 0]);
    assert_eq!(refused_anew(json!({}), &autoscaler), [""; 0]);
}

#[test]
fn an_accepted_dry_run_overrules_the_rules() {
    // A mutating webhook may mend what the server would otherwise refuse.
    let imageless = deployment(json!([{"name": "app"}]));
    assert_eq!(refused_anew(json!({}), &imageless).len(), 1);
    let report = differ(json!({})).diff_with_dry_run(&imageless, &json!([]), &web());
    assert!(report.ok, "{report:#?}");
}

#[test]
fn no_refusal_quotes_a_value() {
    let data = json!({".dockerconfigjson": "hunter2"});
    let secret = json!({"type": "kubernetes.io/dockerconfigjson", "stringData": data});
    let labelled = edited(&web(), &[("/metadata/labels/tier", json!("hunter2!"))]);
    let options = json!({"mask": [{"jsonPointers": ["/metadata/labels"]}]});
    let report = diff(
        options,
        &json!([object("v1", "Secret", secret), labelled]),
        &json!([]),
    );
    assert_eq!(errors(&report).len(), 2);
    assert!(!serde_json::to_string(&report).unwrap().contains("hunter2"));
}

#[test]
fn one_slip_in_a_long_list_gives_few_errors() {
    let containers: Vec<_> = (0..500).map(|n| json!({"name": format!("c{n}")})).collect();
    assert_eq!(
        refused_anew(json!({}), &deployment(containers.into())).len(),
        20
    );
}

#[test]
fn schedules_are_read_as_cron_reads_them() {
    let is_refused = |schedule: &str| {
        let pod = json!({"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]});
        let spec =
            json!({"schedule": schedule, "jobTemplate": {"spec": {"template": {"spec": pod}}}});
        !refused_anew(
            json!({}),
            &object("batch/v1", "CronJob", json!({"spec": spec})),
        )
        .is_empty()
    };
    for schedule in [
        "*/5 0-23/2 1,15 JAN-mar mon-Fri",
        "0 0 ? * 6",
        "@hourly",
        "@every 1h30m",
    ] {
        assert!(!is_refused(schedule), "{schedule}");
    }
    for schedule in [
        "0 0 * * 7",
        "60 * * * *",
        "* * * *",
        "0 0 * * * *",
        "5-1 * * * *",
        "*/0 * * * *",
        "@reboot",
        "TZ=UTC 0 0 * * *",
    ] {
        assert!(is_refused(schedule), "{schedule}");
    }
}

#[test]
fn last_applied_must_fit_in_the_annotations() {
    let client = || json!({"apply": "client"});
    let sized = |text: &str, times| config_map("big", json!({"a": text.repeat(times)}));
    assert_eq!(refused_anew(client(), &sized("x", 260_000)), [""; 0]);
    assert_eq!(
        refused_anew(client(), &sized("x", 263_000)),
        ["metadata.annotations"]
    );
    assert_eq!(
        refused_anew(client(), &sized("<", 44_000)),
        ["metadata.annotations"]
    );
    assert_eq!(
        refused_anew(json!({"apply": "server"}), &sized("x", 263_000)),
        [""; 0]
    );
    // The first client-side apply writes the annotation, even with nothing else to change.
    let big = sized("x", 263_000);
    assert_eq!(refused(client(), &big, &big), ["metadata.annotations"]);
}

#[test]
fn a_patch_is_refused_if_changed_duplicates_lie_apart() {
    let with_env = |pairs: &[(&str, &str)]| {
        let env: Vec<_> = pairs
            .iter()
            .map(|(name, value)| json!({"name": name, "value": value}))
            .collect();
        deployment(json!([{"name": "app", "image": "app:1", "env": env}]))
    };
    let live = applied(&with_env(&[("A", "1"), ("B", "1"), ("A", "1")]));
    let is_refused = |pairs: &[_]| !refused(json!({}), &with_env(pairs), &live).is_empty();
    assert!(is_refused(&[("A", "2"), ("B", "2"), ("A", "2")]));
    assert!(!is_refused(&[("A", "2"), ("B", "1"), ("A", "2")]));
    assert!(!is_refused(&[("A", "2"), ("A", "2"), ("B", "2")]));
}

#[test]
fn a_version_or_kind_that_is_not_served_says_what_to_use() {
    let unserved = |options, api_version, kind| {
        let report = diff(options, &object(api_version, kind, json!({})), &json!([]));
        assert!(all_with(&report, Code::MissingSchema).is_empty());
        says(&report, Code::UnservedKind)
    };
    let budget = unserved(json!({}), "policy/v1beta1", "PodDisruptionBudget");
    assert_has(&budget, &["error", "1.25 removed", "Use policy/v1"]);
    assert_has(
        &unserved(json!({}), "extensions/v1beta1", "Ingress"),
        &["networking.k8s.io/v1"],
    );
    assert_has(
        &unserved(json!({}), "apps/v1", "deployment"),
        &["error", "mean Deployment?"],
    );
    assert_has(
        &unserved(json!({}), "v1", "Deployment"),
        &["error", "Use apps/v1"],
    );
    assert_has(
        &unserved(on("1.30"), "resource.k8s.io/v1", "DeviceClass"),
        &["error", "1.34"],
    );

    // Some supported releases still serve this one, and a later one may bring that one.
    let recent = "flowcontrol.apiserver.k8s.io/v1beta3";
    assert_has(
        &unserved(json!({}), recent, "FlowSchema"),
        &["warning", "1.32 removed"],
    );
    assert_has(&unserved(on("1.32"), recent, "FlowSchema"), &["error"]);
    assert_has(
        &unserved(json!({}), "apps/v1", "Constellation"),
        &["warning"],
    );
    let old = object("policy/v1beta1", "PodDisruptionBudget", json!({}));
    assert_eq!(refused_anew(on("1.24"), &old), [""; 0]);
}

#[test]
fn an_unknown_field_is_an_error_only_where_the_refusal_is_certain() {
    let mistyped = edited(&web(), &[("/spec/replica", json!(2))]);
    let options = |apply: &str| json!({"kubernetesVersion": "1.34", "apply": apply});
    assert_eq!(refused_anew(options("server"), &mistyped), ["spec.replica"]);
    assert_eq!(refused_anew(options("client"), &mistyped), [""; 0]);
    assert_eq!(refused_anew(json!({"apply": "server"}), &mistyped), [""; 0]);

    let newer = edited(
        &web(),
        &[(&format!("{POD}/hostnameOverride"), json!("web"))],
    );
    let report = diff(
        json!({"kubernetesVersion": "1.30", "apply": "server"}),
        &newer,
        &json!([]),
    );
    assert_has(
        &says(&report, Code::UnknownField),
        &["error", "comes with Kubernetes 1.34"],
    );
}

#[test]
fn a_number_must_fit_its_field() {
    let huge = json!(1_i64 << 31);
    let replicas = edited(&web(), &[("/spec/replicas", huge.clone())]);
    assert_eq!(refused_anew(json!({}), &replicas), ["spec.replicas"]);
    assert_eq!(
        refused_anew(json!({"apply": "server"}), &replicas),
        ["spec.replicas"]
    );
    let patient = edited(
        &web(),
        &[(&format!("{POD}/terminationGracePeriodSeconds"), huge)],
    );
    assert_eq!(refused_anew(json!({}), &patient), [""; 0]);
}

#[test]
fn advice_on_an_immutable_field_fits_the_kind() {
    let live = applied(&claim("1Gi"));
    let shared = edited(
        &claim("1Gi"),
        &[("/spec/accessModes", json!(["ReadWriteMany"]))],
    );
    let report = diff(json!({}), &shared, &live);
    assert_has(&says(&report, Code::ImmutableField), &["its data is lost"]);
    assert_eq!(errors(&report)[0].field.as_deref(), Some("spec"));

    let set = edited(
        &web(),
        &[
            ("/kind", json!("StatefulSet")),
            ("/spec/serviceName", json!("a")),
        ],
    );
    let renamed = edited(&set, &[("/spec/serviceName", json!("b"))]);
    let report = diff(json!({}), &renamed, &applied(&set));
    assert_has(&says(&report, Code::ImmutableField), &["--cascade=orphan"]);
}

#[test]
fn a_claim_shrinks_only_to_recover_from_a_failed_expansion() {
    let status = json!({"phase": "Bound", "capacity": {"storage": "2Gi"}});
    let live = edited(&applied(&claim("8Gi")), &[("/status", status)]);
    let field = "spec.resources.requests.storage";
    assert_eq!(refused(on("1.34"), &claim("9Gi"), &live), [""; 0]);
    assert_eq!(refused(on("1.34"), &claim("4Gi"), &live), [""; 0]);
    assert_eq!(refused(on("1.34"), &claim("2Gi"), &live), [field]);
    assert_eq!(refused(on("1.31"), &claim("4Gi"), &live), [field]);
}

#[test]
fn a_definition_keeps_the_versions_that_it_stored() {
    let first = gadget_crd(json!({"type": "object"}));
    let live = edited(
        &applied(&first),
        &[("/status", json!({"storedVersions": ["v1"]}))],
    );
    let second = edited(&first, &[("/spec/versions/0/name", json!("v2"))]);
    assert_eq!(
        refused(json!({}), &second, &live),
        ["status.storedVersions[0]"]
    );
}

#[test]
fn server_side_apply_refuses_a_null_item_only_in_a_list_that_it_merges() {
    let server_side = json!({"apply": "server"});
    let with = |container| deployment(json!([container]));
    let keyed = with(json!({"name": "app", "image": "app:1", "env": [null]}));
    assert!(
        refused_anew(server_side.clone(), &keyed)
            .contains(&"spec.template.spec.containers[0].env[0]".to_owned())
    );
    let atomic = with(json!({"name": "app", "image": "app:1", "args": [null]}));
    assert_eq!(refused_anew(server_side, &atomic), [""; 0]);
}

#[test]
fn rules_for_volumes_that_an_older_server_lacks() {
    let with_volume = |volume: Value| {
        let spec = json!({"containers": [{"name": "app", "image": "app:1"}], "volumes": [volume]});
        object("v1", "PodTemplate", json!({"template": {"spec": spec}}))
    };
    let mut claimed = claim("1Gi")["spec"].take();
    claimed["volumeAttributesClassName"] = "a:b".into();
    let token = json!({"serviceAccountToken": {"path": "../token"}});
    let not_csi = json!({"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"],
        "hostPath": {"path": "/data"}, "volumeAttributesClassName": "fast"});
    for desired in [
        with_volume(json!({"name": "a", "ephemeral": {"volumeClaimTemplate": {"spec": claimed}}})),
        with_volume(json!({"name": "a", "projected": {"sources": [token]}})),
        object("v1", "PersistentVolume", json!({"spec": not_csi})),
    ] {
        assert_eq!(refused_anew(on("1.29"), &desired), [""; 0]);
        assert_eq!(refused_anew(on("1.34"), &desired).len(), 1);
    }
}

#[test]
fn an_attributes_class_needs_a_parameter_whose_value_may_be_empty() {
    let class = |parameters: Value| {
        let rest = json!({"driverName": "disk.example.com", "parameters": parameters});
        object("storage.k8s.io/v1", "VolumeAttributesClass", rest)
    };
    assert_eq!(
        refused_anew(on("1.34"), &class(json!({"iops": ""}))),
        [""; 0]
    );
    assert_eq!(refused_anew(on("1.34"), &class(json!({}))), ["parameters"]);
}

//! Each object of a diff goes by its own Kustomization, HelmRelease or Application.

use kubedelta::{Code, Deploy, Deployer, EffectCode, Input, Reply, Report, Slot, Status, Topic};
use serde_json::{Value, json};

use crate::support::*;

fn kustomization(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
        "metadata": {"name": name, "namespace": "flux-system"}, "spec": spec})
}

fn application(name: &str, more: Value) -> Value {
    let mut spec = more;
    spec["destination"] = json!({"namespace": name});
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
        "metadata": {"name": name, "namespace": "argocd"}, "spec": spec})
}

/// As `flux build` prints an object, and as it then stands in the cluster.
fn built(parent: &str, object: Value) -> Value {
    let labels = json!({"kustomize.toolkit.fluxcd.io/name": parent, "kustomize.toolkit.fluxcd.io/namespace": "flux-system"});
    edited(&object, &[("/metadata/labels", labels)])
}

fn tracked(parent: &str, manifest: &Value) -> Value {
    let id = format!(
        "{parent}:/ConfigMap:{parent}/{}",
        manifest["metadata"]["name"].as_str().unwrap()
    );
    let edits = [
        ("/metadata/namespace", json!(parent)),
        (
            "/metadata/annotations",
            json!({"argocd.argoproj.io/tracking-id": id}),
        ),
    ];
    applied(&edited(manifest, &edits))
}

fn settings(name: &str, value: &str) -> Value {
    config_map(name, json!({"a": value}))
}

fn in_namespace(namespace: Value, object: Value) -> Value {
    edited(&object, &[("/metadata/namespace", namespace)])
}

fn claim(class: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data", "namespace": "shop"},
        "spec": {"accessModes": ["ReadWriteOnce"], "storageClassName": class, "resources": {"requests": {"storage": "1Gi"}}}})
}

fn revisions(options: Value, desired: &Value, previous: &Value) -> Report {
    differ(options).diff_deploy(&Deploy::new(desired).with_previous(previous))
}

/// The statuses of all but the applications themselves.
fn outcomes(report: &Report) -> Vec<String> {
    let objects = report.resources.iter().filter(|it| it.api_version == "v1");
    objects
        .map(|it| {
            format!(
                "{}/{} {}",
                it.namespace.as_deref().unwrap(),
                it.name,
                it.status
            )
        })
        .collect()
}

#[test]
fn each_kustomization_prunes_by_its_own_setting() {
    let parents = [
        kustomization("a", json!({"prune": false})),
        kustomization("b", json!({"prune": true})),
    ];
    let staying = [
        built("a", settings("a1", "1")),
        built("b", settings("b1", "1")),
    ];
    let leaving = [
        built("a", settings("a2", "1")),
        built("b", settings("b2", "1")),
    ];
    let unlabelled = json!([settings("a1", "1"), settings("b1", "1")]);
    let all = json!([staying, leaving]);
    for report in [
        diff(json!({"config": parents, "prune": true}), &unlabelled, &all),
        revisions(json!({"config": parents}), &json!(staying), &all),
        revisions(
            json!({}),
            &json!([parents, staying]),
            &json!([parents, all]),
        ),
        diff(
            json!({"prune": true, "deployer": "flux"}),
            &json!([parents, staying]),
            &json!([parents, all]),
        ),
    ] {
        assert_eq!(
            outcomes(&report),
            ["shop/a1 unchanged", "shop/b1 unchanged", "shop/b2 pruned"],
            "{report:#?}"
        );
        assert_has(&says(&report, Code::ResourceKept), &["shop/a2"]);
        assert!(all_with(&report, Code::ResourceMoved).is_empty());
    }
}

#[test]
fn only_the_kustomization_with_force_replaces() {
    let parents = [
        kustomization("a", json!({"force": true})),
        kustomization("b", json!({})),
    ];
    for (parent, status, refused) in [
        ("a", Status::Replaced, false),
        ("b", Status::Modified, true),
    ] {
        let report = revisions(
            json!({"config": parents}),
            &built(parent, claim("fast")),
            &built(parent, claim("slow")),
        );
        let resource = only(report);
        assert_eq!((resource.status, resource.refused), (status, refused));
    }
}

#[test]
fn one_applications_rules_hide_no_change_of_another() {
    let rules = json!({"ignoreDifferences": [{"kind": "ConfigMap", "jsonPointers": ["/data"]}]});
    let parents = [application("a", rules), application("b", json!({}))];
    let desired = ["a", "b"].map(|it| in_namespace(json!(it), settings("c", "2")));
    let live = ["a", "b"].map(|it| tracked(it, &settings("c", "1")));
    for report in [
        diff(json!({"config": parents}), &json!(desired), &json!(live)),
        diff(
            json!({}),
            &json!([parents, desired]),
            &json!([parents, live]),
        ),
        revisions(
            json!({"config": parents}),
            &json!(desired),
            &json!(["a", "b"].map(|it| in_namespace(json!(it), settings("c", "1")))),
        ),
    ] {
        assert_eq!(outcomes(&report), ["a/c unchanged", "b/c modified"]);
        assert!(all_with(&report, Code::RuleUnmatched).is_empty());
    }
    // Nothing shows whose this one is, so no application's rules apply.
    let report = diff(
        json!({"config": parents}),
        &settings("c", "2"),
        &applied(&settings("c", "1")),
    );
    assert_eq!(outcomes(&report), ["shop/c modified"]);
}

#[test]
fn a_manifest_without_a_namespace_gets_that_of_the_application_of_its_folder() {
    let parents =
        ["a", "b"].map(|it| application(it, json!({"source": {"path": format!("apps/{it}")}})));
    let text = in_namespace(Value::Null, settings("c", "1")).to_string();
    let mut desired = Input::new();
    desired.push_text(Some("repo/apps/a/c.json"), &text);
    desired.push_text(Some("repo/apps/b/base/c.json"), &text);
    let report =
        differ(json!({"config": parents})).diff(desired, &tracked("a", &settings("c", "1")));
    assert_eq!(outcomes(&report), ["a/c unchanged", "b/c created"]);
}

#[test]
fn a_charts_output_goes_by_its_helm_release_whoever_deploys_that() {
    let release = built(
        "apps",
        json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
        "metadata": {"name": "db", "namespace": "data"}, "spec": {"chart": {"spec": {"chart": "db"}}}}),
    );
    let labels =
        json!({"helm.toolkit.fluxcd.io/name": "db", "helm.toolkit.fluxcd.io/namespace": "data"});
    let child = edited(
        &in_namespace(Value::Null, settings("c", "1")),
        &[("/metadata/labels", labels)],
    );
    let report = diff(
        json!({"deployer": "flux"}),
        &json!([release, child]),
        &Value::Null,
    );
    assert_eq!(outcomes(&report), ["data/c created"]);
    assert_eq!(report.resources[0].deployer, Some(Deployer::Flux));
    assert_eq!(
        report.resources[1].field_manager.as_deref(),
        Some("helm-controller")
    );
}

#[test]
fn an_object_that_moves_may_be_pruned_first_unless_something_prevents_that() {
    let effects = |old: Value| {
        let parents = [
            kustomization("old", old),
            kustomization("new", json!({"prune": true})),
        ];
        let staying = built("old", settings("c", "1"));
        let [after, before] = ["new", "old"].map(|it| json!([staying, built(it, claim("fast"))]));
        let options = json!({"config": parents, "prune": true});
        let codes = |report: Report| {
            assert_eq!(
                outcomes(&report),
                ["shop/c unchanged", "shop/data modified"]
            );
            Vec::from_iter(report.resources[1].effects.iter().map(|it| it.code))
        };
        let found = codes(revisions(options.clone(), &after, &before));
        assert_eq!(codes(diff(options, &after, &before)), found);
        found
    };
    assert_eq!(
        effects(json!({"prune": true})),
        [EffectCode::LosesData, EffectCode::Deletes]
    );
    assert_eq!(effects(json!({"prune": false})), []);
    assert_eq!(
        effects(json!({"prune": true, "dependsOn": [{"name": "new"}]})),
        []
    );
}

#[test]
fn an_application_of_config_without_manifests_is_unchecked_and_not_emptied() {
    let parents = ["a", "b"].map(|it| kustomization(it, json!({"prune": true})));
    let (own, other) = (
        built("a", settings("a", "1")),
        built("b", settings("b", "1")),
    );
    let report = diff(
        json!({"config": parents, "prune": true}),
        &own,
        &json!([own, other]),
    );
    assert_eq!(outcomes(&report), ["shop/a unchanged"]);
    assert_has(
        &says(&report, Code::DeletionsUnknown),
        &["the Kustomization b"],
    );
    assert_eq!(report.unchecked[0].topic, Topic::Deletions);
}

#[test]
fn against_a_cluster_each_inventory_is_read() {
    let parents =
        ["a", "b"].map(|it| kustomization(it, json!({"prune": true, "targetNamespace": it})));
    let desired =
        json!(["a", "b"].map(|it| built(it, in_namespace(Value::Null, settings("c", "1")))));
    let answer = |path: &str| {
        let words: Vec<_> = path.split('/').collect();
        match words[..] {
            [.., "kustomizations", name] => {
                let entries = ["c", "gone"]
                    .map(|it| json!({"id": format!("{name}_{it}__ConfigMap"), "v": "v1"}));
                let mut live = kustomization(name, json!({"prune": true}));
                live["status"] = json!({"inventory": {"entries": entries}});
                live
            }
            [.., namespace, "configmaps", name] => built(
                namespace,
                in_namespace(json!(namespace), settings(name, "1")),
            ),
            _ => json!({"kind": "List", "apiVersion": "v1", "items": []}),
        }
    };
    let differ = differ(json!({"config": parents, "prune": true, "kubernetesVersion": "1.34"}));
    let mut replies: Vec<Reply> = Vec::new();
    loop {
        let round = differ.requests(&desired, &replies, false);
        if round.is_empty() {
            break;
        }
        replies.extend(
            round
                .iter()
                .map(|it| Reply::new(it, 200, answer(&it.path).to_string(), Vec::new())),
        );
    }
    let report = differ.diff_replies(&desired, &replies);
    assert_eq!(
        outcomes(&report),
        [
            "a/c unchanged",
            "b/c unchanged",
            "a/gone pruned",
            "b/gone pruned"
        ]
    );
}

#[test]
fn a_session_notices_an_edit_of_an_applications_rules() {
    let mut session = differ(json!({})).session();
    session
        .set(Slot::Live, "", &tracked("a", &settings("c", "1")))
        .unwrap();
    session
        .set(
            Slot::Desired,
            "child",
            &in_namespace(json!("a"), settings("c", "2")),
        )
        .unwrap();
    for (pointer, outcome) in [("/data", "a/c unchanged"), ("/binaryData", "a/c modified")] {
        let parent = application(
            "a",
            json!({"ignoreDifferences": [{"kind": "ConfigMap", "jsonPointers": [pointer]}]}),
        );
        session.set(Slot::Desired, "parent", &parent).unwrap();
        assert_eq!(outcomes(session.diff()), [outcome]);
    }
}

/// A diff of two checkouts, each given as its files.
fn checkouts(new: &[(&str, Value)], old: &[(&str, Value)]) -> Report {
    let [new, old] = [("new", new), ("old", old)].map(|(root, files)| {
        let file = |(path, object): &(&str, Value)| json!({"source": format!("{root}/{path}"), "text": object.to_string()});
        Value::from_iter(files.iter().map(file))
    });
    revisions(json!({}), &new, &old)
}

#[test]
fn a_folder_counts_only_from_the_root_of_the_applications_repository() {
    let outcome = |folder: &str| {
        let parent = kustomization("crds", json!({"path": "./config", "prune": false}));
        let [stays, goes] = ["c", "claim"].map(|it| format!("{folder}/{it}.json"));
        let new = [
            ("clusters/crds.json", parent),
            (stays.as_str(), settings("c", "1")),
        ];
        let old = [&new[..], &[(goes.as_str(), claim("fast"))]].concat();
        outcomes(&checkouts(&new, &old))
    };
    assert_eq!(outcome("config"), ["shop/c unchanged"]);
    assert_eq!(
        outcome("apps/config"),
        ["shop/c unchanged", "shop/data pruned"]
    );
}

#[test]
fn the_files_of_a_checkout_do_not_show_a_chart_or_another_revision() {
    let is_unchecked = |new: Value, old: Value| {
        let [new, old] = [new, old].map(|spec| {
            [
                ("shop.json", application("shop", spec)),
                ("extras/c.json", settings("c", "1")),
            ]
        });
        let report = checkouts(&new, &old);
        report
            .unchecked
            .iter()
            .any(|it| it.topic == Topic::Children)
    };
    let folder = |revision| json!({"path": "extras", "targetRevision": revision});
    let chart = |replicas| json!({"chart": "db", "helm": {"valuesObject": {"replicas": replicas}}});
    assert!(is_unchecked(
        json!({"source": folder("v2")}),
        json!({"source": folder("v1")})
    ));
    assert!(is_unchecked(
        json!({"sources": [chart(2), folder("HEAD")]}),
        json!({"sources": [chart(1), folder("HEAD")]})
    ));
    assert!(!is_unchecked(
        json!({"source": folder("HEAD"), "project": "b"}),
        json!({"source": folder("HEAD"), "project": "a"})
    ));
}

#[test]
fn the_only_application_of_config_does_not_hide_a_change_that_names_another() {
    let rules = json!({"ignoreDifferences": [{"kind": "ConfigMap", "jsonPointers": ["/data"]}]});
    for (parent, expected) in [("a", "a/c unchanged"), ("b", "b/c modified")] {
        let [new, old] = ["2", "1"].map(|value| {
            let id = json!({"argocd.argoproj.io/tracking-id": format!("{parent}:/ConfigMap:{parent}/c")});
            edited(&in_namespace(json!(parent), settings("c", value)), &[("/metadata/annotations", id)])
        });
        let options = json!({"config": application("a", rules.clone())});
        assert_eq!(outcomes(&revisions(options, &new, &old)), [expected]);
    }
}

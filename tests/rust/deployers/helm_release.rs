//! A chart's `crds/`, what Helm refuses of a release as a whole, and what helm-controller adds.

use kubedelta::{Apply, Code, Deploy, Report};
use serde_json::{Value, json};

use super::hooks::plan;
use super::*;

fn helm(version: &str) -> Value {
    json!({"deployer": version, "release": "shop", "namespace": "shop"})
}

fn helm_release(spec: Value) -> Value {
    let release = json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
        "metadata": {"name": "shop", "namespace": "shop"}, "spec": spec});
    json!({"config": [release]})
}

fn with_origin(manifest: &Value) -> Value {
    let named = labelled(manifest, "helm.toolkit.fluxcd.io/name", "shop");
    labelled(&named, "helm.toolkit.fluxcd.io/namespace", "shop")
}

fn by_controller(manifest: &Value, operation: &str) -> Value {
    let manifest = with_origin(manifest);
    owned(&manifest, "helm-controller", operation, &manifest)
}

fn crd(field: &str) -> Value {
    let schema = json!({"type": "object", "properties": {field: {"type": "string"}}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "gadgets.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "versions": [version],
            "names": {"kind": "Gadget", "plural": "gadgets"}},
    })
}

fn settings(value: &str) -> Value {
    config_map("settings", json!({"a": value}))
}

/// A chart with `settings` and a CRD in one of its folders, as `helm template` prints it.
fn chart(folder: &str, crd: &Value) -> Value {
    let document = |path: &str, manifest: &Value| {
        let yaml = manifest.to_string().replacen('{', "{ ", 1);
        format!("---\n# Source: shop/{path}/a.yaml\n{yaml}\n")
    };
    json!(document(folder, crd) + &document("templates", &settings("1")))
}

fn revisions(options: Value, desired: &Value, previous: &Value) -> Report {
    differ(options).diff_deploy(&Deploy::new(desired).with_previous(previous))
}

const LOST: [&str; 1] = ["gadgets.example.com pruned loses-data deletes"];
const NOTHING: [&str; 0] = [];

#[test]
fn a_crd_that_moves_to_the_crds_folder_is_deleted() {
    let kept = annotated(&crd("a"), "helm.sh/resource-policy", "keep");
    let moved = chart("crds", &crd("a"));
    let diff = |options, old: &Value| plan(&revisions(options, &moved, &chart("templates", old)));
    assert_eq!(diff(helm("helm3"), &crd("a")), LOST);
    assert_eq!(diff(helm("helm3"), &kept), NOTHING);
    assert_eq!(
        diff(
            helm_release(json!({"upgrade": {"crds": "CreateReplace"}})),
            &kept
        ),
        LOST
    );

    let live = json!([by_helm_3(&crd("a")), by_helm_3(&settings("1"))]);
    let secret = record(1, "deployed", &[crd("a"), settings("1")]);
    assert_eq!(plan(&deploy(helm("helm3"), &moved, &live, &secret)), LOST);

    // What was in that folder before is no part of the release.
    assert_eq!(plan(&revisions(helm("helm3"), &moved, &moved)), NOTHING);
    assert_eq!(
        plan(&revisions(helm("helm3"), &settings("1"), &moved)),
        NOTHING
    );
}

#[test]
fn the_controller_writes_crds_by_its_policy_and_its_apply_mode() {
    let upgrade = |policy: Value, operation, field, exists: bool| {
        let mut live = vec![by_controller(&helm_marked(&settings("1")), operation)];
        live.extend(exists.then(|| by_controller(&crd("a"), operation)));
        let options = helm_release(json!({"upgrade": {"crds": policy}}));
        let report = diff(options, &chart("crds", &crd(field)), &live.into());
        plan(&report).concat().replace("gadgets.example.com ", "")
    };
    for policy in [Value::Null, json!("Create")] {
        assert_eq!(upgrade(policy.clone(), "Update", "b", false), "created");
        assert_eq!(upgrade(policy.clone(), "Update", "b", true), "");
        assert_eq!(upgrade(policy, "Apply", "b", true), "modified breaks-api");
    }
    for operation in ["Update", "Apply"] {
        assert_eq!(upgrade(json!("CreateReplace"), operation, "a", true), "");
        assert_eq!(
            upgrade(json!("CreateReplace"), operation, "b", true),
            "modified breaks-api"
        );
        assert_eq!(upgrade(json!("Skip"), operation, "b", false), "");
    }
}

#[test]
fn an_install_goes_by_the_settings_for_an_install() {
    let strict = json!({"crds": "Skip", "disableTakeOwnership": true});
    let foreign = owned(&settings("1"), "kubectl-create", "Update", &settings("1"));
    let install = |spec| diff(helm_release(spec), &chart("crds", &crd("a")), &foreign);
    let report = install(json!({"install": strict}));
    assert_eq!((report.ok, report.resources.len()), (false, 1));
    let report = install(json!({"upgrade": strict}));
    assert_eq!((report.ok, report.resources.len()), (true, 2));

    let apply = |spec| install(spec).resources[0].apply;
    assert_eq!(
        apply(json!({"upgrade": {"serverSideApply": "disabled"}})),
        Apply::Server
    );
    assert_eq!(
        apply(json!({"install": {"serverSideApply": false}})),
        Apply::Client
    );
}

#[test]
fn the_controller_drops_force_when_it_applies_server_side() {
    let live = by_controller(&helm_marked(&settings("1")), "Apply");
    let report = diff(
        helm_release(json!({"upgrade": {"force": true}})),
        &settings("2"),
        &live,
    );
    assert_eq!(plan(&report), ["settings modified"]);
}

#[test]
fn a_hook_is_unchanged_with_the_controllers_labels_or_without() {
    let hook = |image| annotated(&job(image), "helm.sh/hook", "pre-upgrade");
    for recorded in [hook("run:1"), with_origin(&hook("run:1"))] {
        let secret = record(1, "deployed", &[recorded]);
        let diff = |image| {
            plan(&deploy(
                helm_release(json!({})),
                &hook(image),
                &json!([]),
                &secret,
            ))
        };
        assert_eq!(diff("run:1"), NOTHING);
        assert_eq!(diff("run:2"), ["migrate created runs-hook"]);
    }
}

#[test]
fn only_the_controller_refuses_a_repeated_key() {
    let text = json!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n  a: x\n  a: z\n"
    );
    assert!(revisions(helm("helm3"), &text, &settings("1")).ok);
    let report = revisions(helm_release(json!({})), &text, &settings("1"));
    let range = all_with(&report, Code::DeployRefused)[0].range.as_ref();
    assert_eq!(range.unwrap().start.line, 6);
}

#[test]
fn a_long_release_name_is_shortened_as_the_controller_does() {
    let name = "a-release-with-a-name-that-is-far-too-long-for-helm-to-take";
    let mut options = helm_release(json!({"releaseName": name}));
    options["objects"] = true.into();
    let predicted = only(diff(options, &settings("1"), &json!([])))
        .predicted
        .unwrap();
    assert_eq!(
        predicted["metadata"]["annotations"]["meta.helm.sh/release-name"],
        "a-release-with-a-name-that-is-far-too-lo-aea0045fb51b"
    );
}

#[test]
fn helm_writes_both_copies_of_an_object() {
    let twice = json!([settings("2"), settings("3")]);
    let report = revisions(helm("helm3"), &twice, &settings("1"));
    assert_eq!(report.resources[0].changes[0].after, Some(json!("3")));
    assert_has(&says(&report, Code::DuplicateResource), &["warning"]);
    assert!(!revisions(helm_release(json!({})), &twice, &settings("1")).ok);

    // Client-side, the second copy of a new object fails, and what only the first has would stay.
    assert!(revisions(helm("helm3"), &twice, &web()).resources[0].refused);
    assert!(revisions(helm("helm4"), &twice, &web()).ok);
    let unlike = json!([config_map("settings", json!({"b": "2"})), settings("3")]);
    assert!(!revisions(helm("helm3"), &unlike, &settings("1")).ok);
}

#[test]
fn a_release_that_does_not_fit_into_its_secret_is_refused() {
    let mut state = 1_u64;
    let mut noise = |bytes: usize| {
        let random = (0..bytes).map(|_| {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            state.to_be_bytes()[0]
        });
        BASE64_STANDARD.encode(Vec::from_iter(random))
    };
    let is_ok = |texts: [String; 2]| {
        let [a, b] = texts.map(|text| json!({"blob": text}));
        let manifests = json!([config_map("a", a), config_map("b", b)]);
        revisions(helm("helm3"), &manifests, &settings("1")).ok
    };
    assert!(!is_ok([noise(410_000), noise(410_000)]));
    assert!(is_ok([noise(370_000), noise(370_000)]));
    assert!(is_ok(["a b ".repeat(200_000), "c d ".repeat(200_000)]));
}

#[test]
fn between_revisions_only_a_changed_crd_of_the_crds_folder_is_named() {
    let text = |label: &str| {
        let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": "gadgets.example.com", "labels": {"edition": label}}});
        format!("---\n# Source: shop/crds/gadget.yaml\n{crd}\n")
    };
    let notes = |label| {
        let (old, new) = (text("old"), text(label));
        let deploy = Deploy::new(new.as_str()).with_previous(old.as_str());
        let notes = only(differ(helm("helm3")).diff_deploy(&deploy)).diagnostics;
        Vec::from_iter(notes.into_iter().map(|it| it.message))
    };
    assert!(notes("old").is_empty());
    assert_has(
        &notes("new").concat(),
        &["has changed in the chart's crds folder"],
    );
}

//! A custom resource beside the CRD that brings its kind or its version.

use kubedelta::render::yaml;
use kubedelta::{Code, Deploy, Report, Severity};
use serde_json::{Value, json};

use super::annotated;
use crate::support::*;

fn crd(versions: &[&str]) -> Value {
    let schema =
        json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": "object"}}}});
    let version = |name: &&str| json!({"name": name, "served": true, "storage": *name == "v0", "schema": schema});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "gadgets.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced",
            "names": {"kind": "Gadget", "plural": "gadgets"},
            "versions": Vec::from_iter(versions.iter().map(version)),
        },
    })
}

/// A chart's CRD in `folder`, and perhaps a custom resource among its templates.
fn chart(folder: &str, crd: &Value, resource: Option<&Value>) -> String {
    let file = |path: &str, object| format!("---\n# Source: shop/{path}.yaml\n{}", yaml(object));
    let resource = resource.map(|it| file("templates/gadget", it));
    file(&format!("{folder}/crd"), crd) + &resource.unwrap_or_default()
}

fn no_crds() -> Value {
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinitionList", "items": []})
}

fn severity(report: &Report) -> Option<Severity> {
    let found = all_with(report, Code::DeployRefused);
    assert!(found.len() <= 1, "{found:?}");
    found.first().map(|it| it.severity)
}

fn first_deploy(deployer: &str, desired: &str, state: &Value) -> Report {
    let deploy = Deploy::new(desired).with_cluster_state(state);
    differ(json!({"deployer": deployer})).diff_deploy(&deploy)
}

#[test]
fn a_new_kind_is_refused_where_its_crd_is_proven_absent() {
    let crd = crd(&["v0", "v1"]);
    let desired = chart("templates", &crd, Some(&gadget(json!({}))));
    let (error, warning) = (Some(Severity::Error), Some(Severity::Warning));
    for (deployer, if_absent, if_unseen) in [
        ("kubectl", error, None),
        ("helm3", error, warning),
        ("helm4", error, warning),
        ("flux", None, None),
        ("argocd", None, None),
    ] {
        let found = [no_crds(), json!([]), crd.clone(), gadget(json!({}))]
            .map(|state| severity(&first_deploy(deployer, &desired, &state)));
        assert_eq!(found, [if_absent, if_unseen, None, None], "{deployer}");
    }
}

#[test]
fn helm_finds_the_kind_of_a_hook_and_one_from_the_crds_folder() {
    let (crd, gadget) = (crd(&["v0", "v1"]), gadget(json!({})));
    let hook = annotated(&gadget, "helm.sh/hook", "post-install,post-upgrade");
    for desired in [
        chart("crds", &crd, Some(&gadget)),
        chart("charts/templates/crds", &crd, Some(&gadget)),
        chart("templates", &crd, Some(&hook)),
        // Nothing says which folder this CRD is from.
        json!([crd, gadget]).to_string(),
    ] {
        let report = first_deploy("helm3", &desired, &no_crds());
        assert_eq!(severity(&report), None, "{desired}");
    }
}

#[test]
fn a_new_version_is_refused_unless_some_copy_of_the_crd_serves_it() {
    let (old, new) = (crd(&["v0"]), crd(&["v0", "v1"]));
    let desired = chart("templates", &new, Some(&gadget(json!({}))));
    let previous = chart("templates", &old, None);
    for (deployer, is_refused) in [("kubectl", true), ("helm4", true), ("flux", false)] {
        let differ = differ(json!({"deployer": deployer}));
        let between = || Deploy::new(&desired).with_previous(&previous);
        for deploy in [between(), between().with_live(&old)] {
            let report = differ.diff_deploy(&deploy);
            assert_eq!(report.resources[1].refused, is_refused, "{deployer}");
            if is_refused {
                let words = ["does not serve v1 yet"];
                assert_has(&says(&report, Code::DeployRefused), &words);
            }
        }
        for deploy in [
            between().with_live(&new),
            between().with_cluster_state(&new),
        ] {
            assert!(
                !differ.diff_deploy(&deploy).resources[1].refused,
                "{deployer}"
            );
        }
    }
    // Argo CD may be what deploys a chart.
    let unnamed = differ(json!({})).diff_deploy(&Deploy::new(&desired).with_previous(&previous));
    assert_eq!(severity(&unnamed), None);
}

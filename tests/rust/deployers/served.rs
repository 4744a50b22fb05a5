//! A custom resource in a version that its CRD adds, retires or lacks.
//! `tests/command/test_served_versions.py` holds the main cases against the real tools.

use kubedelta::render::yaml;
use kubedelta::{Code, Deploy, Report, Severity, Slot};
use serde_json::{Value, json};

use super::annotated;
use crate::support::*;

/// It serves these versions, and stores v0.
fn crd(versions: &[&str]) -> Value {
    let mut crd = gadget_crd(json!({"type": "object"}));
    let schema = crd["spec"]["versions"][0]["schema"].take();
    let version = |name: &&str| json!({"name": name, "served": true, "storage": *name == "v0", "schema": schema});
    crd["spec"]["versions"] = versions.iter().map(version).collect();
    crd
}

fn retiring_v1() -> Value {
    edited(
        &crd(&["v0", "v1"]),
        &[("/spec/versions/1/served", json!(false))],
    )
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
    let found = [Code::DeployRefused, Code::UnservedKind]
        .map(|it| all_with(report, it))
        .concat();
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
fn helm_finds_the_kind_of_a_later_hook_and_one_from_the_crds_folder_or_another_chart() {
    let (crd, gadget) = (crd(&["v0", "v1"]), gadget(json!({})));
    let hook = annotated(&gadget, "helm.sh/hook", "post-install,post-upgrade");
    for desired in [
        chart("crds", &crd, Some(&gadget)),
        chart("charts/templates/crds", &crd, Some(&gadget)),
        chart("templates", &crd, Some(&hook)),
        chart("crds", &crd, Some(&gadget)).replacen(
            ".yaml\n",
            ".yaml\n# Source: https://example.com/crd.yaml\n",
            1,
        ),
        chart("templates", &crd, Some(&gadget)).replacen("shop/", "operator/", 1),
        // Nothing says which folder this CRD is from.
        json!([crd, gadget]).to_string(),
    ] {
        let report = first_deploy("helm3", &desired, &no_crds());
        assert_eq!(severity(&report), None, "{desired}");
    }
    let twice = chart("crds", &crd, None) + &chart("templates", &crd, Some(&gadget));
    assert!(!first_deploy("helm4", &twice, &no_crds()).resources[1].refused);
    let early = annotated(&gadget, "helm.sh/hook", "pre-install,pre-upgrade");
    let report = first_deploy("helm3", &chart("templates", &crd, Some(&early)), &no_crds());
    assert_eq!(severity(&report), Some(Severity::Error));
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

#[test]
fn a_version_that_the_crd_does_not_serve_is_refused() {
    let gadget = gadget(json!({}));
    for crd in [retiring_v1(), crd(&["v0", "v2"])] {
        for (report, place) in [
            (diff(json!({}), &json!([crd, gadget]), &crd), "this deploy"),
            (diff(json!({}), &gadget, &crd), "the cluster"),
            (diff_beside(json!({}), &gadget, &crd), "the cluster"),
        ] {
            let words = ["error", place, "does not serve v1", "Use example.com/v0,"];
            assert_has(&says(&report, Code::UnservedKind), &words);
        }
    }
}

#[test]
fn a_version_in_use_outweighs_a_saved_crd_but_not_one_in_the_deploy() {
    let (gadget, retired) = (gadget(json!({})), retiring_v1());
    let (differ, live) = (differ(json!({})), applied(&gadget));
    let beside_it = || Deploy::new(&gadget).with_cluster_state(&retired);
    for deploy in [
        beside_it().with_live(&live),
        beside_it().with_previous(&gadget),
    ] {
        assert_eq!(severity(&differ.diff_deploy(&deploy)), None);
    }

    let live = json!([applied(&crd(&["v0", "v1"])), live]);
    for dry_run in [json!([]), applied(&gadget)] {
        let of = |desired| severity(&differ.diff_with_dry_run(&desired, &live, &dry_run));
        assert_eq!(of(json!([retired, gadget])), Some(Severity::Error));
        // kubectl writes in order, so only the next deploy fails.
        assert_eq!(of(json!([gadget, retired])), Some(Severity::Warning));
    }
}

#[test]
fn the_clusters_crd_is_in_doubt_where_a_chart_may_upgrade_it() {
    let operator = |version: &str| {
        json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
            "metadata": {"name": "operator", "namespace": "shop"},
            "spec": {"chart": {"spec": {"chart": "operator", "version": version}}}})
    };
    let (previous, state) = (operator("1.0.0"), crd(&["v0"]));
    for (version, expected) in [("1.0.0", Severity::Error), ("2.0.0", Severity::Warning)] {
        let desired = json!([operator(version), gadget(json!({}))]);
        let deploy = Deploy::new(&desired).with_previous(&previous);
        let report =
            differ(json!({"deployer": "flux"})).diff_deploy(&deploy.with_cluster_state(&state));
        assert_eq!(severity(&report), Some(expected), "{version}");
    }
}

#[test]
fn a_variable_or_an_excluded_manifest_rules_no_version_out() {
    let (gadget, old) = (gadget(json!({})), crd(&["v0"]));
    let with_variable = edited(&gadget, &[("/apiVersion", json!("example.com/${VERSION}"))]);
    assert_eq!(
        severity(&diff_beside(json!({}), &with_variable, &old)),
        None
    );
    let switched = edited(
        &retiring_v1(),
        &[("/spec/versions/1/served", json!("${V1}"))],
    );
    assert_eq!(
        severity(&diff(json!({}), &json!([switched, gadget]), &switched)),
        None
    );

    let options = json!({"exclude": [{"group": "*", "kind": "CustomResourceDefinition"}]});
    let desired = json!([crd(&["v0", "v1"]), gadget]);
    assert_eq!(severity(&diff_beside(options, &desired, &old)), None);
}

#[test]
fn a_skipped_crd_lacks_a_version_only_where_the_cluster_shows_that() {
    let [previous, new] = [crd(&["v0"]), crd(&["v0", "v1"])]
        .map(|it| annotated(&it, "kustomize.toolkit.fluxcd.io/reconcile", "disabled"));
    let desired = json!([new, gadget(json!({}))]);
    for (state, is_refused) in [(json!([]), false), (previous.clone(), true), (new, false)] {
        let deploy = Deploy::new(&desired).with_previous(&previous);
        let report =
            differ(json!({"deployer": "flux"})).diff_deploy(&deploy.with_cluster_state(&state));
        assert_eq!(report.ok, !is_refused, "{state}");
    }
}

#[test]
fn a_session_follows_the_versions_that_a_crd_serves() {
    let mut session = differ(json!({})).session();
    session
        .set(Slot::Desired, "gadget", &gadget(json!({})))
        .unwrap();
    let served = crd(&["v0", "v1"]);
    for (crd, is_ok) in [(&served, true), (&retiring_v1(), false), (&served, true)] {
        session.set(Slot::ClusterState, "crd", crd).unwrap();
        assert_eq!(session.diff().ok, is_ok);
    }
}

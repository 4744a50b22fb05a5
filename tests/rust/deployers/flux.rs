use kubedelta::{Cause, Code, Deployer, Status};
use serde_json::json;

use super::*;

const SSA: &str = "kustomize.toolkit.fluxcd.io/ssa";

#[test]
fn flux_undoes_kubectl_unless_it_is_to_merge() {
    let manifest = config_map("a", json!({"k": "1"}));
    let live = edited_by_hand(&by_flux(&manifest, "apps"), "added", "2");
    let resource = only(diff(json!({}), &manifest, &live));
    assert_eq!(resource.deployer, Some(Deployer::Flux));
    assert_eq!(
        (paths(&resource.changes), resource.changes[0].cause),
        (vec![".data.added"], Cause::Drift)
    );

    let merging = annotated(&manifest, SSA, "merge");
    let live = edited_by_hand(&by_flux(&merging, "apps"), "added", "2");
    let resource = only(diff(json!({}), &merging, &live));
    assert_eq!(
        (resource.status, paths(&resource.unmanaged)),
        (Status::Unchanged, vec![".data.added"])
    );
}

#[test]
fn flux_skips_what_it_is_told_to() {
    let manifest = annotated(&config_map("a", json!({"k": "1"})), SSA, "IfNotPresent");
    let live = edited_by_hand(&by_flux(&manifest, "apps"), "k", "2");
    let report = diff(json!({}), &manifest, &live);
    assert!(!report.changed);
    assert_has(&says(&report, Code::ResourceSkipped), &["IfNotPresent"]);
    assert_eq!(
        statuses(&diff(json!({"deployer": "flux"}), &manifest, &json!([]))),
        ["a created"]
    );

    let ignored = annotated(&manifest, SSA, "Ignore");
    assert!(!diff(json!({"deployer": "flux"}), &ignored, &json!([])).changed);
}

#[test]
fn with_force_flux_recreates_what_it_cannot_update() {
    let (live, new) = (by_flux(&job("run:1"), "apps"), job("run:2"));
    assert!(!diff(json!({}), &new, &live).ok);
    let report = diff(
        json!({"config": kustomization(json!({"force": true}), &[])}),
        &new,
        &live,
    );
    assert_eq!(
        (report.ok, statuses(&report)),
        (true, vec!["migrate replaced".into()])
    );
}

#[test]
fn flux_deletes_what_left_its_inventory_and_is_still_its_own() {
    let [stays, goes, moved, unlisted] =
        ["stays", "goes", "moved", "unlisted"].map(|name| config_map(name, json!({})));
    let spared = labelled(
        &config_map("spared", json!({})),
        "kustomize.toolkit.fluxcd.io/prune",
        "disabled",
    );
    let live = json!([
        by_flux(&stays, "apps"),
        by_flux(&goes, "apps"),
        by_flux(&moved, "other"),
        by_flux(&spared, "apps"),
        by_flux(&unlisted, "apps"),
    ]);
    let with = |prunes| {
        let config = kustomization(
            json!({"prune": prunes}),
            &["stays", "goes", "moved", "spared"],
        );
        diff(json!({"config": config, "prune": true}), &stays, &live)
    };
    assert_eq!(statuses(&with(true)), ["stays unchanged", "goes pruned"]);
    assert_eq!(all_with(&with(true), Code::ResourceKept).len(), 2);
    assert_eq!(statuses(&with(false)), ["stays unchanged"]);
}

#[test]
fn a_kustomization_gives_rules_and_metadata_and_names_what_it_cannot_give() {
    let spec = json!({
        "ignore": [{"paths": ["/data/ca"], "target": {"kind": "ConfigMap"}}],
        "commonMetadata": {"labels": {"team": "shop"}},
        "postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]},
    });
    let manifest = config_map("a", json!({"ca": ""}));
    let live = edited_by_hand(&by_flux(&manifest, "former"), "ca", "injected");
    let report = diff(
        json!({"config": kustomization(spec, &[])}),
        &manifest,
        &live,
    );
    assert_has(
        &says(&report, Code::UnsupportedSetting),
        &["spec.postBuild"],
    );
    assert_has(
        &says(&report, Code::ResourceMoved),
        &["flux-system/former", "flux-system/apps"],
    );
    assert!(all_with(&report, Code::IgnoredButApplied).is_empty());
    let resource = only(report);
    assert_eq!(paths(&resource.ignored), [".data.ca"]);
    let labels = [
        ".metadata.labels.kustomize.toolkit.fluxcd.io/name",
        ".metadata.labels.team",
    ];
    assert_eq!(paths(&resource.changes), labels);
}

#[test]
fn a_field_that_flux_ignores_is_no_conflict() {
    let manifest = config_map("a", json!({"ca": "", "other": "1"}));
    let injected = json!({"data": {"ca": "injected", "other": "2"}});
    let mut live = by_flux(&config_map("a", json!({})), "apps");
    live["data"] = injected["data"].clone();
    let live = owned(&live, "injector", "Update", &injected);
    let config = kustomization(json!({"ignore": [{"paths": ["/data/ca"]}]}), &[]);
    let report = diff(json!({"config": config}), &manifest, &live);
    assert_has(&says(&report, Code::ApplyConflict), &[".data.other"]);
    let conflicts = only(report).conflicts;
    assert_eq!(conflicts.len(), 1);
    assert_eq!(conflicts[0].path, ".data.other");
}

#[test]
fn a_helm_release_names_its_release_and_leaves_unwatched_drift() {
    let config = json!({
        "apiVersion": "helm.toolkit.fluxcd.io/v2",
        "kind": "HelmRelease",
        "metadata": {"name": "shop", "namespace": "shop"},
        "spec": {"driftDetection": {"mode": "enabled"}},
    });
    let unwatched = |data| {
        annotated(
            &config_map("a", data),
            "helm.toolkit.fluxcd.io/driftDetection",
            "disabled",
        )
    };
    let manifest = unwatched(json!({"k": "1"}));
    let live = json!([
        edited_by_hand(&by_helm_3(&manifest), "k", "2"),
        by_helm_3(&config_map("gone", json!({}))),
    ]);
    let report = diff(json!({"config": config}), &manifest, &live);
    assert_eq!(statuses(&report), ["a unchanged", "gone pruned"]);
    let report = diff(
        json!({"config": config}),
        &unwatched(json!({"k": "1", "new": "3"})),
        &live,
    );
    assert_eq!(
        paths(&report.resources[0].changes),
        [".data.k", ".data.new"]
    );
}

#[test]
fn an_encrypted_secret_is_compared_by_its_keys() {
    let secret = |field: &str, data| {
        json!({"apiVersion": "v1", "kind": "Secret",
        "metadata": {"name": "db", "namespace": "shop"}, field: data})
    };
    let live = by_flux(&secret("data", json!({"password": "cGxhaW4="})), "apps");
    let cipher = "ENC[AES256_GCM,data:Tr7o=,iv:1=,tag:2==,type:str]";
    for field in ["data", "stringData"] {
        let encrypted = |data| edited(&secret(field, data), &[("/sops", json!({"mac": cipher}))]);
        let report = diff(json!({}), &encrypted(json!({"password": cipher})), &live);
        assert!(!report.changed, "{report:#?}");
        assert_has(&says(&report, Code::SopsEncrypted), &["info", "keys"]);
        let report = diff(json!({}), &encrypted(json!({"token": cipher})), &live);
        assert!(report.ok);
        assert_eq!(
            paths(&only(report).changes),
            [".data.password", ".data.token"]
        );
    }
}

use kubedelta::{Report, Status};
use serde_json::{Value, json};

use super::{NONE, object, upgrade_with, workload};
use crate::support::{config_map, diff, paths};

fn renames(report: &Report) -> Vec<String> {
    let resources = report.resources.iter();
    resources
        .filter_map(|it| Some(format!("{} → {}", it.renamed_from.as_ref()?, it.name)))
        .collect()
}

fn named(names: &[&str]) -> Vec<Value> {
    let with_name = |name: &&str| config_map(name, json!({"a": name}));
    names.iter().map(with_name).collect()
}

fn reading(names: &[&str]) -> Vec<Value> {
    let sources = names
        .iter()
        .map(|name| json!({"configMapRef": {"name": name}}));
    let container = json!({"envFrom": Vec::from_iter(sources)});
    vec![workload(
        "Deployment",
        json!({}),
        json!({"containers": [container]}),
    )]
}

#[test]
fn a_hashed_name_that_changes_is_one_edit() {
    let [mut old, mut new] = ["conf-57k69g6486", "conf-97t26c544m"].map(|name| {
        let mut generated = config_map(name, json!({"same": "1"}));
        generated["metadata"]["annotations"] = json!({"example.com/id": format!("shop/{name}")});
        generated
    });
    (old["data"]["mode"], new["data"]["mode"]) = ("slow".into(), "fast".into());
    old["metadata"]["uid"] = "1".into();
    let report = diff(json!({"prune": true}), &new, &old);
    assert_eq!(renames(&report), ["conf-57k69g6486 → conf-97t26c544m"]);
    let [created, pruned] = &report.resources[..] else {
        panic!("{report:#?}")
    };
    assert_eq!(
        (created.status, pruned.status),
        (Status::Created, Status::Pruned)
    );
    assert_eq!(paths(&created.rename_changes), [".data.mode"]);
    assert_eq!(created.rename_changes[0].before, Some(json!("slow")));
    assert_eq!(renames(&diff(json!({}), &new, &old)), NONE);

    new["metadata"]["annotations"] = json!({});
    let unmarked = diff(json!({"prune": true}), &new, &old);
    assert_eq!(paths(&unmarked.resources[0].rename_changes), [".data.mode"]);
}

#[test]
fn only_names_that_differ_in_a_hash_are_paired() {
    for (old, new, is_paired) in [
        ("conf-hkbtgdmfch", "conf-2g4m5bk6cd", true),
        ("conf.3fa9c1", "conf.0b77e2", true),
        ("conf-staging", "conf-production", false),
        ("conf-python2", "conf-python3", false),
        ("conf-prd01", "conf-stg01", false),
        ("conf-20250101", "conf-20250102", false),
        ("one-57k69g6486", "other-97t26c544m", false),
    ] {
        let report = upgrade_with(json!({}), &named(&[old]), &named(&[new]));
        assert_eq!(renames(&report).len(), usize::from(is_paired), "{old}");
    }
}

#[test]
fn a_reference_that_moves_settles_which_name_became_which() {
    let (old, new) = (["c-aaaa1111", "c-bbbb2222"], ["c-dddd4444", "c-cccc3333"]);
    assert_eq!(
        renames(&upgrade_with(json!({}), &named(&old), &named(&new))),
        NONE
    );
    let [old, new] = [old, new].map(|names| [named(&names), reading(&names)].concat());
    assert_eq!(
        renames(&upgrade_with(json!({}), &old, &new)),
        ["c-aaaa1111 → c-dddd4444", "c-bbbb2222 → c-cccc3333"]
    );
}

#[test]
fn the_masks_of_both_names_hold() {
    let secret = |name, value| {
        let content = json!({"stringData": {"same": "hush-same", "key": value}});
        object("v1", "Secret", name, content)
    };
    let old = [
        secret("s-aaaa1111", "hush-1"),
        config_map("c-aaaa1111", json!({"a": "hush-2"})),
    ];
    let new = [
        secret("s-bbbb2222", "hush-3"),
        config_map("c-bbbb2222", json!({"a": "hush-4"})),
    ];
    let mask = json!([{"name": "c-aaaa1111", "jsonPointers": ["/data"]}]);
    let report = upgrade_with(json!({"deployer": "helm3", "mask": mask}), &old, &new);
    assert_eq!(paths(&report.resources[0].rename_changes), [".data.key"]);
    assert_eq!(paths(&report.resources[1].rename_changes), [".data.a"]);
    let text = serde_json::to_string(&report).unwrap();
    assert!(!text.contains("hush") && !text.contains("aHVza"), "{text}");
}

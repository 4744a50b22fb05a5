use serde_json::{Value, json};

use super::{NONE, effects, object, upgrade, upgrade_with};

const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// Each rule is its verbs, groups, resources and names, with a bar between the lists.
fn role(name: &str, rules: &[&str]) -> Value {
    let mut written = Vec::new();
    for rule in rules {
        let lists: Vec<Vec<_>> = rule.split('|').map(|it| it.split(' ').collect()).collect();
        written.push(match &lists[..] {
            [verbs, urls] => json!({"verbs": verbs, "nonResourceURLs": urls}),
            [verbs, groups, resources, names @ ..] => json!({"verbs": verbs, "apiGroups": groups,
                "resources": resources, "resourceNames": names.concat()}),
            _ => panic!("{rule}"),
        });
    }
    object(RBAC, "ClusterRole", name, json!({"rules": written}))
}

#[track_caller]
fn difference(old: &[&str], new: &[&str]) -> Vec<String> {
    upgrade(&[role("r", old)], &[role("r", new)])
}

#[test]
fn a_role_reads_as_permissions_gained_and_lost() {
    assert_eq!(
        difference(
            &["create||configmaps", "get list watch||secrets pods"],
            &[
                "list get||secrets",
                "get list watch patch||pods",
                "patch|apps|deployments/scale"
            ],
        ),
        [
            "r grants: patch on pods, deployments.apps/scale",
            "r revokes: watch on secrets",
            "r revokes: create on configmaps",
        ]
    );
}

#[test]
fn a_group_with_many_resources_is_named_once() {
    assert_eq!(
        difference(&[], &["get| batch|a b c/status"]),
        ["r grants: get on a, b, c/status, batch/{a, b, c/status}"]
    );
}

#[test]
fn the_same_permissions_in_other_rules_are_no_effect() {
    let same: [[&[&str]; 2]; 5] = [
        [
            &["get list||pods secrets"],
            &["list||secrets pods", "get||pods", "get||secrets"],
        ],
        [&["*|*|*"], &["*|*|*", "get|apps|deployments/scale|web"]],
        [
            &["get|apps|*/scale"],
            &["get|apps|*/scale deployments/scale"],
        ],
        [&["get||pods"], &["get||pods|web", "get||pods"]],
        [&["get|/apis/*"], &["get|/apis/* /apis/apps /apis/batch/*"]],
    ];
    for [one, other] in same {
        assert_eq!(difference(one, other), NONE);
        assert_eq!(difference(other, one), NONE);
    }
}

#[test]
fn a_wildcard_says_what_was_allowed_already() {
    assert_eq!(
        difference(&["get list||pods"], &["*||pods"]),
        ["r grants: * on pods (it had get, list on pods)"]
    );
    assert_eq!(
        difference(&["get||secrets"], &["get||secrets|b a"]),
        ["r revokes: get on secrets (it keeps get on secrets named a, b)"]
    );
    assert_eq!(
        difference(&["*|*|*"], &["*|*|*", "get|/metrics"]),
        ["r grants: get on URL /metrics"]
    );
}

#[test]
fn a_created_role_grants_all_and_a_pruned_one_revokes_all() {
    assert_eq!(
        upgrade(&[role("old", &["get||*"])], &[role("new", &["get|*|*"])]),
        [
            "new grants: get on *.*",
            "old deletes: it has no manifest",
            "old revokes: get on * of the core group",
        ]
    );
}

#[test]
fn a_rule_that_stands_for_millions_of_permissions_is_compared_whole() {
    let words: Vec<_> = (0..100).map(|number| format!("w{number}")).collect();
    let huge = [words.join(" ").as_str(); 4].join("|");
    assert_eq!(
        difference(&[&huge], &["get||pods", &huge]),
        ["r grants: get on pods"]
    );
    assert!(difference(&[], &[&huge])[0].starts_with("r grants: what this rule allows"));
}

fn labelled(mut role: Value, label: &str) -> Value {
    role["metadata"]["labels"] = json!({label: "true"});
    role
}

fn aggregate(name: &str, label: &str) -> Value {
    let rule = json!({"clusterRoleSelectors": [{"matchLabels": {label: "true"}}]});
    object(RBAC, "ClusterRole", name, json!({"aggregationRule": rule}))
}

#[test]
fn an_aggregated_role_follows_the_roles_that_it_selects() {
    let with = |part| {
        [
            aggregate("top", "up"),
            labelled(aggregate("middle", "in"), "up"),
            part,
        ]
    };
    let part = role("part", &["get||pods"]);
    assert_eq!(
        upgrade(&with(part.clone()), &with(labelled(part, "in"))),
        ["top grants: get on pods", "middle grants: get on pods"]
    );
    assert_eq!(
        upgrade(&[aggregate("top", "a")], &[aggregate("top", "b")]),
        [
            "top grants: the rules of any ClusterRole with b=true",
            "top revokes: the rules of any ClusterRole with a=true",
        ]
    );
    let mut overwritten = aggregate("top", "a");
    overwritten["rules"] = role("top", &["get||pods"])["rules"].clone();
    assert_eq!(upgrade(&[aggregate("top", "a")], &[overwritten]), NONE);
}

#[test]
fn a_masked_role_shows_nothing_through_the_role_that_aggregates_it() {
    let with = |rule| {
        [
            aggregate("top", "in"),
            labelled(role("part", &[rule]), "in"),
        ]
    };
    let options = json!({"mask": [{"name": "part", "jsonPointers": ["/rules"]}]});
    let report = upgrade_with(options, &with("get||pods"), &with("get||pods hush"));
    assert_eq!(
        effects(&report),
        ["top grants: (masked)", "part grants: (masked)"]
    );
}

#[test]
fn a_role_that_joins_a_built_in_one_says_so() {
    let joined = |name| {
        let label = format!("rbac.authorization.k8s.io/aggregate-to-{name}");
        [labelled(role("r", &["get||secrets"]), &label)]
    };
    assert_eq!(
        upgrade(&joined("admin"), &joined("view")),
        ["r grants: its rules to the built-in view, edit"]
    );
    assert_eq!(
        upgrade(&joined("edit"), &joined("nothing")),
        ["r revokes: its rules from the built-in edit, admin"]
    );
}

#[test]
fn a_binding_names_who_gains_and_loses_its_role() {
    let binding = |subjects| {
        let fields =
            json!({"roleRef": {"kind": "ClusterRole", "name": "view"}, "subjects": subjects});
        [object(RBAC, "RoleBinding", "b", fields)]
    };
    let old = binding(
        json!([{"kind": "ServiceAccount", "name": "app"}, {"kind": "User", "name": "ann"}]),
    );
    let new = binding(json!([{"kind": "Group", "name": "ann"},
        {"kind": "User", "name": "system:serviceaccount:shop:app"}]));
    assert_eq!(
        upgrade(&old, &new),
        [
            "b grants: ClusterRole view to Group ann",
            "b revokes: ClusterRole view from User ann"
        ]
    );
    assert_eq!(
        upgrade(&[], &old),
        ["b grants: ClusterRole view to ServiceAccount shop/app, User ann"]
    );
}

#[test]
fn what_can_lead_to_more_rights_comes_first_and_reads_come_last() {
    let rules = [
        "get|apps|deployments",
        "delete|batch|jobs",
        "list||secrets",
        "create|rbac.authorization.k8s.io|rolebindings",
    ];
    assert_eq!(
        difference(&[], &rules),
        [
            "r grants: list on secrets",
            "r grants: create on rolebindings.rbac.authorization.k8s.io",
            "r grants: delete on jobs.batch",
            "r grants: get on deployments.apps",
        ]
    );
}

#[test]
fn aggregated_roles_that_select_nothing_changed_have_no_effects() {
    let role =
        |name: String, rest| object("rbac.authorization.k8s.io/v1", "ClusterRole", &name, rest);
    let all = |first_verbs: &[&str]| {
        let mut roles = Vec::new();
        for number in 0..1200 {
            let labels = json!({"joins": number.to_string()});
            let verbs = if number == 0 { first_verbs } else { &["get"] };
            let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": verbs}]);
            roles.push(role(
                format!("part{number}"),
                json!({"metadata": {"labels": labels}, "rules": rules}),
            ));
            let rule = json!({"clusterRoleSelectors": [{"matchLabels": labels}]});
            roles.push(role(
                format!("whole{number}"),
                json!({"aggregationRule": rule}),
            ));
        }
        roles
    };
    assert_eq!(
        upgrade(&all(&["get", "list"]), &all(&["get"])),
        [
            "part0 revokes: list on pods",
            "whole0 revokes: list on pods"
        ]
    );
}

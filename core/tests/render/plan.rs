//! The verdict and the plan, and what stays of them under a limit.

use kubedelta::render::{self, Format};
use serde_json::{Value, json};

use crate::support::*;

const PAGES: [Format; 4] = [
    Format::Text,
    Format::Summary,
    Format::Markdown,
    Format::Html,
];

fn with_effects(name: &str, status: &str, effects: &[(&str, &str)]) -> Value {
    let effects = effects
        .iter()
        .map(|(code, message)| json!({"code": code, "message": message}));
    let changes = [replace(".a", name, format!("new {name}"))];
    let more = json!({"effects": Vec::from_iter(effects), "changes": changes});
    resource(name, status, more)
}

fn refused(name: &str) -> Value {
    let error = diagnostic("invalid-value", "error", "the port is taken");
    resource(name, "created", json!({"diagnostics": [error]}))
}

/// The least dangerous comes first here.
fn release() -> Vec<Value> {
    vec![
        resource("same", "unchanged", json!({})),
        resource("new", "created", json!({})),
        with_effects("plain", "modified", &[]),
        with_effects(
            "rolls",
            "modified",
            &[("restarts", "x"), ("image", "app 1 → 2")],
        ),
        merged(
            with_effects("stale", "unchanged", &[("stale-config", "ConfigMap c")]),
            json!({"changes": []}),
        ),
        with_effects("gone", "pruned", &[("deletes", "x")]),
        with_effects(
            "data",
            "pruned",
            &[("loses-data", "its volume"), ("deletes", "x")],
        ),
        refused("bad"),
    ]
}

#[test]
fn the_plan_has_a_line_for_each_resource_with_the_most_dangerous_first() {
    let expected = "\
Errors found. 8 resources: 1 refused, 2 modified, 1 created, 2 pruned, 2 unchanged; 1 error.
server-side apply by helm, predicted offline
  refused Deployment.apps shop/bad
          error[invalid-value]: the port is taken
   pruned Deployment.apps shop/data  loses-data: its volume; deletes  (.a: \"data\" → \"new data\")
   pruned Deployment.apps shop/gone  deletes  (.a: \"gone\" → \"new gone\")
unchanged Deployment.apps shop/stale  stale-config: ConfigMap c
 modified Deployment.apps shop/rolls  restarts; image: app 1 → 2  (.a: \"rolls\" → \"new rolls\")
 modified Deployment.apps shop/plain  (.a: \"plain\" → \"new plain\")
  created Deployment.apps shop/new
";
    assert_eq!(show(&release(), Format::Summary, Value::Null), expected);
    assert!(text(&release()).starts_with(expected));
    for format in [Format::Text, Format::Markdown, Format::Html] {
        let shown = show(&release(), format, Value::Null);
        let plan = [
            "Errors found",
            "shop/bad",
            "shop/data",
            "shop/rolls",
            "shop/new",
        ];
        let details = ["new data", "new gone", "new rolls", "new plain"];
        assert_in_order(&shown, &[plan.as_slice(), &details].concat());
    }
}

#[test]
fn a_terminal_ends_with_what_failed_and_the_verdict() {
    let shown = text(&release());
    let last: Vec<_> = shown.lines().rev().take(2).collect();
    let failure = "failed: Deployment.apps shop/bad  (invalid-value)";
    assert_eq!(last, [shown.lines().next().unwrap(), failure]);

    let many: Vec<_> = (0..14).map(|n| refused(&format!("r{n}"))).collect();
    assert!(text(&many).contains("shop/r9  (invalid-value)\nfailed: 4 more\n"));
}

#[test]
fn a_refused_object_is_not_called_created() {
    let whole = merged(refused("bad"), json!({"predicted": {"a": 1}}));
    for &format in Format::ALL {
        let shown = show(std::slice::from_ref(&whole), format, Value::Null);
        assert!(
            shown.contains("refused Deployment") && !shown.contains("created"),
            "{shown}"
        );
    }
}

#[test]
fn no_changes_never_stands_alone_beside_a_caveat() {
    for (code, words) in [
        ("apply-conflict", "an apply has conflicts"),
        (
            "ignored-but-applied",
            "an apply would still change what is ignored",
        ),
        ("dry-run-unreadable", "admission was not fully checked"),
        ("removals-unknown", "removed fields may not show"),
        ("deletions-unknown", "deletions were not looked for"),
    ] {
        let more = json!({"diagnostics": [diagnostic(code, "warning", "m")]});
        let resources = [resource("web", "unchanged", more)];
        for format in PAGES {
            let shown = show(&resources, format, Value::Null);
            assert!(
                shown.contains(&format!("No changes, but {words}.")),
                "{shown}"
            );
            assert!(!shown.contains("No changes."), "{shown}");
        }
    }
}

#[test]
fn a_clean_run_takes_one_line_and_a_guess_is_a_remark() {
    let guess = merged(
        diagnostic("assumed-manager", "info", "assumed helm"),
        json!({"help": "Set `deployer` or `fieldManager`."}),
    );
    let guessed = |status| [resource("web", status, json!({"diagnostics": [guess]}))];
    let clean = "No changes. 1 resource: 1 unchanged.\n";
    assert_eq!(text(&guessed("unchanged")), clean);
    let verbose = show(
        &guessed("unchanged"),
        Format::Text,
        json!({"verbose": true}),
    );
    assert!(verbose.contains("assumed helm"), "{verbose}");

    let remark = "offline  (assumed-manager: set `deployer` if this is wrong)\n";
    assert!(text(&guessed("modified")).contains(remark));

    for (spelling, help) in [
        ("camelCase", "Set `deployer` or `fieldManager`."),
        ("snake_case", "Set `deployer` or `field_manager`."),
        ("flags", "Set --deployer or --field-manager."),
    ] {
        let options = json!({"spelling": spelling, "verbose": true});
        let shown = show(&guessed("modified"), Format::Text, options);
        assert!(shown.contains(&format!("help: {help}\n")), "{shown}");
    }
}

#[test]
fn the_deployer_is_named_once_and_only_a_resource_that_departs_says_more() {
    let by = |name, deployer| resource(name, "modified", json!({"deployer": deployer}));
    let resources = [by("a", "helm4"), by("b", "helm4"), by("c", "flux")];
    for format in PAGES {
        let shown = show(&resources, format, Value::Null);
        let basis = "Helm 4, server-side apply by helm, predicted offline";
        assert_in_order(&shown, &[basis, "shop/c", "(Flux)"]);
        assert_eq!(shown.matches("Helm 4").count(), 1, "{shown}");
        assert_eq!(shown.matches("apply by").count(), 1, "{shown}");
    }
    assert!(!text(&[by("a", "kubectl")]).contains("kubectl"));
}

#[test]
fn ignored_changes_are_a_count_for_each_rule_unless_asked_for() {
    let ignored = |path, rule| merged(replace(path, 1, 2), json!({"reason": rule}));
    let more = json!({"ignored": [ignored(".x", "rule 1"), ignored(".y", "rule 2")]});
    let resources = ["a", "b"].map(|name| resource(name, "unchanged", more.clone()));
    let shown = text(&resources);
    let counts = [
        "ignored 2 changes: rule 1  (2 resources)",
        "ignored 2 changes: rule 2",
    ];
    assert_in_order(&shown, &counts);
    assert!(!shown.contains(".x"), "{shown}");
    let verbose = show(&resources, Format::Text, json!({"verbose": true}));
    assert_in_order(
        &verbose,
        &["shop/a", "shop/b", "ignored .x: 1 → 2  (rule 1)"],
    );
}

#[test]
fn effects_that_a_line_has_no_room_for_stand_in_the_details() {
    let messages: Vec<_> = (0..9)
        .map(|n| format!("v1 loses the field spec.number{n}"))
        .collect();
    let effects: Vec<_> = messages
        .iter()
        .map(|it| ("breaks-api", it.as_str()))
        .collect();
    let shown = text(&[with_effects("crd", "modified", &effects)]);
    assert_in_order(
        &shown,
        &["number2 and 6 more", "\n\n", "breaks-api: v1", "number8"],
    );
}

fn large_release() -> Vec<Value> {
    let mut resources = release();
    for number in 0..40 {
        let (name, text) = (format!("r{number}x"), format!("line {number}\n"));
        let changes = [
            replace(".a", "old\n", text.repeat(20)),
            replace(".chart", 1, 2),
        ];
        resources.insert(0, modified(&name, &changes));
    }
    resources
}

#[test]
fn under_every_limit_the_plan_outlasts_the_details_and_nothing_points_at_what_was_cut() {
    let report = report(&large_release());
    let markdown = |limit: Option<usize>| {
        let options = render::Options::from_value(json!({"maxLength": limit})).unwrap();
        render::report(&report, Format::Markdown, &options).unwrap()
    };
    let whole = markdown(None);
    assert_eq!(markdown(Some(whole.len())), whole);
    for limit in (100..whole.len()).step_by(53) {
        let shown = markdown(Some(limit));
        assert!(shown.len() <= limit, "{limit}: {shown}");
        assert!(shown.starts_with("**Errors found."), "{shown}");
        assert!(limit < 200 || shown.contains("left out"), "{shown}");
        assert!(
            limit < 400 || shown.contains("the port is taken"),
            "{shown}"
        );
        let has_shared_section = shown.contains("in the same way");
        assert!(
            has_shared_section || !shown.contains("shared with other"),
            "{shown}"
        );
        assert_eq!(shown.matches("```").count() % 2, 0, "{shown}");
        if shown.contains("<details>") {
            // This is the last line of the plan, and the first of the details.
            assert_in_order(&shown, &["shop/new", "new data"]);
        }
        if shown.contains("line 0") {
            assert_in_order(&shown, &["new rolls", "line 39", "line 1\n"]);
        }
    }
}

#[test]
fn one_huge_section_does_not_crowd_out_the_rest() {
    let huge = replace(".a", "old\n", "row\n".repeat(50_000));
    let resources = [
        modified("huge", &[huge]),
        modified("small", &[replace(".b", 1, 2)]),
    ];
    let shown = show(&resources, Format::Markdown, json!({"maxLength": 65536}));
    assert_in_order(&shown, &["more lines left out", "  .b\n"]);
}

#[test]
fn a_shared_change_is_as_dangerous_as_the_worst_resource_that_has_it() {
    let privileged = [replace(".privileged", false, true)];
    let restarts = json!([{"code": "restarts", "message": "its template changes"}]);
    let resources = [
        modified("board", &[replace(".panel", 1, 2)]),
        modified("idle", &privileged),
        modified("spare", &privileged),
        merged(modified("web", &privileged), json!({"effects": restarts})),
    ];
    assert_in_order(&text(&resources), &[".privileged", ".panel"]);
}

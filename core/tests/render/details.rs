//! The details below the plan.

use kubedelta::render::{self, Format};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn text_gives_causes_reasons_and_places() {
    let range = json!({
        "source": "app.yaml",
        "start": {"line": 7, "column": 3},
        "end": {"line": 7, "column": 9},
    });
    let drift = json!({"cause": "drift", "owners": ["kubectl-edit"], "range": range});
    let web = json!({
        "changes": [
            merged(replace(".spec.paused", "true", true), drift),
            merged(
                replace(".spec.replicas", 4, 1),
                json!({"cause": "default", "owners": ["helm"]}),
            ),
            merged(
                replace(".spec.ports[port=1]", 0, 0),
                json!({"op": "move", "from": "/p/2", "pointer": "/p/0"}),
            ),
        ],
        "ignored": [merged(replace(".spec.x", 1, 2), json!({"reason": "rule 1"}))],
        "unmanaged": [
            merged(replace(".spec.y", 0, "on"), json!({"op": "add", "owners": ["kubectl-patch"]})),
        ],
        "conflicts": [{"manager": "kubectl-edit", "path": ".spec.paused"}],
        "diagnostics": [
            {
                "code": "unknown-field",
                "severity": "warning",
                "message": "no z",
                "help": "fix",
                "range": range,
            },
        ],
    });
    let expected = r#"
server-side apply by helm, predicted offline
 modified Deployment.apps shop/web  (.spec.paused: "true" → true, .spec.replicas: 4 → 1, moves .spec.ports[port=1])

modified Deployment.apps shop/web
  .spec.paused  (drift: kubectl-edit changed this; app.yaml:7:3)
    - "true"
    + true
  .spec.replicas  (default: left the manifest, so it returns to 1)
    - 4
    + 1
  .spec.ports[port=1]
      moves from index 2 to 0
  unmanaged .spec.y: "on"  (added by kubectl-patch; an apply leaves it)
  conflict .spec.paused  (owned by kubectl-edit)
  warning[unknown-field]: no z  (app.yaml:7:3)
    help: fix

general
  ignored 1 change: rule 1  (Deployment.apps shop/web)

"#;
    let summary = "Changes found. 2 resources: 1 modified, 1 unchanged; \
                   1 warning, 1 conflict, 1 ignored change, 1 unmanaged field.";
    let expected = format!("{summary}{expected}{summary}\n");
    assert_eq!(
        text(&[
            resource("web", "modified", web),
            resource("db", "unchanged", json!({}))
        ]),
        expected
    );
}

#[test]
fn a_multi_line_string_shows_only_the_lines_near_a_change() {
    let before: String = (1..=50).map(|number| format!("row {number}\n")).collect();
    let web = modified(
        "web",
        &[replace(
            ".data.file",
            before.as_str(),
            before.replace("row 20\n", "twenty\n"),
        )],
    );
    let shown = show(&[web], Format::Text, json!({"context": 1}));
    assert!(
        shown.contains("@@ line 19 @@\n      row 19\n    - row 20\n    + twenty\n      row 21\n\n"),
        "{shown}"
    );
}

#[test]
fn changes_that_are_hard_to_see_are_spelt_out() {
    let long = |middle: &str| ["a".repeat(500), middle.into(), "z".repeat(500)].concat();
    let changes = [
        replace(".a", "x\ny\n", "x\ny"),
        replace(".b", "x\r\n", "x\n"),
        replace(".c", long("OLD"), long("NEW")),
    ];
    let shown = text(&[modified("web", &changes)]);
    assert!(shown.contains("- y\n    + y  (no newline)\n"), "{shown}");
    assert!(shown.contains("- x\\r\n    + x\n"), "{shown}");
    assert!(
        shown.contains(&format!("+ …{}NEW{}…\n", "a".repeat(30), "z".repeat(30))),
        "{shown}"
    );
}

#[test]
fn the_same_change_on_many_resources_is_shown_once_and_names_them_all() {
    let label = || replace(".metadata.labels.chart", "shop-1", "shop-2");
    let mut resources: Vec<_> = (0..20)
        .map(|number| modified(&format!("r{number}x"), &[label()]))
        .collect();
    resources.push(modified("web", &[label(), replace(".spec.replicas", 1, 2)]));
    resources.push(modified(
        "other",
        &[replace(".metadata.labels.chart", "shop-0", "shop-3")],
    ));
    for format in [Format::Text, Format::Markdown, Format::Html] {
        let shown = show(&resources, format, Value::Null);
        let (_, details) = shown.split_once("modified 21 resources").unwrap();
        assert_eq!(details.matches("shop-2").count(), 1, "{shown}");
        for part in [
            "modified 21 resources in the same way",
            "1 more change, shared",
            "shop-3",
            ".spec.replicas",
        ] {
            assert!(shown.contains(part), "{part} in {shown}");
        }
        assert!(
            (0..20).all(|number| shown.contains(&format!("shop/r{number}x"))),
            "{shown}"
        );
    }
}

#[test]
fn information_takes_one_entry_and_lists_no_resource() {
    let info = json!({
        "diagnostics": [{"code": "resource-kept", "severity": "info", "message": "it stays"}],
    });
    let shown = text(&["a", "b"].map(|name| resource(name, "unchanged", info.clone())));
    let entry = "general\n  info[resource-kept]: it stays  (2 resources)\n\n";
    assert!(shown.contains(entry) && !shown.contains("shop/"), "{shown}");
}

#[test]
fn masked_changes_are_not_claimed_to_be_the_same() {
    let rotated = [replace(".data.key", "(masked: before)", "(masked: after)")];
    let shown = text(&["a", "b", "c"].map(|name| modified(name, &rotated)));
    assert_eq!(shown.matches("+ (masked: after)\n").count(), 3);
}

#[test]
fn users_text_stays_text() {
    let odd = "\u{1b}[2J\u{9b}\u{202e}\u{200b}\u{61c}\u{e0041}\r\n`````\n</details><script>@team";
    let more = json!({
        "changes": [replace(odd, "a\n", odd)],
        "diagnostics": [
            {"code": "server-warning", "severity": "warning", "message": odd, "help": odd},
        ],
        "live": {"a": "b"}, "predicted": {odd: odd}, "fieldManager": odd,
    });
    let hidden = [
        '\u{1b}',
        '\u{9b}',
        '\u{202e}',
        '\u{200b}',
        '\u{61c}',
        '\u{e0041}',
        '\r',
    ];
    let resources = [resource(odd, "modified", more)];
    for &format in Format::ALL {
        let shown = show(&resources, format, Value::Null);
        assert!(!shown.contains(hidden), "{format}: {shown:?}");
    }
    let saved = report(&resources).to_json().unwrap();
    assert!(!saved.contains(hidden), "{saved}");
    assert_eq!(
        kubedelta::Report::from_json(&saved).unwrap(),
        report(&resources)
    );
    assert!(!show(&resources, Format::Html, Value::Null).contains("<script"));
    let markdown = show(&resources, Format::Markdown, Value::Null);
    let parts: Vec<_> = markdown.split("\n``````").collect();
    // The plan and the details are each a block of code.
    assert_eq!(parts.len(), 5, "{markdown}");
    let outside_code = [parts[0], parts[2], parts[4]].concat();
    assert!(!outside_code.contains("<script"), "{markdown}");
    assert_eq!(outside_code.matches("</details>").count(), 1, "{markdown}");
}

#[test]
fn colour_adds_only_colour() {
    let resources = [modified("web", &[replace(".a", 1, 2)])];
    let coloured = show(&resources, Format::Text, json!({"color": true}));
    assert!(coloured.contains("\x1b[31m    - 1\x1b[0m\n\x1b[32m    + 2\x1b[0m\n"));
    let plain: String = coloured
        .split('\x1b')
        .filter_map(|part| Some(part.split_once('m')?.1))
        .collect();
    assert_eq!(plain, text(&resources));
}

#[test]
fn no_rendering_of_a_failure_reads_as_unchanged() {
    let error = json!({
        "diagnostics": [{"code": "request-failed", "severity": "error", "message": "forbidden"}],
    });
    let failed = [resource("web", "error", error)];
    for &format in Format::ALL {
        let shown = show(&failed, format, Value::Null);
        assert!(
            shown.contains("forbidden") && !shown.contains("No changes"),
            "{shown}"
        );
    }
    let same = [resource("web", "unchanged", json!({}))];
    assert_eq!(show(&same, Format::Unified, Value::Null), "");
    assert_eq!(text(&same), "No changes. 1 resource: 1 unchanged.\n");
    let counted = [resource(
        "web",
        "modified",
        json!({"live": {"a": 1}, "predicted": {"a": 1}}),
    )];
    assert_eq!(
        show(&counted, Format::Unified, Value::Null),
        "# modified Deployment.apps shop/web\n"
    );
}

#[test]
fn bad_formats_and_options_are_named() {
    assert!(
        "yaml"
            .parse::<Format>()
            .unwrap_err()
            .to_string()
            .contains("text, unified, markdown, html")
    );
    assert!(
        render::Options::from_value(json!({"colour": true}))
            .unwrap_err()
            .to_string()
            .contains("colour")
    );
}

#[test]
fn a_text_too_long_to_search_is_shown_as_replaced() {
    let text = |edge: &str| format!("same\n{edge}\n{}{edge}\nsame\n", "x\n".repeat(100_000));
    let shown = show(
        &[modified("web", &[replace(".a", text("old"), text("new"))])],
        Format::Text,
        Value::Null,
    );
    assert!(
        shown.contains("      same\n    - old\n    - x\n")
            && shown.contains("    + x\n    + new\n      same\n")
    );
}

#[test]
fn a_replacement_is_told_in_every_format_with_or_without_changes() {
    let edited = json!({
        "changes": [replace(".a", 1, 2)], "live": {"a": 1}, "predicted": {"a": 2},
    });
    let alike = json!({"live": {"a": 1}, "predicted": {"a": 1}});
    for more in [edited, alike] {
        let has_changes = more.get("changes").is_some();
        let resources = [resource("web", "replaced", more)];
        for format in [
            Format::Text,
            Format::Unified,
            Format::Markdown,
            Format::Html,
        ] {
            let shown = show(&resources, format, Value::Null);
            assert!(
                shown.contains("replaced Deployment.apps shop/web"),
                "{shown}"
            );
            assert_eq!(
                shown.matches("deleted and created anew").count(),
                1,
                "{shown}"
            );
            let shows_change = shown.contains("(.a: 1 → 2)") || shown.contains("+a: 2");
            assert_eq!(shows_change, has_changes, "{shown}");
        }
        assert_eq!(
            render::summary(&report(&resources)),
            "Changes found. 1 resource: 1 replaced."
        );
    }
}

#[test]
fn the_summary_counts_every_status() {
    for status in kubedelta::Status::ALL {
        let summary = render::summary(&report(&[resource("web", status.as_str(), json!({}))]));
        assert!(summary.contains("1 resource: 1 "), "{summary}");
    }
}

#[test]
fn a_replaced_resource_is_not_listed_among_the_modified() {
    let changes = [replace(".a", "old", "new")];
    let mut resources = vec![resource("job", "replaced", json!({"changes": changes}))];
    resources.extend(["a", "b", "c"].map(|name| modified(name, &changes)));
    let shown = text(&resources);
    assert!(
        shown.contains("modified 3 resources in the same way"),
        "{shown}"
    );
    assert!(shown.contains("  in Deployment.apps shop/a, "), "{shown}");
    assert_eq!(shown.matches("+ new").count(), 2, "{shown}");
}

#[test]
fn the_summary_says_when_deletions_were_not_looked_for() {
    let unknown = json!({"code": "deletions-unknown", "severity": "info", "message": "m"});
    for (status, verdict) in [
        (
            "unchanged",
            "No changes, but deletions were not looked for. 1 resource",
        ),
        (
            "created",
            "Changes found, and deletions were not looked for. 1 resource",
        ),
    ] {
        let mut saved = json!(report(&[resource("web", status, json!({}))]));
        saved["diagnostics"] = json!([unknown]);
        saved["unchecked"] = json!([{"topic": "deletions", "message": "m", "help": "h"}]);
        let report = serde_json::from_value(saved).unwrap();
        for format in [Format::Text, Format::Markdown, Format::Html] {
            let shown = render::report(&report, format, &Default::default()).unwrap();
            assert!(shown.contains(verdict), "{shown}");
        }
    }
}

#[test]
fn what_only_the_previous_manifest_could_show_is_called_likely() {
    let unknown = json!({"code": "removals-unknown", "severity": "warning", "message": "m"});
    let web = json!({
        "apply": "client",
        "changes": [
            merged(replace(".a", 8, 1), json!({"cause": "default"})),
            merged(replace(".b", 1, 1), json!({"op": "remove"})),
            merged(replace(".c", 1, 1), json!({"op": "add", "cause": "drift"})),
        ],
        "unmanaged": [merged(replace(".d", 1, 1), json!({"op": "add"}))],
    });
    let known = text(&[resource("web", "modified", web.clone())]);
    assert!(!known.contains("likely"), "{known}");

    let web = merged(web, json!({"diagnostics": [unknown]}));
    let shown = text(&[resource("web", "modified", web)]);
    for words in [
        "default: likely left the manifest, and returns to 1",
        "manifest: lacks this, and likely had it before",
        "drift: this was likely removed from the live object",
        "added by hand; an apply likely leaves it",
    ] {
        assert!(shown.contains(words), "{shown}");
    }
}

#[test]
fn a_field_that_nobody_owns_may_have_been_deleted_or_scaled_to_zero() {
    let added = merged(replace(".a", 0, 3), json!({"op": "add"}));
    let owned = merged(replace(".a", 0, 3), json!({"owners": ["helm"]}));
    for (apply, change, words) in [
        (
            "server",
            &added,
            "manifest: adds this, or puts back what someone deleted",
        ),
        (
            "server",
            &replace(".a", 0, 3),
            "manifest: changes this, or someone set it to 0",
        ),
        ("server", &replace(".a", 2, 3), "manifest: changes this"),
        ("server", &owned, "manifest: changes this"),
        ("client", &added, "manifest: adds this"),
    ] {
        let resources = [resource(
            "web",
            "modified",
            json!({"apply": apply, "changes": [change]}),
        )];
        let resource = &report(&resources).resources[0];
        assert_eq!(render::explain_in(resource, &resource.changes[0]), words);
        // Beside a change, only the doubt about a zero is worth the room.
        let shown = text(&resources);
        assert_eq!(shown.contains("manifest:"), words.ends_with('0'), "{shown}");
    }
}

#[test]
fn an_edit_that_the_deploy_leaves_is_set_against_the_manifest() {
    let mut removed = merged(replace(".b", "on", 0), json!({"op": "remove"}));
    removed.as_object_mut().unwrap().remove("after");
    let edited = merged(replace(".a", 3, 8), json!({"owners": ["kubectl-edit"]}));
    let unmanaged = json!({"unmanaged": [edited, removed, replace(".c", 2, 0)]});
    let shown = text(&[resource("web", "unchanged", unmanaged)]);
    for line in [
        ".a: 8  (changed by kubectl-edit from the manifest's 3; an apply leaves it)",
        r#".b: (absent)  (removed by hand, though the manifest has "on"; an apply leaves it)"#,
        ".c: 0  (changed by hand from the manifest's 2; an apply leaves it)",
    ] {
        assert!(shown.contains(line), "{shown}");
    }
}

//! Renderings of reports that are written out here, so that each test shows its whole input.
#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

use kubedelta::Report;
use kubedelta::render::{self, Format};
use serde_json::{Value, json};

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    base
}

fn resource(name: &str, status: &str, more: Value) -> Value {
    let base = json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "namespace": "shop", "name": name,
        "status": status, "method": "offline", "apply": "server", "fieldManager": "helm",
        "changes": [], "ignored": [], "unmanaged": [], "conflicts": [], "diagnostics": [],
    });
    merged(base, more)
}

fn replace(path: &str, before: impl Into<Value>, after: impl Into<Value>) -> Value {
    let (before, after) = (before.into(), after.into());
    json!({
        "op": "replace",
        "path": path,
        "pointer": "",
        "before": before,
        "after": after,
        "cause": "manifest",
        "owners": [],
    })
}

fn modified(name: &str, changes: &[Value]) -> Value {
    resource(name, "modified", json!({"changes": changes}))
}

fn report(resources: &[Value]) -> Report {
    let ok = !json!(resources)
        .to_string()
        .contains(r#""severity":"error""#);
    let changed = !ok
        || resources
            .iter()
            .any(|resource| resource["status"] != "unchanged");
    let report = json!({
        "formatVersion": 1,
        "ok": ok,
        "changed": changed,
        "resources": resources,
        "diagnostics": [],
    });
    Report::from_json(&report.to_string()).unwrap()
}

fn show(resources: &[Value], format: Format, options: Value) -> String {
    render::report(
        &report(resources),
        format,
        &render::Options::from_value(options).unwrap(),
    )
    .unwrap()
}

fn text(resources: &[Value]) -> String {
    show(resources, Format::Text, Value::Null)
}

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
modified Deployment.apps shop/web  (server-side apply by helm, predicted offline)
  .spec.paused  (drift: kubectl-edit changed this; app.yaml:7:3)
    - "true"
    + true
  .spec.replicas  (default: left the manifest, so it returns to 1)
    - 4
    + 1
  .spec.ports[port=1]  (manifest: reorders this)
      moves from index 2 to 0
  ignored .spec.x: 1 -> 2  (rule 1)
  unmanaged .spec.y: "on"  (added by kubectl-patch; an apply leaves it)
  conflict .spec.paused  (owned by kubectl-edit)
  warning[unknown-field]: no z  (app.yaml:7:3)
    help: fix

"#;
    let summary = "Changes found. 2 resources: 1 modified, 1 unchanged; \
                   1 warning, 1 conflict, 1 ignored change, 1 unmanaged field.";
    let expected = format!("{}{summary}\n", expected.trim_start());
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
        assert_eq!(shown.matches("shop-2").count(), 1, "{shown}");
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
        "diagnostics": [{"code": "assumed-manager", "severity": "info", "message": "assumed helm"}],
    });
    let shown = text(&["a", "b"].map(|name| resource(name, "unchanged", info.clone())));
    let expected = "general\n  info[assumed-manager]: assumed helm  (2 resources)\n\n\
                    No changes. 2 resources: 2 unchanged.\n";
    assert_eq!(shown, expected);
}

#[test]
fn masked_changes_are_not_claimed_to_be_the_same() {
    let rotated = [replace(".data.key", "(masked: before)", "(masked: after)")];
    let shown = text(&["a", "b", "c"].map(|name| modified(name, &rotated)));
    assert_eq!(shown.matches("+ (masked: after)\n").count(), 3);
}

#[test]
fn users_text_stays_text() {
    let odd = "\u{1b}[2J\u{9b}\u{202e}\r\n`````\n</details><script>@team";
    let more = json!({
        "changes": [replace(odd, "a\n", odd)],
        "diagnostics": [
            {"code": "server-warning", "severity": "warning", "message": odd, "help": odd},
        ],
        "live": {"a": "b"}, "predicted": {odd: odd}, "fieldManager": odd,
    });
    let resources = [resource(odd, "modified", more)];
    for &format in Format::ALL {
        let shown = show(&resources, format, Value::Null);
        assert!(
            !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r']),
            "{format}: {shown:?}"
        );
    }
    assert!(!show(&resources, Format::Html, Value::Null).contains("<script"));
    let markdown = show(&resources, Format::Markdown, Value::Null);
    let parts: Vec<_> = markdown.split("\n``````").collect();
    assert_eq!(parts.len(), 3, "{markdown}");
    assert!(
        !parts[0].contains("<script") && parts[2] == "\n\n</details>\n",
        "{markdown}"
    );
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
fn markdown_fits_a_limit_and_keeps_errors() {
    let mut resources: Vec<_> = (0..99)
        .map(|n| modified(&format!("r{n}"), &[replace(".a", n, n + 1)]))
        .collect();
    let error = json!({
        "diagnostics": [{"code": "request-failed", "severity": "error", "message": "forbidden"}],
    });
    resources.push(resource("last", "error", error));
    let shown = show(&resources, Format::Markdown, json!({"maxLength": 2000}));
    assert!(
        shown.len() <= 2000 && shown.contains("forbidden"),
        "{shown}"
    );
    let kept = shown.matches("</details>").count();
    assert!(
        shown.ends_with(&format!(
            "_{} sections left out to fit the length limit._\n",
            100 - kept
        )),
        "{shown}"
    );
}

#[test]
fn whole_objects_need_the_option() {
    let bare = report(&[resource("web", "created", json!({}))]);
    let error = render::report(&bare, Format::Unified, &Default::default()).unwrap_err();
    assert!(error.to_string().contains("`objects`"));
    assert_eq!(render::sides(&bare.resources[0]), Err(error));

    let whole = [resource(
        "web",
        "created",
        json!({"predicted": {"a": ["no"]}}),
    )];
    let sides = render::sides(&report(&whole).resources[0]).unwrap();
    assert_eq!(
        (sides.before.as_str(), sides.after.as_str()),
        ("", "a:\n- \"no\"\n")
    );
    let expected = "--- /dev/null\n+++ predicted/Deployment.apps/shop/web.yaml\n\
                    @@ -0,0 +1,2 @@\n+a:\n+- \"no\"\n";
    assert_eq!(show(&whole, Format::Unified, Value::Null), expected);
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

/// What `patch` does with one file's hunks.
fn patched(before: &str, diff: &str) -> String {
    let (old, mut new, mut next) = (Vec::from_iter(before.lines()), Vec::new(), 0);
    for line in diff.lines().skip(2) {
        if let Some(extent) = line.strip_prefix("@@ -") {
            let numbers: Vec<usize> = extent
                .split([',', ' '])
                .take(2)
                .map(|n| n.parse().unwrap())
                .collect();
            let start = numbers[0] - usize::from(numbers[1] > 0);
            new.extend(&old[next..start]);
            next = start;
            continue;
        }
        let (mark, text) = line.split_at(1);
        if mark != "+" {
            assert_eq!(old[next], text);
            next += 1;
        }
        new.extend((mark != "-").then_some(text));
    }
    new.iter()
        .chain(&old[next..])
        .map(|line| format!("{line}\n"))
        .collect()
}

#[test]
fn a_unified_diff_turns_one_side_into_the_other() {
    let mut state = 1_usize;
    let mut random = |below: usize| {
        state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (state >> 16) % below
    };
    for round in 0..60 {
        let (length, spread) = ([8, 40, 3000][round % 3], [3, 100_000][round % 2]);
        let live: Vec<_> = (0..length).map(|_| random(spread)).collect();
        let mut predicted = live.clone();
        let edits = 1 + random(6);
        for _ in 0..edits {
            let at = random(predicted.len() - 1);
            predicted.splice(at..at + random(2), vec![spread; 1 + random(3)]);
        }
        let resources = [resource(
            "web",
            "modified",
            json!({"live": live, "predicted": predicted}),
        )];
        let sides = render::sides(&report(&resources).resources[0]).unwrap();
        let diff = show(&resources, Format::Unified, json!({"context": round % 4}));
        assert_eq!(patched(&sides.before, &diff), sides.after);
        assert!(
            diff.lines()
                .skip(2)
                .filter(|line| line.starts_with(['+', '-']))
                .count()
                <= edits * 4,
            "{diff}"
        );
    }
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
        for &format in Format::ALL {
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
            let shows_change = shown.contains("changes this") || shown.contains("+a: 2");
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
    assert_eq!(shown.matches("shop/job").count(), 1, "{shown}");
    assert_eq!(shown.matches("+ new").count(), 2, "{shown}");
}

#[test]
fn a_heading_names_any_deployer_but_kubectl() {
    for (status, deployer, remark) in [
        (
            "modified",
            "kubectl",
            "(server-side apply by helm, predicted offline)",
        ),
        (
            "modified",
            "helm4",
            "(Helm 4, server-side apply by helm, predicted offline)",
        ),
        ("created", "flux", "(Flux, predicted offline)"),
        ("replaced", "argocd", "(Argo CD, predicted offline)"),
        ("pruned", "helm3", "(Helm 3)"),
    ] {
        let resources = [resource("web", status, json!({"deployer": deployer}))];
        for format in [Format::Text, Format::Markdown, Format::Html] {
            let shown = show(&resources, format, Value::Null);
            assert!(shown.contains(remark), "{shown}");
        }
    }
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
        let mut report = report(&[resource("web", status, json!({}))]);
        report
            .diagnostics
            .push(serde_json::from_value(unknown.clone()).unwrap());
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
        let shown = text(&resources);
        assert!(shown.contains(&format!("({words})")), "{shown}");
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

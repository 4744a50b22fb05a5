//! The data that `<kubedelta-report>` draws.

use kubedelta::ffi::view;
use kubedelta::render::Options;
use serde_json::{Value, json};

use crate::support::{diagnostic, merged, modified, replace, report, resource};

/// Each line of a changed string that has a place, with its line in the manifest. The string's key
/// is on line 10, and the manifest has so many lines below it.
fn places(before: &str, after: &str, lines_below: u32, inner: Value) -> Vec<(String, u64)> {
    let range = json!({
        "source": "app.yaml",
        "start": {"line": 10, "column": 3},
        "end": {"line": 10 + lines_below, "column": 9},
    });
    let more = json!({"range": range, "inner": inner});
    let change = merged(replace(".data.file", before, after), more);
    let report = report(&[modified("web", &[change])]);
    let blocks = json!(view::details(&report.resources[0], &Options::default()));
    assert_eq!(blocks[0]["range"], range);
    let mut places = Vec::new();
    for line in blocks[0]["lines"].as_array().unwrap() {
        if let Some(number) = line["range"]["start"]["line"].as_u64() {
            places.push((line["line"]["text"].as_str().unwrap().to_owned(), number));
        }
    }
    places
}

#[test]
fn cards_are_in_the_order_of_the_plan_and_lead_back_to_their_resources() {
    let refusal = diagnostic("immutable-field", "error", "it cannot be changed");
    let warning = diagnostic("server-warning", "warning", "it is old");
    let report = report(&[
        resource("same", "unchanged", json!({"diagnostics": [warning]})),
        resource("new-b", "created", json!({"renamedFrom": "new-a"})),
        resource("bad\u{202e}", "modified", json!({"diagnostics": [refusal]})),
        resource("new-a", "pruned", json!({})),
    ]);
    let overview = json!(view::overview(&report, &Options::default()));
    let of_cards = |pointer: &str| -> Value {
        let cards = overview["cards"].as_array().unwrap().iter();
        cards.map(|card| card.pointer(pointer).cloned()).collect()
    };
    assert_eq!(
        of_cards("/outcome"),
        json!(["refused", "renamed", "unchanged"])
    );
    assert_eq!(of_cards("/resource"), json!([2, 1, 0]));
    assert_eq!(of_cards("/former"), json!([null, 3, null]));
    assert_eq!(of_cards("/isInPlan"), json!([true, true, false]));
    assert_eq!(of_cards("/warnings"), json!([0, 0, 1]));
    assert_eq!(
        of_cards("/errors/0/notice/code"),
        json!(["immutable-field", null, null])
    );
    assert_eq!(
        of_cards("/title/text")[0],
        r"Deployment.apps shop/bad\u{202e}"
    );
}

#[test]
fn a_changed_line_of_a_block_string_has_its_own_place() {
    assert_eq!(
        places("a\nb\nc\nd\ne\n", "a\nB\nnew\nc\nd\n", 5, json!([])),
        [("b", 12), ("B", 12), ("new", 13), ("e", 15)].map(|(text, line)| (text.into(), line))
    );
}

#[test]
fn a_changed_key_inside_a_block_string_has_its_own_place() {
    let key = |path| json!({"op": "replace", "path": path, "before": 1, "after": 2});
    let inner = json!([key(".a.port"), key(".z")]);
    assert_eq!(
        places("z: 1\na:\n  port: 1\n", "z: 2\na:\n  port: 2\n", 3, inner),
        [(".a.port: 1 → 2".into(), 13), (".z: 1 → 2".into(), 11)]
    );
}

#[test]
fn the_lines_of_a_quoted_or_a_folded_string_have_none() {
    assert_eq!(places("a\nb\n", "a\nB\n", 0, json!([])), []);
    assert_eq!(places("a b\nc\n", "a b\nC\n", 4, json!([])), []);
}

#[test]
fn equal_sides_are_shown_whole() {
    let objects = json!({"live": {"a": 1}, "predicted": {"a": 1}});
    let report = report(&[resource("web", "unchanged", objects)]);
    let hunks = view::sides(&report.resources[0], &Options::default()).unwrap();
    let line = json!({"tone": "context", "text": "a: 1", "remarks": ""});
    assert_eq!(
        json!(hunks),
        json!([{"before": 1, "after": 1, "lines": [line]}])
    );
}

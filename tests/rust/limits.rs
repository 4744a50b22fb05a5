use kubedelta::limits::MAX_DEPTH;
use kubedelta::{Code, Input, Report, Status};
use serde_json::json;

use crate::support::*;

const HEAD: &str = "apiVersion: example.com/v1\nkind: Gadget\nmetadata: {name: g}\n";

fn nested_json(levels: usize, leaf: u8) -> String {
    let spec = format!(
        "{}{leaf}{}",
        r#"{"a":"#.repeat(levels - 1),
        "}".repeat(levels - 1)
    );
    let head = r#""apiVersion": "example.com/v1", "kind": "Gadget", "metadata": {"name": "g"}"#;
    format!(r#"{{{head}, "spec": {spec}}}"#)
}

#[test]
fn the_deepest_object_allowed_goes_through_every_stage() {
    let options = json!({
        "objects": true,
        "apply": "server",
        "ignoreDifferences": [{"jqPathExpressions": [".. | .b?"]}],
    });
    let report = differ(options).diff(&nested_json(MAX_DEPTH, 1), &nested_json(MAX_DEPTH, 2));
    assert_eq!(report.resources[0].status, Status::Modified);
    assert_eq!(
        Report::from_json(&serde_json::to_string(&report).unwrap()).unwrap(),
        report
    );
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let doubling = (1..40).map(|n| format!("l{n}: &l{n} [*l{0}, *l{0}]\n", n - 1));
    let deepening = (1..300).map(|n| format!("l{n}: &l{n} [*l{}]\n", n - 1));
    let block: String = (0..300).map(|n| format!("{}a:\n", " ".repeat(n))).collect();
    for (text, limit) in [
        (nested_json(MAX_DEPTH + 1, 1), "200 levels"),
        ("[".repeat(1_000_000), "200 levels"),
        (format!("{HEAD}spec: {}", "[".repeat(100_000)), "200 levels"),
        (format!("{HEAD}{block}"), "200 levels"),
        (
            format!("{HEAD}l0: &l0 [1]\n{}", deepening.collect::<String>()),
            "200 levels",
        ),
        (
            format!("{HEAD}l0: &l0 [1]\n{}", doubling.collect::<String>()),
            "1000000 values",
        ),
        (
            format!(
                "{HEAD}a: &a {}\nb: [{}]",
                "x".repeat(100_000),
                "*a,".repeat(400)
            ),
            "bytes",
        ),
    ] {
        assert_has(
            &says(
                &differ(json!({})).diff(&text, Input::new()),
                Code::UnreadableInput,
            ),
            &["limit", limit],
        );
    }
}

#[test]
fn what_json_cannot_hold_is_an_error_and_large_integers_are_exact() {
    let with = |value: &str| nested_json(1, 0).replace(": 0}", &format!(": {value}}}"));
    for value in [r#""\ud800""#, "1e999"] {
        assert!(
            !differ(json!({})).diff(&with(value), Input::new()).ok,
            "{value}"
        );
    }
    let resource =
        only(differ(json!({})).diff(&with("9007199254740993"), &with("9007199254740992")));
    assert_eq!(
        resource.changes[0].after,
        Some(json!(9_007_199_254_740_993_i64))
    );
}

use std::thread::Builder;

use kubedelta::limits::MAX_DEPTH;
use kubedelta::{Code, Input, Report, Resource, Status, render};
use kubedelta_tests::fuzz::schemas;
use kubedelta_tests::limits::{self, Case};
use serde_json::{Value, json};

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

/// Every host may call on a stack of 512 KiB. Unoptimised frames are several times as large.
const STACK_BYTES: usize = if cfg!(debug_assertions) {
    2048 << 10
} else {
    512 << 10
};

fn diff_and_render(case: &Case) {
    let report = differ(case.options.clone()).diff(&case.desired, &case.live);
    for format in ["text", "unified", "markdown", "html"] {
        render::report(&report, format.parse().unwrap(), &Default::default()).unwrap();
    }
    let saved = serde_json::to_string(&report).unwrap();
    assert!(Report::from_json(&saved).unwrap() == report);

    let of_resources = report.resources.iter().flat_map(|it| &it.diagnostics);
    let said = report.diagnostics.iter().chain(of_resources);
    let said: Vec<_> = said.map(|it| it.message.as_str()).collect();
    match case.refusal {
        Some(refusal) => assert_has(&said.join("\n"), &[refusal]),
        None => assert!(!said.join("\n").contains("limit of"), "{said:?}"),
    }
    assert!(statuses(&report).contains(&"after modified".to_owned()));
}

/// An overflow ends all the tests, and names the thread after the case.
#[test]
fn input_at_and_past_the_limits_goes_through_every_stage_on_a_small_stack() {
    let mut failed = Vec::new();
    for case in limits::cases() {
        let name = case.name;
        let thread = Builder::new().name(name.into()).stack_size(STACK_BYTES);
        let run = thread.spawn(move || diff_and_render(&case)).unwrap();
        if run.join().is_err() {
            failed.push(name);
        }
    }
    assert!(failed.is_empty(), "{failed:?}");
}

#[test]
fn any_number_of_documents_may_use_aliases_in_proportion() {
    let env: Vec<_> = (0..100).map(|n| format!("k{n}: {n}")).collect();
    let spec = format!("a: &a {{{}}}\nb: [{}]\n", env.join(", "), "*a,".repeat(30));
    // Between them they add more values than a small input may gain.
    let text = vec![format!("{HEAD}{spec}"); 400].join("---\n");
    let report = differ(json!({})).diff(&web(), &text);
    assert!(all_with(&report, Code::UnreadableInput).is_empty());
}

/// The Gadget `g`, which must be the same alone, before the other objects and after them.
fn whatever_its_position(options: &Value, subject: &Value, other: &Value) -> Resource {
    let named = |n| edited(other, &[("/metadata/name", json!(format!("other{n}")))]);
    let others: Vec<_> = (0..30).map(named).collect();
    let subject = vec![subject.clone()];
    let result = |objects: Vec<Value>| {
        let old = |object| edited(object, &[("/spec", json!({"mode": "old"}))]);
        let live = objects.iter().map(old).collect();
        let report = diff(options.clone(), &objects.into(), &live);
        report.resources.into_iter().find(|it| it.name == "g")
    };
    let alone = result(subject.clone());
    assert_eq!(result([subject.clone(), others.clone()].concat()), alone);
    assert_eq!(result([others, subject].concat()), alone);
    alone.unwrap()
}

fn with_spec_schema(spec: Value) -> Value {
    json!({"objects": true, "schemas": [schemas::crd(&spec)]})
}

#[test]
fn a_jq_rule_gives_the_same_result_among_costly_objects() {
    let expression = "select([range(if .spec.endless then 1e9 else 1500 end)]) | .spec.mode";
    let rules = json!({"ignoreDifferences": [{"jqPathExpressions": [expression]}]});
    let [subject, other] = [json!({"mode": "new"}), json!({"endless": true})].map(gadget);
    let resource = whatever_its_position(&rules, &subject, &other);
    assert_eq!(paths(&resource.ignored), [".spec.mode"]);
}

#[test]
fn defaults_are_the_same_among_costly_objects() {
    let list = |length| {
        let items =
            json!({"type": "array", "default": vec![0; length], "items": {"type": "integer"}});
        json!({"type": "object", "properties": {"items": items}})
    };
    let properties = json!({"small": list(3_000), "large": list(50_000)});
    let options = with_spec_schema(json!({"type": "object", "properties": properties}));
    let [subject, other] = [json!({"small": {}}), json!({"large": {}})].map(gadget);
    let predicted = whatever_its_position(&options, &subject, &other).predicted;
    assert_eq!(predicted.unwrap()["spec"]["small"]["items"][2_999], 0);
    let report = diff(options, &other, &json!([]));
    assert_has(&says(&report, Code::UnreadableInput), &["limit of values"]);
}

#[test]
fn a_refusal_is_found_among_objects_that_are_costly_to_check() {
    let text = json!({"type": "string", "pattern": "^a{0,1000}$"});
    let options = with_spec_schema(json!({"type": "object", "properties": {"mode": text}}));
    let [subject, other] = [300, 5_000].map(|length| gadget(json!({"mode": "b".repeat(length)})));
    let resource = whatever_its_position(&options, &subject, &other);
    let mut codes = resource.diagnostics.iter().map(|it| it.code);
    assert!(codes.any(|code| code == Code::InvalidValue));
}

#[test]
fn past_the_limit_of_the_call_the_same_documents_are_refused_in_any_order() {
    let aliased = |name: &str, levels| {
        let doubling = (1..levels).map(|n| format!("l{n}: &l{n} [*l{0}, *l{0}]\n", n - 1));
        let head = HEAD.replace("name: g", &format!("name: {name}"));
        format!("{head}l0: &l0 [1]\n{}", doubling.collect::<String>())
    };
    let mut documents = vec![aliased("ordinary", 3), aliased("large", 12)];
    let report = differ(json!({})).diff(&documents.join("---\n"), Input::new());
    assert_eq!(statuses(&report), ["ordinary created", "large created"]);

    documents.extend((0..3).map(|n| aliased(&format!("huge{n}"), 17)));
    for _ in 0..documents.len() {
        documents.rotate_left(1);
        let report = differ(json!({})).diff(&documents.join("---\n"), Input::new());
        assert_eq!(statuses(&report), ["ordinary created"]);
        let refusals = all_with(&report, Code::UnreadableInput);
        assert_eq!(refusals.len(), 4);
        for refusal in refusals {
            assert_has(&refusal.message, &["with those of the other documents"]);
        }
    }
}

#[test]
fn a_schema_that_asks_for_endless_checks_refuses_nothing_falsely() {
    let slow = json!({"pattern": "(a{1000}){20}b"});
    let text = json!({"type": "string", "not": slow, "oneOf": [slow, {"minLength": 1}]});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "spec": {"group": "example.com", "names": {"kind": "Gadget"}, "versions": [{
            "name": "v1",
            "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": text}}},
        }]},
    });
    let long = gadget("a".repeat(500_000).into());
    let resource = only(diff(json!({"schemas": [crd]}), &long, &json!([])));
    assert_eq!(resource.status, Status::Created);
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

#[test]
fn a_glob_whose_alternatives_multiply_is_a_bad_option() {
    let rule = json!({"name": "{a,a,a,a,a,a,a,a,a,a}".repeat(10) + "b", "paths": [".data"]});
    let error = options_error(json!({"ignoreDifferences": [rule]}));
    assert_has(&error, &["ignoreDifferences[0]", "limit of 10000"]);
    let known = json!({"group": "", "kind": rule["name"], "field": "a", "type": "core/Quantity"});
    for options in [
        json!({"handTools": [rule["name"]]}),
        json!({"knownTypeFields": [known]}),
    ] {
        assert_has(&options_error(options), &["limit of 10000"]);
    }
}

#[test]
fn wildcards_over_dotted_keys_do_not_multiply() {
    let spec = |leaf| (0..30).fold(json!(leaf), |inner, _| json!({"a.a.a.a": inner}));
    let rules = json!({"ignoreDifferences": [{"paths": [format!(".spec{}", ".*".repeat(120))]}]});
    let resource = only(diff(rules, &gadget(spec(1)), &gadget(spec(2))));
    assert_eq!(resource.ignored.len(), 1);
}

//! The parts of the interface that no rule of a CRD can reach.

use std::cell::Cell;

use super::*;
use crate::model::value::{Arena, Value, json};

/// The result as JSON, where `object` has an unknown `uid` and `authorizer` is unknown.
fn result(source: &str) -> String {
    let program = Program::compile(source).unwrap();
    let arena = Arena::new();
    let object = json::parse(&arena, r#"{"a__dash__b": 1, "gone": null, "list": [1.5]}"#).unwrap();
    let object = object.with(&arena, "uid", Value::Unknown);
    let evaluator = Evaluator::new(&arena, 34, 10_000);
    let variables = |name: &str| match name {
        "object" => Some(evaluator.read(object, None)),
        "authorizer" => Some(Err(Failure::Unknown)),
        _ => None,
    };
    let value = evaluator.evaluate(&program, &variables);
    match value.and_then(|value| evaluator.to_value(value)) {
        Ok(value) => value.to_text(),
        Err(failure) => format!("{failure:?}"),
    }
}

#[test]
fn builds_the_patches_of_a_mutating_policy() {
    assert_eq!(
        result("Object{spec: Object.spec{size: 2u, ?note: object.?note, list: object.list}}"),
        r#"{"spec":{"list":[1.5],"size":2}}"#
    );
    assert_eq!(
        result("[JSONPatch{path: '/' + jsonpatch.escapeKey('a/~'), op: 'add', value: b'a'}]"),
        r#"[{"op":"add","path":"/a~1~0","value":"YQ=="}]"#
    );
    assert!(result("{1: 2}").starts_with("Error"));
}

#[test]
fn reads_plain_json_with_no_escapes_and_with_its_nulls() {
    assert_eq!(result("[object.a__dash__b, has(object.gone)]"), "[1,true]");
    assert_eq!(result("object.missing"), r#"Error("no such key: missing")"#);
}

#[test]
fn what_depends_on_an_unknown_value_is_unknown() {
    let allowed = "authorizer.path('/').check('get').allowed()";
    for unknown in [
        allowed,
        "object.uid == ''",
        "object.?uid",
        "object == object",
        "object",
    ] {
        assert_eq!(result(unknown), "Unknown", "{unknown}");
    }
    assert_eq!(result(&format!("{allowed} || has(object.uid)")), "true");
}

#[test]
fn a_dotted_variable_is_asked_for_only_when_it_is_read() {
    let outer =
        Program::compile("true ? variables.a.size() + variables.a[0] : variables.b").unwrap();
    let inner = Program::compile("[5]").unwrap();
    let arena = Arena::new();
    let evaluator = Evaluator::new(&arena, 34, 10_000);
    let runs = Cell::new(0);
    let variables = |name: &str| {
        assert_eq!(name, "variables.a");
        runs.set(runs.get() + 1);
        Some(evaluator.evaluate(&inner, &|_| None))
    };
    assert!(matches!(
        evaluator.evaluate(&outer, &variables),
        Ok(CelValue::Int(6))
    ));
    assert_eq!(runs.get(), 2);
    let is_declared = |name: &str| name == "variables.a";
    assert_eq!(
        outer.undeclared_name(Some(34), &is_declared),
        Some("variables")
    );
}

#[test]
fn a_source_is_compiled_once_for_all_threads() {
    let source = CelSource::new("[1].all(oldSelf, oldSelf > 0)").unwrap();
    assert!(source.compiled.get().is_none());
    let first = std::thread::scope(|scope| scope.spawn(|| Program::of(&source)).join().unwrap());
    assert!(std::ptr::eq(first.unwrap(), Program::of(&source).unwrap()));
    assert!(!first.unwrap().reads("oldSelf"));
}

/// cel-spec has no cases for these, and a server takes them in a new rule only from 1.35 on.
#[test]
fn has_the_newer_functions_of_lists() {
    for (source, wanted) in [
        ("lists.range(4).slice(1, 3).reverse()", "[2,1]"),
        ("[[1], [[2], 3]].flatten()", "[1,[2],3]"),
        ("[[1], [[2], 3]].flatten(2)", "[1,2,3]"),
        ("[3, 1, 3, 2, 1].distinct()", "[3,1,2]"),
        ("[3, 1, 4, 1, 5, 9, 2].sort()", "[1,1,2,3,4,5,9]"),
        (
            "['bb', 'a', 'cc', 'b'].sortBy(s, -size(s))",
            r#"["bb","cc","a","b"]"#,
        ),
        (
            "[[1, 2].includes(2), 'a'.includes('a'), 1.includes(2)]",
            "[true,true,false]",
        ),
    ] {
        assert_eq!(result(source), wanted, "{source}");
    }
    for failing in [
        "[1].slice(1, 0)",
        "[1].slice(0, 2)",
        "[1, 'a'].sort()",
        "[[1]].sort()",
    ] {
        assert!(result(failing).starts_with("Error"), "{failing}");
    }
}

#[test]
fn writes_doubles_as_go_does() {
    assert_eq!(
        result("[9007199254740993.0 * 0.1, 1e6, 123456.5, -1e-7, 0.0 / 0.0].map(x, string(x))"),
        r#"["9.007199254740992e+14","1e+06","123456.5","-1e-07","NaN"]"#
    );
}

use kubedelta::{ALLOCATED, Change, Report};
use kubedelta_tests::fixtures::{self, Expectation};
use serde_json::{Value, json};

fn sorted<T: ToString>(items: impl IntoIterator<Item = T>) -> Value {
    let mut texts: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    texts.sort();
    json!(texts)
}

/// The stored object, with the placeholder wherever the prediction leaves the value to the server.
fn with_placeholders(stored: &Value, predicted: &Value) -> Value {
    match stored {
        _ if predicted == ALLOCATED => predicted.clone(),
        Value::Object(map) => map
            .iter()
            .map(|(key, child)| (key, with_placeholders(child, &predicted[key])))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(at, item)| with_placeholders(item, &predicted[at]))
            .collect(),
        _ => stored.clone(),
    }
}

fn faults(expect: &Expectation, report: &Report) -> Vec<String> {
    let resource = &report.resources[0];
    let mut faults = Vec::new();
    let mut check = |what: &str, got: Value, wanted: Value| {
        faults.extend((got != wanted).then(|| format!("{what} is {got}, not {wanted}")));
    };
    let pointers = |changes: &[Change]| sorted(changes.iter().map(|change| &change.pointer));

    check("status", json!(resource.status), json!(expect.status));
    for (what, got, wanted) in [
        ("changes", &resource.changes, &expect.changes),
        ("ignored", &resource.ignored, &expect.ignored),
        ("unmanaged", &resource.unmanaged, &expect.unmanaged),
    ] {
        wanted
            .iter()
            .for_each(|wanted| check(what, pointers(got), sorted(wanted)));
    }
    if let Some(wanted) = &expect.conflicts {
        check(
            "conflicts",
            sorted(resource.conflicts.iter().map(|conflict| json!(conflict))),
            sorted(wanted),
        );
    }
    for (pointer, cause) in &expect.causes {
        let change = resource
            .changes
            .iter()
            .find(|change| change.pointer == *pointer);
        check(
            &format!("the cause of {pointer}"),
            json!(change.map(|change| change.cause)),
            json!(cause),
        );
    }
    for (codes, wanted) in [(&expect.diagnostics, true), (&expect.no_diagnostics, false)] {
        for code in codes {
            let present = resource
                .diagnostics
                .iter()
                .chain(&report.diagnostics)
                .any(|found| found.code.as_str() == code);
            check(&format!("having {code}"), json!(present), json!(wanted));
        }
    }
    for (object, values) in [
        (&resource.predicted, &expect.predicted),
        (&resource.to_apply, &expect.to_apply),
    ] {
        for (pointer, wanted) in values {
            let got = object
                .as_ref()
                .map_or(json!("no object"), |object| json!(object.pointer(pointer)));
            check(pointer, got, wanted.clone());
        }
    }
    if let Some(stored) = &expect.stored {
        let predicted = json!(resource.predicted);
        check(
            "the prediction",
            predicted.clone(),
            with_placeholders(stored, &predicted),
        );
    }
    for text in &expect.never {
        check(
            &format!("showing {text}"),
            json!(json!(report).to_string().contains(text)),
            json!(false),
        );
    }
    faults
}

#[test]
fn every_fixture_holds() {
    let all = fixtures::all();
    assert!(!all.is_empty());
    let of_fixture = |(name, fixture): (&String, &fixtures::Fixture)| {
        faults(&fixture.expect, &fixture.report())
            .into_iter()
            .map(|fault| format!("{name}: {fault}"))
            .collect::<Vec<_>>()
    };
    let faults: Vec<_> = all.iter().flat_map(of_fixture).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_report_opens_again_unchanged() {
    for (name, fixture) in fixtures::all() {
        let report = fixture.report();
        assert_eq!(
            Report::from_json(&json!(report).to_string()).unwrap(),
            report,
            "{name}"
        );
    }
}

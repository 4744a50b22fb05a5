use kubedelta::{ALLOCATED, Change, Report, Resource};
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

/// The ways in which a report departs from what a fixture expects.
#[derive(Default)]
struct Mismatches(Vec<String>);

impl Mismatches {
    fn check(&mut self, what: &str, got: Value, wanted: Value) {
        if got != wanted {
            self.0.push(format!("{what} is {got}, not {wanted}"));
        }
    }

    fn check_report(&mut self, expect: &Expectation, report: &Report) {
        if expect.status.is_none() && expect.statuses.is_empty() {
            self.0
                .push("it expects neither `status` nor `statuses`".into());
        }
        for (name, wanted) in &expect.statuses {
            let mut got = Vec::new();
            for resource in &report.resources {
                if format!("{}/{}", resource.kind, resource.name) == *name {
                    got.push(resource.status.as_str());
                }
            }
            if got.is_empty() {
                got.push("absent");
            }
            self.check(name, json!(got.join(" and ")), json!(wanted));
        }

        let of_resources = report
            .resources
            .iter()
            .flat_map(|resource| &resource.diagnostics);
        let codes: Vec<_> = of_resources
            .chain(&report.diagnostics)
            .map(|found| found.code.as_str())
            .collect();
        for code in &expect.diagnostics {
            if !codes.contains(&code.as_str()) {
                self.0.push(format!("{code} is not among {codes:?}"));
            }
        }
        for code in &expect.no_diagnostics {
            if codes.contains(&code.as_str()) {
                self.0.push(format!("it has {code}"));
            }
        }

        let whole_text = json!(report).to_string();
        for text in &expect.never {
            if whole_text.contains(text) {
                self.0.push(format!("it shows {text}"));
            }
        }

        if let Some(first) = report.resources.first() {
            self.check_resource(expect, first);
        } else if expect.is_about_a_resource() {
            self.0.push("it has no resource".into());
        }
    }

    fn check_resource(&mut self, expect: &Expectation, resource: &Resource) {
        if let Some(status) = &expect.status {
            self.check("status", json!(resource.status), json!(status));
        }
        let pointers = |changes: &[Change]| sorted(changes.iter().map(|change| &change.pointer));
        for (what, got, wanted) in [
            ("changes", &resource.changes, &expect.changes),
            ("ignored", &resource.ignored, &expect.ignored),
            ("unmanaged", &resource.unmanaged, &expect.unmanaged),
        ] {
            if let Some(wanted) = wanted {
                self.check(what, pointers(got), sorted(wanted));
            }
        }
        if let Some(wanted) = &expect.conflicts {
            let got = resource.conflicts.iter().map(|conflict| json!(conflict));
            self.check("conflicts", sorted(got), sorted(wanted));
        }
        for (pointer, cause) in &expect.causes {
            let change = resource
                .changes
                .iter()
                .find(|change| change.pointer == *pointer);
            let got = json!(change.map(|change| change.cause));
            self.check(&format!("the cause of {pointer}"), got, json!(cause));
        }
        for (object, values) in [
            (&resource.predicted, &expect.predicted),
            (&resource.to_apply, &expect.to_apply),
        ] {
            for (pointer, wanted) in values {
                let got = match object {
                    Some(object) => json!(object.pointer(pointer)),
                    None => json!("no object"),
                };
                self.check(pointer, got, wanted.clone());
            }
        }
        if let Some(stored) = &expect.stored {
            let predicted = json!(resource.predicted);
            let wanted = with_placeholders(stored, &predicted);
            self.check("the prediction", predicted, wanted);
        }
    }
}

#[test]
fn every_fixture_holds() {
    let all = fixtures::all();
    assert!(!all.is_empty());
    let mut failures = Vec::new();
    for (name, fixture) in &all {
        let mut mismatches = Mismatches::default();
        mismatches.check_report(&fixture.expect, &fixture.report());
        for mismatch in mismatches.0 {
            failures.push(format!("{name}: {mismatch}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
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

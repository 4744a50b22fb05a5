//! Makes a test of each file in `tests/fixtures`, so that `cargo test NAME` runs one alone.

use std::collections::BTreeSet;
use std::process::ExitCode;

use kubedelta::{ALLOCATED, Change, Effect, Report, Resource, render};
use kubedelta_tests::fixtures::{self, Expectation, Fixture};
use libtest_mimic::{Arguments, Failed, Trial};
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

        for gap in report
            .unchecked
            .iter()
            .filter(|it| !it.help.starts_with(char::is_uppercase))
        {
            self.0
                .push(format!("{} does not say what to give", gap.topic));
        }
        if let Some(wanted) = &expect.unchecked {
            let topics = report.unchecked.iter().map(|it| it.topic.as_str());
            let got = BTreeSet::from_iter(topics);
            self.check("unchecked", sorted(got), sorted(wanted));
        }

        for (format, texts) in &expect.renders {
            self.check_rendering(report, format, texts);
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

    fn check_rendering(&mut self, report: &Report, format: &str, texts: &[String]) {
        let known = format.parse().expect("the name of a format");
        let rendering = render::report(report, known, &Default::default()).expect("a rendering");
        let mut rest = rendering.as_str();
        for text in texts {
            let Some((_, after)) = rest.split_once(text) else {
                let mismatch = format!("{format} lacks {text:?} at its turn:\n{rendering}");
                return self.0.push(mismatch);
            };
            rest = after;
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
        if let Some(wanted) = &expect.effects {
            let as_expected = |effect: &Effect| {
                let whole = format!("{}: {}", effect.code, effect.message);
                let is_code_only = wanted.iter().any(|it| it == effect.code.as_str());
                if is_code_only && !wanted.contains(&whole) {
                    effect.code.to_string()
                } else {
                    whole
                }
            };
            let got = resource.effects.iter().map(as_expected);
            self.check("effects", sorted(got), sorted(wanted));
        }
        if let Some(wanted) = expect.refused {
            self.check("refused", json!(resource.refused), json!(wanted));
        }
        if let Some(wanted) = &expect.refused_fields {
            let got = resource.diagnostics.iter().flat_map(|it| &it.field);
            self.check("refusedFields", sorted(got), sorted(wanted));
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

fn run(fixture: &Fixture) -> Result<(), Failed> {
    let report = fixture.report();
    let mut mismatches = Mismatches::default();
    mismatches.check_report(&fixture.expect, &report);
    if Report::from_json(&json!(report).to_string())? != report {
        let mismatch = "the report is different once it is saved and opened";
        mismatches.0.push(mismatch.into());
    }
    if mismatches.0.is_empty() {
        return Ok(());
    }
    Err(format!("{}\n{}", fixture.about, mismatches.0.join("\n")).into())
}

fn main() -> ExitCode {
    let trial = |(name, fixture)| Trial::test(name, move || run(&fixture));
    let trials: Vec<_> = fixtures::all().into_iter().map(trial).collect();
    assert!(!trials.is_empty(), "there are no fixtures");
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

//! Seeded properties over random edits of the fixtures' objects.

use std::collections::BTreeSet;

use base64::Engine;
use fastrand::Rng;
use kubedelta::render::{self, Format};
use kubedelta::{Change, Op, Report, Resource, Status};
use kubedelta_tests::edits::{mutate, pointers};
use kubedelta_tests::fixtures;
use serde_json::{Value, json};

use crate::support::*;

/// Calls a check with options, an edited manifest and its live object.
fn for_edited_fixtures(
    seed: u64,
    rounds: usize,
    mut check: impl FnMut(&mut Rng, Value, &Value, &Value),
) {
    let all: Vec<_> = fixtures::all()
        .into_values()
        .filter(|each| each.input.desired.is_object() && each.input.live().is_object())
        .collect();
    let mut rng = Rng::with_seed(seed);
    for _ in 0..rounds {
        let fixture = &all[rng.usize(..all.len())];
        let mut desired = fixture.input.desired.clone();
        for _ in 0..rng.usize(..4) {
            mutate(&mut rng, &mut desired);
        }
        let way = if rng.bool() { "client" } else { "server" };
        let options = json!({
            "apply": way,
            "schemas": fixture.options["schemas"],
            "objects": true,
            "revealSecrets": true,
        });
        check(&mut rng, options, &desired, fixture.input.live());
    }
}

/// Each leaf that goes or comes, by its path without positions and its value.
fn changed_leaves(resource: &Resource) -> BTreeSet<String> {
    let mut leaves = BTreeSet::new();
    for change in &resource.changes {
        for (sign, value) in [("-", &change.before), ("+", &change.after)] {
            let value = value.clone().unwrap_or_default();
            for below in pointers(&value) {
                let leaf = value.pointer(&below).unwrap();
                let pointer = format!("{}{below}", change.pointer);
                let names: Vec<_> = pointer
                    .split('/')
                    .filter(|token| token.parse::<usize>().is_err())
                    .collect();
                leaves.extend(
                    (!leaf.is_object() && !leaf.is_array() && !leaf.is_null())
                        .then(|| format!("{sign}{} {leaf}", names.join("/"))),
                );
            }
        }
    }
    leaves
}

fn with_rule(options: &Value, rule: Value) -> Value {
    edited(options, &[("/ignoreDifferences", json!([rule]))])
}

#[test]
fn a_rule_only_takes_changes_away() {
    let mut hid_something = 0;
    for_edited_fixtures(1, 1500, |rng, options, desired, live| {
        let plain = only(diff(options.clone(), desired, live));
        let changed = plain.changes.iter().map(|change| change.pointer.clone());
        let candidates: Vec<_> = if rng.bool() {
            changed.chain([String::new()]).collect()
        } else {
            pointers(live)
        };
        let managers: Vec<_> = plain
            .changes
            .iter()
            .flat_map(|change| &change.owners)
            .take(rng.usize(..2))
            .collect();
        let rule = json!({
            "jsonPointers": [candidates[rng.usize(..candidates.len())]],
            "managedFieldsManagers": managers,
        });
        let ruled = only(diff(with_rule(&options, rule.clone()), desired, live));
        assert!(
            changed_leaves(&ruled).is_subset(&changed_leaves(&plain)),
            "{rule}\n{:#?}\n{:#?}",
            plain.changes,
            ruled.changes
        );
        assert!(
            !ruled.ignored.is_empty() || ruled.changes == plain.changes,
            "{rule} hid a change without listing it"
        );
        hid_something += usize::from(!ruled.ignored.is_empty());
    });
    assert!(hid_something > 200, "{hid_something}");
}

#[test]
fn the_paths_of_a_report_are_a_rule_that_hides_its_changes() {
    let mut had_changes = 0;
    for_edited_fixtures(2, 1000, |_, options, desired, live| {
        let plain = only(diff(options.clone(), desired, live));
        let rule = json!({"paths": paths(&plain.changes)});
        let left = only(diff(with_rule(&options, rule.clone()), desired, live)).changes;
        assert!(left.is_empty(), "{rule}\n{left:#?}");
        had_changes += usize::from(!plain.changes.is_empty());
    });
    assert!(had_changes > 300, "{had_changes}");
}

/// Whether a change's values are what its pointer finds.
fn points_true(change: &Change, live: &Value, predicted: &Value) -> bool {
    match change.op {
        Op::Remove => live.pointer(&change.pointer) == change.before.as_ref(),
        Op::Move => predicted
            .pointer(&change.pointer)
            .and(live.pointer(change.from.as_ref().unwrap()))
            .is_some(),
        _ => {
            predicted.pointer(&change.pointer) == change.after.as_ref()
                && change.before != change.after
        }
    }
}

#[test]
fn the_verdict_agrees_with_the_objects_and_every_rendering() {
    let mut compared = 0;
    for_edited_fixtures(3, 600, |rng, options, desired, live| {
        let report = diff(
            edited(&options, &[("/revealSecrets", json!(rng.bool()))]),
            desired,
            live,
        );
        let resource = &report.resources[0];
        let (Some(live), Some(predicted)) = (&resource.live, &resource.predicted) else {
            return;
        };
        // A replaced resource need not differ from the live one.
        if resource.status == Status::Replaced {
            return;
        }
        compared += 1;
        let modified = resource.status == Status::Modified;
        let sides = render::sides(resource).unwrap();
        let unified = render::report(&report, Format::Unified, &Default::default()).unwrap();
        let text = render::report(&report, Format::Text, &Default::default()).unwrap();
        let signs = [
            !resource.changes.is_empty(),
            live != predicted,
            sides.before != sides.after,
            unified.contains("\n@@ "),
            text.contains("1 modified") || (modified && text.contains("1 refused")),
        ];
        assert_eq!(signs, [modified; 5], "{text}");
        assert!(
            resource
                .changes
                .iter()
                .all(|change| points_true(change, live, predicted)),
            "{resource:#?}"
        );
    });
    assert!(compared > 300, "{compared}");
}

fn every_output(report: &Report) -> String {
    let renderings = [
        Format::Text,
        Format::Unified,
        Format::Markdown,
        Format::Html,
    ];
    let renderings =
        renderings.map(|format| render::report(report, format, &Default::default()).unwrap());
    json!(report).to_string() + &renderings.concat()
}

#[test]
fn no_planted_secret_is_in_any_output() {
    let mut rng = Rng::with_seed(4);
    let encode = |text: &str| base64::prelude::BASE64_STANDARD.encode(text);
    for _ in 0..600 {
        let planted: [String; 2] =
            std::array::from_fn(|_| (0..12).map(|_| rng.alphabetic()).collect());
        let [old, new] = planted.each_ref().map(|value| {
            let mut secret = json!({
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": {"name": "s", "namespace": "shop"},
            });
            let spellings = [
                json!(value),
                json!(encode(value)),
                json!([value]),
                json!({value: 1}),
                json!(format!("a\n{value}\"b")),
            ];
            let value = spellings[rng.usize(..spellings.len())].clone();
            let places = [
                ("", "data"),
                ("", "stringData"),
                ("", "stringdata"),
                ("/metadata", "data"),
            ];
            let (parent, key) = places[rng.usize(..4)];
            secret.pointer_mut(parent).unwrap()[key] = if value.is_string() && rng.u8(..8) == 0 {
                value
            } else {
                json!({"k": value})
            };
            secret
        });
        let live = rng
            .choice([
                applied(&old),
                json!([
                    applied(&old),
                    edited(&old, &[("/metadata/name", json!("stray"))])
                ]),
                Value::Null,
            ])
            .unwrap();
        let before = if live.is_null() {
            String::new()
        } else {
            old.to_string()
        };
        let quoting = format!(
            "rejected {new} which was {} or {}",
            json!(before),
            encode(&planted[1])
        );
        let quoting = if new.to_string().contains(&format!("\"{}\"", planted[1])) {
            quoting
        } else {
            format!("rejected {new}")
        };
        let dry_run = match rng.u8(..5) {
            0 => json!({"kind": "Status", "code": 422, "message": quoting}),
            1 => json!(format!("Warning: {quoting}\n{new}")),
            2 => json!(new.to_string()[..rng.usize(1..new.to_string().len())]),
            _ => Value::Null,
        };
        let manifest = if rng.u8(..6) == 0 {
            json!(format!("{}: [", render::yaml(&new)))
        } else {
            new.clone()
        };
        let desired = if rng.bool() {
            json!([manifest, config_map("c", json!({}))])
        } else {
            manifest
        };
        let rules = [
            json!({"paths": [".data"]}),
            json!({"jqPathExpressions": [".data.k.x"]}),
            json!({"jqPathExpressions": [".[][]? | error"]}),
        ];
        let options = json!({
            "objects": true,
            "prune": true,
            "apply": if rng.bool() { "client" } else { "server" },
            "ignoreDifferences": rules[rng.usize(..=rules.len())..],
        });

        let output = every_output(&differ(options).diff_with_dry_run(&desired, &live, &dry_run));
        for value in &planted {
            assert!(
                !output.contains(value) && !output.contains(&encode(value)),
                "{value} is in {output}\nfor {desired}"
            );
        }
    }
}

#[test]
fn damaged_text_gives_a_report_that_is_consistent() {
    let differ = differ(json!({"objects": true, "prune": true}));
    let mut unreadable = 0;
    for_edited_fixtures(5, 600, |rng, _, desired, live| {
        let mut texts = [desired, live, live].map(|object| {
            if rng.bool() {
                object.to_string()
            } else {
                render::yaml(object)
            }
            .into_bytes()
        });
        let text = &mut texts[rng.usize(..3)];
        let at = rng.usize(..text.len());
        match rng.bool() {
            true => text.truncate(at),
            false => text[at] = rng.choice(*b"{}[]:,\"'-#&*!|>\n\t\\\0\xff").unwrap(),
        }
        let [desired, live, dry_run] =
            texts.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let report = differ.diff_with_dry_run(&desired, &live, &dry_run);
        let has_error = |resource: &Resource| {
            resource
                .diagnostics
                .iter()
                .any(|each| each.severity == kubedelta::Severity::Error)
        };
        assert!(
            report
                .resources
                .iter()
                .all(|resource| resource.status != Status::Unchanged || !has_error(resource))
        );
        // What `load` refuses must not pass for an absent object.
        let has = |status| {
            report
                .resources
                .iter()
                .any(|resource| resource.status == status)
        };
        if kubedelta::load(&desired).is_err() {
            assert!(!report.ok && !has(Status::Pruned), "{desired}");
        }
        if kubedelta::load(&live).is_err() {
            assert!(!report.ok && !has(Status::Created), "{live}");
        }
        unreadable += usize::from(!report.ok);
    });
    assert!(unreadable > 100, "{unreadable}");
}

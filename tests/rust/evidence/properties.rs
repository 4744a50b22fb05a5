//! Seeded properties over the fixtures whose live object was recorded from a real server.

use fastrand::Rng;
use kubedelta::{Differ, Report, Status, render};
use kubedelta_tests::edits::mutate;
use kubedelta_tests::fixtures;
use serde_json::Value;

use super::*;

/// Calls a check with manifests that change their live object: each fixture's, and edits of it.
fn for_changes(seed: u64, edits: usize, mut check: impl FnMut(&mut Rng, &Differ, &Value, &Value)) {
    let (mut rng, mut tried) = (Rng::with_seed(seed), 0);
    for fixture in fixtures::all().into_values() {
        let live = fixture.input.live();
        if !fixture.input.desired.is_object() || !is_recorded(live) {
            continue;
        }
        let differ = differ(fixture.options.clone());
        for edit in 0..=edits {
            let mut desired = fixture.input.desired.clone();
            if edit > 0 {
                mutate(&mut rng, &mut desired);
            }
            let report = differ.diff(&desired, live);
            if report.ok && statuses_are(&report, Status::Modified) {
                check(&mut rng, &differ, &desired, live);
                tried += 1;
            }
        }
    }
    assert!(tried > 15 * edits, "{tried}");
}

fn is_recorded(live: &Value) -> bool {
    let fields = ["uid", "creationTimestamp", "managedFields"];
    fields
        .iter()
        .all(|field| !live["metadata"][field].is_null())
}

fn statuses_are(report: &Report, status: Status) -> bool {
    !report.resources.is_empty() && report.resources.iter().all(|it| it.status == status)
}

fn is_silent(report: &Report) -> bool {
    !report.changed && doubts(report).is_empty()
}

/// The dry run of the manifest that was applied last is the live object itself.
#[test]
fn no_older_dry_run_hides_a_change_in_silence() {
    for_changes(1, 12, |_, differ, desired, live| {
        let report = differ.diff_with_dry_run(desired, live, live);
        assert!(!is_silent(&report), "{desired}\n{live}");
    });
}

/// A cut leaves no trace within the last value of an object that has neither a status after that
/// value nor a copy of it in last-applied.
fn leaves_no_trace(live: &Value, text: &str, at: usize) -> bool {
    let has_copy = live["metadata"]["annotations"].get(LAST_APPLIED).is_some();
    let read = kubedelta::load(&text[..at]).unwrap_or_default();
    let has_every_field = read.first().is_some_and(|cut| {
        let owned = live["metadata"]["managedFields"].as_array().unwrap().iter();
        owned
            .into_iter()
            .all(|entry| has_listed_fields(&entry["fieldsV1"], live, cut))
    });
    live.get("status").is_none() && !has_copy && has_every_field
}

fn has_listed_fields(set: &Value, whole: &Value, cut: &Value) -> bool {
    let listed = set.as_object().into_iter().flatten();
    listed
        .into_iter()
        .all(|(key, below)| match key.strip_prefix("f:") {
            Some(name) if !whole[name].is_null() => {
                !cut[name].is_null() && has_listed_fields(below, &whole[name], &cut[name])
            }
            Some(_) => true,
            None => key == "." || whole.as_array().map(Vec::len) == cut.as_array().map(Vec::len),
        })
}

#[test]
fn no_cut_of_live_hides_a_change_in_silence() {
    let mut noticed = 0;
    for_changes(2, 2, |rng, differ, desired, live| {
        for text in [render::yaml(live), live.to_string()] {
            // What is silently lost lies near the end.
            let line_ends = text.rmatch_indices('\n').map(|(at, _)| at + 1);
            let mut cuts: Vec<_> = line_ends.skip(1).take(16).collect();
            cuts.extend((0..4).map(|_| rng.usize(..text.len() - 1)));
            for at in cuts.into_iter().filter(|at| text.is_char_boundary(*at)) {
                let report = differ.diff(desired, &text[..at]);
                let is_excused = || leaves_no_trace(live, &text, at);
                assert!(
                    !is_silent(&report) || is_excused(),
                    "{desired}\n{}",
                    &text[..at]
                );
                noticed += usize::from(!doubts(&report).is_empty());
            }
        }
    });
    assert!(noticed > 500, "{noticed}");
}

#[test]
fn whole_objects_raise_no_doubt_as_yaml_that_they_do_not_as_objects() {
    for_changes(3, 2, |_, differ, desired, live| {
        let as_yaml = differ.diff(desired, &render::yaml(live));
        assert_eq!(
            doubts(&as_yaml).len(),
            doubts(&differ.diff(desired, live)).len(),
            "{live}"
        );
    });
}

//! A large diff runs on several threads, and a session on one. Their reports must be the same.

use kubedelta::render::yaml;
use kubedelta::{Deploy, Slot, Status};
use kubedelta_tests::{edits, fixtures};
use serde_json::{Value, json};

use crate::support::*;

fn assert_same_on_one_thread(desired: &str, live: &str) {
    let differ = differ(json!({}));
    let report =
        differ.diff_deploy(&Deploy::new(named("new", desired)).with_live(named("old", live)));
    assert!(
        report
            .resources
            .iter()
            .any(|it| it.status == Status::Modified)
    );
    let mut session = differ.session();
    session
        .set(Slot::Desired, "new", named("new", desired))
        .unwrap();
    session.set(Slot::Live, "old", named("old", live)).unwrap();
    assert_eq!(report.resources.len(), session.diff().resources.len());
    for (ours, theirs) in report.resources.iter().zip(&session.diff().resources) {
        assert_eq!(ours, theirs);
    }
    assert_eq!(&report, session.diff());
}

#[test]
fn edited_copies_of_the_fixtures() {
    let mut all = Vec::from_iter(fixtures::all().into_values());
    all.retain(|it| {
        it.input.desired["metadata"].is_object() && it.input.live()["metadata"].is_object()
    });
    let (mut desired, mut live) = (String::new(), String::new());
    let mut rng = fastrand::Rng::with_seed(1);
    for (number, fixture) in all.iter().cycle().take(600).enumerate() {
        let renamed = |object| {
            edited(
                object,
                &[("/metadata/name", json!(format!("copy-{number}")))],
            )
        };
        let mut manifest = renamed(&fixture.input.desired);
        if number % 3 == 0 {
            edits::mutate(&mut rng, &mut manifest);
        }
        desired += &format!("---\n{}", yaml(&manifest));
        live += &format!(
            "--- # {}\n{}",
            "x".repeat(200),
            yaml(&renamed(fixture.input.live()))
        );
    }
    assert!(
        live.len() > 600_000,
        "the text must be worth several threads"
    );
    assert_same_on_one_thread(&desired, &live);
}

#[test]
fn a_large_list_as_yaml_or_json_beside_the_manifests() {
    let all = |value: &str| -> Vec<Value> {
        let data = json!({"text": format!("é {}", value.repeat(1000))});
        Vec::from_iter((0..200).map(|number| config_map(&format!("c{number}"), data.clone())))
    };
    let desired = String::from_iter(all("new").iter().map(|it| format!("---\n{}", yaml(it))));
    let list = json!({"apiVersion": "v1", "kind": "List", "items": all("old")});
    for live in [yaml(&list), format!("\n{list:#}\n"), format!("{list}\n{{")] {
        assert_same_on_one_thread(&desired, &live);
    }
}

#[test]
fn secrets_that_share_a_line_hide_their_lengths_alike() {
    let all = |value: &str| -> Vec<Value> {
        let secret = |number: usize| {
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": format!("s{number}")},
                "stringData": {"key": value.repeat(number + 1)}})
        };
        (0..300).map(secret).collect()
    };
    let text = |objects: Vec<Value>| {
        let line =
            |objects: &[Value]| String::from_iter(objects.iter().map(Value::to_string)) + "\n";
        String::from_iter(objects.chunks(7).map(line))
    };
    assert_same_on_one_thread(&text(all("new")), &text(all("old")));
}

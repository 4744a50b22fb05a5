//! A large diff runs on several threads, and a session on one. Their reports must be the same.

use std::time::Duration;

use kubedelta::ffi::{Attempt, ClusterDiff};
use kubedelta::render::yaml;
use kubedelta::{Deploy, Reply, Slot, Status};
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

#[test]
fn large_manifests_against_a_cluster_with_a_broken_one_among_them() {
    let data = json!({"text": "new ".repeat(1000)});
    let manifest = |number| yaml(&config_map(&format!("c{number}"), data.clone()));
    let mut documents = Vec::from_iter((0..200).map(manifest));
    documents.insert(150, "kind: [\n".into());
    let (differ, desired) = (differ(json!({})), documents.join("---\n"));

    let deploy = Deploy::new(named("new", &desired));
    let mut diff = ClusterDiff::new(&differ, &deploy, false, Duration::ZERO);
    let mut replies = Vec::new();
    while let requests = diff.next_round().unwrap()
        && !requests.is_empty()
    {
        for (position, request) in requests.iter().enumerate() {
            let absent = Attempt::new(404, "{}", Vec::new());
            diff.receive(position, absent, Duration::ZERO).unwrap();
            replies.push(Reply::new(request, 404, "{}", Vec::new()));
        }
    }

    let report = diff.report();
    let statuses = report.resources.iter().map(|it| it.status);
    assert_eq!(statuses.filter(|it| *it == Status::Created).count(), 200);
    let mut session = differ.session();
    session
        .set(Slot::Desired, "new", named("new", &desired))
        .unwrap();
    session.set_replies(Some(replies));
    assert_eq!(&report, session.diff());
}

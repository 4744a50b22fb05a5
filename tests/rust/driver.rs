//! The cluster driver that every host shares: its rounds, its retries and its refusal of writes.

use std::time::Duration;

use kubedelta::ffi::{Attempt, ClusterDiff, Driver, NextStep};
use kubedelta::{Deploy, Reply, Request};
use serde_json::{Value, json};

use crate::support::*;

const MINUTE: Duration = Duration::from_secs(60);

fn request(method: &str, url: &str) -> Request {
    let query = json!({"dryRun": "All"});
    let request =
        json!({"purpose": "live", "method": method, "path": "/a", "query": query, "url": url});
    serde_json::from_value(request).unwrap()
}

/// The seconds that a host is told to sleep, if every attempt at a request goes like this one.
fn waits(attempt: &Value, retry_timeout: Duration) -> Vec<u64> {
    let mut driver = Driver::new(retry_timeout);
    driver.start_round(&[request("GET", "/a")]).unwrap();
    let mut waits = Vec::new();
    loop {
        let elapsed = Duration::from_secs(waits.iter().sum());
        let attempt = serde_json::from_value(attempt.clone()).unwrap();
        match driver.receive(0, attempt, elapsed).unwrap() {
            NextStep::Retry(delay) => waits.push(delay.as_secs()),
            NextStep::Done(_) => return waits,
        }
    }
}

#[test]
fn retries_are_bounded_in_number_and_in_time() {
    for (attempt, expected) in [
        (json!({"status": 429, "retryAfter": "0"}), vec![0; 10]),
        (json!({"status": 429, "retryAfter": "20"}), vec![20; 2]),
        (
            json!({"status": 429, "retryAfter": u64::MAX.to_string()}),
            vec![],
        ),
        (json!({"status": 429, "retryAfter": "soon"}), vec![1; 10]),
        (json!({"status": 429}), vec![1; 10]),
        (json!({"status": 503, "retryAfter": "25"}), vec![25; 2]),
        (json!({"status": 503}), vec![]),
        (json!({"status": 403, "retryAfter": "1"}), vec![]),
        (json!({"status": 0, "connectionLost": true}), vec![0; 10]),
        (json!({"status": 0}), vec![]),
    ] {
        assert_eq!(waits(&attempt, MINUTE), expected, "{attempt}");
        assert!(waits(&attempt, Duration::ZERO).is_empty(), "{attempt}");
    }
}

#[test]
fn a_round_with_a_write_is_refused() {
    let start =
        |method, url| Driver::new(MINUTE).start_round(&[request("GET", "/"), request(method, url)]);
    assert_eq!(start("PATCH", "/a?fieldManager=x&dryRun=All"), Ok(()));
    for url in [
        "/a",
        "/a?dryRun=None",
        "/a?x=dryRun=All",
        "/a&dryRun=All",
        "/a?x=?dryRun=All",
        "/a#?dryRun=All",
    ] {
        for method in ["PATCH", "POST", "PUT", "DELETE"] {
            let message = start(method, url).unwrap_err().to_string();
            assert!(message.starts_with("refusing to send"), "{message}");
        }
    }
}

#[test]
fn replies_in_any_order_give_the_report_of_the_stateless_interface() {
    let (old, new) = (json!({"mode": "old"}), json!({"mode": "new"}));
    let desired = json!([config_map("a", new.clone()), config_map("b", new.clone())]);
    let previous = json!([config_map("a", old.clone()), config_map("c", old.clone())]);
    let (differ, deploy) = (
        differ(json!({})),
        Deploy::new(&desired).with_previous(&previous),
    );
    let mut diff = ClusterDiff::new(&differ, &deploy, true, MINUTE);
    let mut replies = Vec::new();
    loop {
        let requests = diff.next_round().unwrap();
        assert_eq!(requests, differ.deploy_requests(&deploy, &replies, true));
        if requests.is_empty() {
            break;
        }
        for (position, request) in requests.iter().enumerate().rev() {
            let (status, body) = match (request.method.as_str(), &request.target) {
                ("GET", Some(it)) if it.name != "b" => (200, config_map(&it.name, old.clone())),
                ("GET", _) | (_, None) => (404, json!({})),
                (_, Some(it)) => (200, config_map(&it.name, new.clone())),
            };
            let mut receive = |attempt| diff.receive(position, attempt, Duration::ZERO).unwrap();
            assert!(receive(Attempt::new(429, "", Vec::new())).is_some());
            assert!(receive(Attempt::new(status, body.to_string(), Vec::new())).is_none());
            replies.push(Reply::new(request, status, body.to_string(), Vec::new()));
        }
    }
    let report = diff.report();
    let statuses = Vec::from_iter(report.resources.iter().map(|it| it.status.as_str()));
    assert_eq!(statuses, ["modified", "created", "pruned"]);
    assert_eq!(report, differ.diff_deploy_replies(&deploy, &replies));
    assert!(diff.receive(0, Attempt::default(), MINUTE).is_err());
}

#[test]
fn debug_prints_no_body_and_no_warning() {
    let mut request = request("PATCH", "/a?dryRun=All");
    request.body = Some("hunter2".into());
    let reply = Reply::new(&request, 422, "hunter2", vec!["hunter2".into()]);
    for printed in [format!("{request:?}"), format!("{reply:#?}")] {
        assert!(printed.contains("/a?dryRun=All"), "{printed}");
        assert!(!printed.contains("hunter2"), "{printed}");
    }
}

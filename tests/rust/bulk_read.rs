//! Many objects of a kind are read as a list, where that pays.

use kubedelta::{Purpose, Reply, Report, Request, Status};
use serde_json::{Value, json};

use crate::support::*;

/// A server that has only the ConfigMaps of one namespace.
struct Server {
    objects: Vec<Value>,
    may_list: bool,
}

impl Server {
    fn answer(&self, request: &Request) -> (u16, Value) {
        let Some(rest) = request
            .path
            .strip_prefix("/api/v1/namespaces/shop/configmaps")
        else {
            return (403, json!({"kind": "Status"}));
        };
        if let Some(name) = rest.strip_prefix('/') {
            let found = self
                .objects
                .iter()
                .find(|it| it["metadata"]["name"] == name);
            return found.map_or((404, json!({})), |object| (200, object.clone()));
        }
        if !self.may_list {
            return (403, json!({"kind": "Status"}));
        }
        let number = |key| request.query.get(key).map_or(0, |it| it.parse().unwrap());
        let start: usize = number("continue");
        let end = self.objects.len().min(start + number("limit"));
        let bare = |it| edited(it, &[("/apiVersion", Value::Null), ("/kind", Value::Null)]);
        let items: Value = self.objects[start..end].iter().map(bare).collect();
        let metadata = match self.objects.len() - end {
            0 => json!({}),
            remaining => json!({"continue": end.to_string(), "remainingItemCount": remaining}),
        };
        (
            200,
            json!({"kind": "ConfigMapList", "metadata": metadata, "items": items}),
        )
    }

    /// The report, and how many pages and single objects were read.
    fn diff(&self, desired: &Value) -> (Report, [usize; 2]) {
        let (differ, mut replies, mut counts) = (differ(json!({})), Vec::new(), [0, 0]);
        loop {
            let requests = differ.requests(desired, &replies, false);
            if requests.is_empty() {
                return (differ.diff_replies(desired, &replies), counts);
            }
            for request in requests {
                counts[usize::from(request.target.is_some())] +=
                    usize::from(request.purpose == Purpose::Live);
                let (status, body) = self.answer(&request);
                replies.push(Reply::new(&request, status, body.to_string(), Vec::new()));
            }
        }
    }
}

fn numbered(prefix: &str, count: usize, value: &str) -> Vec<Value> {
    let one = |number| config_map(&format!("{prefix}{number:04}"), json!({"k": value}));
    (0..count).map(one).collect()
}

/// Of the manifests the first changes and the last is new. `others` come before them in a list.
fn reads(wanted: usize, others: usize, may_list: bool) -> [usize; 2] {
    let objects = [numbered("a", others, "1"), numbered("m", wanted - 1, "1")].concat();
    let objects = objects.iter().map(applied).collect();
    let mut desired = numbered("m", wanted, "1");
    desired[0]["data"]["k"] = "2".into();
    let (report, counts) = Server { objects, may_list }.diff(&desired.into());

    let mut expected = vec![Status::Unchanged; wanted];
    (expected[0], expected[wanted - 1]) = (Status::Modified, Status::Created);
    assert_eq!(
        Vec::from_iter(report.resources.iter().map(|it| it.status)),
        expected
    );
    assert!(report.ok);
    counts
}

#[test]
fn many_objects_are_listed_in_pages() {
    assert_eq!(reads(20, 10, true), [1, 0]);
    assert_eq!(reads(1100, 0, true), [3, 0]);
}

#[test]
fn a_few_objects_are_read_singly() {
    assert_eq!(reads(5, 0, true), [0, 5]);
}

#[test]
fn a_list_that_is_forbidden_or_crowded_gives_way_to_single_reads() {
    assert_eq!(reads(20, 0, false), [1, 20]);
    assert_eq!(reads(20, 2000, true), [1, 20]);
}

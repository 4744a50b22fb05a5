use kubedelta::{Code, Differ, Method, Purpose, Reply, Report, Request};
use serde_json::{Value, json};

use crate::support::*;

/// Plays the host against a table of answers, by method and the end of the path. Anything else is
/// a 404. Returns the requests that are about one object.
fn converse(
    differ: &Differ,
    desired: &Value,
    dry_run: bool,
    answers: &[(&str, u16, Value)],
) -> (Vec<Request>, Report) {
    let (mut sent, mut replies) = (Vec::new(), Vec::new());
    for _ in 0..8 {
        for request in differ.requests(desired, &replies, dry_run) {
            let asked = |key: &str| {
                key.split_once(' ').is_some_and(|(method, end)| {
                    method == request.method && request.path.ends_with(end)
                })
            };
            let (status, body) = answers
                .iter()
                .find(|(key, ..)| asked(key))
                .map_or((404, json!({})), |(_, status, body)| {
                    (*status, body.clone())
                });
            replies.push(Reply::new(&request, status, body.to_string(), Vec::new()));
            if request.target.is_some() {
                sent.push(request);
            }
        }
    }
    assert_eq!(differ.requests(desired, &replies, dry_run), []);
    (sent, differ.diff_replies(desired, &replies))
}

fn lines(requests: &[Request]) -> Vec<String> {
    requests
        .iter()
        .map(|request| format!("{} {}", request.method, request.url))
        .collect()
}

#[test]
fn a_404_is_a_creation_and_any_other_failure_an_error() {
    let desired: Value = ["old", "new", "hidden"]
        .map(|name| config_map(name, json!({})))
        .into();
    let answers = [
        ("GET /old", 200, config_map("old", json!({}))),
        (
            "GET /hidden",
            403,
            json!({"kind": "Status", "message": "no"}),
        ),
    ];
    let (sent, report) = converse(&differ(json!({})), &desired, false, &answers);
    assert_eq!(
        lines(&sent),
        ["old", "new", "hidden"]
            .map(|name| format!("GET /api/v1/namespaces/shop/configmaps/{name}"))
    );
    assert_eq!(
        statuses(&report),
        ["old unchanged", "new created", "hidden error"]
    );
    assert_eq!(
        statuses(&differ(json!({})).diff_replies(&desired[0], &[])),
        ["old error"]
    );
}

#[test]
fn a_server_side_dry_run_is_a_forced_apply() {
    let (manifest, stored) = (
        config_map("a", json!({"k": "1"})),
        config_map("a", json!({"k": "from a webhook"})),
    );
    let answers = [("GET /a", 200, manifest.clone()), ("PATCH /a", 200, stored)];
    let (sent, report) = converse(
        &differ(json!({"fieldManager": "ci bot"})),
        &manifest,
        true,
        &answers,
    );
    assert_eq!(
        lines(&sent)[1],
        "PATCH /api/v1/namespaces/shop/configmaps/a?dryRun=All&fieldManager=ci%20bot&force=true"
    );
    assert_eq!(
        (sent[1].content_type.as_deref(), &sent[1].body),
        (
            Some("application/apply-patch+yaml"),
            &Some(manifest.to_string())
        )
    );
    let resource = only(report);
    assert_eq!(
        (resource.method, paths(&resource.changes)),
        (Method::DryRun, vec![".data.k"])
    );
}

#[test]
fn a_client_side_dry_run_is_kubectls_patch_or_a_post() {
    let live = applied(&deployment(
        json!([{"name": "app", "image": "app:0"}, {"name": "old", "image": "old:1"}]),
    ));
    let [a, b] = ["a", "b"].map(|name| config_map(name, json!({})));
    let (sent, _) = converse(
        &differ(json!({"apply": "client"})),
        &json!([web(), a, b]),
        true,
        &[("GET /web", 200, live)],
    );
    let dry_runs: Vec<_> = sent
        .iter()
        .filter(|request| request.purpose == Purpose::DryRun)
        .collect();
    assert_eq!(
        dry_runs
            .iter()
            .map(|request| &request.method)
            .collect::<Vec<_>>(),
        ["PATCH", "POST", "POST"]
    );
    let patch: Value = serde_json::from_str(dry_runs[0].body.as_ref().unwrap()).unwrap();
    let containers =
        json!([{"name": "app", "image": "app:1"}, {"name": "old", "$patch": "delete"}]);
    assert_eq!(
        patch["spec"]["template"]["spec"],
        json!({"$setElementOrder/containers": [{"name": "app"}], "containers": containers})
    );
}

#[test]
fn an_unknown_kind_is_discovered_and_its_schema_fetched_from_where_it_can_be() {
    let spec = json!({"type": "object", "properties": {"size": {"type": "integer", "default": 3}}});
    let gvk = json!([{"group": "example.com", "version": "v1", "kind": "Gadget"}]);
    let schema = json!({"type": "object", "properties": {"spec": spec},
        "x-kubernetes-group-version-kind": gvk});
    let answers = [
        (
            "GET /openapi/v3/apis/example.com/v1",
            200,
            json!({"components": {"schemas": {"com.example.v1.Gadget": schema}}}),
        ),
        (
            "GET /apis/example.com/v1",
            200,
            json!({"resources": [{"name": "gadgetry", "kind": "Gadget", "namespaced": true}]}),
        ),
        ("GET /gadgetry.example.com", 403, json!({})),
        (
            "GET /shop/gadgetry/g",
            200,
            applied(&gadget(json!({"size": 3}))),
        ),
    ];
    let (_, report) = converse(&differ(json!({})), &gadget(json!({})), false, &answers);
    assert_eq!(statuses(&report), ["g unchanged"]);

    let (_, report) = converse(&differ(json!({})), &gadget(json!({})), true, &[]);
    assert_has(
        &says(&report, Code::RequestFailed),
        &["does not serve example.com/v1 Gadget"],
    );
}

#[test]
fn a_name_stays_inside_its_path_segment() {
    let (sent, report) = converse(
        &differ(json!({})),
        &["../x?y", ".."]
            .map(|name| config_map(name, json!({})))
            .into(),
        false,
        &[],
    );
    assert_eq!(
        lines(&sent),
        ["GET /api/v1/namespaces/shop/configmaps/..%2Fx%3Fy"]
    );
    assert_eq!(statuses(&report)[1], ".. error");
}

//! What a diff asks a cluster for, to know the deployer's memory and what it will delete.

use kubedelta::{Code, Purpose, Reply, Report, Request, Slot};
use serde_json::{Value, json};

use super::*;

const CONFIG_MAPS: &str = "/api/v1/namespaces/shop/configmaps";
const SECRETS: &str = "/api/v1/namespaces/shop/secrets";

/// A server that has these objects in the namespace `shop`, and gives one item on each page.
struct Server {
    objects: Vec<Value>,
    /// Answers that stand in for the server's own, by path.
    answers: Vec<(&'static str, u16, Value)>,
}

impl Server {
    fn with(objects: &[Value]) -> Self {
        Self {
            objects: objects.to_vec(),
            answers: Vec::new(),
        }
    }

    fn answering(mut self, path: &'static str, status: u16, body: Value) -> Self {
        self.answers.push((path, status, body));
        self
    }

    fn answer(&self, request: &Request) -> (u16, Value) {
        if let Some((_, status, body)) = self.answers.iter().find(|it| it.0 == request.path) {
            return (*status, body.clone());
        }
        let resource = |name, kind| {
            json!({"name": name, "kind": kind, "namespaced": true,
            "verbs": ["list", "delete"]})
        };
        let of_kind = |kind: &str| -> Vec<_> {
            self.objects
                .iter()
                .filter(|it| it["kind"] == kind)
                .collect()
        };
        let page = |kind| {
            let at: usize = request
                .query
                .get("continue")
                .map_or(0, |token| token.parse().unwrap());
            let next = (at + 1 < of_kind(kind).len()).then(|| (at + 1).to_string());
            json!({"metadata": {"continue": next}, "items": Vec::from_iter(of_kind(kind).get(at))})
        };
        let name = request.path.rsplit('/').next().unwrap();
        let body = match request.path.as_str() {
            "/version" => json!({"gitVersion": "v1.31.4-eks-2d5f260"}),
            "/apis" => json!({"groups": []}),
            "/api/v1" => {
                json!({"resources": [resource("configmaps", "ConfigMap"),
                    resource("secrets", "Secret")]})
            }
            "/api/v1/namespaces/shop" => json!({"kind": "Namespace"}),
            CONFIG_MAPS => page("ConfigMap"),
            SECRETS => page("Secret"),
            _ => match self
                .objects
                .iter()
                .find(|it| it["metadata"]["name"] == name)
            {
                Some(object) => object.clone(),
                None => {
                    let kind = request.path.rsplit('/').nth(1);
                    return (
                        404,
                        json!({"kind": "Status", "details": {"kind": kind, "name": name}}),
                    );
                }
            },
        };
        (200, body)
    }

    fn converse(&self, options: Value, desired: &Value, dry_run: bool) -> (Vec<Request>, Report) {
        let differ = differ(options);
        let (mut sent, mut replies) = (Vec::new(), Vec::new());
        for _ in 0..20 {
            for request in differ.requests(desired, &replies, dry_run) {
                let (status, body) = self.answer(&request);
                let text = body
                    .as_str()
                    .map_or_else(|| body.to_string(), str::to_owned);
                replies.push(Reply::new(&request, status, text, Vec::new()));
                sent.push(request);
            }
        }
        assert_eq!(differ.requests(desired, &replies, dry_run), []);
        (sent, differ.diff_replies(desired, &replies))
    }

    fn diff(&self, options: Value, desired: &Value) -> Report {
        self.converse(options, desired, false).1
    }
}

fn helm_server() -> Server {
    let [old, gone] = [
        config_map("a", json!({"k": "1", "x": "2"})),
        config_map("gone", json!({})),
    ];
    Server::with(&[
        edited_by_hand(&by_helm_3(&old), "x", "3"),
        by_helm_3(&gone),
        record(1, "superseded", &[]),
        record(
            2,
            "deployed",
            &[old, gone, config_map("deleted-by-hand", json!({}))],
        ),
    ])
}

#[test]
fn the_release_that_live_names_is_the_base_and_only_a_named_one_prunes() {
    let manifest = config_map("a", json!({"k": "1"}));
    let report = helm_server().diff(json!({}), &manifest);
    assert_eq!(statuses(&report), ["a modified"]);
    assert_eq!(report.kubernetes_version.as_deref(), Some("1.31"));
    assert_has(&says(&report, Code::DeletionsUnknown), &["not looked for"]);

    let report = helm_server().diff(json!({"release": "shop", "namespace": "shop"}), &manifest);
    assert_eq!(statuses(&report), ["a modified", "gone pruned"]);
    assert_eq!(report.diagnostics, []);
}

#[test]
fn without_the_right_to_list_secrets_the_marks_stand_in() {
    let server = helm_server().answering(SECRETS, 403, json!({"kind": "Status", "message": "no"}));
    let options = json!({"release": "shop", "namespace": "shop"});
    let report = server.diff(options, &config_map("a", json!({"k": "1"})));
    assert!(report.ok);
    assert_eq!(statuses(&report), ["a unchanged", "gone pruned"]);
    assert_has(
        &says(&report, Code::RequestFailed),
        &["warning", "shop/shop"],
    );
    assert_has(
        &says(&report, Code::DeletionsUnknown),
        &["warning", "secrets"],
    );
}

#[test]
fn flux_objects_come_from_the_inventory_or_else_from_their_labels() {
    let [stays, listed, labelled] =
        ["stays", "listed", "labelled"].map(|name| config_map(name, json!({})));
    let mut objects = [&stays, &listed, &labelled]
        .map(|it| by_flux(it, "apps"))
        .to_vec();
    let report = Server::with(&objects).diff(json!({"prune": true}), &stays);
    assert_eq!(
        statuses(&report),
        ["stays unchanged", "listed pruned", "labelled pruned"]
    );

    objects.push(kustomization(
        json!({"prune": true}),
        &["stays", "listed", "already-gone"],
    ));
    let report = Server::with(&objects).diff(json!({"prune": true}), &stays);
    assert_eq!(statuses(&report), ["stays unchanged", "listed pruned"]);
}

#[test]
fn argo_cds_objects_are_found_on_every_page_and_kubectls_by_last_applied() {
    let [stays, other, plain, goes] =
        ["stays", "other", "plain", "goes"].map(|name| config_map(name, json!({})));
    let server = Server::with(&[
        by_argocd(&stays, "shop"),
        by_argocd(&other, "other"),
        applied(&plain),
        config_map("bystander", json!({})),
        by_argocd(&goes, "shop"),
    ]);
    let report = server.diff(json!({"config": application(&[]), "prune": true}), &stays);
    assert_eq!(statuses(&report), ["stays unchanged", "goes pruned"]);
    let report = server.diff(json!({"prune": true}), &config_map("new", json!({})));
    assert_eq!(statuses(&report), ["new created", "plain pruned"]);
}

#[test]
fn only_the_servers_word_about_an_object_proves_its_absence() {
    let unserved = json!({"kind": "Status", "details": {},
        "message": "the server could not find the requested resource"});
    for body in [
        json!("<html>Not Found</html>"),
        json!({"message": "no route"}),
        unserved,
    ] {
        let server = Server::with(&[]).answering("/api/v1/namespaces/shop/configmaps/a", 404, body);
        assert_eq!(
            statuses(&server.diff(json!({}), &config_map("a", json!({})))),
            ["a error"]
        );
    }
}

#[test]
fn a_namespace_must_exist_or_be_created() {
    let manifest = edited(
        &config_map("a", json!({})),
        &[("/metadata/namespace", Value::Null)],
    );
    let server = Server::with(&[]);
    let report = server.diff(json!({"namespace": "typo"}), &manifest);
    assert_has(&says(&report, Code::DeployRefused), &["error", "typo"]);

    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "new"}});
    assert!(
        server
            .diff(json!({"namespace": "new"}), &json!([namespace, manifest]))
            .ok
    );
    let options = json!({"namespace": "new", "config": application(&["CreateNamespace=true"])});
    assert!(server.diff(options, &manifest).ok);
}

#[test]
fn a_resource_that_moves_to_a_new_version_is_read_in_a_served_one() {
    let crd = |names: &[&str]| {
        let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let version = |name: &&str| {
            json!({"name": name, "served": true, "storage": *name == "v1",
            "schema": {"openAPIV3Schema": schema}})
        };
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": "gadgets.example.com"},
            "spec": {"group": "example.com", "scope": "Namespaced",
                "versions": Vec::from_iter(names.iter().map(version)),
                "names": {"kind": "Gadget", "plural": "gadgets"}},
        })
    };
    let moved = edited(
        &gadget(json!({"size": 2})),
        &[("/apiVersion", json!("example.com/v2"))],
    );
    let server = Server::with(&[applied(&crd(&["v1"])), applied(&gadget(json!({"size": 1})))])
        .answering(
            "/apis/example.com/v2/namespaces/shop/gadgets/g",
            404,
            json!("404 page not found"),
        );
    let report = server.diff(json!({}), &json!([crd(&["v1", "v2"]), moved]));
    assert_eq!(
        statuses(&report),
        ["gadgets.example.com modified", "g modified"]
    );
}

#[test]
fn the_dry_run_is_the_deployers_own_request() {
    let manifest = config_map("a", json!({"k": "1"}));
    let dry_run = |server: Server, options| {
        let sent = server.converse(options, &manifest, true).0;
        let request = sent
            .into_iter()
            .find(|it| it.purpose == Purpose::DryRun)
            .unwrap();
        let is_strict = request.query.contains_key("fieldValidation");
        (request.method, is_strict, request.body.unwrap())
    };
    let (method, is_strict, body) = dry_run(Server::with(&[]), json!({}));
    assert_eq!(
        (&*method, is_strict, body.contains("last-applied")),
        ("POST", true, true)
    );

    let (method, is_strict, body) = dry_run(helm_server(), json!({}));
    assert_eq!(
        (&*method, is_strict, &*body),
        ("PATCH", false, r#"{"data":{"x":null}}"#)
    );

    let server = Server::with(&[by_argocd(&manifest, "shop")]);
    let options = json!({"config": application(&["Replace=true", "Validate=false"])});
    let (method, is_strict, _) = dry_run(server, options);
    assert_eq!((&*method, is_strict), ("PUT", false));
}

#[test]
fn a_session_asks_and_reports_as_the_differ_does() {
    let (server, options) = (
        helm_server(),
        json!({"release": "shop", "namespace": "shop"}),
    );
    let mut session = differ(options.clone()).session();
    let mut replies = Vec::new();
    let [a, b] = ["a", "b"].map(|name| config_map(name, json!({"k": "1"})));
    let edited = config_map("b", json!({"k": "2"}));
    for (desired, reused) in [
        (json!([a]), vec![None]),
        (json!([a, b]), vec![None, None]),
        (json!([edited, a]), vec![None, Some(0)]),
    ] {
        let text = desired
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("---\n{it}\n"));
        let text = Value::from(text.collect::<String>());
        session
            .set(Slot::Desired, "", text.as_str().unwrap())
            .unwrap();
        for _ in 0..20 {
            for request in session.requests(false) {
                let (status, body) = server.answer(&request);
                replies.push(Reply::new(&request, status, body.to_string(), Vec::new()));
            }
            session.set_replies(Some(replies.clone()));
        }
        assert_eq!(*session.diff(), server.diff(options.clone(), &text));
        assert_eq!(session.reused(), reused);
    }
    session.set_replies(None);
    assert_eq!(statuses(session.diff()), ["b created", "a created"]);
}

#[test]
fn a_session_notices_that_the_deploy_creates_a_missing_namespace() {
    let missing = json!({"kind": "Status", "details": {"kind": "namespaces", "name": "shop"}});
    let server = Server::with(&[]).answering("/api/v1/namespaces/shop", 404, missing);
    let mut session = differ(json!({})).session();
    let manifest = config_map("a", json!({})).to_string();
    session.set(Slot::Desired, "a", manifest.as_str()).unwrap();
    let mut replies = Vec::new();
    for _ in 0..20 {
        for request in session.requests(false) {
            let (status, body) = server.answer(&request);
            replies.push(Reply::new(&request, status, body.to_string(), Vec::new()));
        }
        session.set_replies(Some(replies.clone()));
    }
    assert!(session.diff().resources[0].refused);

    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}";
    session.set(Slot::Desired, "shop", namespace).unwrap();
    assert!(!session.diff().resources[0].refused);
    session.delete(Slot::Desired, "shop");
    assert!(session.diff().resources[0].refused);
}

#[test]
fn a_namespace_that_the_manifests_have_left_is_listed_or_said_to_be_missed() {
    let elsewhere = edited(
        &config_map("new", json!({})),
        &[("/metadata/namespace", json!("other"))],
    );
    let gone = config_map("gone", json!({}));
    let empty = || json!({"items": []});
    let server = |objects: &[Value]| {
        Server::with(objects)
            .answering("/api/v1/namespaces/other/configmaps", 200, empty())
            .answering("/api/v1/namespaces/other/secrets", 200, empty())
            .answering("/api/v1/namespaces/other", 200, json!({}))
    };
    let argocd = server(&[by_argocd(&gone, "shop")]);
    let report = argocd.diff(
        json!({"config": application(&[]), "prune": true}),
        &elsewhere,
    );
    assert_eq!(statuses(&report), ["new created", "gone pruned"]);
    let nowhere = edited(&application(&[]), &[("/spec/destination", json!({}))]);
    let report = argocd.diff(json!({"config": nowhere, "prune": true}), &elsewhere);
    assert_has(
        &says(&report, Code::DeletionsUnknown),
        &["only in the manifests' namespaces"],
    );

    let options = json!({"config": kustomization(json!({"prune": true}), &[]), "prune": true});
    let flux = server(&[])
        .answering(
            "/api/v1/configmaps",
            200,
            json!({"items": [by_flux(&gone, "apps")]}),
        )
        .answering("/api/v1/secrets", 403, json!({}));
    let report = flux.diff(options, &elsewhere);
    assert_eq!(statuses(&report), ["new created", "gone pruned"]);
    assert_has(
        &says(&report, Code::DeletionsUnknown),
        &["only in the manifests' namespaces"],
    );
}

#[test]
fn argo_cd_can_be_told_that_a_crd_comes_later() {
    let server = Server::with(&[]);
    let (manifest, option) = (gadget(json!({})), "SkipDryRunOnMissingResource=true");
    let status = |options: &[&str], manifest: &Value| {
        statuses(&server.diff(json!({"config": application(options)}), manifest))
    };
    assert_eq!(status(&[], &manifest), ["g error"]);
    assert_eq!(status(&[option], &manifest), ["g created"]);
    assert_eq!(
        status(
            &[],
            &annotated(&manifest, "argocd.argoproj.io/sync-options", option)
        ),
        ["g created"]
    );
}

//! Finding the URL and the schema of each kind among the manifests, from the cluster where nothing else has them.

use std::collections::HashMap;

use super::{Purpose, Reply, Request, Target};
use crate::input::read::Document;
use crate::model::Identity;
use crate::model::schema::{Catalog, TypeTable, add_document};
use crate::model::value::{Arena, Value, json};
use crate::options::Settings;

/// The replies by their path.
pub struct Answers<'r>(HashMap<&'r str, Vec<&'r Reply>>);

impl<'r> Answers<'r> {
    pub fn new(replies: &'r [Reply]) -> Self {
        let mut by_path = HashMap::<_, Vec<_>>::new();
        // Where a host has tried a request again, the later reply counts.
        replies
            .iter()
            .rev()
            .for_each(|reply| by_path.entry(&*reply.path).or_default().push(reply));
        Self(by_path)
    }

    pub fn to(&self, request: &Request) -> Option<&'r Reply> {
        let candidates = self
            .0
            .get(&*request.path)?
            .iter()
            .filter(|reply| reply.method == request.method);
        candidates.copied().find(|reply| {
            reply.target.is_none() || request.method != "POST" || reply.target == request.target
        })
    }
}

/// Where the objects of one kind are served.
pub struct Endpoint {
    plural: String,
    namespaced: bool,
}

fn api_root(api_version: &str) -> impl Iterator<Item = &str> {
    [if api_version.contains('/') {
        "apis"
    } else {
        "api"
    }]
    .into_iter()
    .chain(api_version.splitn(2, '/'))
}

impl Endpoint {
    /// A POST goes to the collection, and anything else to the object.
    pub fn request(&self, purpose: Purpose, method: &str, id: &Identity<'_>) -> Option<Request> {
        let namespace = self
            .namespaced
            .then_some(["namespaces", id.namespace])
            .into_iter()
            .flatten();
        let name = (method != "POST").then_some(id.name);
        let request = Request::new(
            purpose,
            method,
            api_root(id.api_version)
                .chain(namespace)
                .chain([&*self.plural])
                .chain(name),
        )?;
        Some(Request {
            target: Some(Target::of(id, self.namespaced)),
            ..request
        })
    }
}

#[derive(Default)]
pub struct Discovery {
    /// The fetched schemas, then the CRDs among the manifests.
    pub schemas: TypeTable,
    /// By `apiVersion` and kind: where it is served, or why that cannot be found. `None` while a request is open.
    endpoints: HashMap<(String, String), Option<Result<Endpoint, String>>>,
    pub requests: Vec<Request>,
}

impl Discovery {
    pub fn new(settings: &Settings, manifests: &[Document<'_>], answers: &Answers<'_>) -> Self {
        let mut own = TypeTable::new();
        crds_among(manifests, &mut own);
        let known = Catalog {
            manifests: &own,
            host: &settings.schemas,
            minor: settings.release.minor(),
        };
        let mut discovery = Self::default();
        for manifest in manifests
            .iter()
            .filter(|manifest| manifest.check_identity().is_ok())
        {
            let id = Identity::of(manifest.value, Value::Null);
            let key = (id.api_version.to_owned(), id.kind.to_owned());
            if discovery.endpoints.contains_key(&key) {
                continue;
            }
            let served = known
                .siblings(id.group(), id.kind)
                .filter(|kind| kind.api_version == id.api_version && !kind.plural.is_empty());
            let listed = served
                .filter_map(|kind| {
                    Some(Endpoint {
                        plural: kind.plural.to_string(),
                        namespaced: kind.namespaced?,
                    })
                })
                .next();
            let endpoint = listed.map(Ok).or_else(|| discovery.discover(&id, answers));
            if let (Some(Ok(endpoint)), None) = (&endpoint, known.type_of(id.api_version, id.kind))
            {
                discovery.fetch_schema(&id, endpoint, answers);
            }
            discovery.endpoints.insert(key, endpoint);
        }
        crds_among(manifests, &mut discovery.schemas);
        discovery
    }

    pub fn endpoint(&self, id: &Identity<'_>) -> Option<Result<&Endpoint, &str>> {
        let endpoint = self
            .endpoints
            .get(&(id.api_version.to_owned(), id.kind.to_owned()))?
            .as_ref()?;
        Some(endpoint.as_ref().map_err(String::as_str))
    }

    /// The reply to a request, which is noted as open if there is none yet.
    fn ask<'r>(&mut self, request: Request, answers: &Answers<'r>) -> Option<&'r Reply> {
        let reply = answers.to(&request);
        if reply.is_none() && !self.requests.contains(&request) {
            self.requests.push(request);
        }
        reply
    }

    fn discover(
        &mut self,
        id: &Identity<'_>,
        answers: &Answers<'_>,
    ) -> Option<Result<Endpoint, String>> {
        let unserved = || {
            format!(
                "the cluster does not serve {} {}; is its CRD installed?",
                id.api_version, id.kind
            )
        };
        let Some(request) = Request::new(Purpose::Discovery, "GET", api_root(id.api_version))
        else {
            return Some(Err(unserved()));
        };
        let (reply, arena) = (self.ask(request, answers)?, Arena::new());
        let body = json::parse(&arena, &reply.body).unwrap_or_default();
        if !reply.succeeded() && reply.status != 404 {
            let said = body
                .field("message")
                .as_str()
                .or(reply.body.lines().next())
                .unwrap_or_default();
            return Some(Err(format!(
                "discovery of {} failed with status {}: {said}",
                id.api_version, reply.status
            )));
        }
        let is_it = |resource: &&Value<'_>| {
            resource.field("kind").text() == id.kind && !resource.field("name").text().contains('/')
        };
        let resource = body.field("resources").items().iter().find(is_it);
        let endpoint = |found: &Value<'_>| Endpoint {
            plural: found.field("name").text().into(),
            namespaced: found.field("namespaced").is_true(),
        };
        Some(resource.map(endpoint).ok_or_else(unserved))
    }

    /// The CRD if the user may read it, and else the group's OpenAPI document, which anyone may.
    fn fetch_schema(&mut self, id: &Identity<'_>, endpoint: &Endpoint, answers: &Answers<'_>) {
        let name = format!("{}.{}", endpoint.plural, id.group());
        let crd = [
            "apis",
            "apiextensions.k8s.io",
            "v1",
            "customresourcedefinitions",
            &name,
        ];
        let sources = [
            Request::new(Purpose::Schema, "GET", crd),
            Request::new(
                Purpose::Schema,
                "GET",
                ["openapi", "v3"]
                    .into_iter()
                    .chain(api_root(id.api_version)),
            ),
        ];
        for request in sources.into_iter().flatten() {
            let Some(reply) = self.ask(request, answers) else {
                return;
            };
            let arena = Arena::new();
            let document = json::parse(&arena, &reply.body)
                .ok()
                .filter(|_| reply.succeeded());
            if document.is_some_and(|document| add_document(&mut self.schemas, document).is_ok()) {
                return;
            }
        }
    }
}

fn crds_among(manifests: &[Document<'_>], table: &mut TypeTable) {
    for crd in manifests
        .iter()
        .filter(|manifest| crate::model::schema::is_crd(manifest.value))
    {
        add_document(table, crd.value).ok();
    }
}

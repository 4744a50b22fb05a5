//! Finding the URL and the schema of a kind, from the cluster where nothing else has them.

use foldhash::HashMap;

use super::{Exchange, Purpose, Request, Target};
use crate::model::Identity;
use crate::model::schema::{Catalog, TypeTable, add_document, builtin, group_of};
use crate::model::value::Value;

/// Where the objects of one kind are served.
#[derive(Clone, Copy)]
pub struct Endpoint<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub plural: &'a str,
    pub namespaced: bool,
}

/// Why a kind has no endpoint.
#[derive(Clone)]
pub enum DiscoveryError {
    Unanswered,
    Unserved,
    Failed(String),
}

/// The start of every path in an API version.
pub fn api_root(api_version: &str) -> Vec<&str> {
    match api_version.split_once('/') {
        Some((group, version)) => vec!["apis", group, version],
        None => vec!["api", api_version],
    }
}

impl<'a> Endpoint<'a> {
    /// An item of an `APIResourceList`, unless it is a subresource.
    pub fn of(api_version: &'a str, resource: Value<'a>) -> Option<Self> {
        Some(Self {
            api_version,
            kind: resource.field("kind").as_str()?,
            plural: resource
                .field("name")
                .as_str()
                .filter(|name| !name.contains('/'))?,
            namespaced: resource.field("namespaced").is_true(),
        })
    }

    /// A built-in kind, in any of its versions.
    pub fn built_in(api_version: &'a str, kind: &'a str) -> Option<Self> {
        let resource = builtin::KINDS
            .iter()
            .filter(|row| row.kind == kind && group_of(row.api_version) == group_of(api_version))
            .find_map(|row| row.resource.as_ref())?;
        Some(Self {
            api_version,
            kind,
            plural: resource.plural,
            namespaced: resource.namespaced,
        })
    }

    /// The path of the collection.
    pub fn collection<'t>(&self, namespace: &'t str) -> Vec<&'t str>
    where
        'a: 't,
    {
        let mut segments = api_root(self.api_version);
        if self.namespaced {
            segments.extend(["namespaces", namespace]);
        }
        segments.push(self.plural);
        segments
    }

    /// A POST goes to the collection, and anything else to the object.
    pub fn request(&self, purpose: Purpose, method: &str, id: &Identity<'_>) -> Option<Request> {
        let mut segments = self.collection(id.namespace);
        if method != "POST" {
            segments.push(id.name);
        }
        let mut request = Request::get(purpose, &segments)?;
        request.method = method.into();
        request.target = Some(Target::of(id, self.namespaced));
        Some(request)
    }
}

pub struct Discovery<'a> {
    /// The schemas that need no request.
    catalog: Catalog<'a>,
    pub fetched: TypeTable,
    /// By `apiVersion` and kind.
    endpoints: HashMap<(&'a str, &'a str), Result<Endpoint<'a>, DiscoveryError>>,
}

impl<'a> Discovery<'a> {
    pub fn new(catalog: Catalog<'a>) -> Self {
        Self {
            catalog,
            fetched: TypeTable::extending(catalog.minor),
            endpoints: HashMap::default(),
        }
    }

    /// The server's Kubernetes minor version.
    pub fn minor(&self) -> u8 {
        self.catalog.minor
    }

    /// An endpoint that has been found already.
    pub fn known_endpoint(&self, id: &Identity<'_>) -> Option<Endpoint<'a>> {
        let mut found = self.endpoints.values().flatten();
        found
            .find(|it| it.api_version == id.api_version && it.kind == id.kind)
            .copied()
    }

    pub fn endpoint(
        &mut self,
        exchange: &mut Exchange<'a>,
        id: &Identity<'a>,
    ) -> Result<Endpoint<'a>, DiscoveryError> {
        let key = (id.api_version, id.kind);
        if let Some(found) = self.endpoints.get(&key) {
            return found.clone();
        }
        let found = match self.in_a_schema(exchange, id) {
            Some(endpoint) => Ok(endpoint),
            None => discover(exchange, id),
        };
        self.endpoints.insert(key, found.clone());
        found
    }

    fn in_a_schema(&self, exchange: &Exchange<'a>, id: &Identity<'a>) -> Option<Endpoint<'a>> {
        let mut versions = self.catalog.siblings(id.group(), id.kind);
        let known =
            versions.find(|it| it.api_version == id.api_version && !it.plural.is_empty())?;
        Some(Endpoint {
            api_version: id.api_version,
            kind: id.kind,
            plural: exchange.arena.alloc_str(&known.plural),
            namespaced: known.namespaced?,
        })
    }

    /// Fetches the schema of a kind that has none: its CRD if the user may read that, and else the
    /// group's OpenAPI document, which anyone may. The error says why neither could be had.
    pub fn fetch_schema(
        &mut self,
        exchange: &mut Exchange<'a>,
        endpoint: &Endpoint<'a>,
        group: &str,
    ) -> Result<(), String> {
        if self
            .catalog
            .type_of(endpoint.api_version, endpoint.kind)
            .is_some()
        {
            return Ok(());
        }
        let name = format!("{}.{group}", endpoint.plural);
        let crd = vec![
            "apis",
            "apiextensions.k8s.io",
            "v1",
            "customresourcedefinitions",
            &name,
        ];
        let openapi = [vec!["openapi", "v3"], api_root(endpoint.api_version)].concat();
        let mut reasons = Vec::new();
        for (source, segments) in [("its CRD", crd), ("OpenAPI", openapi)] {
            let request = Request::get(Purpose::Schema, &segments);
            let Some(reply) = request.and_then(|request| exchange.ask(request)) else {
                return Ok(());
            };
            let document = reply.body_or_error();
            match document.and_then(|document| add_document(&mut self.fetched, document)) {
                Ok(()) => return Ok(()),
                Err(why) => reasons.push(format!("{source} ({why})")),
            }
        }
        Err(reasons.join(" or from "))
    }
}

fn discover<'a>(
    exchange: &mut Exchange<'a>,
    id: &Identity<'a>,
) -> Result<Endpoint<'a>, DiscoveryError> {
    let request = Request::get(Purpose::Discovery, &api_root(id.api_version));
    let request = request.ok_or(DiscoveryError::Unserved)?;
    let reply = exchange.ask(request).ok_or(DiscoveryError::Unanswered)?;
    if reply.raw.status == 404 {
        return Err(DiscoveryError::Unserved);
    }
    let list = reply.body_or_error().map_err(|why| {
        DiscoveryError::Failed(format!("discovery of {} failed with {why}", id.api_version))
    })?;
    let resources = list.field("resources").items().iter();
    let mut endpoints = resources.filter_map(|resource| Endpoint::of(id.api_version, *resource));
    endpoints
        .find(|it| it.kind == id.kind)
        .ok_or(DiscoveryError::Unserved)
}

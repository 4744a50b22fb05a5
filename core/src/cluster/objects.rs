//! Reading the objects that have manifests. Only the server's word about an object proves that it
//! is absent.

use foldhash::HashSet;

use super::discovery::{DiscoveryError, Endpoint};
use super::{ClusterReader, ParsedReply, Purpose, Request};
use crate::deployer::{Applications, DEFAULT_APPLICATION, argocd};
use crate::input::read::Object;
use crate::model::Identity;
use crate::model::schema::{defined_kind, is_crd};
use crate::model::value::{Value, sorted_map};
use crate::report::{Code, Diagnostic};

/// What the cluster has said about one object.
pub enum ObjectLookup<'a> {
    Found(ParsedReply<'a>),
    Absent,
    /// A 404 that is not about the object. Its kind is not served, or a proxy has answered.
    Unserved,
    Failed(ParsedReply<'a>),
    /// There is no reply to go by, for this reason.
    Unknown(String),
}

impl ObjectLookup<'_> {
    pub fn unanswered() -> Self {
        Self::Unknown("a request for it has no reply".into())
    }
}

impl<'a> ClusterReader<'a> {
    /// Adds each manifest's live object and dry run to the snapshot. Returns each manifest's live
    /// object, if it has one.
    pub(super) fn read_objects(
        &mut self,
        applications: &Applications<'a>,
        manifests: &[Object<'a>],
    ) -> Vec<Option<Value<'a>>> {
        let ids = Vec::from_iter(manifests.iter().map(|it| it.id));
        self.list_where_many(&ids, Purpose::Live);
        let mut found = Vec::new();
        let mut kinds = HashSet::default();
        for Object { id, value, origin } in manifests {
            let mut lookup = self.look_up(id, Purpose::Live);
            if let ObjectLookup::Unserved = lookup
                && let Some(in_another_version) = self.look_up_under_new_crd(id, manifests)
            {
                lookup = in_another_version;
            }
            if let ObjectLookup::Unserved = lookup {
                let number = applications.of_manifest(*value, origin);
                let config = applications.config(number.unwrap_or(DEFAULT_APPLICATION));
                // Only a group with a dot in its name can have a CRD.
                if id.group().contains('.') && argocd::allows_missing_crd(config, *value) {
                    lookup = ObjectLookup::Absent;
                }
            }
            found.push(match lookup {
                ObjectLookup::Found(reply) => Some(reply.body),
                _ => None,
            });
            let envelope = self.envelope(id, lookup);
            self.snapshot.live.push(envelope);

            let Ok(endpoint) = self.discovery.endpoint(&mut self.exchange, id) else {
                continue;
            };
            if kinds.insert((id.api_version, id.kind)) {
                self.read_schema(&endpoint, id);
            }
            for method in ["PATCH", "PUT", "POST"] {
                let request = endpoint.request(Purpose::DryRun, method, id);
                if let Some(reply) = request.and_then(|it| self.exchange.reply_to(&it)) {
                    let envelope = self.envelope(id, ObjectLookup::Found(reply));
                    self.snapshot.dry_runs.push(envelope);
                }
            }
        }
        found
    }

    pub(super) fn look_up(&mut self, id: &Identity<'a>, purpose: Purpose) -> ObjectLookup<'a> {
        match self.discovery.endpoint(&mut self.exchange, id) {
            Ok(endpoint) => self.get(&endpoint, id, purpose),
            Err(DiscoveryError::Unserved) => ObjectLookup::Unserved,
            Err(DiscoveryError::Failed(why)) => ObjectLookup::Unknown(why),
            Err(DiscoveryError::Unanswered) => ObjectLookup::unanswered(),
        }
    }

    fn get(
        &mut self,
        endpoint: &Endpoint<'a>,
        id: &Identity<'a>,
        purpose: Purpose,
    ) -> ObjectLookup<'a> {
        if let Some(listed) = self.collections.look_up(endpoint, id) {
            return listed;
        }
        let Some(request) = endpoint.request(purpose, "GET", id) else {
            return ObjectLookup::Unknown("its name cannot be part of a URL".into());
        };
        match self.exchange.ask(request) {
            None => ObjectLookup::unanswered(),
            Some(reply) if reply.raw.succeeded() => ObjectLookup::Found(reply),
            Some(reply) if reply.raw.status != 404 => ObjectLookup::Failed(reply),
            Some(reply) if is_about_the_object(reply, id) => ObjectLookup::Absent,
            Some(_) => ObjectLookup::Unserved,
        }
    }

    /// Where the manifests hold the kind's CRD, its version may be one that they add. The object
    /// is then looked for in the versions that the live CRD serves.
    fn look_up_under_new_crd(
        &mut self,
        id: &Identity<'a>,
        manifests: &[Object<'a>],
    ) -> Option<ObjectLookup<'a>> {
        let defines_it = |crd: &&Object<'a>| {
            is_crd(crd.value) && defined_kind(crd.value) == (id.group(), id.kind)
        };
        let crd = manifests.iter().find(defines_it)?;
        let live_crd = match self.look_up(&crd.id, Purpose::Live) {
            ObjectLookup::Found(reply) => reply.body,
            other => return Some(other),
        };
        let versions = live_crd.at("spec.versions").items();
        let Some(served) = versions.iter().find(|it| it.field("served").is_true()) else {
            return Some(ObjectLookup::Absent);
        };
        let api_version = format!("{}/{}", id.group(), served.field("name").text());
        let endpoint = Endpoint {
            api_version: self.exchange.arena.alloc_str(&api_version),
            ..self.discovery.known_endpoint(id)?
        };
        Some(self.get(&endpoint, id, Purpose::Live))
    }

    fn read_schema(&mut self, endpoint: &Endpoint<'a>, id: &Identity<'a>) {
        if let Err(reasons) = self
            .discovery
            .fetch_schema(&mut self.exchange, endpoint, id.group())
        {
            self.snapshot.diagnostics.push(Diagnostic::new(
                Code::MissingSchema,
                format!(
                    "the schema of {} {} could not be fetched from {reasons}",
                    id.api_version, id.kind
                ),
                "Give its CRD in `schemas`.",
            ));
        }
    }

    /// A lookup as the whole reply that a diff takes. The body is borrowed, not copied.
    pub(super) fn envelope(&self, id: &Identity<'a>, lookup: ObjectLookup<'a>) -> Value<'a> {
        let arena = self.exchange.arena;
        let (status, body, warnings): (u16, Value<'a>, &[String]) = match lookup {
            ObjectLookup::Found(ParsedReply { raw, body, .. }) if body.is_map() => {
                (raw.status, body, &raw.warnings)
            }
            ObjectLookup::Found(ParsedReply { raw, .. })
            | ObjectLookup::Failed(ParsedReply { raw, .. }) => {
                (raw.status, Value::Str(&raw.body), &raw.warnings)
            }
            ObjectLookup::Absent => (404, "".into(), &[]),
            ObjectLookup::Unserved => {
                let why = format!(
                    "the cluster does not serve {} {}, or something other than the API server has \
                     answered; is its CRD installed?",
                    id.api_version, id.kind
                );
                (0, Value::Str(arena.alloc_str(&why)), &[])
            }
            ObjectLookup::Unknown(why) => (0, Value::Str(arena.alloc_str(&why)), &[]),
        };
        let target = [
            ("apiVersion", id.api_version.into()),
            ("kind", id.kind.into()),
            ("namespace", id.namespace.into()),
            ("name", id.name.into()),
        ];
        let warnings = Value::list(arena, warnings.iter().map(|text| Value::Str(text)));
        let entries = [
            ("for", sorted_map(arena, &target)),
            ("status", i64::from(status).into()),
            ("body", body),
            ("warnings", warnings),
        ];
        sorted_map(arena, &entries)
    }

    /// Finds out whether the namespaces in which no live object was found exist at all.
    pub(super) fn check_namespaces(&mut self, manifests: &[Object<'a>], deployed: &[Value<'a>]) {
        let inhabited = deployed.iter().map(|it| it.at("metadata.namespace").text());
        let mut settled: HashSet<_> = inhabited.collect();
        let defined = manifests.iter().filter(|it| it.id.kind == "Namespace");
        settled.extend(defined.map(|namespace| namespace.id.name));
        for Object { id, .. } in manifests {
            let endpoint = self.discovery.known_endpoint(id);
            if !endpoint.is_some_and(|it| it.namespaced) || !settled.insert(id.namespace) {
                continue;
            }
            let request = Request::get(
                Purpose::Discovery,
                &["api", "v1", "namespaces", id.namespace],
            );
            let Some(reply) = request.and_then(|request| self.exchange.ask(request)) else {
                continue;
            };
            // Anything less than the server's own word, such as a 403, leaves the question open.
            let details = reply.body.field("details");
            let names_it = details.field("kind").text() == "namespaces"
                && details.field("name").text() == id.namespace;
            if reply.raw.status == 404 && names_it {
                self.snapshot.absent_namespaces.push(id.namespace);
            }
        }
    }
}

/// Whether a 404 says that this object is absent.
fn is_about_the_object(reply: ParsedReply<'_>, id: &Identity<'_>) -> bool {
    let status = reply.body;
    // A host may pass on no body at all.
    if reply.raw.body.trim().is_empty() || status == Value::EMPTY_MAP {
        return true;
    }
    if status.field("kind").text() != "Status" {
        return false;
    }
    match status.get("details") {
        Some(details) => [id.name, id.namespace].contains(&details.field("name").text()),
        None => !status
            .field("message")
            .text()
            .contains("could not find the requested"),
    }
}

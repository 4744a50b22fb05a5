//! A request as policies and webhooks see it. See `admission.Attributes`.

use std::cell::OnceCell;

use crate::apiserver::admission::plugin::Plugin;
use crate::apiserver::bookkeeping::DAEMON_SET_GENERATION;
use crate::apiserver::{ApiServer, Conversion, Request};
use crate::cel::Evaluator;
use crate::limits::{BASE_STEPS, cel_steps};
use crate::model::Lookup;
use crate::model::managed_fields::LAST_APPLIED;
use crate::model::schema::builtin::{APPS_V1_DAEMON_SET, CORE_V1_NAMESPACE};
use crate::model::schema::flag;
use crate::model::value::{Editor, Size, Value, sorted_map};

/// The label that the server gives every Namespace.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Mutating,
    Validating,
}

/// Most rules match no request, and are ruled out by its kind and operation. So the rest is worked
/// out when it is first read.
pub struct Attributes<'a> {
    pub server: ApiServer<'a>,
    pub request: Request<'a>,
    pub operation: &'static str,
    /// The kind's name in URLs, if a schema gives it.
    pub plural: Option<&'a str>,
    phase: Phase,
    /// The new object without status and bookkeeping. It is null for a deletion.
    content: Value<'a>,
    /// How many bindings or webhook configurations share the budget of steps.
    hooks: usize,
    evaluator: OnceCell<Evaluator<'a>>,
    object: OnceCell<Value<'a>>,
    old_object: OnceCell<Value<'a>>,
    namespace: OnceCell<Value<'a>>,
    /// The variable `request`, in the request's own version.
    admission_request: OnceCell<Value<'a>>,
}

impl<'a> Attributes<'a> {
    pub fn new(plugin: &Plugin<'_, 'a>, phase: Phase, content: Value<'a>, hooks: usize) -> Self {
        let (server, request) = (*plugin.server, *plugin.request);
        let siblings = server.catalog.siblings(request.id.group(), request.id.kind);
        Self {
            server,
            request,
            operation: match server.live {
                _ if content.is_null() => "DELETE",
                Some(_) => "UPDATE",
                None => "CREATE",
            },
            plural: siblings.map(|it| &*it.plural).find(|it| !it.is_empty()),
            phase,
            content,
            hooks,
            evaluator: OnceCell::new(),
            object: OnceCell::new(),
            old_object: OnceCell::new(),
            namespace: OnceCell::new(),
            admission_request: OnceCell::new(),
        }
    }

    pub fn evaluator(&self) -> &Evaluator<'a> {
        self.evaluator.get_or_init(|| {
            let (server, content) = (&self.server, self.content);
            let size = Size::of(server.live.filter(|_| content.is_null()).unwrap_or(content));
            let steps = cel_steps(size.cost(), size.text_bytes());
            let steps = steps.saturating_add(self.hooks.saturating_mul(BASE_STEPS));
            Evaluator::new(server.arena, server.kube_version.minor(), steps)
        })
    }

    /// This and the old object are whole, with status and bookkeeping. Either may be null.
    pub fn object(&self) -> Value<'a> {
        match self.content {
            Value::Null => Value::Null,
            content => *self.object.get_or_init(|| self.whole(content)),
        }
    }

    pub fn old_object(&self) -> Value<'a> {
        *self.old_object.get_or_init(|| self.whole_old_object())
    }

    /// The Namespace that the object is in, or null.
    pub fn namespace(&self) -> Value<'a> {
        let find = || namespace_object(&self.server, &self.request);
        *self.namespace.get_or_init(find)
    }

    pub fn is_namespace(&self) -> bool {
        self.server.ty.origin() == CORE_V1_NAMESPACE
    }

    /// The namespace in the request's URL, which for a Namespace is its own name.
    pub fn namespace_name(&self) -> &'a str {
        match self.is_namespace() {
            true => self.request.id.name,
            false => self.request.id.namespace,
        }
    }

    fn whole_old_object(&self) -> Value<'a> {
        let server = &self.server;
        match server.live {
            None => Value::Null,
            // An inventory gives only the name of what is deleted.
            Some(_) if server.stored.is_null() => Value::Unknown,
            // What is pruned may be known only by its previous manifest.
            Some(live) if self.operation == "DELETE" => {
                self.as_stored(server.read_back(live)).value
            }
            Some(live) => self.as_stored(live).value,
        }
    }

    /// A version of the object with the status and bookkeeping that the stored one has.
    fn as_stored(&self, content: Value<'a>) -> Editor<'a> {
        let server = &self.server;
        let mut object = Editor::new(server.arena, content);
        let is_from_cluster = !server.stored.at("metadata.uid").is_null();
        let has_status = server.ty.declared("status").is_some() || !server.has_schema;
        for (path, may_exist) in [
            ("metadata.creationTimestamp", true),
            ("metadata.generation", true),
            ("metadata.resourceVersion", true),
            ("metadata.uid", true),
            ("status", has_status),
        ] {
            match server.stored.at(path) {
                Value::Null if is_from_cluster || !may_exist => {}
                Value::Null => object.default(path, Value::Unknown),
                stored => object.default(path, stored),
            }
        }
        object.set("metadata.managedFields", Value::Unknown);
        if let Some(text) = server.stored.at("metadata.annotations").get(LAST_APPLIED) {
            object.default_entry("metadata.annotations", LAST_APPLIED, text);
        }
        self.annotate_daemon_set(&mut object);
        object
    }

    /// The new object with all that the server has on it in this phase.
    pub fn whole(&self, content: Value<'a>) -> Value<'a> {
        let server = &self.server;
        let mut object = match server.live {
            Some(_) => self.as_stored(content),
            None => Editor::new(server.arena, content),
        };
        if server.live.is_none() {
            object.set("metadata.managedFields", Value::Unknown);
            if server.ty.declared("status").is_some() && !server.ty.is(flag::CUSTOM) {
                object.default("status", Value::Unknown);
            }
            self.annotate_daemon_set(&mut object);
        }
        if self.phase == Phase::Validating && server.live != Some(content) {
            object.set("metadata.generation", Value::Unknown);
            object.default("metadata.creationTimestamp", Value::Unknown);
            object.default("metadata.uid", Value::Unknown);
        }
        if self.request.writes_last_applied {
            let annotations = object.at("metadata.annotations");
            let annotations = annotations.with(server.arena, LAST_APPLIED, Value::Unknown);
            object.set("metadata.annotations", annotations);
        }
        object.value
    }

    /// See `Convert_apps_DaemonSet_To_v1_DaemonSet`.
    fn annotate_daemon_set(&self, object: &mut Editor<'a>) {
        if self.server.ty.origin() == APPS_V1_DAEMON_SET {
            object.default_entry(
                "metadata.annotations",
                DAEMON_SET_GENERATION,
                Value::Unknown,
            );
        }
    }

    /// A whole object in the version that a rule names.
    pub fn in_version(&self, object: Value<'a>, api_version: &'a str) -> Value<'a> {
        let (arena, ty) = (self.server.arena, self.server.ty);
        if api_version == self.request.id.api_version || !object.is_map() {
            return object;
        }
        let converted = match Conversion::of(ty) {
            // What a version has no field for goes into annotations.
            Some(conversion) => conversion
                .convert(arena, object)
                .with(arena, "status", Value::Unknown)
                .with_path(arena, "metadata.annotations", Some(Value::Unknown)),
            None if ty.is(flag::NO_CONVERSION) => object,
            None => return Value::Unknown,
        };
        converted.with(arena, "apiVersion", api_version.into())
    }

    /// The variable `request` for a rule that names a version.
    pub fn admission_request(&self, api_version: &'a str) -> Value<'a> {
        let build = || self.build_request(api_version);
        match api_version == self.request.id.api_version {
            true => *self.admission_request.get_or_init(build),
            false => build(),
        }
    }

    /// See `CreateAdmissionRequest`.
    fn build_request(&self, api_version: &'a str) -> Value<'a> {
        let (arena, id, user) = (self.server.arena, self.request.id, self.request.user);
        let named = |api_version: &'a str, key, name| {
            let (group, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
            let entries = [
                ("group", group.into()),
                ("version", version.into()),
                (key, name),
            ];
            sorted_map(arena, &entries)
        };
        let plural = self.plural.map_or(Value::Unknown, Value::Str);
        let user_info = [
            ("extra", Value::Unknown),
            ("groups", user.groups),
            ("uid", user.uid),
            ("username", user.username),
        ];
        let mut entries = vec![
            ("dryRun", false.into()),
            ("kind", named(api_version, "kind", id.kind.into())),
            ("operation", self.operation.into()),
            ("options", Value::Unknown),
            ("requestKind", named(id.api_version, "kind", id.kind.into())),
            ("requestResource", named(id.api_version, "resource", plural)),
            ("resource", named(api_version, "resource", plural)),
            ("uid", "".into()),
            ("userInfo", sorted_map(arena, &user_info)),
        ];
        match id.name {
            "" => entries.push(("name", Value::Unknown)),
            name => entries.push(("name", name.into())),
        }
        if !self.namespace_name().is_empty() {
            entries.push(("namespace", self.namespace_name().into()));
        }
        sorted_map(arena, &entries)
    }
}

/// See `CreateNamespaceObject`.
fn namespace_object<'a>(server: &ApiServer<'a>, request: &Request<'a>) -> Value<'a> {
    let name = request.id.namespace;
    if name.is_empty() {
        return Value::Null;
    }
    let (Lookup::Live(found) | Lookup::Deployed(found)) = server.find_namespace(request) else {
        return Value::Unknown;
    };
    let mut namespace = Editor::new(server.arena, found);
    namespace.default_entry("metadata.labels", NAME_LABEL, name.into());
    for path in [
        "metadata.creationTimestamp",
        "metadata.uid",
        "spec",
        "status",
    ] {
        namespace.default(path, Value::Unknown);
    }
    namespace.value
}

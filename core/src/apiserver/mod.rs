//! The API server of one Kubernetes version: what it stores for a request, or why it refuses to.
//!
//! It knows nothing of the tools that write to it. Every [`Request`] goes through
//! [`ApiServer::handle`], which has these steps, each in its own module:
//!
//! | Step | What happens to the object |
//! |---|---|
//! | `apply`, `patch` | The request is merged with the live object. |
//! | `decode` | It becomes a Go type or is pruned by a CRD's schema. |
//! | `default` | Defaults are set, type by type, in the same walk. |
//! | `admission` | The built-in plugins change it, or deny the request. |
//! | `allocate` | A Service gets addresses and ports, or keeps those it has. |
//! | `prepare` | Its kind's strategy drops disabled fields, and carries others over from live. |
//! | `validate` | It is checked against the rules of its kind. |
//! | `admission` | The validating plugins and policies let it be stored, warn, or deny the request. |

mod admission;
mod allocate;
mod apply;
mod bookkeeping;
mod decode;
mod default;
mod edit;
#[rustfmt::skip]
mod gates;
pub mod patch;
mod pod_resources;
mod prepare;
mod request;
mod response;
mod secret;
mod served;
mod service;
mod status;
mod validate;
mod version;

pub use self::admission::{Charge, Level, Review, Standard, allow_for_mutation};
pub use self::apply::{Conversion, FieldConflict, converts_exactly};
pub use self::bookkeeping::without_bookkeeping;
use self::decode::UnknownFields;
pub use self::decode::canonical;
pub use self::gates::Gate;
pub use self::prepare::DroppedField;
pub use self::request::{Moment, Operation, Request};
use self::response::Merged;
pub use self::response::Response;
pub use self::secret::fold_aliases;
pub use self::served::ApiStatus;
pub use self::status::is_written_with_status;
pub use self::validate::{
    REFUSAL_SUFFIX, Verdict, as_unknown_field_warning, equivalent, unserved_kind,
};
pub use self::version::KubernetesVersion;
use crate::model::ClusterState;
use crate::model::managed_fields::Manager;
use crate::model::schema::{Catalog, Type, flag};
use crate::model::value::{Arena, Editor, Value};

/// The server as one object meets it: its version, the object's type, what is stored under the
/// object's name, and the other objects.
#[derive(Clone, Copy)]
pub struct ApiServer<'a> {
    pub arena: &'a Arena,
    pub kube_version: &'a KubernetesVersion,
    pub catalog: Catalog<'a>,
    pub state: &'a ClusterState<'a>,
    pub ty: Type<'a>,
    /// This is false where `ty` is only what managedFields give away.
    pub has_schema: bool,
    /// The old object whole, with its status and bookkeeping. It is null if there is none.
    pub stored: Value<'a>,
    /// The old object without status and bookkeeping, which is how requests have theirs.
    pub live: Option<Value<'a>>,
    /// The live object's managedFields.
    pub managers: &'a [Manager<'a>],
    /// The manifest in the live object's last-applied annotation.
    pub last_applied: Option<Value<'a>>,
}

impl<'a> ApiServer<'a> {
    pub fn handle(&self, request: Request<'a>) -> Response<'a> {
        let mut response = Response::new(*self, request, self.merge(&request));
        let is_live = |object| self.live.is_some_and(|live| live.same(object));
        let mut object = Editor::new(self.arena, response.object);
        if !request.is_sent(self) {
            return response;
        }
        if !object.value.is_null() && !is_live(object.value) {
            object.value = self.decode_and_default(object.value);
        }
        // Admission also sees a deletion, and a write that changes nothing.
        admission::admit(self, &request, &mut object, &mut response.mutating_phase);
        if object.value.is_null() || is_live(object.value) {
            response.object = object.value;
            return response;
        }
        allocate::allocate(self.ty.origin(), &mut object, self.live);
        response.gated = prepare::prepare(self, request.user, &mut object);
        response.object = object.value;
        response
    }

    /// The server with nothing stored under the object's name.
    pub fn without_object(&self) -> Self {
        Self {
            stored: Value::Null,
            live: None,
            managers: &[],
            last_applied: None,
            ..*self
        }
    }

    /// The same server as a new object of a built-in kind meets it.
    pub fn for_kind(&self, api_version: &str, kind: &str) -> Self {
        let schema = self.catalog.type_of(api_version, kind);
        Self {
            ty: schema.unwrap_or_else(Type::any),
            has_schema: schema.is_some(),
            ..self.without_object()
        }
    }

    /// The object that a request asks for, before any other step.
    fn merge(&self, request: &Request<'a>) -> Merged<'a> {
        let live = self.live.unwrap_or(Value::Null);
        let object = match &request.operation {
            Operation::Store(object) => *object,
            Operation::Apply if self.live.is_none() => request.manifest,
            Operation::Apply => return apply::apply(self, request, live),
            Operation::Patch(dialect, Some(patch)) => {
                // A patch cannot delete the object itself.
                patch::apply(self.arena, *dialect, self.live, patch).unwrap_or(live)
            }
            Operation::Patch(_, None) => live,
            Operation::Delete => Value::Null,
        };
        Merged {
            object,
            ..Merged::default()
        }
    }

    fn decode_and_default(&self, mut object: Value<'a>) -> Value<'a> {
        if !self.has_schema {
            object =
                decode::without_new_nulls(self.arena, object, self.live.unwrap_or(Value::Null));
        }
        let unknown_fields = if self.kube_version.is_known() {
            UnknownFields::Drop
        } else {
            UnknownFields::Keep
        };
        decode::decode(
            self.arena,
            self.kube_version,
            self.ty,
            object,
            self.live,
            unknown_fields,
        )
    }

    /// A manifest with its defaults, as the server decodes it before any rule of its kind runs.
    pub fn defaulted(&self, manifest: Value<'a>) -> Value<'a> {
        decode::decode(
            self.arena,
            self.kube_version,
            self.ty,
            manifest,
            None,
            UnknownFields::Keep,
        )
    }

    /// An object that some server returned, in the canonical form that predictions have. A server of
    /// another version, or a client's model, may write a built-in object otherwise.
    pub fn read_back(&self, object: Value<'a>) -> Value<'a> {
        if self.ty.is(flag::CUSTOM) {
            return object;
        }
        self.defaulted(object)
    }
}

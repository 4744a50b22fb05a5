//! The API server of one release: what it stores for a write, or why it refuses to.
//!
//! It knows nothing of the tools that write to it. A [`Write`] is all that it sees of them.
//!
//! A write is first merged with the live object, by `apply` or `patch`. It then goes through these
//! steps, each in its own module and each with the [`KubernetesVersion`] as its context:
//!
//! | Step | What happens |
//! |---|---|
//! | `decode` | It becomes a Go type or is pruned by a CRD's schema. |
//! | `default` | Defaults are set, type by type, in the same walk. |
//! | `admit` | The built-in admission plugins change it. |
//! | `allocate` | A Service gets addresses and ports, or keeps those it has. |
//! | `prepare` | Its kind's strategy drops disabled fields, and carries others over from live. |
//! | `validate` | It is stored, or refused. The pipeline asks this apart from the rest. |

mod admit;
mod allocate;
mod apply;
mod bookkeeping;
mod decode;
mod default;
mod duration;
mod edit;
#[rustfmt::skip]
mod gates;
pub mod patch;
mod pod_resources;
mod prepare;
mod quantity;
mod secret;
mod served;
mod service;
mod status;
mod time;
pub mod validate;
mod version;

pub use self::allocate::is_allocated;
pub use self::apply::{ApplyRequest, Conversion, FieldConflict, converts_exactly};
pub use self::bookkeeping::without_bookkeeping;
use self::decode::UnknownFields;
pub use self::decode::canonical;
pub use self::gates::Gate;
use self::patch::{Dialect, Patch};
pub use self::prepare::DroppedField;
pub use self::secret::fold_aliases;
pub use self::served::ApiStatus;
pub use self::status::is_written_with_status;
pub use self::version::KubernetesVersion;
use crate::model::managed_fields::Manager;
use crate::model::path::Path;
use crate::model::schema::{Catalog, Type, builtin, flag};
use crate::model::value::{Arena, Editor, Value};

/// The server as one object meets it: the release, the object's type, and what is stored under
/// its name. Every object here is without status and bookkeeping.
#[derive(Clone, Copy)]
pub struct ApiServer<'a> {
    pub arena: &'a Arena,
    pub kube_version: &'a KubernetesVersion,
    pub catalog: Catalog<'a>,
    pub ty: Type<'a>,
    /// This is false where `ty` is only what managedFields give away.
    pub has_schema: bool,
    pub live: Option<Value<'a>>,
    /// The live object's status, on which some rules for updates depend.
    pub live_status: Value<'a>,
    /// The live object's managedFields.
    pub managers: &'a [Manager<'a>],
    /// The manifest in the live object's last-applied annotation.
    pub last_applied: Option<Value<'a>>,
}

/// A request that changes one object.
#[derive(Clone, Copy)]
pub enum Write<'a> {
    /// A POST of a new object, or a PUT over the live one.
    Whole(Value<'a>),
    /// A strategic or a JSON merge patch. `None` is the empty patch.
    Patch(Dialect, Option<Patch<'a>>),
    /// A server-side apply, with force.
    Apply(ApplyRequest<'a>),
}

/// What a write leaves in the cluster.
#[derive(Clone, Default)]
pub struct Written<'a> {
    pub object: Value<'a>,
    /// The object as the merge left it, before any of the steps.
    pub merged: Value<'a>,
    /// What the same server-side apply would be refused for without force.
    pub conflicts: Vec<FieldConflict<'a>>,
    /// Fields that a server-side applier gives up, but that another manager keeps alive.
    pub kept_by_others: Vec<Path<'a>>,
    /// Fields that the server drops because their feature is off.
    pub gated: Vec<DroppedField>,
    /// The merge met live list items with equal keys.
    pub met_duplicates: bool,
}

impl<'a> ApiServer<'a> {
    pub fn write(&self, write: &Write<'a>) -> Written<'a> {
        let merged = self.merge(write);
        if self.live.is_some_and(|live| live.same(merged.object)) {
            return merged;
        }
        let kind = self.ty.origin();
        let mut object = Editor::new(self.arena, self.decode_and_default(merged.object));
        admit::admit(kind, &mut object, self.live);
        allocate::allocate(kind, &mut object, self.live);
        let gated = prepare::prepare(self, &mut object);
        Written {
            object: object.value,
            merged: merged.object,
            gated,
            ..merged
        }
    }

    /// The object that a request asks for, before any of the steps.
    fn merge(&self, write: &Write<'a>) -> Written<'a> {
        let live = self.live.unwrap_or(Value::Null);
        let object = match write {
            Write::Whole(object) => *object,
            Write::Apply(request) if self.live.is_none() => request.manifest,
            Write::Apply(request) => return apply::apply(self, request, live),
            Write::Patch(dialect, Some(patch)) => {
                // A patch cannot delete the object itself.
                patch::apply(self.arena, *dialect, self.live, patch).unwrap_or(live)
            }
            Write::Patch(_, None) => live,
        };
        Written {
            object,
            ..Written::default()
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

    /// An object that some server returned, spelt as predictions are. Another release's server,
    /// or a client's model, may spell a built-in object otherwise.
    pub fn read_back(&self, object: Value<'a>) -> Value<'a> {
        if self.ty.is(flag::CUSTOM) {
            return object;
        }
        self.defaulted(object)
    }
}

/// Whether a value is a pod template, in a built-in kind or in a custom one.
pub fn is_pod_template(ty: Type<'_>, value: Value<'_>) -> bool {
    ty.origin() == builtin::CORE_V1_POD_TEMPLATE_SPEC || value.at("spec.containers").is_list()
}

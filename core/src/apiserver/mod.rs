//! The API server of one release: what it stores for a write, or why it refuses to.
//!
//! It knows nothing of the tools that write to it. A [`Write`] is all that it sees of them.

mod apply;
mod bookkeeping;
mod decode;
mod duration;
mod kinds;
pub mod patch;
mod quantity;
mod release;
mod time;
pub mod validate;

pub use self::apply::{ApplyRequest, FieldConflict};
pub use self::bookkeeping::without_bookkeeping;
pub use self::decode::{canonical, decode};
pub use self::kinds::{Gated, fold_aliases};
use self::patch::{Dialect, Patch};
pub use self::release::Release;
use crate::model::managed_fields::Manager;
use crate::model::path::Path;
use crate::model::schema::{Catalog, Type, builtin, flag};
use crate::model::value::{Arena, Editor, Value};

/// The server as one object meets it: the release, the object's type, and what is stored under
/// its name. Every object here is without status and bookkeeping.
#[derive(Clone, Copy)]
pub struct ApiServer<'a> {
    pub arena: &'a Arena,
    pub release: &'a Release,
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
    /// What the same server-side apply would be refused for without force.
    pub conflicts: Vec<FieldConflict<'a>>,
    /// Fields that a server-side applier gives up, but that another manager keeps alive.
    pub kept_by_others: Vec<Path<'a>>,
    /// Fields that the server drops because their feature is off.
    pub gated: Vec<Gated>,
    /// The merge met live list items with equal keys.
    pub met_duplicates: bool,
}

impl<'a> ApiServer<'a> {
    pub fn write(&self, write: &Write<'a>) -> Written<'a> {
        let mut written = Written::default();
        let merged = match (write, self.live) {
            (Write::Whole(object), _) => *object,
            (Write::Apply(request), None) => request.manifest,
            (Write::Apply(request), Some(live)) => apply::apply(self, request, live, &mut written),
            (Write::Patch(dialect, Some(patch)), live) => {
                patch::apply(self.arena, *dialect, live, patch).unwrap_or_default()
            }
            (Write::Patch(_, None), live) => live.unwrap_or_default(),
        };
        written.object = self.store(merged, &mut written.gated);
        written
    }

    /// The object as the server would hold it if it were written over live, or created.
    fn store(&self, object: Value<'a>, gated: &mut Vec<Gated>) -> Value<'a> {
        let Self {
            arena, ty, live, ..
        } = *self;
        if live.is_some_and(|live| live.same(object)) {
            return object;
        }
        let object = if self.has_schema {
            object
        } else {
            decode::without_new_nulls(arena, object, live)
        };
        let mut object = Editor::new(arena, decode(arena, ty, object, live));
        kinds::drop_gated(self, &mut object, gated);
        kinds::prepare(ty.origin(), &mut object, live);
        object.value
    }

    /// A manifest with its defaults, as the server decodes it before any rule of its kind runs.
    pub fn defaulted(&self, manifest: Value<'a>) -> Value<'a> {
        decode(self.arena, self.ty, manifest, None)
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

//! The object after an apply, worked out as kubectl and the API server would: a merge, then what storing does.

mod applier;
mod client;
mod kinds;
mod server;
mod store;
mod tracking;

use std::collections::BTreeMap;

pub use self::applier::Applier;
pub use self::kinds::{Gated, fold_aliases, immutable_changes};
pub use self::server::Conflict;
pub use self::store::{canonical, decode, decode_bytes, encode_bytes, fits, respell};
use crate::Apply;
use crate::ownership::Manager;
use crate::path::Path;
use crate::schema::{Catalog, Type};
use crate::value::{Arena, Editor, Value};

/// One manifest and what the cluster holds for it, both less status and bookkeeping.
pub struct Subject<'a> {
    pub arena: &'a Arena,
    pub catalog: Catalog<'a>,
    pub ty: Type<'a>,
    /// False where `ty` is only what managedFields give away.
    pub has_schema: bool,
    pub feature_gates: &'a BTreeMap<String, bool>,
    pub desired: Value<'a>,
    pub live: Option<Value<'a>>,
    pub managers: &'a [Manager<'a>],
    pub last_applied: Option<Value<'a>>,
}

#[derive(Default)]
pub struct Prediction<'a> {
    pub object: Value<'a>,
    /// The manifest as the applier sends it, with that tool's own labels and annotations.
    pub sent: Value<'a>,
    /// What a client-side applier sent the time before, as far as that is known.
    pub previous: Option<Value<'a>>,
    pub conflicts: Vec<Conflict<'a>>,
    /// Fields that a server-side applier gives up, but that another manager keeps alive.
    pub kept_by_others: Vec<Path<'a>>,
    /// Fields that the server drops because their feature is off.
    pub gated: Vec<Gated>,
    /// The merge met items with equal keys in live or in last-applied.
    pub met_duplicates: bool,
}

pub fn predict<'a>(subject: &Subject<'a>, applier: &Applier<'a>) -> Prediction<'a> {
    let mut prediction = Prediction {
        sent: tracking::as_sent(subject, applier),
        ..Prediction::default()
    };
    let merged = match (subject.live, applier.apply) {
        (None, Apply::Client) => client::create(subject.arena, prediction.sent),
        (None, Apply::Server) => prediction.sent,
        (Some(live), Apply::Client) => client::apply(subject, applier, live, &mut prediction),
        (Some(live), Apply::Server) => server::apply(subject, applier, live, &mut prediction),
    };
    prediction.object = stored(subject, merged, &mut prediction.gated);
    prediction
}

/// The object as the server would hold it if it were written over live, or created.
fn stored<'a>(subject: &Subject<'a>, object: Value<'a>, gated: &mut Vec<Gated>) -> Value<'a> {
    let Subject {
        arena, ty, live, ..
    } = *subject;
    if live.is_some_and(|live| live.same(object)) {
        return object;
    }
    let object = if subject.has_schema {
        object
    } else {
        store::without_new_nulls(arena, object, live)
    };
    let mut object = Editor::new(arena, decode(arena, ty, object, live));
    kinds::drop_gated(subject, &mut object, gated);
    kinds::prepare(ty.origin(), &mut object, live);
    object.value
}

/// The content type and body of the patch that a client-side apply sends to an object that exists.
pub fn client_patch<'a>(
    subject: &Subject<'a>,
    applier: &Applier<'a>,
    live: Value<'a>,
) -> (&'static str, Value<'a>) {
    client::request(subject, applier, live, as_sent(subject, applier))
}

pub use self::tracking::as_sent;

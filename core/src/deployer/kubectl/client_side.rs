//! Client-side apply: kubectl makes a three-way patch, and the server applies it.

use super::three_way::ThreeWay;
use crate::apiserver::ApiServer;
use crate::apiserver::patch::{self, Dialect, Patch};
use crate::deployer::Applier;
use crate::model::path::{Id, Step};
use crate::model::schema::{Type, flag};
use crate::model::value::{Arena, Editor, Value};

pub fn patch<'a>(
    subject: &ApiServer<'a>,
    base: Option<Value<'a>>,
    sent: Value<'a>,
    live: Value<'a>,
) -> (Dialect, Option<Patch<'a>>, bool) {
    let mut three_way = ThreeWay::new(subject.arena, dialect(subject));
    let patch = make_patch(subject, &mut three_way, base, sent, live);
    (three_way.dialect, patch, three_way.met_duplicates)
}

/// kubectl takes the nulls out of what it creates, as a patch would.
pub fn create<'a>(arena: &'a Arena, manifest: Value<'a>) -> Value<'a> {
    patch::without_nulls(
        arena,
        Dialect::Strategic,
        with_text_annotations(arena, manifest),
    )
}

/// kubectl reads the annotations as text to add its own, which turns a null into an empty string.
fn with_text_annotations<'a>(arena: &'a Arena, manifest: Value<'a>) -> Value<'a> {
    let mut manifest = Editor::new(arena, manifest);
    manifest.within("metadata.annotations", |annotations| {
        annotations.value = annotations.value.map_entries(arena, |_, text| {
            Some(if text.is_null() { "".into() } else { text })
        });
    });
    manifest.value
}

fn dialect(subject: &ApiServer<'_>) -> Dialect {
    if subject.ty.is(flag::CUSTOM) {
        Dialect::JsonMerge
    } else {
        Dialect::Strategic
    }
}

fn make_patch<'a>(
    subject: &ApiServer<'a>,
    three_way: &mut ThreeWay<'a>,
    previous: Option<Value<'a>>,
    sent: Value<'a>,
    live: Value<'a>,
) -> Option<Patch<'a>> {
    let ty = if three_way.dialect == Dialect::Strategic {
        subject.ty
    } else {
        Type::any()
    };
    let had_annotations =
        previous.is_some_and(|previous| previous.at("metadata.annotations").is_map());
    let needs_map = had_annotations || sent.field("metadata").get("annotations").is_some();
    let sent = if needs_map {
        annotated(subject.arena, sent)
    } else {
        sent
    };
    three_way.diff(
        ty,
        previous,
        with_text_annotations(subject.arena, sent),
        Some(live),
    )
}

/// kubectl always sends the last-applied annotation, so annotations go one by one and never as a whole map.
pub fn annotated<'a>(arena: &'a Arena, manifest: Value<'a>) -> Value<'a> {
    if manifest.at("metadata.annotations").is_map() {
        return manifest;
    }
    manifest.with_path(arena, "metadata.annotations", Some(Value::EMPTY_MAP))
}

pub fn previous_manifest<'a>(
    subject: &ApiServer<'a>,
    applier: &Applier<'a>,
    live: Value<'a>,
    sent: Value<'a>,
) -> Option<Value<'a>> {
    let Some(helm) = applier.helm_entry(subject.managers) else {
        return subject.last_applied;
    };
    let ApiServer { arena, ty, .. } = *subject;
    let owned = helm.fields.extract(arena, ty, live);
    without_defaults(arena, ty, owned, Some(sent), Some(subject.defaulted(sent)))
}

/// An update entry also owns the defaults that its write brought about, which were never in a manifest.
fn without_defaults<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    owned: Value<'a>,
    sent: Option<Value<'a>>,
    defaulted: Option<Value<'a>>,
) -> Option<Value<'a>> {
    let Some(defaulted) = defaulted else {
        return Some(owned);
    };
    if sent.is_none() && owned == defaulted {
        return None;
    }
    let child = |step, value| {
        let sent = sent.and_then(|sent| ty.find(arena, sent, step));
        without_defaults(
            arena,
            ty.child(step),
            value,
            sent,
            ty.find(arena, defaulted, step),
        )
    };
    let rest = owned.map_entries(arena, |key, value| child(Step::Field(key), value));
    let rest = rest.map_items(arena, |at, item| match ty.id(arena, item) {
        id @ Id::Key(_) => child(Step::item(id, at), item),
        _ => Some(item),
    });
    (sent.is_some() || !matches!(rest, Value::Map([]))).then_some(rest)
}

//! Fields that left the manifest, but that the apply will not remove.

use super::Finding;
use crate::ownership::{Manager, names};
use crate::path::{Path, Side, Step, spell};
use crate::predict::{Applier, Prediction, Subject, decode, fold_aliases};
use crate::schema::Type;
use crate::sort::sort_by_key;
use crate::value::{Arena, Value, sorted_map};
use crate::{Apply, Code};

pub fn of_stranded<'a>(
    subject: &Subject<'a>,
    applier: &Applier<'a>,
    prediction: &Prediction<'a>,
    predicted: Value<'a>,
    out: &mut Vec<Finding<'a>>,
) {
    let Subject {
        arena, ty, live, ..
    } = *subject;
    let mut left = prediction.kept_by_others.clone();
    let mut records = [
        prediction.previous.or(earlier_manifest(subject, applier)),
        string_data(subject, applier),
    ]
    .into_iter()
    .flatten()
    .peekable();
    if records.peek().is_some() {
        let sent = fold_aliases(arena, ty, prediction.sent);
        records.for_each(|record| {
            find_dropped(
                arena,
                ty,
                fold_aliases(arena, ty, record),
                sent,
                &mut Vec::new(),
                &mut left,
            )
        });
    }
    let at = |version: Value<'a>, path: &Path<'a>| {
        ty.lookup(arena, version, path)
            .filter(|value| !value.is_null())
    };
    left.retain(|path| {
        at(predicted, path).is_some_and(|stays| live.and_then(|live| at(live, path)) == Some(stays))
    });
    if left.is_empty() {
        return;
    }
    // A field that only returns to its default is not stranded.
    let defaulted = decode(arena, ty, prediction.sent, None);
    left.retain(|path| at(defaulted, path) != at(predicted, path));
    sort_by_key(&mut left, |path| spell(path, Side::Live));
    left.dedup_by_key(|path| spell(path, Side::Live));
    out.extend(left.iter().map(|path| finding(subject, applier, path)));
}

/// last-applied, unless it is from someone's `kubectl apply` after the server-side applier's own.
fn earlier_manifest<'a>(subject: &Subject<'a>, applier: &Applier<'a>) -> Option<Value<'a>> {
    let own = subject
        .managers
        .iter()
        .find(|manager| applier.wrote(manager));
    let is_later = |manager: &Manager<'a>| {
        own.is_some_and(|own| manager.time > own.time) && manager.wrote_last_applied()
    };
    subject
        .last_applied
        .filter(|_| !subject.managers.iter().any(is_later))
}

/// The keys of a Secret's `stringData` that a server-side applier owns. The server never stores them there, so
/// giving one up removes nothing.
fn string_data<'a>(subject: &Subject<'a>, applier: &Applier<'a>) -> Option<Value<'a>> {
    let entry = subject
        .managers
        .iter()
        .find(|manager| manager.applied && applier.wrote(manager))?;
    let keys: Vec<_> = entry
        .fields
        .field("stringData")?
        .fields()
        .map(|(key, _)| (key, Value::Str("")))
        .collect();
    Some(Value::EMPTY_MAP.with(
        subject.arena,
        "stringData",
        sorted_map(subject.arena, &keys),
    ))
}

fn find_dropped<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    previous: Value<'a>,
    sent: Value<'a>,
    path: &mut Path<'a>,
    out: &mut Vec<Path<'a>>,
) {
    if ty.is_atomic(previous) {
        return;
    }
    for (step, child) in ty.children(arena, previous) {
        let still = ty.find(arena, sent, step);
        if still == Some(child) {
            continue;
        }
        path.push(step);
        match still {
            None if !child.is_map()
                || matches!(step, Step::Item { .. })
                || ty.child(step).is_atomic(child) =>
            {
                out.push(path.clone())
            }
            still => find_dropped(
                arena,
                ty.child(step),
                child,
                still.unwrap_or_default(),
                path,
                out,
            ),
        }
        path.pop();
    }
}

fn finding<'a>(subject: &Subject<'a>, applier: &Applier<'a>, path: &[Step<'a>]) -> Finding<'a> {
    let is_other = |manager: &&_| applier.apply == Apply::Server && !applier.inherits(manager);
    let keepers = || {
        subject
            .managers
            .iter()
            .filter(is_other)
            .filter(|other| other.touches(subject.arena, subject.ty, path))
    };
    let (keeper, help) = match names(keepers()).join(" and ") {
        nobody if nobody.is_empty() => (
            "the server keeps it".into(),
            "Migrating ownership would not remove it. Remove it with kubectl edit or patch.",
        ),
        names if keepers().all(|keeper| keeper.wrote_last_applied()) => (
            format!("{names} still owns it"),
            "Migrating ownership would remove it: run kubectl apply --server-side, and set migrateClientSide to see the effect.",
        ),
        names => (
            format!("{names} still owns it"),
            "Migrating ownership would not remove it. Have its owner give it up, or remove it with kubectl edit or patch.",
        ),
    };
    Finding::at(
        Code::StrandedField,
        path,
        format!("left the manifest but will stay, because {keeper}"),
        help,
    )
}

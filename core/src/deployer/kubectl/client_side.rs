//! The patches that a client makes, and the last-applied annotation.

use super::three_way::ThreeWay;
use crate::apiserver::ApiServer;
use crate::apiserver::patch::{self, Dialect};
use crate::deployer::{Action, Plan};
use crate::model::managed_fields::LAST_APPLIED;
use crate::model::schema::{Type, flag};
use crate::model::value::{Arena, Value, is_json_of, json};
use crate::report::{Code, Diagnostic};

const ANNOTATIONS: &str = "metadata.annotations";

/// A patch that sets what `sent` has and live lacks, and removes what `base` had and `sent` lacks.
/// See `Patcher.patchSimple`.
pub fn three_way<'a>(
    server: &ApiServer<'a>,
    base: Option<Value<'a>>,
    sent: Value<'a>,
    live: Value<'a>,
) -> Plan<'a> {
    if server.ty.is(flag::CUSTOM) {
        return merge_patch(server.arena, base, sent, live);
    }
    let three_way = ThreeWay::new(server.arena, Dialect::Strategic);
    make_patch(server.arena, three_way, server.ty, base, sent, live)
}

/// The same as a JSON merge patch, in which lists are replaced whole.
pub fn merge_patch<'a>(
    arena: &'a Arena,
    base: Option<Value<'a>>,
    sent: Value<'a>,
    live: Value<'a>,
) -> Plan<'a> {
    let three_way = ThreeWay::new(arena, Dialect::JsonMerge);
    make_patch(arena, three_way, Type::any(), base, sent, live)
}

fn make_patch<'a>(
    arena: &'a Arena,
    mut three_way: ThreeWay<'a>,
    ty: Type<'a>,
    base: Option<Value<'a>>,
    sent: Value<'a>,
    live: Value<'a>,
) -> Plan<'a> {
    // The client always sends an annotation of its own, so it never removes the whole map.
    let mut wanted = with_text_annotations(arena, sent);
    let had_annotations = base.is_some_and(|base| base.at(ANNOTATIONS).is_map());
    if had_annotations || sent.field("metadata").get("annotations").is_some() {
        wanted = with_annotations_map(arena, wanted);
    }
    let patch = three_way.diff(ty, base, wanted, Some(live));
    let refusal = three_way.missing_key.map(|key| {
        Diagnostic::new(
            Code::DeployRefused,
            format!("a list has an item with no {key}, its merge key, so no patch can be made"),
            "Look for an empty item, as in imagePullSecrets, in the manifest, the previous \
             manifest and the live object. To remove it, leave the whole list out for one deploy.",
        )
    });
    Plan {
        base,
        met_duplicates: three_way.met_duplicates,
        notes: refusal.into_iter().collect(),
        ..Plan::new(Action::Patch(three_way.dialect, patch), sent)
    }
}

/// kubectl takes the nulls out of what it creates, as a patch would. See `pruneNullsFromMap`.
pub fn for_creation<'a>(arena: &'a Arena, manifest: Value<'a>) -> Value<'a> {
    let manifest = with_text_annotations(arena, manifest);
    patch::without_nulls(arena, manifest)
}

/// An object or a patch with a manifest in its last-applied annotation. See
/// `GetModifiedConfiguration`.
pub fn with_last_applied<'a>(arena: &'a Arena, body: Value<'a>, manifest: Value<'a>) -> Value<'a> {
    let last_applied = with_annotations_map(arena, manifest).to_text() + "\n";
    let last_applied = Value::Str(arena.alloc_str(&last_applied));
    let annotations = body.at(ANNOTATIONS).with(arena, LAST_APPLIED, last_applied);
    body.with_path(arena, ANNOTATIONS, Some(annotations))
}

/// The manifest in a last-applied annotation. Most often that is what kubectl would write for
/// `manifest` in `namespace`. It is then not parsed, and shares the manifest's tree.
pub fn read_last_applied<'a>(
    arena: &'a Arena,
    text: &'a str,
    manifest: Value<'a>,
    namespace: &'a str,
) -> Option<Value<'a>> {
    let mut as_sent = with_annotations_map(arena, manifest);
    if !namespace.is_empty() {
        as_sent = as_sent.with_path(arena, "metadata.namespace", Some(namespace.into()));
    }
    if is_json_of(text, as_sent) {
        return Some(as_sent);
    }
    json::parse(arena, text).ok().filter(|it| it.is_map())
}

/// The client reads the annotations as text to add its own, which makes a null an empty string.
fn with_text_annotations<'a>(arena: &'a Arena, manifest: Value<'a>) -> Value<'a> {
    let given = manifest.at(ANNOTATIONS);
    let as_text = given.map_entries(arena, |_, value| match value {
        Value::Null => Some("".into()),
        text => Some(text),
    });
    if as_text.same(given) {
        return manifest;
    }
    manifest.with_path(arena, ANNOTATIONS, Some(as_text))
}

fn with_annotations_map<'a>(arena: &'a Arena, manifest: Value<'a>) -> Value<'a> {
    if manifest.at(ANNOTATIONS).is_map() {
        return manifest;
    }
    manifest.with_path(arena, ANNOTATIONS, Some(Value::EMPTY_MAP))
}

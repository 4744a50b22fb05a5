//! Detects a truncated object from a server. Truncated JSON fails to parse, but truncated YAML is
//! still valid, so the object is checked against its own managedFields and last-applied annotation.

use crate::apiserver::is_written_with_status;
use crate::input::read::{Object, Problem};
use crate::model::managed_fields::{Gap, LAST_APPLIED, Manager, infer_type};
use crate::model::path::{Path, Side, Step, follow};
use crate::model::schema::{Catalog, Shape, Type, TypeTable};
use crate::model::value::{Arena, Value, json, key_order};

/// Why an object seems cut off, if it does. `manifest` is null where it has none. `last_applied`
/// is the annotation, if that was written together with the rest of the object.
pub fn cut_off(
    catalog: Catalog<'_>,
    object: &Object<'_>,
    manifest: Value<'_>,
    last_applied: Option<&str>,
) -> Option<Problem> {
    // JSON does not parse if it is cut off, and a host may have parsed its objects from YAML.
    if object.origin.is_text() && !object.origin.ends_a_yaml_text() {
        return None;
    }
    let has = |field| !object.metadata().field(field).is_zero();
    // The status comes after all else, and only a server gives an object a uid or an age.
    if object.value.get("status").is_some() || !(has("uid") || has("creationTimestamp")) {
        return None;
    }
    let schema = catalog.type_of(object.id.api_version, object.id.kind);
    let lacks_status = schema.is_some_and(is_written_with_status);
    let is_yaml = object.origin.is_yaml();
    if !is_yaml && !lacks_status {
        return None;
    }

    let (arena, mut inferred) = (&Arena::new(), TypeTable::new());
    let managers = Manager::read_all(arena, object.metadata().field("managedFields"));
    let ty = schema.unwrap_or_else(|| {
        let type_id = infer_type(arena, &mut inferred, managers.iter());
        Type::new(&inferred, type_id)
    });

    let is_lost = |gap: &Gap<'_>| {
        // A field that the manifest leaves empty was most likely applied so.
        let is_empty = ty
            .lookup(arena, manifest, &gap.path)
            .is_some_and(Value::is_zero);
        let is_missed = gap.had_content || (lacks_status && is_yaml && !is_empty);
        is_missed && is_at_the_end(object, &gap.path)
    };
    let lacks_listed_fields = managers
        .iter()
        .filter(|entry| entry.api_version == object.id.api_version)
        .any(|entry| {
            entry
                .gaps(arena, ty, object.value)
                .found
                .iter()
                .any(is_lost)
        });
    let lacks_applied_fields = || {
        let applied = json::parse(arena, last_applied?).ok()?;
        let path = truncated_path(arena, ty, applied, object, &mut Vec::new())?;
        // Whoever else had changed the value would own it now.
        let mut appliers = managers.iter().filter(|entry| entry.wrote_last_applied());
        let is_untouched = appliers.any(|entry| entry.touches(arena, ty, &path));
        Some(lacks_status || is_untouched || ends_in_managed_fields(object))
    };
    let uid = [Step::Field("metadata"), Step::Field("uid")];
    let lacks_uid = is_yaml && !has("uid") && (lacks_status || has("managedFields"));

    let what = if lacks_listed_fields {
        "fields that its managedFields list"
    } else if is_yaml && lacks_applied_fields() == Some(true) {
        "some of what its last-applied annotation holds"
    } else if lacks_uid && is_at_the_end(object, &uid) {
        "its uid and all that follows"
    } else if lacks_status && has("managedFields") && object.origin.stops_within_a_line() {
        "its status and the end of its last line"
    } else {
        return None;
    };
    let what = format!("{} seems cut off: it lacks {what}", object.id);
    Some(
        object
            .origin
            .problem(&what, "Fetch or save the complete text again."),
    )
}

/// A dry run's last-applied annotation, unless that is only live's, as `kubectl diff` leaves it.
pub fn own_last_applied<'a>(dry_run: &Object<'a>, live: Option<&Object<'a>>) -> Option<&'a str> {
    let of_live = live.and_then(|live| live.annotation(LAST_APPLIED));
    dry_run
        .annotation(LAST_APPLIED)
        .filter(|own| Some(*own) != of_live)
}

fn ends_in_managed_fields(object: &Object<'_>) -> bool {
    let path = [Step::Field("metadata"), Step::Field("managedFields")];
    object.metadata().get("managedFields").is_some() && object.origin.is_last_in_text(&path)
}

/// Whether a node that an object lacks would have stood after all that it has.
pub fn is_at_the_end(object: &Object<'_>, path: &[Step<'_>]) -> bool {
    let origin = &object.origin;
    if !origin.is_yaml() {
        return sorts_last(object.value, path);
    }
    // kubectl and the server sort the keys of YAML. A client may keep the order of Go's structs.
    let line_of = |field| {
        let range = origin.range(&[Step::Field("metadata"), Step::Field(field)]);
        range.map(|range| range.start.line)
    };
    let is_sorted = || line_of("creationTimestamp") < line_of("name");
    origin.is_last_in_text(path) && (sorts_last(object.value, path) || !is_sorted())
}

fn sorts_last(mut value: Value<'_>, path: &[Step<'_>]) -> bool {
    for step in path {
        let is_last = match *step {
            Step::Field(name) => {
                let last = value.entries().last();
                last.is_none_or(|(last, _)| key_order(last, name).is_le())
            }
            item => item
                .index(Side::Next)
                .is_none_or(|index| index + 1 >= value.items().len()),
        };
        if !is_last {
            return false;
        }
        value = step.child(value, Side::Next).unwrap_or(Value::Null);
    }
    true
}

/// The path at the end of an object where it has less than a manifest declares: no field, fewer
/// items or only the start of a value.
fn truncated_path<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    declared: Value<'a>,
    object: &Object<'_>,
    path: &mut Path<'a>,
) -> Option<Path<'a>> {
    let stored = follow(object.value, path, Side::Next).unwrap_or(Value::Null);
    let is_short = match (declared, stored) {
        (Value::Map(_), Value::Map(_)) | (Value::List(_), Value::List(_)) => false,
        (Value::Map(_) | Value::List(_), _) | (_, Value::Null) => has_content(declared),
        // The server canonicalizes other scalars, as `1000m` becomes `1`.
        _ if matches!(ty.shape(), Shape::Str | Shape::Int | Shape::Any) => {
            is_cut_from(stored, declared)
        }
        _ => false,
    };
    if is_short {
        return is_at_the_end(object, path).then(|| path.clone());
    }
    for (step, child) in ty.children(arena, declared) {
        let may_be_cut = match step {
            Step::Field("status" | "stringData" | "metadata") if path.is_empty() => false,
            Step::Field(name) => ty.known(name).is_some(),
            // Only the last item can be cut, and the items of a merged list may have moved.
            item => {
                let index = item.index(Side::Next).unwrap_or(0);
                !ty.is_associative() && index + 1 >= stored.items().len()
            }
        };
        if may_be_cut {
            path.push(step);
            let found = truncated_path(arena, ty.child(step), child, object, path);
            path.pop();
            if found.is_some() {
                return found;
            }
        }
    }
    None
}

/// Whether anything of a value is left once its nulls and zero values are dropped.
fn has_content(value: Value<'_>) -> bool {
    match value {
        Value::Map(map) => map.entries().iter().any(|(_, child)| has_content(*child)),
        _ => !value.is_zero(),
    }
}

fn is_cut_from(part: Value<'_>, whole: Value<'_>) -> bool {
    let text = |value: Value<'_>| {
        value
            .as_str()
            .map_or_else(|| value.to_text(), str::to_owned)
    };
    !whole.is_zero() && part != whole && text(whole).starts_with(text(part).trim_end_matches('\n'))
}

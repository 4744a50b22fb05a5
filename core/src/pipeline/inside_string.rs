//! The changed keys of JSON or YAML inside a string. They are worked out from the values that the
//! report shows, after masking, so they cannot leak a masked value.

use crate::input::read::embedded_document;
use crate::model::difference::compare;
use crate::model::path::{Side, follow};
use crate::model::readable_path::readable_path;
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::report::{Change, InnerChange, Op};

/// A longer string is not looked into. No object that etcd stores has one.
const MAX_STRING_BYTES: usize = 2 << 20;

/// With more changed keys than this, the string has been replaced and not edited.
const MAX_CHANGES: usize = 10_000;

/// Every path repeats the keys above it, so their total size is limited to this multiple of the
/// strings'.
const MAX_PATH_GROWTH: usize = 16;

pub fn add_inner_changes(changes: &mut [Change]) {
    for change in changes {
        let before = change.before.as_ref().and_then(|value| value.as_str());
        let after = change.after.as_ref().and_then(|value| value.as_str());
        if let (Some(before), Some(after)) = (before, after) {
            change.inner = inner_changes(before, after).unwrap_or_default();
        }
    }
}

/// It is `None` unless both strings hold JSON or YAML, and are within the limits.
fn inner_changes(before: &str, after: &str) -> Option<Vec<InnerChange>> {
    if before.len().max(after.len()) > MAX_STRING_BYTES {
        return None;
    }
    let mut room_for_paths = MAX_PATH_GROWTH * (before.len() + after.len());
    let arena = Arena::new();
    let old = embedded_document(&arena, before)?;
    let new = embedded_document(&arena, after)?;
    let (before, after) = (old.value, new.value);
    let differences = compare(&arena, Type::any(), before, after);
    if before.is_map() != after.is_map() || differences.len() > MAX_CHANGES {
        return None;
    }
    // Where `"1.10"` loses its quotes it changes its type, and only the lines can show that.
    let is_json = old.strict.same(before) && new.strict.same(after);
    if !is_json && compare(&arena, Type::any(), old.strict, new.strict) != differences {
        return None;
    }

    let mut changes = Vec::new();
    for difference in differences {
        let (steps, side) = (&difference.path, difference.side());
        let path = readable_path(steps, side);
        room_for_paths = room_for_paths.checked_sub(path.len())?;
        let value_in = |version, side| match difference.op {
            Op::Move => None,
            _ => follow(version, steps, side).map(Value::to_json),
        };
        changes.push(InnerChange {
            op: difference.op,
            path,
            before: value_in(before, Side::Live),
            after: value_in(after, Side::Next),
        });
    }
    Some(changes)
}

//! Client-side apply copies the manifest into an annotation, and annotations have a limit.

use super::builtin::meta::{MAX_ANNOTATION_BYTES, text_bytes};
use super::refusal;
use crate::model::Finding;
use crate::model::managed_fields::LAST_APPLIED;
use crate::model::path::Step;
use crate::model::value::Value;
use crate::report::Code;

/// `ValidateAnnotationsSize`, for an object whose other annotations would fit.
pub fn check<'a>(manifest: Value<'_>, object: Value<'_>) -> Option<Finding<'a>> {
    let others = text_bytes(object.at("metadata.annotations"));
    let fits = |quoted_bytes| {
        others + LAST_APPLIED.len() + json_bytes(manifest, quoted_bytes) <= MAX_ANNOTATION_BYTES
    };
    // Nearly every manifest fits whatever its strings hold, and then they need not be read.
    if others > MAX_ANNOTATION_BYTES || fits(most_quoted_bytes) || fits(quoted_bytes) {
        return None;
    }
    Some(refusal(
        Code::InvalidValue,
        &[Step::Field("metadata"), Step::Field("annotations")],
        "metadata.annotations".to_owned(),
        "would be larger than 256 KiB with the manifest in the last-applied annotation",
        "Apply server-side: kubectl apply --server-side, or ServerSideApply=true in Argo CD.",
    ))
}

/// The length of a value in Go's JSON. A number counts as one byte, so this is never too much.
fn json_bytes(value: Value<'_>, quoted_bytes: fn(&str) -> usize) -> usize {
    match value {
        Value::Int(_) | Value::Float(_) | Value::Unknown => 1,
        Value::Null | Value::Bool(_) => "true".len(),
        Value::Str(text) => quoted_bytes(text),
        Value::List(items) => {
            1 + items
                .iter()
                .map(|item| json_bytes(*item, quoted_bytes) + 1)
                .sum::<usize>()
        }
        Value::Map(map) => {
            let entry_bytes =
                |(key, value): &(&str, _)| quoted_bytes(key) + json_bytes(*value, quoted_bytes) + 2;
            1 + map.entries().iter().map(entry_bytes).sum::<usize>()
        }
    }
}

fn most_quoted_bytes(text: &str) -> usize {
    r"\u003c".len() * text.len() + 2
}

fn quoted_bytes(text: &str) -> usize {
    let escape_bytes = |byte| match byte {
        // Go writes these as \u003c and the like, for the sake of HTML.
        b'<' | b'>' | b'&' => 5,
        b'"' | b'\\' | ..b' ' => 1,
        _ => 0,
    };
    text.len() + 2 + text.bytes().map(escape_bytes).sum::<usize>()
}

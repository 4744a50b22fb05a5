//! A Secret's `stringData`, which can be written but is never stored.

use crate::model::bytes::encode_bytes;
use crate::model::schema::Type;
use crate::model::schema::builtin::CORE_V1_SECRET;
use crate::model::value::{Arena, Editor, Value, sorted_map};

/// A manifest with its write-only fields moved to where they are stored.
pub fn fold_aliases<'a>(arena: &'a Arena, ty: Type<'a>, manifest: Value<'a>) -> Value<'a> {
    let mut manifest = Editor::new(arena, manifest);
    if ty.origin() == CORE_V1_SECRET {
        fold_string_data(&mut manifest);
    }
    manifest.value
}

/// `stringData` goes into `data`, over what is there. See `Convert_v1_Secret_To_core_Secret`.
pub fn fold_string_data(secret: &mut Editor<'_>) {
    let strings = secret.at("stringData").entries();
    if strings.is_empty() {
        return;
    }
    let mut data = secret.at("data").entries().to_vec();
    for &(key, value) in strings {
        // A value of another type stays as it is, for validation to find.
        data.push(match value {
            Value::Str(_) | Value::Null => {
                (key, encode_bytes(secret.arena, value.text().as_bytes()))
            }
            _ => (key, value),
        });
    }
    secret.set("data", sorted_map(secret.arena, &data));
    secret.remove("stringData");
}

//! Secrets.

use crate::model::bytes::encode_bytes;
use crate::model::value::{Editor, Value, sorted_map};

pub fn defaults(secret: &mut Editor<'_>) {
    secret.default("type", "Opaque");
    fold_string_data(secret);
}

/// `stringData` is only written, never stored: it goes into `data`, over what is there.
pub fn fold_string_data(secret: &mut Editor<'_>) {
    let Value::Map(strings @ [_, ..]) = secret.at("stringData") else {
        return;
    };
    let encoded = strings.iter().map(|&(key, text)| match text {
        Value::Str(_) | Value::Null => (key, encode_bytes(secret.arena, text.text().as_bytes())),
        _ => (key, text),
    });
    let data: Vec<_> = secret
        .at("data")
        .entries()
        .iter()
        .copied()
        .chain(encoded)
        .collect();
    secret.set("data", sorted_map(secret.arena, &data));
    secret.remove("stringData");
}

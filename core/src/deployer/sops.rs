//! Manifests that SOPS has encrypted. The deployer decrypts them first, with a key that we lack.

use super::Subject;
use crate::model::bytes::encode_bytes;
use crate::model::value::{Arena, Value};
use crate::report::{Code, Diagnostic};

/// Stands for a value that live lacks. It is JSON, because some types of Secret must hold that.
const UNKNOWN: &str = r#"{"value":"encrypted by SOPS"}"#;

/// The subject with live's value in place of each encrypted one, so that only keys can differ.
pub fn without_ciphertext<'a>(subject: &Subject<'a>) -> (Subject<'a>, Option<Diagnostic>) {
    let arena = subject.server.arena;
    let live = subject.server.live.unwrap_or(Value::Null);
    let decrypted = Subject {
        desired: decrypt(arena, subject.desired, live),
        previous: subject.previous.map(|it| decrypt(arena, it, live)),
        ..*subject
    };
    let note = is_encrypted(subject.desired).then(|| {
        Diagnostic::new(
            Code::SopsEncrypted,
            "the manifest is encrypted by SOPS, so its keys are compared but not its values",
            "To compare the values too, give the output of sops --decrypt.",
        )
    });
    (decrypted, note)
}

fn is_encrypted(manifest: Value<'_>) -> bool {
    manifest.field("sops").get("mac").is_some()
}

fn is_ciphertext(value: Value<'_>) -> bool {
    value.text().starts_with("ENC[")
}

fn decrypt<'a>(arena: &'a Arena, manifest: Value<'a>, live: Value<'a>) -> Value<'a> {
    if !is_encrypted(manifest) {
        return manifest;
    }
    let mut manifest = manifest.without(arena, "sops");
    if manifest.field("kind").text() == "Secret" {
        // Live has every value under `data`, in base64.
        let unknown = encode_bytes(arena, UNKNOWN.as_bytes());
        for field in ["data", "stringData"] {
            for &(key, value) in manifest.field(field).entries() {
                if is_ciphertext(value) {
                    let rest = manifest.field(field).without(arena, key);
                    manifest =
                        manifest.with_option(arena, field, Some(rest).filter(|it| !it.is_zero()));
                    let value = live.field("data").get(key).unwrap_or(unknown);
                    let data = manifest.field("data").with(arena, key, value);
                    manifest = manifest.with(arena, "data", data);
                }
            }
        }
    }
    with_live_values(arena, manifest, live)
}

fn with_live_values<'a>(arena: &'a Arena, value: Value<'a>, live: Value<'a>) -> Value<'a> {
    match value {
        Value::Map(_) => value.map_entries(arena, |key, child| {
            Some(with_live_values(arena, child, live.field(key)))
        }),
        Value::List(_) => value.map_items(arena, |position, item| {
            let live = live.items().get(position).copied();
            Some(with_live_values(arena, item, live.unwrap_or(Value::Null)))
        }),
        _ if !is_ciphertext(value) => value,
        _ if live.is_null() => UNKNOWN.into(),
        _ => live,
    }
}

//! Manifests that SOPS has encrypted. The deployer decrypts them first, with a key that we lack.
//!
//! SOPS keeps the ciphertext of a value that an edit leaves alone. So a ciphertext that differs
//! from the previous manifest's counts as a change, and any other counts as the live value.
//!
//! `flux build` prints a fixed mask in place of each ciphertext, which hides every change.

use super::DeployTarget;
use crate::model::bytes::encode_bytes;
use crate::model::value::{Arena, Value, sorted_map};
use crate::report::{Code, Diagnostic};

pub fn is_encrypted(manifest: Value<'_>) -> bool {
    manifest.field("sops").get("mac").is_some()
}

/// What `maskSopsData` of `flux build` puts in a Secret: as text and in base64, and the same for a
/// Docker configuration.
const FLUX_MASKS: [&str; 4] = [
    "**SOPS**",
    "KipTT1BTKio=",
    r#"{"mask":"**SOPS**"}"#,
    "eyJtYXNrIjoiKipTT1BTKioifQ==",
];

fn is_flux_mask(value: Value<'_>) -> bool {
    FLUX_MASKS.contains(&value.text())
}

fn is_masked_by_flux(manifest: Value<'_>) -> bool {
    let values = |field| manifest.field(field).entries();
    let mut values = ["data", "stringData"].into_iter().flat_map(values);
    manifest.field("kind").text() == "Secret" && values.any(|(_, value)| is_flux_mask(*value))
}

/// The target with a placeholder for each encrypted value, and a note if any was not compared.
pub fn without_ciphertext<'a>(
    target: &DeployTarget<'a>,
    has_cluster: bool,
) -> (DeployTarget<'a>, Option<Diagnostic>) {
    let live = target.server.live.unwrap_or(Value::Null);
    let mut decryption = Decryption {
        arena: target.server.arena,
        has_cluster,
        is_secret: target.id.kind == "Secret",
        is_incomplete: false,
    };
    let desired = decryption.manifest(target.desired, target.previous.unwrap_or_default(), live);
    let note = decryption.is_incomplete.then(|| {
        Diagnostic::new(
            Code::SopsEncrypted,
            "the manifest is encrypted by SOPS, so its keys are compared but not its values",
            "To compare the values too, give the output of sops --decrypt.",
        )
    });
    let previous = target.previous.map(|it| decryption.manifest(it, it, live));
    let decrypted = DeployTarget {
        desired,
        previous,
        ..*target
    };
    (decrypted, note)
}

fn is_ciphertext(value: Value<'_>) -> bool {
    value.text().starts_with("ENC[") || is_flux_mask(value)
}

struct Decryption<'a> {
    arena: &'a Arena,
    has_cluster: bool,
    is_secret: bool,
    /// Some value may differ from the live one, and was not compared.
    is_incomplete: bool,
}

impl<'a> Decryption<'a> {
    fn manifest(&mut self, manifest: Value<'a>, previous: Value<'a>, live: Value<'a>) -> Value<'a> {
        if !is_encrypted(manifest) && !is_masked_by_flux(manifest) {
            return manifest;
        }
        let mut manifest = manifest.without(self.arena, "sops");
        if self.is_secret {
            manifest = self.secret_data(manifest, previous, live);
        }
        self.node(manifest, previous, live)
    }

    /// Moves the encrypted values to `data`, in base64, where a live Secret has them.
    fn secret_data(
        &mut self,
        secret: Value<'a>,
        previous: Value<'a>,
        live: Value<'a>,
    ) -> Value<'a> {
        let arena = self.arena;
        let mut data = Vec::new();
        for field in ["data", "stringData"] {
            for &(key, value) in secret.field(field).entries() {
                if is_ciphertext(value) {
                    let old = previous.field("stringData").get(key);
                    let old = old.unwrap_or(previous.field("data").field(key));
                    let live_value = self.live_value(value, old, live.field("data").field(key));
                    let encoded = || encode_bytes(arena, placeholder(value).as_bytes());
                    data.push((key, live_value.unwrap_or_else(encoded)));
                } else if field == "data" {
                    data.push((key, value));
                }
            }
        }
        let plain = secret.field("stringData");
        let plain = plain.map_entries(arena, |_, value| (!is_ciphertext(value)).then_some(value));
        let unless_empty = |map: Value<'a>| Some(map).filter(|it| !it.is_zero());
        secret
            .with_option(arena, "stringData", unless_empty(plain))
            .with_option(arena, "data", unless_empty(sorted_map(arena, &data)))
    }

    fn node(&mut self, value: Value<'a>, previous: Value<'a>, live: Value<'a>) -> Value<'a> {
        let arena = self.arena;
        match value {
            Value::Map(_) => value.map_entries(arena, |key, child| {
                Some(self.node(child, previous.field(key), live.field(key)))
            }),
            Value::List(_) => value.map_items(arena, |position, item| {
                let at = |list: Value<'a>| list.items().get(position).copied().unwrap_or_default();
                Some(self.node(item, at(previous), at(live)))
            }),
            _ if is_ciphertext(value) => self
                .live_value(value, previous, live)
                .unwrap_or_else(|| Value::Str(arena.alloc_str(&placeholder(value)))),
            _ => value,
        }
    }

    /// The live value, if the ciphertext is assumed to decrypt to it.
    fn live_value(
        &mut self,
        ciphertext: Value<'a>,
        previous: Value<'a>,
        live: Value<'a>,
    ) -> Option<Value<'a>> {
        let has_changed = is_ciphertext(previous) && previous != ciphertext;
        let is_same_as_live =
            !self.has_cluster && previous == ciphertext && !is_flux_mask(ciphertext);
        self.is_incomplete |= !is_same_as_live;
        (!has_changed && !live.is_null()).then_some(live)
    }
}

/// Two placeholders are equal only if their ciphertexts are. A placeholder is JSON, because some
/// types of Secret must hold that.
fn placeholder(ciphertext: Value<'_>) -> String {
    format!(r#"{{"encryptedBySops":{}}}"#, ciphertext.to_text())
}

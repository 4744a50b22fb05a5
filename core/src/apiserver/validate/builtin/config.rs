//! ConfigMaps and Secrets, from `pkg/apis/core/validation`.

use super::*;
use crate::model::bytes::decode_bytes;
use crate::model::value::json;

/// `MaxSecretSize`
const MAX_BYTES: usize = 1024 * 1024;
const TOO_LARGE: &str = "has more than 1 MiB of data";
const SPLIT: &str = "Split the data over several objects, or keep it in a volume.";

/// `ValidateConfigMap`
pub fn config_map(config_map: Field<'_>) {
    let (text, binary) = (config_map.at("data"), config_map.at("binaryData"));
    let mut bytes = encoded_bytes(binary);
    for entry in text.entries() {
        bytes += entry.key_is(CONFIG_KEY).text().len();
        if binary.has(entry.name()) {
            entry.refuse("is in binaryData too");
        }
    }
    if bytes > MAX_BYTES {
        let largest = if text.exists() { text } else { binary };
        largest.spelt_from_root("[]").refuse_with(TOO_LARGE, SPLIT);
    }
}

/// Checks the keys of a map of base64, and returns the size of what its values stand for.
fn encoded_bytes(map: Field<'_>) -> usize {
    let mut bytes = 0;
    for entry in map.entries() {
        bytes += entry.key_is(CONFIG_KEY).text().trim_end_matches('=').len() * 3 / 4;
    }
    bytes
}

/// `ValidateSecret`
pub fn secret(secret: Field<'_>) {
    let data = secret.at("data");
    if encoded_bytes(data) > MAX_BYTES {
        data.refuse_with(TOO_LARGE, SPLIT);
    }
    match secret.text_of("type") {
        "kubernetes.io/service-account-token" => {
            secret
                .at("metadata")
                .at("annotations")
                .key("kubernetes.io/service-account.name")
                .required();
        }
        "kubernetes.io/dockercfg" => json_object(data.key(".dockercfg")),
        "kubernetes.io/dockerconfigjson" => json_object(data.key(".dockerconfigjson")),
        "kubernetes.io/basic-auth" if data.count_of(&["username", "password"]) == 0 => {
            data.key("username")
                .refuse("or password is required for this type of Secret");
        }
        "kubernetes.io/ssh-auth" => _ = data.key("ssh-privatekey").required(),
        "kubernetes.io/tls" => {
            data.key("tls.crt").must_exist();
            data.key("tls.key").must_exist();
        }
        _ => {}
    }
}

fn json_object(entry: Field<'_>) {
    let Some(bytes) = entry.must_exist().value().as_str().and_then(decode_bytes) else {
        return;
    };
    let text = entry.arena().alloc_str(&String::from_utf8_lossy(&bytes));
    if !json::parse(entry.arena(), text).is_ok_and(|value| value.is_map() || value.is_null()) {
        entry.refuse("does not hold a JSON object");
    }
}

//! Go's `[]byte`, which is base64 in JSON.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::value::{Arena, Value};

/// Go's decoder does not mind stray bits after the last byte.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// Mirrors `base64.StdEncoding.DecodeString`, which skips line breaks.
pub fn decode_bytes(text: &str) -> Option<Vec<u8>> {
    if memchr::memchr2(b'\r', b'\n', text.as_bytes()).is_none() {
        return BASE64.decode(text).ok();
    }
    let mut joined = text.as_bytes().to_vec();
    joined.retain(|byte| !matches!(byte, b'\r' | b'\n'));
    BASE64.decode(joined).ok()
}

pub fn encode_bytes<'a>(arena: &'a Arena, bytes: &[u8]) -> Value<'a> {
    Value::Str(arena.alloc_str(&BASE64.encode(bytes)))
}

//! Sees through base64 and gzip, in which programs write one text into another.

use std::io::Read;

use crate::model::bytes::decode_bytes;

/// A Helm release in a Secret is gzip under two layers of base64.
const MAX_LAYERS: usize = 3;

/// Gzip is read up to this many times its own size, which keeps the work in proportion.
const MAX_INFLATION: u64 = 32;

/// A shorter run of letters is more likely a word than base64.
const SHORTEST_BASE64: usize = 12;

/// How gzip starts, in base64.
const GZIP: &str = "H4sI";

/// Whether some base64 in a text, perhaps in several lines, passes a test once it is decoded.
pub fn any_decoded(text: &str, test: &dyn Fn(&str) -> bool) -> bool {
    any_within(text, MAX_LAYERS, true, test)
}

fn any_within(text: &str, layers: usize, may_inflate: bool, test: &dyn Fn(&str) -> bool) -> bool {
    if layers == 0 || possible_base64(text).next().is_none() {
        return false;
    }
    let joined: String = text.lines().map(str::trim).collect();
    possible_base64(&joined).any(|run| {
        if let Some(gzip) = run.find(GZIP).and_then(|at| decode(run.get(at..)?)) {
            // Gzip within gzip would multiply the limit on inflation, so it is taken to pass.
            if !may_inflate {
                return true;
            }
            let inflated = inflate(&gzip);
            return test(&inflated) || any_within(&inflated, MAX_LAYERS, false, test);
        }
        // A prefix such as `gz-` is of the same alphabet, so the groups of four may start anywhere.
        (0..4)
            .filter_map(|skipped| decode(run.get(skipped..)?))
            .any(|bytes| {
                let decoded = readable(&bytes);
                !decoded.is_empty()
                    && (test(&decoded) || any_within(&decoded, layers - 1, may_inflate, test))
            })
    })
}

/// The runs of base64's alphabets that are long enough, and have enough capitals, to be base64.
fn possible_base64(text: &str) -> impl Iterator<Item = &str> {
    // Most text has few capitals, so it is passed from one to the next.
    let is_base64 =
        |it: &&u8| it.is_ascii_alphanumeric() || matches!(it, b'+' | b'/' | b'-' | b'_');
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            let capital = rest.bytes().position(|byte| byte.is_ascii_uppercase())?;
            let (before, after) = rest.as_bytes().split_at(capital);
            let start = capital - before.iter().rev().take_while(is_base64).count();
            let end = capital + after.iter().take_while(is_base64).count();
            let run = rest.get(start..end)?;
            rest = rest.get(end..)?;
            let capitals = || run.bytes().filter(u8::is_ascii_uppercase).count();
            if run.len() >= SHORTEST_BASE64 && capitals() * 8 >= run.len() {
                return Some(run);
            }
        }
    })
}

/// Decodes base64 of either alphabet, with no padding and perhaps cut off.
fn decode(run: &str) -> Option<Vec<u8>> {
    let padding = "A".repeat(run.len().next_multiple_of(4) - run.len());
    decode_bytes(&(run.replace('-', "+").replace('_', "/") + &padding))
}

/// The parts of some bytes that are long enough to be text and not chance.
fn readable(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let parts = text.split(|it: char| it == '\u{fffd}' || (it.is_control() && !it.is_whitespace()));
    Vec::from_iter(parts.filter(|part| part.len() >= 8)).join("\n")
}

fn inflate(gzip: &[u8]) -> String {
    let mut text = Vec::new();
    let mut reader = flate2::read::GzDecoder::new(gzip).take(gzip.len() as u64 * MAX_INFLATION);
    // What comes before any damage could be read by others too, so it counts.
    let _ = reader.read_to_end(&mut text);
    readable(&text)
}

//! Sees through the ways in which programs write a text into another: escapes, base64 and gzip.

use std::io::Read;
use std::ops::Range;

use crate::model::bytes::decode_bytes;

/// A Helm release in a Secret is gzip under two layers of base64.
const MAX_LAYERS: usize = 3;
/// Gzip is read up to this many times its own size, which keeps the work in proportion.
const MAX_INFLATION: u64 = 32;
/// A shorter run of letters is more likely a word than base64.
const SHORTEST_BASE64: usize = 12;
/// What Go's `html.EscapeString` writes.
const ENTITIES: [(&[u8], u8); 5] = [
    (b"&amp;", b'&'),
    (b"&lt;", b'<'),
    (b"&gt;", b'>'),
    (b"&#34;", b'"'),
    (b"&#39;", b'\''),
];

/// A text with no backslashes, with its escapes resolved, and with one space for any white space.
/// A value reads the same in it however often it was quoted, indented or folded.
pub struct Unescaped {
    pub bytes: Vec<u8>,
    /// Where each byte came from in the original, and last the original's length.
    offsets: Vec<usize>,
}

impl Unescaped {
    pub fn new(text: &[u8]) -> Self {
        let (mut bytes, mut offsets) = (Vec::new(), Vec::new());
        let mut offset = 0;
        while let Some(rest @ [_, ..]) = text.get(offset..) {
            let mut buffer = [0; 4];
            let (meant, length) = first_character(rest, &mut buffer);
            for &byte in meant {
                let is_space = byte.is_ascii_whitespace();
                if !is_space || bytes.last() != Some(&b' ') {
                    bytes.push(if is_space { b' ' } else { byte });
                    offsets.push(offset);
                }
            }
            offset += length;
        }
        offsets.push(text.len());
        Self { bytes, offsets }
    }

    /// Where a stretch of this text lies in the original.
    pub fn original(&self, stretch: Range<usize>) -> Option<Range<usize>> {
        Some(*self.offsets.get(stretch.start)?..*self.offsets.get(stretch.end)?)
    }
}

/// What the start of a text stands for, and how many bytes of the text that takes.
fn first_character<'b>(text: &'b [u8], buffer: &'b mut [u8; 4]) -> (&'b [u8], usize) {
    let hex = |digits: Range<usize>| {
        u32::from_str_radix(str::from_utf8(text.get(digits)?).ok()?, 16).ok()
    };
    let (unit, length) = match text {
        [b'\\', b'n' | b'r' | b't', ..] => return (b" ", 2),
        [b'\\', b'U', ..] => (hex(2..10), 10),
        [b'\\', b'u', ..] => (hex(2..6), 6),
        [b'\\', b'x', ..] => (hex(2..4), 4),
        [b'%', ..] => (hex(1..3), 3),
        [b'&', ..] => match ENTITIES.iter().find(|it| text.starts_with(it.0)) {
            Some((entity, byte)) => (Some(u32::from(*byte)), entity.len()),
            None => (None, 1),
        },
        _ => (None, 1),
    };
    match (unit, text) {
        (Some(unit), [b'\\', b'u' | b'U', ..]) => {
            let character = char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER);
            (character.encode_utf8(buffer).as_bytes(), length)
        }
        (Some(unit), _) => {
            buffer[0] = unit as u8;
            (buffer.split_at(1).0, length)
        }
        (None, [b'\\', ..]) => (b"", 1),
        (None, _) => (text.split_at(1).0, 1),
    }
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_')
}

/// The stretches of a text whose bytes all pass a test.
pub fn runs(text: &[u8], belongs: fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    text.split(move |byte| !belongs(*byte)).map(move |run| {
        let start = next;
        next += run.len() + 1;
        start..start + run.len()
    })
}

/// A test of a text.
pub type Test<'t> = &'t dyn Fn(&[u8]) -> bool;

/// The runs of base64 in a text that pass a test at some layer of their decoding.
pub fn encoded_runs(text: &[u8], test: Test<'_>) -> Vec<Range<usize>> {
    runs_within(text, MAX_LAYERS, test)
}

fn runs_within(text: &[u8], layers: usize, test: Test<'_>) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for stretch in runs(text, is_base64).filter(|run| run.len() >= SHORTEST_BASE64) {
        // A prefix such as `gz-` is of the same alphabet, so the groups of four may start anywhere.
        let mut starts =
            (0..4).filter_map(|skipped| text.get(stretch.start + skipped..stretch.end));
        if starts.any(|run| decode_run(run).is_some_and(|it| passes(it, layers, test))) {
            found.push(stretch);
        }
    }
    found
}

/// Whether a text that is base64 from end to end, perhaps in lines, passes a test once decoded.
pub fn passes_decoded(text: &str, test: Test<'_>) -> bool {
    let start = text.as_bytes().get(..SHORTEST_BASE64);
    // Most texts are names or addresses, which this tells from base64 with nothing copied.
    let is_encoded = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(&byte);
    start.is_some_and(|start| start.iter().all(|byte| is_base64(*byte)))
        && text.bytes().all(is_encoded)
        && decode_bytes(text).is_some_and(|decoded| passes(decoded, MAX_LAYERS, test))
}

fn passes(decoded: Vec<u8>, layers: usize, test: Test<'_>) -> bool {
    let mut text = decoded;
    let mut layers = layers - 1;
    if is_gzip(&text) {
        if test(&text) {
            return true;
        }
        text = inflate(&text);
        // Gzip within gzip would multiply the limit on inflation.
        layers = 0;
    }
    test(&text) || (layers > 0 && !runs_within(&text, layers, test).is_empty())
}

/// Decodes base64 of either alphabet, with no padding and perhaps cut off.
fn decode_run(run: &[u8]) -> Option<Vec<u8>> {
    let mut text = str::from_utf8(run)
        .ok()?
        .replace('-', "+")
        .replace('_', "/");
    while text.len() % 4 != 0 {
        text.push('A');
    }
    decode_bytes(&text)
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b, 0x08])
}

fn inflate(gzip: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    let mut reader = flate2::read::GzDecoder::new(gzip).take(gzip.len() as u64 * MAX_INFLATION);
    // What comes before any damage could be read by others too, so it counts.
    let _ = reader.read_to_end(&mut text);
    text
}

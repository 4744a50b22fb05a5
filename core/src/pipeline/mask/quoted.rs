//! Finds a Secret's data in a message by its shape, since a server may quote values that are in no
//! input.

use std::ops::Range;

use memchr::memmem;

use super::copies::is_object;
use super::encodings::encoded_runs;

/// The values under each `data` or `stringData`, in JSON, in YAML or as Go prints a map.
pub fn quoted_data(text: &str) -> Vec<Range<usize>> {
    let text = text.as_bytes();
    let mut found = Vec::new();
    let mut read_up_to = 0;
    for at in memmem::find_iter(text, "ata") {
        let (before, after) = text.split_at(at + "ata".len());
        if at < read_up_to || !ends_with_data_key(before) {
            continue;
        }
        // In JSON the key's closing quote comes first, escaped as often as the whole was quoted.
        let escapes = count_leading(after, b"\\");
        let colon = before.len() + count_leading(after, b"\\\"");
        let Some([b':', rest @ ..]) = text.get(colon..) else {
            continue;
        };
        let start = colon + 1 + count_leading(rest, b" ");
        let value = text.split_at(start).1;
        let mut values = Vec::new();
        let length = if value.starts_with(b"{") || value.starts_with(b"map[") {
            values_in_brackets(value, escapes, &mut values)
        } else {
            values_in_block(value, &mut values)
        };
        found.extend(values.iter().map(|it| start + it.start..start + it.end));
        read_up_to = start + length;
    }
    found
}

/// The runs of base64 that hold a whole object, which may be a Secret.
pub fn encoded_objects(text: &str) -> Vec<Range<usize>> {
    encoded_runs(text.as_bytes(), &is_object)
}

/// The values of every map that Go printed, whatever it is of.
pub fn printed_maps(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut read_up_to = 0;
    for start in memmem::find_iter(text.as_bytes(), "map[") {
        if start >= read_up_to {
            let mut values = Vec::new();
            read_up_to =
                start + values_in_brackets(text.as_bytes().split_at(start).1, 0, &mut values);
            found.extend(values.iter().map(|it| start + it.start..start + it.end));
        }
    }
    found
}

fn count_leading(text: &[u8], bytes: &[u8]) -> usize {
    text.iter().take_while(|byte| bytes.contains(byte)).count()
}

fn ends_with_data_key(text: &[u8]) -> bool {
    ["data", "Data", "stringData", "StringData"]
        .iter()
        .any(|key| {
            text.strip_suffix(key.as_bytes()).is_some_and(|before| {
                before.ends_with(b"\\n") || !before.last().is_some_and(u8::is_ascii_alphanumeric)
            })
        })
}

/// Finds the values of the map that a text starts with, and gives the map's length. Go's `%v` does
/// not say where a value ends, so there all that follows the first key is one.
fn values_in_brackets(text: &[u8], escapes: usize, values: &mut Vec<Range<usize>>) -> usize {
    // Go's `%#v` gives the type first, as in `map[string][]uint8{"a":[]uint8{0x1}}`.
    let is_typed = text.starts_with(b"map[string]") || text.starts_with(b"map[interface {}]");
    let has_braces = is_typed || text.starts_with(b"{");
    let (mut depth, mut backslashes, mut in_string) = (0_usize, 0, false);
    let mut value_start = None;
    let mut has_entries = false;
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'"' if has_braces && backslashes % (2 * escapes + 2) == escapes => {
                in_string = !in_string;
            }
            _ if in_string => {}
            b'{' | b'[' => depth += 1,
            b':' if depth == 1 && value_start.is_none() => {
                value_start = Some(at + 1);
                has_entries = true;
            }
            b',' if depth == 1 && has_braces => values.extend(value_start.take().map(|it| it..at)),
            b'}' | b']' => {
                depth = depth.saturating_sub(1);
                let may_be_type = is_typed && !has_entries && !text.split_at(at).0.ends_with(b"8{");
                if depth == 0 && !may_be_type {
                    values.extend(value_start.map(|start| start..at));
                    return at;
                }
            }
            _ => {}
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    values.extend(value_start.map(|start| start..text.len()));
    text.len()
}

/// Finds the values in the indented lines that a text starts with, and gives their length. The line
/// breaks may be escaped.
fn values_in_block(text: &[u8], values: &mut Vec<Range<usize>>) -> usize {
    let mut breaks = ["\n", "\r\n", "\\n"].into_iter();
    let Some(line_break) = breaks.find(|it| text.starts_with(it.as_bytes())) else {
        return 0;
    };
    let mut end = 0;
    let mut key_indent = None;
    while let Some(rest) = text.get(end + line_break.len()..) {
        let start = end + line_break.len();
        let line = rest.split_at(memmem::find(rest, line_break.as_bytes()).unwrap_or(rest.len()));
        let (line, indent) = (line.0, count_leading(rest, b" "));
        if !line.is_empty() && indent < *key_indent.get_or_insert(indent.max(1)) {
            break;
        }
        end = start + line.len();
        match memmem::find(line, b": ") {
            Some(colon) if Some(indent) == key_indent => values.push(start + colon + 2..end),
            _ => values.push(start + indent..end),
        }
    }
    end
}

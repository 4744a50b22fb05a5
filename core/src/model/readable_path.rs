//! Paths for people. The server's form runs a key's own dots together with those between keys, so
//! `.labels.example.com/team` becomes `.labels["example.com/team"]`. Rules take both.

use super::invisible::escape_in_json;
use super::path::{Side, Step, write_path};

pub fn readable_path(path: &[Step<'_>], side: Side) -> String {
    escape_in_json(write_path(path, side, needs_quotes))
}

fn needs_quotes(key: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_/$".contains(&byte);
    key.is_empty() || !key.bytes().all(is_plain)
}

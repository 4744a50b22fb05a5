//! Bounds on the work that one input can ask for. `docs/limits.md` compares them with real input.

/// Levels of maps and lists in one document.
pub const MAX_DEPTH: usize = 200;

/// Bytes in one text.
pub const MAX_TEXT_BYTES: usize = 1 << 30;

/// Values that YAML aliases may add to one document.
pub const MAX_ALIAS_VALUES: usize = 1_000_000;

/// Bytes of strings that YAML aliases may add to one document.
pub const MAX_ALIAS_BYTES: usize = 32 << 20;

/// Bytes that one Helm release may inflate to.
pub const MAX_RELEASE_BYTES: usize = 64 << 20;

/// Steps of one jq expression on one object.
pub const MAX_JQ_STEPS: usize = 1_000_000;

/// Bytes in one jq expression.
pub const MAX_JQ_BYTES: usize = 8192;

/// Operators, brackets and words in one jq expression.
pub const MAX_JQ_OPERATORS: usize = 400;

pub(crate) fn too_deep() -> String {
    format!("nested deeper than the limit of {MAX_DEPTH} levels")
}

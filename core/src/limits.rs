//! Bounds on the work that one input can ask for. `docs/limits.md` compares them with real input.

/// Levels of maps and lists in one document.
pub const MAX_DEPTH: usize = 200;

/// Bytes in one text.
pub const MAX_TEXT_BYTES: usize = 1 << 30;

/// Values that YAML aliases may add to one document. It is also what all the documents of a call
/// may gain between them, beyond what their own sizes allow.
pub const MAX_ALIAS_VALUES: usize = 1_000_000;

/// Bytes of strings that YAML aliases may add to one document.
pub const MAX_ALIAS_BYTES: usize = 32 << 20;

/// Values that schemas' defaults may add to the objects of one call, beyond what their own sizes
/// allow.
pub(crate) const MAX_DEFAULT_VALUES: usize = 1_000_000;

/// Texts inside one another, as a reply's body is inside the reply.
pub(crate) const MAX_NESTED_TEXTS: usize = 4;

/// Bytes that one Helm release may inflate to.
pub const MAX_RELEASE_BYTES: usize = 64 << 20;

/// Steps of one jq expression on one object.
pub const MAX_JQ_STEPS: usize = 1_000_000;

/// Bytes in one jq expression.
pub const MAX_JQ_BYTES: usize = 8192;

/// Operators, brackets and words in one jq expression.
pub const MAX_JQ_OPERATORS: usize = 400;

/// Levels of nesting in one jq expression, where each step of a path or a pipe is a level too.
pub(crate) const MAX_JQ_DEPTH: usize = 100;

/// Ways to choose among the alternatives in a rule's glob.
pub(crate) const MAX_GLOB_CHOICES: usize = 10_000;

pub(crate) fn too_deep() -> String {
    format!("nested deeper than the limit of {MAX_DEPTH} levels")
}

/// For the hosts, which refuse a text before they copy it: what is wrong with one that is past
/// [`MAX_TEXT_BYTES`].
#[doc(hidden)]
pub fn too_long() -> String {
    format!("longer than the limit of {MAX_TEXT_BYTES} bytes")
}

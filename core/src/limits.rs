//! Bounds on the work that one input can ask for. `docs/limits.md` compares them with real input.

/// Levels of maps and lists in one document.
pub const MAX_DEPTH: usize = 200;

/// Bytes in one text.
pub const MAX_TEXT_BYTES: usize = 1 << 30;

/// Values that YAML aliases may add to one document. It is also what expansion may add to all the
/// input of one call, beyond what the input's size allows.
pub const MAX_ALIAS_VALUES: usize = 1_000_000;

/// Bytes of strings that YAML aliases may add to one document.
pub const MAX_ALIAS_BYTES: usize = 32 << 20;

/// Values that expansion may add for each byte of input.
pub(crate) const VALUES_PER_BYTE: usize = 4;

/// Values that a schema's defaults may add to one object, however large the object is.
pub(crate) const MAX_DEFAULT_VALUES: usize = 1_000_000;

/// Texts inside one another, as a reply's body is inside the reply.
pub(crate) const MAX_NESTED_TEXTS: usize = 4;

/// Bytes that one Helm release may inflate to.
pub const MAX_RELEASE_BYTES: usize = 64 << 20;

/// Steps of one jq expression on one object, beyond 4 for each byte of the object. A small object
/// allows fewer.
pub const MAX_JQ_STEPS: usize = 1_000_000;

/// Bytes in one jq expression.
pub const MAX_JQ_BYTES: usize = 8192;

/// Operators, brackets and words in one jq expression.
pub const MAX_JQ_OPERATORS: usize = 400;

/// Levels of nesting in one jq expression, where each step of a path or a pipe is a level too.
pub(crate) const MAX_JQ_DEPTH: usize = 100;

/// Steps of all the CEL expressions on one object, beyond 16 for each byte of the object. A small
/// object allows fewer.
pub(crate) const MAX_CEL_STEPS: usize = 10_000_000;

/// Bytes in one CEL expression. The server allows as many characters.
pub(crate) const MAX_CEL_BYTES: usize = 100_000;

/// Levels of nesting in one CEL expression, where each field, call or operator in a chain is a
/// level too. A chain of `&&` or of `||` is one level.
pub(crate) const MAX_CEL_DEPTH: usize = 100;

/// Levels of expressions, of the variables that they read, and of the values that they compare.
pub(crate) const MAX_CEL_RECURSION: usize = 200;

/// Ways to choose among the alternatives in a rule's glob.
pub(crate) const MAX_GLOB_CHOICES: usize = 10_000;

/// Values that defaults may add to any object, however small it is.
pub(crate) const BASE_DEFAULT_VALUES: usize = 5_000;

/// How many values a schema's defaults may add to an object of so many values.
pub(crate) fn default_values(values: usize) -> usize {
    MAX_DEFAULT_VALUES.min(values.saturating_mul(8).saturating_add(BASE_DEFAULT_VALUES))
}

/// How many steps one jq expression may take on an object of this size.
pub(crate) fn jq_steps(values: usize, bytes: usize) -> usize {
    steps(values, MAX_JQ_STEPS).saturating_add(bytes.saturating_mul(4))
}

/// How many steps it may take to check an object of this size against its schema.
pub(crate) fn validation_steps(values: usize, bytes: usize) -> usize {
    steps(values, 4_000_000).saturating_add(bytes.saturating_mul(16))
}

/// How many steps CEL expressions may take on an object of this size. Rules often compare each
/// item of a list with each other one, so a value allows more steps than elsewhere.
pub(crate) fn cel_steps(values: usize, bytes: usize) -> usize {
    let for_values = values.saturating_mul(2048).saturating_add(5 * BASE_STEPS);
    (for_values.min(MAX_CEL_STEPS)).saturating_add(bytes.saturating_mul(16))
}

/// Steps that any object allows, however small it is.
pub(crate) const BASE_STEPS: usize = 20_000;

/// A constant alone would let many tiny objects ask for far more work than their size.
fn steps(values: usize, most: usize) -> usize {
    most.min(values.saturating_mul(256).saturating_add(BASE_STEPS))
}

pub(crate) fn too_deep() -> String {
    format!("nested deeper than the limit of {MAX_DEPTH} levels")
}

pub(crate) fn too_long() -> String {
    format!("longer than the limit of {MAX_TEXT_BYTES} bytes")
}

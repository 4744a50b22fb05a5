//! The function that a MutatingAdmissionPolicy has for the paths of a JSON patch.

use super::Library;
use crate::cel::value::{CelValue, NO_OVERLOAD};

pub const LIBRARY: Library = Library {
    since: 0,
    functions: "jsonpatch.escapeKey",
    call: |evaluator, _, arguments| match arguments {
        [CelValue::Str(key)] => evaluator.string(&key.replace('~', "~0").replace('/', "~1")),
        _ => Err(NO_OVERLOAD),
    },
};

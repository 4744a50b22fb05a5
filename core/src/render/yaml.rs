//! Objects as YAML.

use serde::Serialize;
use serde_json::Value;

use super::phrases;
use crate::error::Error;
use crate::report::{Resource, Status};

/// A resource before and after the apply, as YAML for a side-by-side view. A side with no object
/// is empty.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Sides {
    pub before: String,
    pub after: String,
}

/// The two sides of a resource, masked as its report is. The report needs the option `objects`.
pub fn sides(resource: &Resource) -> Result<Sides, Error> {
    if resource.live.is_none() && resource.predicted.is_none() && resource.status != Status::Error {
        let name = phrases::name(resource);
        return Err(Error::Report(format!(
            "it does not hold the whole of {name}; diff with the option `objects`"
        )));
    }
    let before = match &resource.live {
        Some(live) => yaml(live),
        None => String::new(),
    };
    let after = match &resource.predicted {
        Some(predicted) => yaml(predicted),
        // There is no prediction, and an empty side would read as a deletion.
        None if resource.status == Status::Error => {
            "# No prediction: see the diagnostics.\n".into()
        }
        None => String::new(),
    };
    Ok(Sides { before, after })
}

/// YAML that kubectl reads back as the same value.
pub fn yaml(value: &Value) -> String {
    // Folding a long string would make one changed word move every line after it.
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    // kubectl cuts a text at any line that starts with `---`, even if that is the start of a key.
    let mut root_keys = value.as_object().into_iter().flat_map(|map| map.keys());
    match serde_saphyr::to_string_with_options(value, options) {
        Ok(yaml) if !root_keys.any(|key| key.starts_with("---")) => yaml,
        // JSON is valid YAML too.
        _ => format!("{value}\n"),
    }
}

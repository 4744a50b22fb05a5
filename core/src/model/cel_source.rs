//! The text of a CEL expression, with a place to cache its program.

use std::any::Any;
use std::sync::{Arc, OnceLock};

#[derive(Debug, Clone)]
pub struct CelSource {
    pub text: String,
    /// Only `cel::Program::of` fills and reads this. Its type is hidden because `cel` is built on
    /// this module.
    pub compiled: OnceLock<Arc<dyn Any + Send + Sync>>,
}

impl CelSource {
    /// `None` for a blank text, which the server takes for no expression.
    pub fn new(text: &str) -> Option<Self> {
        (!text.trim().is_empty()).then(|| Self {
            text: text.to_owned(),
            compiled: OnceLock::new(),
        })
    }
}

//! The module of `kubedelta/element`. It exports only the functions of a report, so the linker leaves
//! the engine out.

mod output;
mod render;

use kubedelta::ffi::view;
use kubedelta::render::Options;
use wasm_bindgen::prelude::*;

use crate::output::{ThrownError, to_json};
use crate::render::{options, read_resource};

#[wasm_bindgen(js_name = viewDetails)]
pub fn details(resource: &str, verbose: bool, labels: &str) -> Result<String, ThrownError> {
    let resource = read_resource(resource)?;
    to_json(&view::details(&resource, &options(verbose, labels)?))
}

#[wasm_bindgen(js_name = viewSides)]
pub fn hunks(resource: &str, is_whole: bool) -> Result<String, ThrownError> {
    let mut options = Options::default();
    if is_whole {
        options.context = usize::MAX;
    }
    to_json(&view::sides(&read_resource(resource)?, &options)?)
}

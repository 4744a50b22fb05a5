//! What `<kubedelta-report>` draws. `npm/src/view.ts` is the other half.

use kubedelta::ffi::{self, view};
use kubedelta::render::Options;
use kubedelta::{Error, Report};
use wasm_bindgen::prelude::*;

use crate::output::{ThrownError, to_json};
use crate::{from_json, read_resource};

#[wasm_bindgen(js_name = viewOverview)]
pub fn overview(report: &str, verbose: bool, labels: &str) -> Result<String, ThrownError> {
    let report = Report::from_json(report)?;
    to_json(&view::overview(&report, &options(verbose, labels)?))
}

#[wasm_bindgen(js_name = viewDetails)]
pub fn details(resource: &str, verbose: bool, labels: &str) -> Result<String, ThrownError> {
    let resource = read_resource(resource)?;
    to_json(&view::details(&resource, &options(verbose, labels)?))
}

#[wasm_bindgen(js_name = viewSides)]
pub fn sides(resource: &str, is_whole: bool) -> Result<String, ThrownError> {
    let mut options = Options::default();
    if is_whole {
        options.context = usize::MAX;
    }
    to_json(&view::sides(&read_resource(resource)?, &options)?)
}

fn options(verbose: bool, labels: &str) -> Result<Options, Error> {
    Ok(view::options(
        verbose,
        from_json(labels, ffi::options_error)?,
    ))
}

//! What `<kubedelta-report>` draws. `npm/src/view.ts` is the other half.

use kubedelta::render::{Options, view};
use kubedelta::{Error, Report};
use wasm_bindgen::prelude::*;

use crate::from_json;
use crate::output::{ThrownError, to_json};

#[wasm_bindgen(js_name = viewOverview)]
pub fn overview(report: &str, verbose: bool) -> Result<String, ThrownError> {
    let report = Report::from_json(report)?;
    to_json(&view::overview(&report, &options(verbose)))
}

#[wasm_bindgen(js_name = viewDetails)]
pub fn details(resource: &str, verbose: bool) -> Result<String, ThrownError> {
    let resource = from_json(resource, Error::Report)?;
    to_json(&view::details(&resource, &options(verbose)))
}

#[wasm_bindgen(js_name = viewSides)]
pub fn sides(resource: &str, is_whole: bool) -> Result<String, ThrownError> {
    let mut options = Options::default();
    if is_whole {
        options.context = usize::MAX;
    }
    to_json(&view::sides(
        &from_json(resource, Error::Report)?,
        &options,
    )?)
}

fn options(verbose: bool) -> Options {
    let mut options = Options::default();
    options.verbose = verbose;
    options
}

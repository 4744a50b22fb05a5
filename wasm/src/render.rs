//! The functions of a report that `npm/src/render.ts` and `npm/src/view.ts` call. They need nothing
//! of the engine, so the element's module has them too.

use kubedelta::ffi::{self, view};
use kubedelta::render::{self, Options};
use kubedelta::{Error, Report, Resource};
use wasm_bindgen::prelude::*;

use crate::output::{ThrownError, from_json, to_json};

#[wasm_bindgen]
pub fn render(report: &str, format: &str, options: &str) -> Result<String, ThrownError> {
    let options = Options::from_value(from_json(options, ffi::options_error)?)?;
    let report = Report::from_json(report)?;
    Ok(render::report(&report, format.parse()?, &options)?)
}

#[wasm_bindgen(js_name = openReport)]
pub fn open_report(report: &str) -> Result<String, ThrownError> {
    to_json(&Report::from_json(report)?)
}

#[wasm_bindgen]
pub fn sides(resource: &str) -> Result<String, ThrownError> {
    to_json(&render::sides(&read_resource(resource)?)?)
}

#[wasm_bindgen]
pub fn explain(change: &str) -> Result<String, ThrownError> {
    Ok(render::explain(&from_json(change, Error::Report)?))
}

#[wasm_bindgen(js_name = explainChanges)]
pub fn explain_changes(resource: &str) -> Result<String, ThrownError> {
    let resource = read_resource(resource)?;
    let explain = |change| render::explain_in(&resource, change);
    to_json(&resource.changes.iter().map(explain).collect::<Vec<_>>())
}

#[wasm_bindgen]
pub fn yaml(value: &str) -> Result<String, ThrownError> {
    Ok(render::yaml(&from_json(value, Error::Input)?))
}

#[wasm_bindgen(js_name = viewOverview)]
pub fn overview(report: &str, verbose: bool, labels: &str) -> Result<String, ThrownError> {
    let report = Report::from_json(report)?;
    to_json(&view::overview(&report, &options(verbose, labels)?))
}

pub(crate) fn options(verbose: bool, labels: &str) -> Result<Options, Error> {
    Ok(view::options(
        verbose,
        from_json(labels, ffi::options_error)?,
    ))
}

pub(crate) fn read_resource(json: &str) -> Result<Resource, Error> {
    from_json(json, Error::Report).map(ffi::upgrade_resource)
}

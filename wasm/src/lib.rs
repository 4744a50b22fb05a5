//! The core as a WebAssembly module. It is private to the npm package, whose `npm/src` is the
//! other half.

mod cluster;
mod input;
mod memory;
mod output;
mod session;
mod view;

use js_sys::Function;
use kubedelta::{Change, Error, Options, Report, Resource, ffi, render};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::cluster::read_replies;
use crate::input::{Deploy, Input};
use crate::output::{ThrownError, report_to_json, to_json};

#[wasm_bindgen]
pub struct Differ(kubedelta::Differ);

#[wasm_bindgen]
impl Differ {
    #[wasm_bindgen(constructor)]
    pub fn new(options: &str) -> Result<Self, ThrownError> {
        let options = Options::from_value(from_json(options, ffi::options_error)?)?;
        Ok(Self(kubedelta::Differ::new(options)?))
    }

    pub fn diff(&self, deploy: Deploy, take_batch: &Function) -> Result<String, JsValue> {
        report_to_json(self.0.diff_deploy(&deploy.0), take_batch)
    }

    pub fn normalize(&self, objects: Input) -> Result<String, ThrownError> {
        to_json(&self.0.normalize(objects.parts)?)
    }

    pub fn requests(
        &self,
        deploy: Deploy,
        replies: JsValue,
        dry_run: bool,
    ) -> Result<String, ThrownError> {
        let replies = read_replies(replies)?;
        to_json(&self.0.deploy_requests(&deploy.0, &replies, dry_run))
    }

    #[wasm_bindgen(js_name = diffReplies)]
    pub fn diff_replies(
        &self,
        deploy: Deploy,
        replies: JsValue,
        take_batch: &Function,
    ) -> Result<String, JsValue> {
        let replies = read_replies(replies).map_err(ThrownError::from)?;
        report_to_json(self.0.diff_deploy_replies(&deploy.0, &replies), take_batch)
    }
}

#[wasm_bindgen]
pub fn load(input: Input) -> Result<String, ThrownError> {
    to_json(&kubedelta::load(input.parts)?)
}

/// The `apiVersion` and `kind` of a client library's model class.
#[wasm_bindgen(js_name = modelType)]
pub fn model_type(class: &str) -> Result<String, ThrownError> {
    to_json(&ffi::model_type(class))
}

#[wasm_bindgen]
pub fn render(report: &str, format: &str, options: &str) -> Result<String, ThrownError> {
    let options = render::Options::from_value(from_json(options, ffi::options_error)?)?;
    let report = Report::from_json(report)?;
    Ok(render::report(&report, format.parse()?, &options)?)
}

#[wasm_bindgen]
pub fn matching(report: &str, codes: &str) -> Result<String, ThrownError> {
    let codes: Vec<String> = from_json(codes, ffi::options_error)?;
    let codes: Result<Vec<_>, _> = codes.iter().map(|code| code.parse()).collect();
    to_json(&Report::from_json(report)?.matching(&codes?))
}

#[wasm_bindgen(js_name = manifestsToApply)]
pub fn manifests_to_apply(report: &str, changed_only: bool) -> Result<String, ThrownError> {
    to_json(&Report::from_json(report)?.manifests_to_apply(changed_only)?)
}

#[wasm_bindgen(js_name = openReport)]
pub fn open_report(report: &str) -> Result<String, ThrownError> {
    to_json(&Report::from_json(report)?)
}

#[wasm_bindgen]
pub fn annotate(report: &str, source: Option<String>, text: &str) -> Result<String, ThrownError> {
    let report = Report::from_json(report)?;
    to_json(&render::annotate(&report, source.as_deref(), text))
}

#[wasm_bindgen]
pub fn sides(resource: &str) -> Result<String, ThrownError> {
    to_json(&render::sides(&read_resource(resource)?)?)
}

#[wasm_bindgen]
pub fn explain(change: &str) -> Result<String, ThrownError> {
    Ok(render::explain(&from_json(change, Error::Report)?))
}

#[wasm_bindgen(js_name = isUnder)]
pub fn is_under(change: &str, path: &str) -> Result<bool, ThrownError> {
    Ok(from_json::<Change>(change, Error::Report)?.is_under(path)?)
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

fn read_resource(json: &str) -> Result<Resource, Error> {
    from_json(json, Error::Report).map(ffi::upgrade_resource)
}

/// `error_kind` makes the [`Error`] that says what could not be read.
fn from_json<T: DeserializeOwned>(json: &str, error_kind: fn(String) -> Error) -> Result<T, Error> {
    ffi::from_json(json).map_err(|error| error_kind(error.to_string()))
}

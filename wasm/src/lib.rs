//! The core as a WebAssembly module. It is private to the npm package, whose `npm/src` is the
//! other half.

mod cluster;
mod input;
mod memory;
mod output;
mod render;
mod session;

use js_sys::Function;
use kubedelta::{Change, Error, Options, Report, ffi};
use wasm_bindgen::prelude::*;

use crate::cluster::read_replies;
use crate::input::{Deploy, Input};
use crate::output::{ThrownError, from_json, to_json};

const RESOURCES_IN_A_BATCH: usize = 256;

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
pub fn matching(report: &str, codes: &str) -> Result<String, ThrownError> {
    let codes: Vec<String> = from_json(codes, ffi::options_error)?;
    let codes: Result<Vec<_>, _> = codes.iter().map(|code| code.parse()).collect();
    to_json(&Report::from_json(report)?.matching(&codes?))
}

#[wasm_bindgen(js_name = manifestsToApply)]
pub fn manifests_to_apply(report: &str, changed_only: bool) -> Result<String, ThrownError> {
    to_json(&Report::from_json(report)?.manifests_to_apply(changed_only)?)
}

#[wasm_bindgen]
pub fn annotate(report: &str, source: Option<String>, text: &str) -> Result<String, ThrownError> {
    let report = Report::from_json(report)?;
    let annotations = kubedelta::render::annotate(&report, source.as_deref(), text);
    to_json(&annotations)
}

#[wasm_bindgen(js_name = isUnder)]
pub fn is_under(change: &str, path: &str) -> Result<bool, ThrownError> {
    Ok(from_json::<Change>(change, Error::Report)?.is_under(path)?)
}

/// The report and its withheld manifests, which `npm/src/to-apply.ts` keeps apart from it.
///
/// The JSON of a large report would be held whole on both sides, beside the report itself. So its
/// resources go to `take_batch` some at a time, and the JSON that is returned has none.
fn report_to_json(mut report: Report, take_batch: &Function) -> Result<String, JsValue> {
    let mut batched = Vec::new();
    if report.resources.len() > RESOURCES_IN_A_BATCH {
        batched = std::mem::take(&mut report.resources);
    }
    for batch in batched.chunks(RESOURCES_IN_A_BATCH) {
        take_batch.call1(&JsValue::NULL, &to_json(&batch)?.into())?;
    }
    let resources = batched.iter().chain(&report.resources);
    let withheld: Vec<_> = resources.map(ffi::withheld_manifest).collect();
    Ok(to_json(&(&report, withheld))?)
}

//! The core as a WebAssembly module. It is private to the npm package, whose `npm/src` is the other half.

mod input;
mod output;

use kubedelta::{Error, Options, Reply, Report, render};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::input::Input;
use crate::output::{Thrown, to_json};

#[wasm_bindgen]
pub struct Differ(kubedelta::Differ);

#[wasm_bindgen]
impl Differ {
    #[wasm_bindgen(constructor)]
    pub fn new(options: &str) -> Result<Self, Thrown> {
        let options = Options::from_value(from_json(options, Error::Options)?)?;
        Ok(Self(kubedelta::Differ::new(options)?))
    }

    pub fn diff(&self, desired: Input, live: Input, dry_run: Input) -> Result<String, Thrown> {
        to_json(&self.0.diff_with_dry_run(desired.0, live.0, dry_run.0))
    }

    pub fn normalize(&self, objects: Input) -> Result<String, Thrown> {
        to_json(&self.0.normalize(objects.0)?)
    }

    pub fn requests(
        &self,
        desired: Input,
        replies: JsValue,
        dry_run: bool,
    ) -> Result<String, Thrown> {
        to_json(&self.0.requests(desired.0, &read_replies(replies)?, dry_run))
    }

    #[wasm_bindgen(js_name = diffReplies)]
    pub fn diff_replies(&self, desired: Input, replies: JsValue) -> Result<String, Thrown> {
        to_json(&self.0.diff_replies(desired.0, &read_replies(replies)?))
    }
}

#[wasm_bindgen]
pub fn load(input: Input) -> Result<String, Thrown> {
    to_json(&kubedelta::load(input.0)?)
}

/// The `apiVersion` and `kind` of a client library's model class.
#[wasm_bindgen(js_name = modelType)]
pub fn model_type(class: &str) -> Result<String, Thrown> {
    to_json(&kubedelta::model_type(class))
}

#[wasm_bindgen]
pub fn render(report: &str, format: &str, options: &str) -> Result<String, Thrown> {
    let options = render::Options::from_value(from_json(options, Error::Options)?)?;
    Ok(render::report(
        &Report::from_json(report)?,
        format.parse()?,
        &options,
    )?)
}

#[wasm_bindgen]
pub fn sides(resource: &str) -> Result<String, Thrown> {
    to_json(&render::sides(&from_json(resource, Error::Report)?)?)
}

#[wasm_bindgen]
pub fn explain(change: &str) -> Result<String, Thrown> {
    Ok(render::explain(&from_json(change, Error::Report)?))
}

#[wasm_bindgen]
pub fn yaml(value: &str) -> Result<String, Thrown> {
    Ok(render::yaml(&from_json(value, Error::Input)?))
}

fn from_json<T: DeserializeOwned>(json: &str, refuse: fn(String) -> Error) -> Result<T, Error> {
    let mut reader = serde_json::Deserializer::from_str(json);
    // A report may be deeper than serde_json allows. JSON.stringify has written this, and its stack bounds the depth.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(|error| refuse(error.to_string()))
}

/// Replies are read where they lie: their bodies are JSON already, and would only be escaped a second time.
fn read_replies(replies: JsValue) -> Result<Vec<Reply>, Error> {
    serde_wasm_bindgen::from_value(replies).map_err(|error| {
        Error::Input(format!(
            "each reply must be its request with a status, a text body and warnings: {error}"
        ))
    })
}

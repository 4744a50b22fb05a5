//! Results and errors on their way to JavaScript.

use std::io::{self, Write};

use js_sys::Function;
use kubedelta::{Error, Report, ffi};
use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, Serializer};
use wasm_bindgen::JsValue;

const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
const RESOURCES_IN_A_BATCH: usize = 256;

/// Becomes a JavaScript error. `npm/src/runtime.ts` takes its name as a `KubedeltaError`'s `kind`,
/// and its cause as the facts of an options error, in JSON.
pub struct ThrownError(Error);

impl From<Error> for ThrownError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<ThrownError> for JsValue {
    fn from(ThrownError(error): ThrownError) -> Self {
        let thrown = js_sys::Error::new(&error.to_string());
        thrown.set_name(match error {
            Error::Options(_) => "options",
            Error::Report(_) => "report",
            _ => "input",
        });
        if let Error::Options(fault) = &error
            && let Ok(facts) = to_json(&(fault.options(), fault.reason(), fault.place()))
        {
            thrown.set_cause(&facts.into());
        }
        thrown.into()
    }
}

/// The report and its withheld manifests, which `npm/src/to-apply.ts` keeps apart from it.
///
/// The JSON of a large report would be held whole on both sides, beside the report itself. So its
/// resources go to `take_batch` some at a time, and the JSON that is returned has none.
pub fn report_to_json(mut report: Report, take_batch: &Function) -> Result<String, JsValue> {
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

pub fn to_json(value: &impl Serialize) -> Result<String, ThrownError> {
    let mut json = Vec::with_capacity(1024);
    let unwritable = |error: &dyn std::error::Error| Error::Report(error.to_string());
    value
        .serialize(&mut Serializer::with_formatter(&mut json, ExactIntegers))
        .map_err(|error| unwritable(&error))?;
    Ok(String::from_utf8(json).map_err(|error| unwritable(&error))?)
}

/// `JSON.parse` would round an integer beyond 2^53, so it is written as a marked string, which
/// `npm/src/json.ts` turns into a BigInt. The mark is a lone surrogate, which no string from Rust
/// can hold.
struct ExactIntegers;

impl Formatter for ExactIntegers {
    fn write_i64<W: ?Sized + Write>(&mut self, writer: &mut W, value: i64) -> io::Result<()> {
        if value.unsigned_abs() > MAX_SAFE_INTEGER {
            return write!(writer, r#""\ud800{value}""#);
        }
        CompactFormatter.write_i64(writer, value)
    }

    fn write_u64<W: ?Sized + Write>(&mut self, writer: &mut W, value: u64) -> io::Result<()> {
        match i64::try_from(value) {
            Ok(value) => self.write_i64(writer, value),
            Err(_) => write!(writer, r#""\ud800{value}""#),
        }
    }
}

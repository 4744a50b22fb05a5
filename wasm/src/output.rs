//! JSON in both directions, and errors on their way to JavaScript.

use std::io::{self, Write};

use kubedelta::{Error, ffi};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::ser::{CompactFormatter, Formatter, Serializer};
use wasm_bindgen::JsValue;

const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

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

/// `error_kind` makes the [`Error`] that says what could not be read.
pub fn from_json<T: DeserializeOwned>(
    json: &str,
    error_kind: fn(String) -> Error,
) -> Result<T, Error> {
    ffi::from_json(json).map_err(|error| error_kind(error.to_string()))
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

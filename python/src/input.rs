//! A Python argument as the core's input. `kubedelta._inputs` takes apart everything but a plain object.

use kubedelta::{Input, Tape};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyString};

use crate::walk;

/// What an argument holds, in a form that needs no GIL.
pub(crate) struct Parts {
    /// The source of each part and its content, in order.
    parts: Vec<(Option<String>, Content)>,
}

enum Content {
    Object(Tape),
    Text(PyBackedStr),
    Bytes(PyBackedBytes),
    Unreadable(String),
}

impl FromPyObject<'_, '_> for Parts {
    type Error = PyErr;

    fn extract(argument: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        static TAKE_APART: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let mut parts = Self { parts: Vec::new() };
        if is_plain_object(&argument)? {
            parts.push_recorded(walk::record(&argument)?);
        } else if !argument.is_none() {
            let take_apart = TAKE_APART.import(argument.py(), "kubedelta._inputs", "parts")?;
            for part in take_apart.call1((argument,))?.try_iter()? {
                let (source, value, problem): (_, Bound<'_, PyAny>, Option<String>) =
                    part?.extract()?;
                match problem.map(Content::Unreadable).or_else(|| text(&value)) {
                    Some(content) => parts.parts.push((source, content)),
                    None => parts.push_object(&value)?,
                }
            }
        }
        Ok(parts)
    }
}

impl Parts {
    fn push_object(&mut self, object: &Bound<'_, PyAny>) -> PyResult<()> {
        let whole = record_compactly(object)?;
        let pieces: Vec<Bound<'_, PyAny>> = match whole {
            Ok(_) => Vec::new(),
            Err(_) => object
                .py()
                .import("kubedelta._inputs")?
                .call_method1("split", (object,))?
                .extract()?,
        };
        if pieces.is_empty() {
            self.push_recorded(whole);
        }
        for piece in pieces {
            self.push_recorded(record_compactly(&piece)?);
        }
        Ok(())
    }

    fn push_recorded(&mut self, recorded: Result<Tape, String>) {
        self.parts.push((
            None,
            recorded.map_or_else(Content::Unreadable, Content::Object),
        ));
    }

    pub fn input(&mut self) -> Input<'_> {
        let mut input = Input::new();
        for (source, content) in &mut self.parts {
            let source = source.as_deref();
            match content {
                Content::Object(tape) => input.push_tape(std::mem::take(tape)),
                Content::Text(text) => input.push_text(source, &**text),
                Content::Bytes(bytes) => input.push_bytes(source, bytes),
                Content::Unreadable(problem) => {
                    input.push_unreadable(source, std::mem::take(problem))
                }
            }
        }
        input
    }
}

/// For one of perhaps very many objects: a copy of a tape has no spare capacity.
fn record_compactly(object: &Bound<'_, PyAny>) -> PyResult<Result<Tape, String>> {
    Ok(walk::record(object)?
        .as_ref()
        .cloned()
        .map_err(String::clone))
}

fn is_plain_object(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    let (py, Ok(map)) = (value.py(), value.cast_exact::<PyDict>()) else {
        return Ok(false);
    };
    Ok(map.contains(intern!(py, "apiVersion"))?
        && !map.contains(intern!(py, "items"))?
        && !map.contains(intern!(py, "api_version"))?)
}

fn text(value: &Bound<'_, PyAny>) -> Option<Content> {
    if let Ok(text) = value.cast::<PyString>() {
        let unreadable = |_| Content::Unreadable(format!("the text {}", walk::LONE_SURROGATE));
        return Some(
            text.clone()
                .try_into()
                .map_or_else(unreadable, Content::Text),
        );
    }
    value
        .cast::<PyBytes>()
        .ok()
        .map(|bytes| Content::Bytes(bytes.clone().into()))
}

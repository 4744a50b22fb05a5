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
        let mut parts = Vec::new();
        if is_plain_object(&argument)? {
            parts.push((None, object(&argument, Tape::new())?));
        } else if !argument.is_none() {
            let take_apart = TAKE_APART.import(argument.py(), "kubedelta._inputs", "parts")?;
            for part in take_apart.call1((argument,))?.try_iter()? {
                let (source, value, problem): (_, Bound<'_, PyAny>, Option<String>) = part?.extract()?;
                parts.push((source, problem.map_or_else(|| content(&value), |text| Ok(Content::Unreadable(text)))?));
            }
        }
        Ok(Self { parts })
    }
}

impl Parts {
    pub fn input(&mut self) -> Input<'_> {
        let mut input = Input::new();
        for (source, content) in &mut self.parts {
            let source = source.as_deref();
            match content {
                Content::Object(tape) => input.push_tape(std::mem::take(tape)),
                Content::Text(text) => input.push_text(source, &**text),
                Content::Bytes(bytes) => input.push_bytes(source, bytes),
                Content::Unreadable(problem) => input.push_unreadable(source, std::mem::take(problem)),
            }
        }
        input
    }
}

fn is_plain_object(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    let (py, Ok(map)) = (value.py(), value.cast_exact::<PyDict>()) else { return Ok(false) };
    Ok(map.contains(intern!(py, "apiVersion"))?
        && !map.contains(intern!(py, "items"))?
        && !map.contains(intern!(py, "api_version"))?)
}

fn content(value: &Bound<'_, PyAny>) -> PyResult<Content> {
    if let Ok(text) = value.cast::<PyString>() {
        let unreadable = |_| Content::Unreadable(format!("the text {}", walk::LONE_SURROGATE));
        Ok(text.clone().try_into().map_or_else(unreadable, Content::Text))
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        Ok(Content::Bytes(bytes.clone().into()))
    } else {
        // One of perhaps very many, so it takes only the room that it needs.
        object(value, Tape::default())
    }
}

fn object(value: &Bound<'_, PyAny>, tape: Tape) -> PyResult<Content> {
    Ok(walk::record(value, tape)?.map_or_else(Content::Unreadable, Content::Object))
}

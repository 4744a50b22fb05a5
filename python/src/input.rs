//! Python's arguments as the core's input, in a form that needs no GIL. `kubedelta._inputs` takes
//! apart everything but a plain object or a plain text.

use std::mem::take;

use kubedelta::ffi::{self, Tape};
use kubedelta::limits::MAX_TEXT_BYTES;
use kubedelta::{Deploy, Input};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDict, PyString};

use crate::walk::{self, Recorder, Recording};

/// The inputs of one diff. An input that is `None` differs from one that is empty.
pub(crate) struct DeployArguments {
    pub desired: Parts,
    pub live: Option<Parts>,
    pub dry_run: Option<Parts>,
    pub previous: Option<Parts>,
    pub cluster_state: Option<Parts>,
    pub default_namespace: Option<String>,
}

impl DeployArguments {
    /// Against a cluster, the live objects and the dry runs come from the replies.
    pub fn against_cluster(
        desired: Parts,
        previous: Option<Parts>,
        cluster_state: Option<Parts>,
        default_namespace: Option<String>,
    ) -> Self {
        Self {
            desired,
            live: None,
            dry_run: None,
            previous,
            cluster_state,
            default_namespace,
        }
    }

    /// Moves the objects into the deploy and lends it the texts, so it can be called only once.
    pub fn take_deploy(&mut self) -> Deploy<'_> {
        let mut deploy = Deploy::new(self.desired.take_input());
        if let Some(live) = &mut self.live {
            deploy = deploy.with_live(live.take_input());
        }
        if let Some(dry_run) = &mut self.dry_run {
            deploy = deploy.with_dry_run(dry_run.take_input());
        }
        if let Some(previous) = &mut self.previous {
            deploy = deploy.with_previous(previous.take_input());
        }
        if let Some(state) = &mut self.cluster_state {
            deploy = deploy.with_cluster_state(state.take_input());
        }
        if let Some(namespace) = self.default_namespace.take() {
            deploy = deploy.with_default_namespace(namespace);
        }
        deploy
    }
}

/// The texts and objects of one argument, in order.
pub(crate) struct Parts(Vec<Part>);

struct Part {
    /// The name of a text in messages and ranges, usually its file.
    source: Option<String>,
    content: Content,
}

enum Content {
    Object(Tape),
    Text(PyBackedStr),
    Bytes(PyBackedBytes),
    /// Holds the reason.
    Unreadable(String),
}

impl FromPyObject<'_, '_> for Parts {
    type Error = PyErr;

    fn extract(argument: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        static TAKE_APART: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let mut parts = Self(Vec::new());
        let mut recorder = Recorder::new();
        if is_plain_object(&argument)? {
            parts.push_recording(recorder.record(&argument)?);
            return Ok(parts);
        }
        if let Some(text) = as_plain_text(&argument) {
            parts.push(None, Content::Text(text));
            return Ok(parts);
        }
        let take_apart = TAKE_APART.import(argument.py(), "kubedelta._inputs", "parts")?;
        for part in take_apart.call1((argument,))?.try_iter()? {
            // These are the fields of `kubedelta._inputs.Part`.
            let (source, value, problem): (_, Bound<'_, PyAny>, _) = part?.extract()?;
            if let Some(problem) = problem {
                parts.push(source, Content::Unreadable(problem));
            } else if let Some(text) = as_text(&value) {
                parts.push(source, text);
            } else {
                parts.push_object(&mut recorder, &value)?;
            }
        }
        Ok(parts)
    }
}

impl Parts {
    /// Moves the objects into the input and lends it the texts, so it can be called only once.
    pub fn take_input(&mut self) -> Input<'_> {
        let mut input = Input::new();
        for Part { source, content } in &mut self.0 {
            let source = source.as_deref();
            match content {
                Content::Object(tape) => ffi::push_tape(&mut input, take(tape)),
                Content::Text(text) => input.push_text(source, &**text),
                // `push_bytes` would copy them.
                Content::Bytes(bytes) => match ffi::decode(bytes) {
                    Ok(text) => input.push_text(source, text),
                    Err(problem) => input.push_unreadable(source, problem.to_string()),
                },
                Content::Unreadable(problem) => input.push_unreadable(source, take(problem)),
            }
        }
        input
    }

    /// A `List` that cannot be recorded whole is tried item by item, so a bad item loses no other.
    fn push_object(&mut self, recorder: &mut Recorder, object: &Bound<'_, PyAny>) -> PyResult<()> {
        let whole = record_compactly(recorder, object)?;
        if let Recording::Unreadable(_) = whole {
            let inputs = object.py().import("kubedelta._inputs")?;
            let pieces: Vec<Bound<'_, PyAny>> =
                inputs.call_method1("split_list", (object,))?.extract()?;
            if !pieces.is_empty() {
                for piece in pieces {
                    self.push_recording(record_compactly(recorder, &piece)?);
                }
                return Ok(());
            }
        }
        self.push_recording(whole);
        Ok(())
    }

    fn push_recording(&mut self, recording: Recording) {
        match recording {
            Recording::Whole(tape) => self.push(None, Content::Object(tape)),
            Recording::Unreadable(problem) => self.push(None, Content::Unreadable(problem)),
        }
    }

    fn push(&mut self, source: Option<String>, content: Content) {
        self.0.push(Part { source, content });
    }
}

/// A new tape has room for a typical object, which adds up where there are very many small ones.
/// A copy of it has no spare room.
fn record_compactly(recorder: &mut Recorder, object: &Bound<'_, PyAny>) -> PyResult<Recording> {
    let mut recording = recorder.record(object)?;
    if let Recording::Whole(tape) = &mut recording {
        *tape = tape.clone();
    }
    Ok(recording)
}

/// Whether this is one Kubernetes object in the API's spelling, which needs no taking apart.
fn is_plain_object(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    let Ok(map) = value.cast_exact::<PyDict>() else {
        return Ok(false);
    };
    let py = value.py();
    Ok(map.contains(intern!(py, "apiVersion"))?
        && !map.contains(intern!(py, "items"))?
        && !map.contains(intern!(py, "api_version"))?)
}

/// A `str` that is within the limit, and has a line break and so is no file's name.
fn as_plain_text(value: &Bound<'_, PyAny>) -> Option<PyBackedStr> {
    let text = value.cast_exact::<PyString>().ok()?;
    if text.len().ok()? > MAX_TEXT_BYTES {
        return None;
    }
    let text = PyBackedStr::try_from(text.clone()).ok()?;
    text.contains('\n').then_some(text)
}

/// `None` for anything but `str` and `bytes`.
fn as_text(value: &Bound<'_, PyAny>) -> Option<Content> {
    if let Ok(bytes) = value.cast::<PyBytes>() {
        return Some(Content::Bytes(bytes.clone().into()));
    }
    let text = value.cast::<PyString>().ok()?;
    Some(match text.clone().try_into() {
        Ok(text) => Content::Text(text),
        Err(_) => Content::Unreadable(format!("the text {}", walk::LONE_SURROGATE)),
    })
}

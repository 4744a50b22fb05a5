//! One pass over a Python object, which copies it to a tape or says what JSON cannot hold.

use kubedelta::Tape;
use kubedelta::limits::MAX_DEPTH;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};

/// Shared references, as YAML aliases become, let a small object stand for a huge one.
const MAX_VALUES: usize = 5_000_000;
const MAX_STRING_BYTES: usize = 128 << 20;

/// Steps of a path that a message shows.
const SHOWN_STEPS: usize = 12;

pub(crate) const LONE_SURROGATE: &str = "holds a lone surrogate, which is not valid Unicode";

/// The tape, or why the object cannot be read. Only an exception such as `KeyboardInterrupt` is raised.
pub(crate) fn record(object: &Bound<'_, PyAny>) -> PyResult<Result<Tape, String>> {
    let mut walk = Walk {
        tape: Tape::new(),
        values: 0,
        string_bytes: 0,
    };
    match walk.value(object, 0).map_err(|fault| *fault) {
        Ok(()) => Ok(Ok(walk.tape)),
        Err(Fault::Interrupted(error)) => Err(error),
        Err(Fault::Unreadable { problem, steps }) => {
            let mut path: String = steps
                .iter()
                .rev()
                .take(SHOWN_STEPS)
                .map(String::as_str)
                .collect();
            path.extend((steps.len() > SHOWN_STEPS).then_some('…'));
            let place = if path.is_empty() { "it" } else { &path };
            Ok(Err(format!(
                "{}: {place} {problem}",
                title(object).unwrap_or_else(|_| "an object".into())
            )))
        }
    }
}

fn title(object: &Bound<'_, PyAny>) -> PyResult<String> {
    object
        .py()
        .import("kubedelta._inputs")?
        .call_method1("title", (object,))?
        .extract()
}

enum Fault {
    /// `steps` lead from the value up to the root. The value is never quoted, since it may be secret.
    Unreadable {
        problem: String,
        steps: Vec<String>,
    },
    Interrupted(PyErr),
}

/// Boxed to keep the result of a sound value small.
type Walked = Result<(), Box<Fault>>;

#[cold]
fn unreadable(problem: impl Into<String>) -> Box<Fault> {
    Box::new(Fault::Unreadable {
        problem: problem.into(),
        steps: Vec::new(),
    })
}

#[cold]
fn under(step: String, mut fault: Box<Fault>) -> Box<Fault> {
    if let Fault::Unreadable { steps, .. } = &mut *fault {
        steps.push(step);
    }
    fault
}

#[cold]
fn raised(py: Python<'_>, error: PyErr) -> Box<Fault> {
    if error.is_instance_of::<PyException>(py) {
        unreadable(format!("cannot be read: {}", error.value(py)))
    } else {
        Box::new(Fault::Interrupted(error))
    }
}

struct Walk {
    tape: Tape,
    values: usize,
    string_bytes: usize,
}

impl Walk {
    /// Exact types come first, since telling them costs no call into Python.
    fn value(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> Walked {
        if value.is_exact_instance_of::<PyString>()
            && let Ok(text) = value.cast_exact()
        {
            self.string(text)
        } else if let Ok(map) = value.cast_exact::<PyDict>() {
            self.map(map, depth)
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            self.list(list, depth)
        } else {
            self.other(value, depth)
        }
    }

    #[inline]
    fn string(&mut self, text: &Bound<'_, PyString>) -> Walked {
        let text = text.to_str().map_err(|_| unreadable(LONE_SURROGATE))?;
        self.string_bytes += text.len();
        if self.string_bytes > MAX_STRING_BYTES {
            return Err(unreadable(format!(
                "takes the object past the limit of {MAX_STRING_BYTES} bytes"
            )));
        }
        self.tape.string(text);
        Ok(())
    }

    fn enter(&mut self, children: usize, depth: usize) -> Walked {
        self.values += children;
        if depth > MAX_DEPTH {
            Err(unreadable(format!(
                "contains itself, or is nested past the limit of {MAX_DEPTH} levels"
            )))
        } else if self.values > MAX_VALUES {
            Err(unreadable(format!(
                "takes the object past the limit of {MAX_VALUES} values"
            )))
        } else {
            Ok(())
        }
    }

    fn list(&mut self, list: &Bound<'_, PyList>, depth: usize) -> Walked {
        let len = list.len();
        self.enter(len, depth)?;
        self.tape.list(len);
        for index in 0..len {
            let item = list
                .get_item(index)
                .map_err(|error| raised(list.py(), error))?;
            self.value(&item, depth + 1)
                .map_err(|fault| under(format!("[{index}]"), fault))?;
        }
        Ok(())
    }

    fn map(&mut self, map: &Bound<'_, PyDict>, depth: usize) -> Walked {
        let len = map.len();
        self.enter(len, depth)?;
        self.tape.map(len);
        // Managed fields hold a great many empty maps.
        if len == 0 {
            return Ok(());
        }
        for (key, value) in map.iter().take(len) {
            match key.cast_exact::<PyString>() {
                Ok(text) => self.string(text)?,
                Err(_) => self.other_key(&key, map)?,
            }
            self.value(&value, depth + 1)
                .map_err(|fault| under(format!(".{key}"), fault))?;
        }
        Ok(())
    }

    /// YAML loaders make numbers and booleans of keys that kubectl turns into strings, such as a port.
    #[cold]
    fn other_key(&mut self, key: &Bound<'_, PyAny>, map: &Bound<'_, PyDict>) -> Walked {
        if let Ok(text) = key.cast::<PyString>() {
            return self.string(text);
        }
        let text = match (key.cast::<PyBool>(), key.extract::<i64>()) {
            (Ok(flag), _) => flag.is_true().to_string(),
            (_, Ok(number)) => number.to_string(),
            _ => return Err(unreadable("has a key that is not a string; quote it")),
        };
        if map
            .contains(&text)
            .map_err(|error| raised(map.py(), error))?
        {
            return Err(unreadable(format!(
                "has the key {text} twice, with and without quotes"
            )));
        }
        self.tape.string(&text);
        Ok(())
    }

    fn other(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> Walked {
        static SIMPLIFY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if let Ok(flag) = value.cast_exact::<PyBool>() {
            self.tape.bool(flag.is_true());
        } else if value.is_none() {
            self.tape.null();
        } else if value.is_instance_of::<PyInt>() {
            self.tape.int(
                value
                    .extract()
                    .map_err(|_| unreadable("is an integer that does not fit in 64 bits"))?,
            );
        } else if let Ok(number) = value.cast::<PyFloat>() {
            let finite = Some(number.value()).filter(|number| number.is_finite());
            self.tape.float(
                finite.ok_or_else(|| unreadable("is NaN or infinite, which JSON cannot hold"))?,
            );
        } else if let Ok(text) = value.cast::<PyString>() {
            return self.string(text);
        } else {
            let py = value.py();
            let simpler = SIMPLIFY
                .import(py, "kubedelta._inputs", "simplify")
                .and_then(|call| call.call1((value,)));
            return self.value(&simpler.map_err(|error| raised(py, error))?, depth);
        }
        Ok(())
    }
}

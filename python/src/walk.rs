//! One pass over a Python object, which copies it to a tape or says what JSON cannot hold.

use kubedelta::ffi::Tape;
use kubedelta::limits::MAX_DEPTH;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};

/// Shared references, as YAML aliases become, let a small object stand for a huge one.
/// So the objects of one argument share a limit. `npm/src/tape.ts` has the same.
const SHARED: Amount = Amount {
    keys_and_values: 1 << 24,
    string_bytes: 1 << 28,
};
/// Once that is used up, each may still be as large as any that a server holds.
const OWN: Amount = Amount {
    keys_and_values: 1 << 19,
    string_bytes: 1 << 23,
};

/// Steps of a path that a message shows.
const SHOWN_STEPS: usize = 12;

pub(crate) const LONE_SURROGATE: &str = "holds a lone surrogate, which is not valid Unicode";
const CHANGED: &str = "changed while it was being read";

pub(crate) enum Recording {
    Whole(Tape),
    /// Holds the message, which names the object and the field.
    Unreadable(String),
}

/// Records the objects of one argument.
pub(crate) struct Recorder {
    /// What its objects may still hold between them.
    left: Amount,
}

#[derive(Clone, Copy)]
struct Amount {
    keys_and_values: usize,
    string_bytes: usize,
}

impl Recorder {
    pub fn new() -> Self {
        Self { left: SHARED }
    }

    /// Raises only an exception that is no fault of the object, such as `KeyboardInterrupt`.
    pub fn record(&mut self, object: &Bound<'_, PyAny>) -> PyResult<Recording> {
        let left = &mut self.left;
        let mut walk = Walk {
            tape: Tape::new(),
            keys_and_values: 1,
            string_bytes: 0,
            limit: Amount {
                keys_and_values: left.keys_and_values.max(OWN.keys_and_values),
                string_bytes: left.string_bytes.max(OWN.string_bytes),
            },
        };
        let walked = walk.value(object, 0);
        left.keys_and_values = left.keys_and_values.saturating_sub(walk.keys_and_values);
        left.string_bytes = left.string_bytes.saturating_sub(walk.string_bytes);
        let Err(fault) = walked else {
            return Ok(Recording::Whole(walk.tape));
        };
        match *fault {
            Fault::Interrupted(error) => Err(error),
            Fault::Unreadable { problem, steps } => {
                // Naming the object runs the user's code again, which may fail again.
                let title = title(object).unwrap_or_else(|_| "an object".into());
                let message = format!("{title}: {} {problem}", path_of(&steps));
                Ok(Recording::Unreadable(message))
            }
        }
    }
}

fn path_of(steps: &[String]) -> String {
    if steps.is_empty() {
        return "it".into();
    }
    let mut path = String::new();
    for step in steps.iter().rev().take(SHOWN_STEPS) {
        path.push_str(step);
    }
    if steps.len() > SHOWN_STEPS {
        path.push('…');
    }
    path
}

fn title(object: &Bound<'_, PyAny>) -> PyResult<String> {
    object
        .py()
        .import("kubedelta._inputs")?
        .call_method1("title", (object,))?
        .extract()
}

enum Fault {
    /// `steps` lead from the value up to the root. The value is never quoted, since it may be
    /// secret.
    Unreadable {
        problem: String,
        steps: Vec<String>,
    },
    Interrupted(PyErr),
}

/// The fault is boxed to keep the result small, since nearly every value is sound.
type Walked = Result<(), Box<Fault>>;

#[cold]
fn unreadable(problem: impl Into<String>) -> Box<Fault> {
    Box::new(Fault::Unreadable {
        problem: problem.into(),
        steps: Vec::new(),
    })
}

#[cold]
fn past_limit(limit: usize, unit: &str) -> Box<Fault> {
    unreadable(format!("takes the input past the limit of {limit} {unit}"))
}

/// Adds the step by which the walk came to the fault.
#[cold]
fn under(step: String, mut fault: Box<Fault>) -> Box<Fault> {
    if let Fault::Unreadable { steps, .. } = &mut *fault {
        steps.push(step);
    }
    fault
}

/// What the user's own code raised is a fault of the object, unless it is an interrupt.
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
    keys_and_values: usize,
    string_bytes: usize,
    limit: Amount,
}

impl Walk {
    /// Exact types come first, since recognising them costs no call into Python.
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
        if self.string_bytes > self.limit.string_bytes {
            return Err(past_limit(SHARED.string_bytes, "bytes"));
        }
        self.tape.string(text);
        Ok(())
    }

    /// Checks the limits before a list or a map is walked.
    fn enter(&mut self, keys_and_values: usize, depth: usize) -> Walked {
        self.keys_and_values += keys_and_values;
        if depth >= MAX_DEPTH {
            Err(unreadable(format!(
                "contains itself, or is nested past the limit of {MAX_DEPTH} levels"
            )))
        } else if self.keys_and_values > self.limit.keys_and_values {
            Err(past_limit(SHARED.keys_and_values, "keys and values"))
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
        self.enter(2 * len, depth)?;
        self.tape.map(len);
        // Managed fields hold a great many empty maps.
        if len == 0 {
            return Ok(());
        }
        let mut entries = map.iter();
        for _ in 0..len {
            // Converting a value can run Python code and so let another thread change the dict,
            // on which pyo3's iterator would panic.
            if map.len() != len {
                return Err(unreadable(CHANGED));
            }
            let (key, value) = entries.next().ok_or_else(|| unreadable(CHANGED))?;
            match key.cast_exact::<PyString>() {
                Ok(text) => self.string(text)?,
                Err(_) => self.other_key(&key, map)?,
            }
            self.value(&value, depth + 1)
                .map_err(|fault| under(format!(".{key}"), fault))?;
        }
        Ok(())
    }

    /// YAML loaders make numbers and booleans of some keys, such as a port. kubectl turns those
    /// into strings.
    #[cold]
    fn other_key(&mut self, key: &Bound<'_, PyAny>, map: &Bound<'_, PyDict>) -> Walked {
        if let Ok(text) = key.cast::<PyString>() {
            return self.string(text);
        }
        let text = if let Ok(flag) = key.cast::<PyBool>() {
            flag.is_true().to_string()
        } else if let Ok(number) = key.extract::<i64>() {
            number.to_string()
        } else {
            return Err(unreadable("has a key that is not a string; quote it"));
        };
        let is_repeated = map.contains(&text);
        if is_repeated.map_err(|error| raised(map.py(), error))? {
            return Err(unreadable(format!(
                "has the key {text} twice, with and without quotes"
            )));
        }
        self.tape.string(&text);
        Ok(())
    }

    /// As on the server, an integer that does not fit in 64 bits is a float.
    fn integer(&mut self, integer: &Bound<'_, PyAny>) -> Walked {
        if let Ok(integer) = integer.extract() {
            self.tape.int(integer);
        } else if let Ok(float) = integer.extract() {
            self.tape.float(float);
        } else {
            return Err(unreadable("is an integer too large even for a float"));
        }
        Ok(())
    }

    /// Scalars other than a plain string, and whatever `kubedelta._inputs.simplify` can convert.
    fn other(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> Walked {
        static SIMPLIFY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if let Ok(flag) = value.cast_exact::<PyBool>() {
            self.tape.bool(flag.is_true());
        } else if value.is_none() {
            self.tape.null();
        } else if value.is_instance_of::<PyInt>() {
            self.integer(value)?;
        } else if let Ok(float) = value.cast::<PyFloat>() {
            if !float.value().is_finite() {
                return Err(unreadable("is NaN or infinite, which JSON cannot hold"));
            }
            self.tape.float(float.value());
        } else if let Ok(text) = value.cast::<PyString>() {
            self.string(text)?;
        } else {
            let py = value.py();
            let simpler = SIMPLIFY
                .import(py, "kubedelta._inputs", "simplify")
                .and_then(|simplify| simplify.call1((value,)))
                .map_err(|error| raised(py, error))?;
            self.value(&simpler, depth)?;
        }
        Ok(())
    }
}

//! A session, whose other half is `kubedelta._session`.

use std::sync::Mutex;

use kubedelta::{Reply, Slot};
use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};

use crate::input::Parts;
use crate::{Differ, Error, Report, raise, run};

/// It holds `None` once it is closed.
#[pyclass(frozen, module = "kubedelta._native")]
pub(crate) struct Session(Mutex<Option<kubedelta::Session>>);

#[pymethods]
impl Session {
    #[new]
    fn new(differ: &Differ, default_namespace: Option<String>) -> Self {
        let session = differ.0.session();
        Self(Mutex::new(Some(match default_namespace {
            Some(namespace) => session.with_default_namespace(namespace),
            None => session,
        })))
    }

    fn set(&self, py: Python<'_>, slot: &str, name: &str, mut input: Parts) -> PyResult<()> {
        let slot: Slot = slot.parse().map_err(raise)?;
        self.with(py, |session| session.set(slot, name, input.take_input()))?
            .map_err(raise)
    }

    fn delete(&self, py: Python<'_>, slot: &str, name: &str) -> PyResult<bool> {
        let slot: Slot = slot.parse().map_err(raise)?;
        self.with(py, |session| session.delete(slot, name))
    }

    fn set_replies(&self, replies: &Bound<'_, PyAny>) -> PyResult<()> {
        let given: Option<Vec<Reply>> = depythonize(replies)?;
        self.with(replies.py(), |session| session.set_replies(given))
    }

    fn requests<'py>(&self, py: Python<'py>, dry_run: bool) -> PyResult<Bound<'py, PyAny>> {
        let requests = self.with(py, |session| session.requests(dry_run))?;
        Ok(pythonize(py, &requests)?)
    }

    fn diff(&self, py: Python<'_>) -> PyResult<Report> {
        self.with(py, |session| Report(session.diff().clone()))
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        run(py, || match self.0.lock() {
            Ok(mut session) => *session = None,
            Err(poisoned) => *poisoned.into_inner() = None,
        })
    }
}

impl Session {
    /// Threads take turns, and wait without the GIL.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut kubedelta::Session) -> T + Send,
    ) -> PyResult<T> {
        let outcome = run(py, || match self.0.lock() {
            Ok(mut session) => session.as_mut().map(work).ok_or("the session is closed"),
            Err(_) => Err("the session was lost when a call was abandoned; start a new one"),
        });
        outcome?.map_err(Error::new_err)
    }
}

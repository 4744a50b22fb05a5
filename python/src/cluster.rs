//! A diff against a cluster, whose requests `kubedelta._cluster` sends.

use std::sync::Mutex;
use std::time::Duration;

use kubedelta::ffi;
use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};

use crate::input::{DeployArguments, Parts};
use crate::{Differ, Error, Report, raise, run};

/// All times are in seconds.
#[pyclass(frozen, module = "kubedelta._native")]
pub(crate) struct ClusterDiff(Mutex<ffi::ClusterDiff>);

#[pymethods]
impl ClusterDiff {
    #[new]
    fn new(
        differ: &Bound<'_, Differ>,
        desired: Parts,
        previous: Option<Parts>,
        cluster_state: Option<Parts>,
        default_namespace: Option<String>,
        dry_run: bool,
        retry_timeout: f64,
    ) -> PyResult<Self> {
        let (py, differ) = (differ.py(), differ.get());
        let mut arguments =
            DeployArguments::against_cluster(desired, previous, cluster_state, default_namespace);
        run(py, || {
            let (deploy, timeout) = (arguments.take_deploy(), duration(retry_timeout));
            Self(ffi::ClusterDiff::new(&differ.0, &deploy, dry_run, timeout).into())
        })
    }

    fn next_round<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let requests = self.with(py, ffi::ClusterDiff::next_round)?;
        Ok(pythonize(py, &requests.map_err(raise)?)?)
    }

    fn receive(
        &self,
        position: usize,
        attempt: &Bound<'_, PyAny>,
        elapsed: f64,
    ) -> PyResult<Option<f64>> {
        let (py, attempt) = (attempt.py(), depythonize(attempt)?);
        let delay = self.with(py, |diff| {
            diff.receive(position, attempt, duration(elapsed))
        })?;
        Ok(delay.map_err(raise)?.map(|delay| delay.as_secs_f64()))
    }

    fn report(&self, py: Python<'_>) -> PyResult<Report> {
        self.with(py, |diff| Report(diff.report()))
    }
}

impl ClusterDiff {
    /// Threads take turns, and wait without the GIL.
    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut ffi::ClusterDiff) -> T + Send,
    ) -> PyResult<T> {
        let outcome = run(py, || self.0.lock().ok().map(|mut diff| work(&mut diff)))?;
        outcome.ok_or_else(|| Error::new_err("the diff was lost when a call was abandoned"))
    }
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX)
}

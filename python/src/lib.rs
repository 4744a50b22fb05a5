//! `kubedelta._native` converts arguments, releases the GIL and calls the core. Users meet only
//! the Python package around it.

mod cluster;
mod input;
mod session;
mod walk;

use std::panic::{AssertUnwindSafe, catch_unwind};

use kubedelta::render::Spelling;
use kubedelta::{Change, Options, Reply, Resource, ffi, render};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};

use self::input::{DeployArguments, Parts};

pyo3::import_exception!(kubedelta._errors, Error);

fn raise(error: kubedelta::Error) -> PyErr {
    let raised = Error::new_err(ffi::describe(&error, Spelling::SnakeCase));
    let kubedelta::Error::Options(fault) = &error else {
        return raised;
    };
    let keyword = |option: &String| ffi::name_of(option, Spelling::SnakeCase);
    let keywords: Vec<_> = fault.options().iter().map(keyword).collect();
    let outcome = Python::attach(|py| raised.value(py).setattr("options", keywords));
    outcome.err().unwrap_or(raised)
}

/// Runs the core without the GIL. Should it panic, which it does for lack of memory, pyo3 would
/// raise an exception that `except Exception` does not catch.
fn run<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    py.detach(|| catch_unwind(AssertUnwindSafe(work)).ok())
        .ok_or_else(|| {
            PyRuntimeError::new_err("the call was abandoned, most likely for lack of memory")
        })
}

fn parse_options(json: &str) -> PyResult<serde_json::Value> {
    ffi::from_json(json).map_err(|error| raise(ffi::options_error(error.to_string())))
}

#[pyclass(frozen, module = "kubedelta._native")]
struct Differ(kubedelta::Differ);

#[pymethods]
impl Differ {
    #[new]
    fn new(py: Python<'_>, options: &str) -> PyResult<Self> {
        run(py, || {
            let options = Options::from_value(parse_options(options)?).map_err(raise)?;
            Ok(Self(kubedelta::Differ::new(options).map_err(raise)?))
        })?
    }

    fn diff(
        &self,
        py: Python<'_>,
        desired: Parts,
        live: Option<Parts>,
        dry_run: Option<Parts>,
        previous: Option<Parts>,
        cluster_state: Option<Parts>,
    ) -> PyResult<Report> {
        let mut arguments = DeployArguments {
            desired,
            live,
            dry_run,
            previous,
            cluster_state,
            default_namespace: None,
        };
        run(py, || Report(self.0.diff_deploy(&arguments.take_deploy())))
    }

    fn normalize<'py>(&self, py: Python<'py>, mut objects: Parts) -> PyResult<Bound<'py, PyAny>> {
        let normalized = run(py, || self.0.normalize(objects.take_input()))?;
        Ok(pythonize(py, &normalized.map_err(raise)?)?)
    }

    fn requests<'py>(
        &self,
        desired: Parts,
        previous: Option<Parts>,
        cluster_state: Option<Parts>,
        default_namespace: Option<String>,
        replies: &Bound<'py, PyAny>,
        dry_run: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = replies.py();
        let replies: Vec<Reply> = depythonize(replies)?;
        let mut arguments =
            DeployArguments::against_cluster(desired, previous, cluster_state, default_namespace);
        let requests = run(py, || {
            let deploy = arguments.take_deploy();
            self.0.deploy_requests(&deploy, &replies, dry_run)
        })?;
        Ok(pythonize(py, &requests)?)
    }

    fn diff_replies(
        &self,
        desired: Parts,
        previous: Option<Parts>,
        cluster_state: Option<Parts>,
        default_namespace: Option<String>,
        replies: &Bound<'_, PyAny>,
    ) -> PyResult<Report> {
        let py = replies.py();
        let replies: Vec<Reply> = depythonize(replies)?;
        let mut arguments =
            DeployArguments::against_cluster(desired, previous, cluster_state, default_namespace);
        let report = run(py, || {
            let deploy = arguments.take_deploy();
            self.0.diff_deploy_replies(&deploy, &replies)
        })?;
        Ok(Report(report))
    }
}

/// Stays in Rust until someone asks for its resources, so that reading the verdict costs nothing.
#[pyclass(frozen, eq, module = "kubedelta._native")]
#[derive(PartialEq)]
struct Report(kubedelta::Report);

#[pymethods]
impl Report {
    #[new]
    fn new(py: Python<'_>, json: &str) -> PyResult<Self> {
        let report = run(py, || kubedelta::Report::from_json(json))?;
        Ok(Self(report.map_err(raise)?))
    }

    #[getter]
    fn format_version(&self) -> u32 {
        self.0.format_version
    }

    #[getter]
    fn ok(&self) -> bool {
        self.0.ok
    }

    #[getter]
    fn changed(&self) -> bool {
        self.0.changed
    }

    #[getter]
    fn kubernetes_version(&self) -> Option<&str> {
        self.0.kubernetes_version.as_deref()
    }

    #[getter]
    fn secrets_revealed(&self) -> bool {
        self.0.secrets_revealed
    }

    #[getter]
    fn left_out(&self) -> Vec<String> {
        self.0.left_out.clone()
    }

    #[getter]
    fn unchecked<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0.unchecked)?)
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0)?)
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        py.detach(|| self.0.to_json()).map_err(raise)
    }

    fn summary(&self) -> String {
        render::summary(&self.0)
    }

    fn matching<'py>(&self, py: Python<'py>, codes: Vec<String>) -> PyResult<Bound<'py, PyAny>> {
        let codes: Result<Vec<_>, _> = codes.iter().map(|code| code.parse()).collect();
        Ok(pythonize(py, &self.0.matching(&codes.map_err(raise)?))?)
    }

    fn manifests_to_apply<'py>(
        &self,
        py: Python<'py>,
        changed_only: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let manifests = self.0.manifests_to_apply(changed_only);
        Ok(pythonize(py, &manifests.map_err(raise)?)?)
    }

    fn render(&self, py: Python<'_>, format: &str, options: &str) -> PyResult<String> {
        let options = render::Options::from_value(parse_options(options)?).map_err(raise)?;
        let format = format.parse().map_err(raise)?;
        run(py, || render::report(&self.0, format, &options))?.map_err(raise)
    }
}

#[pyfunction]
fn load(py: Python<'_>, mut objects: Parts) -> PyResult<Bound<'_, PyAny>> {
    let loaded = run(py, || kubedelta::load(objects.take_input()))?;
    Ok(pythonize(py, &loaded.map_err(raise)?)?)
}

#[pyfunction]
fn upgrade_resource<'py>(resource: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let upgraded = ffi::upgrade_resource(depythonize(resource)?);
    Ok(pythonize(resource.py(), &upgraded)?)
}

#[pyfunction]
fn escape_controls(text: &str) -> String {
    ffi::escape_controls(text)
}

#[pyfunction]
fn sides(resource: &Bound<'_, PyAny>) -> PyResult<(String, String)> {
    let (py, resource) = (resource.py(), depythonize(resource)?);
    let sides = run(py, || render::sides(&resource))?.map_err(raise)?;
    Ok((sides.before, sides.after))
}

#[pyfunction]
fn explain(change: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(render::explain(&depythonize(change)?))
}

#[pyfunction]
fn is_under(change: &Bound<'_, PyAny>, path: &str) -> PyResult<bool> {
    depythonize::<Change>(change)?.is_under(path).map_err(raise)
}

#[pyfunction]
fn explain_changes(resource: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    let resource: Resource = depythonize(resource)?;
    let explain = |change| render::explain_in(&resource, change);
    Ok(resource.changes.iter().map(explain).collect())
}

#[pyfunction]
fn to_yaml(py: Python<'_>, json: &str) -> PyResult<String> {
    let value = ffi::from_json(json).map_err(|error| Error::new_err(error.to_string()))?;
    run(py, || render::yaml(&value))
}

#[pyfunction]
fn decode(bytes: &[u8]) -> PyResult<String> {
    Ok(ffi::decode(bytes).map_err(raise)?.into_owned())
}

#[pyfunction]
fn nearest(word: &str, candidates: Vec<String>) -> Option<String> {
    ffi::nearest(word, candidates.iter().map(String::as_str)).map(Into::into)
}

#[pyfunction]
fn model_type(class_name: &str) -> Option<(String, String)> {
    ffi::model_type(class_name)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::cluster::ClusterDiff;
    #[pymodule_export]
    use super::session::Session;
    #[pymodule_export]
    use super::{
        Differ, Report, decode, escape_controls, explain, explain_changes, is_under, load,
        model_type, nearest, sides, to_yaml, upgrade_resource,
    };

    #[pymodule_export]
    const MAX_TEXT_BYTES: usize = kubedelta::limits::MAX_TEXT_BYTES;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

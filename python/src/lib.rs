//! `kubedelta._native`: converts arguments, releases the GIL and calls the core. Users meet the package around it.

mod input;
mod walk;

use kubedelta::render;
use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};

use self::input::Parts;

pyo3::import_exception!(kubedelta._errors, Error);

fn raise(error: kubedelta::Error) -> PyErr {
    Error::new_err(error.to_string())
}

fn parse_options(json: &str) -> PyResult<serde_json::Value> {
    serde_json::from_str(json).map_err(|error| raise(kubedelta::Error::Options(error.to_string())))
}

#[pyclass(frozen, module = "kubedelta._native")]
struct Differ(kubedelta::Differ);

#[pymethods]
impl Differ {
    #[new]
    fn new(py: Python<'_>, options: &str) -> PyResult<Self> {
        py.detach(|| {
            let options = kubedelta::Options::from_value(parse_options(options)?);
            options
                .and_then(kubedelta::Differ::new)
                .map(Self)
                .map_err(raise)
        })
    }

    #[getter]
    fn namespace(&self) -> Option<&str> {
        self.0.namespace()
    }

    fn diff(
        &self,
        py: Python<'_>,
        mut desired: Parts,
        mut live: Parts,
        mut dry_run: Parts,
    ) -> Report {
        Report(py.detach(|| {
            self.0
                .diff_with_dry_run(desired.input(), live.input(), dry_run.input())
        }))
    }

    fn normalize<'py>(&self, py: Python<'py>, mut objects: Parts) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(
            py,
            &py.detach(|| self.0.normalize(objects.input()))
                .map_err(raise)?,
        )?)
    }

    fn requests<'py>(
        &self,
        mut desired: Parts,
        replies: &Bound<'py, PyAny>,
        dry_run: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, replies): (_, Vec<kubedelta::Reply>) = (replies.py(), depythonize(replies)?);
        Ok(pythonize(
            py,
            &py.detach(|| self.0.requests(desired.input(), &replies, dry_run)),
        )?)
    }

    fn diff_replies(&self, mut desired: Parts, replies: &Bound<'_, PyAny>) -> PyResult<Report> {
        let (py, replies): (_, Vec<kubedelta::Reply>) = (replies.py(), depythonize(replies)?);
        Ok(Report(
            py.detach(|| self.0.diff_replies(desired.input(), &replies)),
        ))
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
        py.detach(|| kubedelta::Report::from_json(json))
            .map(Self)
            .map_err(raise)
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

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0)?)
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        py.detach(|| serde_json::to_string(&self.0))
            .map_err(|error| Error::new_err(error.to_string()))
    }

    fn summary(&self) -> String {
        render::summary(&self.0)
    }

    fn render(&self, py: Python<'_>, format: &str, options: &str) -> PyResult<String> {
        let options = render::Options::from_value(parse_options(options)?).map_err(raise)?;
        py.detach(|| render::report(&self.0, format.parse()?, &options))
            .map_err(raise)
    }
}

#[pyfunction]
fn load(py: Python<'_>, mut objects: Parts) -> PyResult<Bound<'_, PyAny>> {
    Ok(pythonize(
        py,
        &py.detach(|| kubedelta::load(objects.input()))
            .map_err(raise)?,
    )?)
}

#[pyfunction]
fn sides(resource: &Bound<'_, PyAny>) -> PyResult<(String, String)> {
    let sides = render::sides(&depythonize(resource)?).map_err(raise)?;
    Ok((sides.before, sides.after))
}

#[pyfunction]
fn explain(change: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(render::explain(&depythonize(change)?))
}

#[pyfunction]
fn to_yaml(json: &str) -> PyResult<String> {
    Ok(render::yaml(
        &serde_json::from_str(json).map_err(|error| Error::new_err(error.to_string()))?,
    ))
}

#[pyfunction]
fn decode(bytes: &[u8]) -> PyResult<String> {
    kubedelta::decode(bytes).map(Into::into).map_err(raise)
}

#[pyfunction]
fn model_type(class_name: &str) -> Option<(String, String)> {
    kubedelta::model_type(class_name)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Differ, Report, decode, explain, load, model_type, sides, to_yaml};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

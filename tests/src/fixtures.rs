//! The cases in `tests/fixtures`, one to a file. Rust checks what they expect; Node and Python must give Rust's report.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use kubedelta::{Differ, Options, Report};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fixture {
    pub about: String,
    #[serde(default)]
    pub options: Value,
    pub input: Inputs,
    pub expect: Expectation,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Inputs {
    pub desired: Value,
    #[serde(default)]
    pub live: Value,
    #[serde(default)]
    pub dry_run: Value,
}

/// Of the first resource. Lists of pointers are exact sets, and maps are by pointer.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Expectation {
    pub status: String,
    pub changes: Option<Vec<String>>,
    pub ignored: Option<Vec<String>>,
    pub unmanaged: Option<Vec<String>>,
    pub conflicts: Option<Vec<Value>>,
    #[serde(default)]
    pub causes: BTreeMap<String, String>,
    #[serde(default)]
    pub diagnostics: Vec<String>,
    #[serde(default)]
    pub no_diagnostics: Vec<String>,
    #[serde(default)]
    pub predicted: BTreeMap<String, Value>,
    /// Null stands for a field that must be absent.
    #[serde(default)]
    pub to_apply: BTreeMap<String, Value>,
    /// All that the server stored, less status and bookkeeping.
    pub stored: Option<Value>,
    /// Text that must be nowhere in the report.
    #[serde(default)]
    pub never: Vec<String>,
}

impl Fixture {
    /// The report under the fixture's options, with `objects`.
    pub fn report(&self) -> Report {
        let mut options = Options::from_value(self.options.clone()).expect("valid options");
        options.objects = Some(true);
        let Inputs {
            desired,
            live,
            dry_run,
        } = &self.input;
        Differ::new(options)
            .expect("usable options")
            .diff_with_dry_run(desired, live, dry_run)
    }
}

/// Every fixture, by its file's name.
pub fn all() -> BTreeMap<String, Fixture> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let paths = fs::read_dir(folder)
        .expect("the fixtures folder")
        .map(|entry| entry.expect("an entry").path());
    let read = |path: std::path::PathBuf| {
        let text = fs::read_to_string(&path).expect("a readable fixture");
        let fixture = serde_json::from_str(&text)
            .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        (
            path.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            fixture,
        )
    };
    paths
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "json")
        })
        .map(read)
        .collect()
}

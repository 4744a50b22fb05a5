//! The cases in `tests/fixtures`, one to a file. Rust checks what they expect, and Node and Python
//! must give the same report as Rust.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use kubedelta::{Deploy, Differ, Options, Report};
use serde::{Deserialize, Deserializer};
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
    /// If this key is absent and `previous` is given, the case compares two revisions.
    #[serde(default, deserialize_with = "present")]
    pub live: Option<Value>,
    #[serde(default)]
    pub dry_run: Value,
    #[serde(default, deserialize_with = "present")]
    pub previous: Option<Value>,
    #[serde(default)]
    pub cluster_state: Value,
}

impl Inputs {
    /// The live objects, or null where none are given.
    pub fn live(&self) -> &Value {
        self.live.as_ref().unwrap_or(&Value::Null)
    }
}

/// Tells a JSON `null` from an absent key.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// `statuses`, `diagnostics`, `noDiagnostics`, `unchecked`, `renders` and `never` are about the whole
/// report, and the rest is about its first resource. Lists of pointers are exact sets, and maps are
/// by pointer.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Expectation {
    /// It may be left out only where there are `statuses`.
    pub status: Option<String>,
    /// By `Kind/name`. The status `absent` stands for a resource that the report must not have.
    #[serde(default)]
    pub statuses: BTreeMap<String, String>,
    pub changes: Option<Vec<String>>,
    pub ignored: Option<Vec<String>>,
    pub unmanaged: Option<Vec<String>>,
    pub conflicts: Option<Vec<Value>>,
    /// All its effects, in any order. Each is a code, or `code: message`.
    pub effects: Option<Vec<String>>,
    /// Whether the server or the deployer will refuse it.
    pub refused: Option<bool>,
    /// The `field` of each refusal, as the server names it. It is an exact set.
    pub refused_fields: Option<Vec<String>>,
    #[serde(default)]
    pub causes: BTreeMap<String, String>,
    #[serde(default)]
    pub diagnostics: Vec<String>,
    #[serde(default)]
    pub no_diagnostics: Vec<String>,
    /// The topics of the report's `unchecked`. It is an exact set.
    pub unchecked: Option<Vec<String>>,
    #[serde(default)]
    pub predicted: BTreeMap<String, Value>,
    /// Null stands for a field that must be absent.
    #[serde(default)]
    pub to_apply: BTreeMap<String, Value>,
    /// All that the server stored, less status and bookkeeping.
    pub stored: Option<Value>,
    /// By format, such as `text` or `markdown`: texts that the rendering has, in this order.
    #[serde(default)]
    pub renders: BTreeMap<String, Vec<String>>,
    /// Text that must be nowhere in the report.
    #[serde(default)]
    pub never: Vec<String>,
}

impl Expectation {
    /// Whether anything is expected of the first resource.
    pub fn is_about_a_resource(&self) -> bool {
        self.status.is_some()
            || self.changes.is_some()
            || self.ignored.is_some()
            || self.unmanaged.is_some()
            || self.conflicts.is_some()
            || self.effects.is_some()
            || self.refused.is_some()
            || self.refused_fields.is_some()
            || self.stored.is_some()
            || !self.causes.is_empty()
            || !self.predicted.is_empty()
            || !self.to_apply.is_empty()
    }
}

impl Fixture {
    /// The report under the fixture's options, with `objects`.
    pub fn report(&self) -> Report {
        let mut options = Options::from_value(self.options.clone()).expect("valid options");
        options.objects = Some(true);
        let mut deploy = Deploy::new(&self.input.desired)
            .with_dry_run(&self.input.dry_run)
            .with_cluster_state(&self.input.cluster_state);
        if let Some(live) = &self.input.live {
            deploy = deploy.with_live(live);
        }
        if let Some(previous) = &self.input.previous {
            deploy = deploy.with_previous(previous);
        }
        Differ::new(options)
            .expect("usable options")
            .diff_deploy(&deploy)
    }
}

/// Every fixture, by its file's name.
pub fn all() -> BTreeMap<String, Fixture> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    let mut fixtures = BTreeMap::new();
    for entry in fs::read_dir(folder).expect("the fixtures folder") {
        let entry = entry.expect("an entry");
        let file_name = entry.file_name().into_string().expect("a UTF-8 name");
        let Some(name) = file_name.strip_suffix(".json") else {
            continue;
        };
        let text = fs::read_to_string(entry.path()).expect("a readable fixture");
        let fixture =
            serde_json::from_str(&text).unwrap_or_else(|error| panic!("{file_name}: {error}"));
        fixtures.insert(name.to_owned(), fixture);
    }
    fixtures
}

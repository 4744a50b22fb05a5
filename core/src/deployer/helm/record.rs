//! The Secrets, or ConfigMaps, in which Helm keeps each revision of a release.

use std::io::Read;

use crate::deployer::marks::label;
use crate::deployer::{Owner, Profile};
use crate::input::read::{Document, Role, read_values};
use crate::limits::{MAX_ALIAS_VALUES, MAX_RELEASE_BYTES};
use crate::model::budget::{Work, values_in};
use crate::model::bytes::decode_bytes;
use crate::model::value::{Arena, Value, json, sorted_map};
use crate::report::{Apply, Code, Diagnostic};

/// The revision from which Helm upgrades.
#[derive(Clone, Copy)]
pub struct Revision<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    /// How this revision was applied.
    pub way: Apply,
    /// How the latest revision was applied, which may be a failed one after this.
    pub latest_way: Apply,
    pub is_from_helm_4: bool,
}

impl<'a> Revision<'a> {
    pub fn owner(&self) -> Owner<'a> {
        Owner::Release {
            name: self.name,
            namespace: self.namespace,
        }
    }
}

pub struct OpenRelease<'a> {
    pub revision: Revision<'a>,
    /// The revision's manifests and hooks.
    pub manifests: Vec<Document<'a>>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn is_record(object: Value<'_>) -> bool {
    match object.field("kind").text() {
        "Secret" => object.field("type").text() == "helm.sh/release.v1",
        "ConfigMap" => {
            label(object, "owner") == Some("helm") && object.at("data.release").as_str().is_some()
        }
        _ => false,
    }
}

/// The label selector that lists the records of a release.
pub fn record_selector(release: &str) -> String {
    format!("owner=helm,name={release}")
}

/// Where the records of a release are. Flux can keep them apart from its objects.
pub fn storage_namespace<'a>(profile: &'a Profile, release_namespace: &'a str) -> &'a str {
    let stored_in = profile
        .helm_release
        .as_ref()
        .and_then(|it| it.storage_namespace.as_deref());
    stored_in.unwrap_or(release_namespace)
}

/// The namespace of the records among some documents, if they have just one.
pub fn records_namespace<'a>(documents: &[Document<'a>]) -> Option<&'a str> {
    let records = documents
        .iter()
        .filter(|document| is_record(document.value));
    let mut namespaces = records.map(|record| record.value.at("metadata.namespace").as_str());
    let first = namespaces.next()??;
    namespaces
        .all(|other| other == Some(first))
        .then_some(first)
}

/// A record is named `sh.helm.release.v1.NAME.vNUMBER`.
fn name_and_number(record: Value<'_>) -> (&str, u64) {
    let full_name = record.at("metadata.name").text();
    let rest = full_name.trim_start_matches("sh.helm.release.v1.");
    let (name, number) = rest.rsplit_once(".v").unwrap_or((rest, ""));
    (name, number.parse().unwrap_or(0))
}

/// The name of the release that a record is of.
pub fn release_name(record: Value<'_>) -> &str {
    name_and_number(record).0
}

/// The records of one release. Where its own namespace has none, they may be stored elsewhere.
pub fn records_of<'a>(records: &[Value<'a>], release: Owner<'_>) -> Vec<Value<'a>> {
    let Owner::Release { name, namespace } = release else {
        return Vec::new();
    };
    let mut own: Vec<_> = records.to_vec();
    own.retain(|record| name_and_number(*record).0 == name);
    let namespace_of = |record: &Value<'a>| record.at("metadata.namespace").text();
    let is_spread = own
        .iter()
        .any(|it| own.first().map(namespace_of) != Some(namespace_of(it)));
    if is_spread {
        own.retain(|record| namespace_of(record) == namespace);
    }
    own
}

/// The records of the release that is being deployed, among those that were given as `previous`.
pub fn choose_release<'a>(
    records: &[Value<'a>],
    wanted: Option<Owner<'_>>,
    is_named: bool,
) -> Result<Vec<Value<'a>>, Box<Diagnostic>> {
    if let Some(wanted) = wanted {
        let own = records_of(records, wanted);
        if !own.is_empty() {
            return Ok(own);
        }
        if is_named {
            let message = format!("previous holds records of Helm's, but none of {wanted}");
            return Err(unreadable(
                message,
                "Check the release's name and namespace.",
            ));
        }
    }
    let release_of = |record: &Value<'a>| {
        (
            record.at("metadata.namespace").text(),
            name_and_number(*record).0,
        )
    };
    let first = records.first().map(release_of);
    if records
        .iter()
        .all(|record| Some(release_of(record)) == first)
    {
        return Ok(records.to_vec());
    }
    Err(unreadable(
        "previous holds the records of several Helm releases".into(),
        "Set `release` and `namespace` to say which one is being deployed.",
    ))
}

/// Opens the revision that Helm would upgrade from: the deployed one, or else the latest. This
/// is `None` for a release that was uninstalled. See `Upgrade.prepareUpgrade`.
pub fn open_release<'a>(
    arena: &'a Arena,
    records: &[Value<'a>],
) -> Result<Option<OpenRelease<'a>>, Box<Diagnostic>> {
    let number = |record: &Value<'a>| name_and_number(*record).1;
    let Some(latest) = records.iter().copied().max_by_key(number) else {
        return Ok(None);
    };
    let latest_release = inflate(arena, latest)?;
    let status = latest_release.at("info.status").text();
    if status == "uninstalled" {
        return Ok(None);
    }
    let deployed = records.iter().copied();
    let deployed = deployed.filter(|record| label(*record, "status") == Some("deployed"));
    let current = deployed.max_by_key(number).unwrap_or(latest);
    let release = if current.same(latest) {
        latest_release
    } else {
        inflate(arena, current)?
    };

    let name = name_and_number(current).0;
    let mut diagnostics = Vec::new();
    if status.starts_with("pending") || status == "uninstalling" {
        diagnostics.push(Diagnostic::new(
            Code::DeployRefused,
            format!(
                "revision {} of the release {name} is unfinished, so Helm will refuse to upgrade",
                number(&latest)
            ),
            "Wait for it to finish, or roll back with helm rollback.",
        ));
    } else if !current.same(latest) {
        diagnostics.push(Diagnostic::new(
            Code::StrandedField,
            format!(
                "revision {} of the release {name} failed, and Helm upgrades from revision {}, so \
                 objects and fields that only the failed one added may stay",
                number(&latest),
                number(&current)
            ),
            "Run helm rollback first, which removes them.",
        ));
    }

    let source = arena.alloc_str(&format!("release {name}, revision {}", number(&current)));
    let hooks = release.field("hooks").items().iter().copied();
    let hooks = hooks.filter(|hook| !is_yet_to_be_created(*hook));
    let mut texts = Vec::new();
    for holder in [release].into_iter().chain(hooks) {
        let text = holder.field("manifest").text();
        pay_for_values(arena, current, text)?;
        texts.push(sorted_map(
            arena,
            &[("source", Value::Str(source)), ("text", text.into())],
        ));
    }
    let contents = read_values(arena, &texts, Role::Manifests);
    if let Some(problem) = contents.problems.first() {
        return Err(problem.diagnostic(Code::UnreadableInput).into());
    }
    let way_of = |release: Value<'a>| match release.field("apply_method").text() {
        "ssa" => Apply::Server,
        _ => Apply::Client,
    };
    let revision = Revision {
        name,
        namespace: release.field("namespace").text(),
        way: way_of(release),
        latest_way: way_of(latest_release),
        is_from_helm_4: latest_release.get("apply_method").is_some(),
    };
    Ok(Some(OpenRelease {
        revision,
        manifests: contents.documents,
        diagnostics,
    }))
}

/// Whether a recorded hook did not run, and will leave its object behind when it does. That is so
/// of a `pre-upgrade` hook after an install, whose first run is a change in itself.
fn is_yet_to_be_created(hook: Value<'_>) -> bool {
    let has_run = !hook.at("last_run.phase").text().is_empty();
    let policies = hook.field("delete_policies").items();
    !has_run && !policies.iter().any(|it| it.text() == "hook-succeeded")
}

/// A record holds base64 of gzipped JSON, and a Secret's `data` is base64 once more. No message
/// quotes any of it. See `decodeRelease`.
fn inflate<'a>(arena: &'a Arena, record: Value<'a>) -> Result<Value<'a>, Box<Diagnostic>> {
    let fail = |what: &str| unreadable_record(record, what);
    let mut bytes = decode_bytes(record.at("data.release").text());
    if record.field("kind").text() == "Secret" {
        bytes = bytes.and_then(|once| decode_bytes(str::from_utf8(&once).ok()?));
    }
    let bytes = bytes.ok_or_else(|| fail("is not base64"))?;

    let (budget, record_bytes) = (arena.budget(), record.at("data.release").text().len());
    let most = MAX_RELEASE_BYTES.min(budget.available(Work::Inflation, record_bytes));
    let mut inflated = Vec::new();
    let outcome = flate2::read::GzDecoder::new(bytes.as_slice())
        .take(most as u64 + 1)
        .read_to_end(&mut inflated);
    budget.spend(Work::Inflation, record_bytes, inflated.len());
    if inflated.len() > most {
        let with_others = if most < MAX_RELEASE_BYTES {
            ", with the other records"
        } else {
            ""
        };
        let what = format!("inflates past the limit of {MAX_RELEASE_BYTES} bytes{with_others}");
        return Err(fail(&what));
    }
    let (Ok(_), Ok(text)) = (outcome, str::from_utf8(&inflated)) else {
        return Err(fail("is damaged, or is not gzipped JSON"));
    };
    pay_for_values(arena, record, text)?;
    match json::parse(arena, arena.alloc_str(text)) {
        Ok(release) if release.field("namespace").as_str().is_some() => Ok(release),
        _ => Err(fail("holds no release")),
    }
}

/// A value takes far more memory than its text, so a limit on bytes is not enough.
fn pay_for_values(arena: &Arena, record: Value<'_>, text: &str) -> Result<(), Box<Diagnostic>> {
    let record_bytes = record.at("data.release").text().len();
    let budget = arena.budget();
    if budget.try_spend(Work::Expansion, record_bytes, values_in(text)) {
        return Ok(());
    }
    let what = format!("inflates past the limit of {MAX_ALIAS_VALUES} values in one call");
    Err(unreadable_record(record, &what))
}

fn unreadable_record(record: Value<'_>, what: &str) -> Box<Diagnostic> {
    let name = record.at("metadata.name").text();
    unreadable(
        format!("Helm's record {name} {what}"),
        "Fetch it again with kubectl get secrets -l owner=helm -o yaml.",
    )
}

fn unreadable(message: String, help: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(Code::UnreadableInput, message, help))
}

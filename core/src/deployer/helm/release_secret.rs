//! The Secrets, or ConfigMaps, in which Helm keeps each revision of a release.

use super::decode::{DecodedRelease, unreadable};
use super::release_cache::ReleaseCache;
use crate::deployer::tracking::label;
use crate::deployer::{DeployerConfig, Owner};
use crate::input::read::Document;
use crate::model::value::{Arena, Value};
use crate::report::{Apply, Code, Diagnostic};

/// The revision from which Helm upgrades.
#[derive(Clone, Copy, Hash)]
pub struct Revision<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    /// How this revision was applied.
    pub apply: Apply,
    /// How the latest revision was applied, which may be a later, failed revision.
    pub latest_apply: Apply,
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

pub fn is_release_secret(object: Value<'_>) -> bool {
    match object.field("kind").text() {
        "Secret" => object.field("type").text() == "helm.sh/release.v1",
        "ConfigMap" => {
            label(object, "owner") == Some("helm") && object.at("data.release").as_str().is_some()
        }
        _ => false,
    }
}

/// The label selector that lists a release's Secrets.
pub fn release_secret_selector(release: &str) -> String {
    format!("owner=helm,name={release}")
}

/// The namespace of a release's Secrets. Flux can store them apart from the release's objects.
pub fn storage_namespace<'a>(config: &'a DeployerConfig, release_namespace: &'a str) -> &'a str {
    let stored_in = config
        .helm_release
        .as_ref()
        .and_then(|it| it.storage_namespace.as_deref());
    stored_in.unwrap_or(release_namespace)
}

/// The namespace of the release Secrets among some documents, if they all share one.
pub fn namespace_of_release_secrets<'a>(documents: &[Document<'a>]) -> Option<&'a str> {
    let secrets = documents
        .iter()
        .filter(|document| is_release_secret(document.value));
    let mut namespaces = secrets.map(|secret| secret.value.at("metadata.namespace").as_str());
    let first = namespaces.next()??;
    namespaces
        .all(|other| other == Some(first))
        .then_some(first)
}

/// A release Secret is named `sh.helm.release.v1.NAME.vNUMBER`.
fn name_and_number(secret: Value<'_>) -> (&str, u64) {
    let full_name = secret.at("metadata.name").text();
    let rest = full_name.trim_start_matches("sh.helm.release.v1.");
    let (name, number) = rest.rsplit_once(".v").unwrap_or((rest, ""));
    (name, number.parse().unwrap_or(0))
}

/// The release name in a release Secret's name.
pub fn release_name(secret: Value<'_>) -> &str {
    name_and_number(secret).0
}

/// The Secrets of one release. Where its own namespace has none, they may be stored elsewhere.
pub fn release_secrets_of<'a>(secrets: &[Value<'a>], release: Owner<'_>) -> Vec<Value<'a>> {
    let Owner::Release { name, namespace } = release else {
        return Vec::new();
    };
    let mut own: Vec<_> = secrets.to_vec();
    own.retain(|secret| name_and_number(*secret).0 == name);
    let namespace_of = |secret: &Value<'a>| secret.at("metadata.namespace").text();
    let is_spread = own
        .iter()
        .any(|it| own.first().map(namespace_of) != Some(namespace_of(it)));
    if is_spread {
        own.retain(|secret| namespace_of(secret) == namespace);
    }
    own
}

/// The Secrets of the release that is being deployed, among those that were given as `previous`.
pub fn choose_release<'a>(
    secrets: &[Value<'a>],
    wanted: Option<Owner<'_>>,
    is_named: bool,
) -> Result<Vec<Value<'a>>, Box<Diagnostic>> {
    if let Some(wanted) = wanted {
        let own = release_secrets_of(secrets, wanted);
        if !own.is_empty() {
            return Ok(own);
        }
        if is_named {
            let message = format!("previous has Helm release Secrets, but none of {wanted}");
            return Err(unreadable(
                message,
                "Check the release's name and namespace.",
            ));
        }
    }
    let release_of = |secret: &Value<'a>| {
        (
            secret.at("metadata.namespace").text(),
            name_and_number(*secret).0,
        )
    };
    let first = secrets.first().map(release_of);
    if secrets
        .iter()
        .all(|secret| Some(release_of(secret)) == first)
    {
        return Ok(secrets.to_vec());
    }
    Err(unreadable(
        "previous has the Secrets of several Helm releases".into(),
        "Set `release` and `namespace` to say which one is being deployed.",
    ))
}

/// Opens the revision that Helm would upgrade from: the deployed one, or else the latest. This
/// is `None` for a release that was uninstalled. See `Upgrade.prepareUpgrade`.
pub fn open_release<'a>(
    arena: &'a Arena,
    cache: Option<&'a ReleaseCache>,
    secrets: &[Value<'a>],
) -> Result<Option<OpenRelease<'a>>, Box<Diagnostic>> {
    let number = |secret: &Value<'a>| name_and_number(*secret).1;
    let Some(latest) = secrets.iter().copied().max_by_key(number) else {
        return Ok(None);
    };
    let opened_latest = DecodedRelease::new(arena, cache, latest)?;
    let latest_release = opened_latest.release;
    let status = latest_release.at("info.status").text();
    if status == "uninstalled" {
        return Ok(None);
    }
    let deployed = secrets.iter().copied();
    let deployed = deployed.filter(|secret| label(*secret, "status") == Some("deployed"));
    let current = deployed.max_by_key(number).unwrap_or(latest);
    let opened = if current.same(latest) {
        opened_latest
    } else {
        DecodedRelease::new(arena, cache, current)?
    };
    let release = opened.release;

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

    let source = format!("release {name}, revision {}", number(&current));
    let contents = opened.manifests(arena, &source)?;
    if let Some(problem) = contents.problems.first() {
        return Err(problem.diagnostic(Code::UnreadableInput).into());
    }
    let apply_method_of = |release: Value<'a>| match release.field("apply_method").text() {
        "ssa" => Apply::Server,
        _ => Apply::Client,
    };
    let revision = Revision {
        name,
        namespace: release.field("namespace").text(),
        apply: apply_method_of(release),
        latest_apply: apply_method_of(latest_release),
        is_from_helm_4: latest_release.get("apply_method").is_some(),
    };
    Ok(Some(OpenRelease {
        revision,
        manifests: contents.documents,
        diagnostics,
    }))
}

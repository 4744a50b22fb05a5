//! An `Application` or an `ApplicationSet`, given as `config`.

use super::options::{COMPARE_OPTIONS, SyncOptions};
use super::{Config, MANAGER};
use crate::deployer::tracking::annotation;
use crate::deployer::{Imported, deserialize};
use crate::model::value::Value;
use crate::report::{Apply, Deployer};
use crate::rules::{CompiledRule, Matcher};
use crate::{Error, Rule};

const MIGRATION_MANAGER: &str = "argocd.argoproj.io/client-side-apply-migration-manager";

/// The fields of a source's `kustomize` with which Argo CD edits the kustomization before its build.
const KUSTOMIZE_OVERRIDES: [&str; 9] = [
    "commonAnnotations",
    "commonLabels",
    "components",
    "images",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "patches",
    "replicas",
];

#[derive(Hash)]
pub struct Application {
    /// This is `None` where an ApplicationSet templates the name.
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub destination: Option<String>,
    /// The URL of the destination's cluster, where it is known.
    pub server: Option<String>,
    /// It overrides parts of its source's kustomization.
    pub has_overrides: bool,
    pub options: SyncOptions,
    /// The manager whose fields a server-side sync takes over, in place of kubectl's.
    pub migration_manager: Option<String>,
    /// The namespaces of the resources in its status.
    pub namespaces: Vec<String>,
}

pub fn import_application(
    config: &mut Config,
    label: &str,
    mut document: Value<'_>,
    imported: &mut Imported,
) -> Result<(), Error> {
    if document.field("kind").text() == "ApplicationSet" {
        if !document.at("spec.templatePatch").is_zero() {
            imported.warn_unsupported(&format!("{label}: templatePatch"), "is not applied");
        }
        document = document.at("spec.template");
    }
    let spec = document.field("spec");
    let options = read_options(label, document, imported);
    if !spec.at("syncPolicy.managedNamespaceMetadata").is_zero() {
        imported.warn_unsupported(
            &format!("{label}: managedNamespaceMetadata"),
            "is not compared; add the Namespace as a manifest",
        );
    }

    let has_overrides = warn_about_overrides(label, spec, imported);

    let literal_at = |path| {
        let text = document.at(path).as_str()?;
        (!text.contains("{{")).then(|| text.to_owned())
    };
    let destination = literal_at("spec.destination.namespace");
    let destination_label = format!("{label}: destination.namespace");
    if destination.is_none() && spec.at("destination.namespace").as_str().is_some() {
        imported.warn_unsupported(&destination_label, "is a template; set `namespace`");
    }

    imported.deployer = Some(Deployer::ArgoCd);
    imported.apply = match options.server_side {
        Some(true) => Some(Apply::Server),
        _ => Some(Apply::Client),
    };
    imported.field_manager = Some(MANAGER);
    imported.include_mutation_webhook = options.include_mutation_webhook;
    imported.namespace.clone_from(&destination);
    imported.rules = read_rules(label, spec, options)?;

    let tracked = document.at("status.resources").items().iter();
    let namespaces = tracked.filter_map(|resource| resource.field("namespace").as_str());
    config.application = Some(Application {
        name: literal_at("metadata.name"),
        namespace: literal_at("metadata.namespace"),
        destination,
        server: match spec.at("destination.name").text() {
            "in-cluster" => Some("https://kubernetes.default.svc".into()),
            _ => literal_at("spec.destination.server"),
        },
        has_overrides,
        options,
        migration_manager: annotation(document, MIGRATION_MANAGER).map(str::to_owned),
        namespaces: namespaces.map(str::to_owned).collect(),
    });
    Ok(())
}

fn read_options(label: &str, application: Value<'_>, imported: &mut Imported) -> SyncOptions {
    let sync_options = application.at("spec.syncPolicy.syncOptions").items();
    let lists = sync_options.iter().map(|option| option.text());
    let (mut options, unsupported) =
        SyncOptions::parse(lists.chain(annotation(application, COMPARE_OPTIONS)));
    if options.force {
        imported.warn_unsupported(
            &format!("{label}: the option Force=true"),
            "has no effect, because Argo CD reads it only from an object's annotation",
        );
    }
    // A whole sync is forced only by its operation. See `SyncStrategy.Force`.
    let mut strategies = application
        .at("operation.sync.syncStrategy")
        .entries()
        .iter();
    options.force = strategies.any(|(_, strategy)| strategy.field("force").is_true());
    for setting in unsupported {
        imported.warn_unsupported(&format!("{label}: {setting}"), "is not modelled");
    }
    options
}

/// Returns whether there are any. See `ApplicationSourceKustomize`.
fn warn_about_overrides(label: &str, spec: Value<'_>, imported: &mut Imported) -> bool {
    let sources = [&[spec.field("source")], spec.field("sources").items()].concat();
    let mut has_overrides = false;
    for field in KUSTOMIZE_OVERRIDES {
        if (sources.iter()).any(|source| !source.field("kustomize").field(field).is_zero()) {
            imported.warn_unsupported(
                &format!("{label}: source.kustomize.{field}"),
                "is not applied; give the output of argocd app manifests",
            );
            has_overrides = true;
        }
    }
    has_overrides
}

/// Argo CD takes a rule's group and kind as globs, but its name and namespace literally.
fn read_rules(
    label: &str,
    spec: Value<'_>,
    options: SyncOptions,
) -> Result<Vec<CompiledRule>, Error> {
    let rules: Option<Vec<Rule>> =
        deserialize("spec.ignoreDifferences", spec.field("ignoreDifferences"))
            .map_err(|error| error.inside(&["spec", "ignoreDifferences"]))?;
    let mut compiled = Vec::new();
    for (position, rule) in rules.iter().flatten().enumerate() {
        let label = format!("{label}: ignoreDifferences[{position}]");
        let mut compiled_rule = CompiledRule::new(label, rule)?;
        if !rule.name.is_empty() {
            compiled_rule.scope.name = Matcher::exact(&rule.name);
        }
        if !rule.namespace.is_empty() {
            compiled_rule.scope.namespace = Matcher::exact(&rule.namespace);
        }
        compiled_rule.respected = options.may_leave_ignored_fields();
        compiled.push(compiled_rule);
    }
    Ok(compiled)
}

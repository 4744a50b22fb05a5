//! Flags as the core's options.

use std::path::Path;

use kubedelta::Options;
use serde_json::{Value, json};

use crate::Trouble;
use crate::arguments::{ComparisonFlags, DeployerFlags, Format, OutputFlags};
use crate::files::Files;

pub fn read(
    deployer: &DeployerFlags,
    comparison: &ComparisonFlags,
    output: &OutputFlags,
    files: &mut Files,
) -> Result<Options, Trouble> {
    let apply = if deployer.server_side {
        Some("server")
    } else {
        deployer.apply.as_deref()
    };
    // A unified diff is made from the whole objects.
    let objects = if output.format == Format::Unified {
        Some(true)
    } else {
        comparison.objects
    };
    let known_type_fields = entries("--known-type-fields", &comparison.known_type_fields, files)?;
    let mut options = Options::from_value(json!({
        "deployer": deployer.deployer,
        "release": deployer.release,
        "apply": apply,
        "fieldManager": deployer.field_manager,
        "forceConflicts": deployer.force_conflicts,
        "migrateClientSide": deployer.migrate_client_side,
        "namespace": deployer.namespace,
        "prune": deployer.prune,
        "selector": deployer.selector,
        "applyset": deployer.applyset,
        "argocdAnnotations": deployer.argocd_annotations,
        "kubernetesVersion": comparison.kubernetes_version,
        "knownTypeFields": known_type_fields,
        "exclude": entries("--exclude", &comparison.exclude, files)?,
        "ignoreDifferences": ignore_rules(comparison, files)?,
        "ignoreAggregatedRoles": comparison.ignore_aggregated_roles,
        "includeMutationWebhook": comparison.include_mutation_webhook,
        "handTools": comparison.hand_tools,
        "countUnmanaged": comparison.count_unmanaged,
        "objects": objects,
        "mask": mask_rules(&comparison.mask, comparison.allow_empty == Some(true), files)?,
        "revealSecrets": comparison.reveal_secrets,
        "allowUnchecked": output.allow_unchecked,
        "allowEmpty": comparison.allow_empty,
    }))?;
    options.feature_gates = comparison.feature_gates.iter().cloned().collect();
    options.schemas = files.documents(&comparison.schemas)?;
    options.config = files.documents(&comparison.config)?;
    Ok(options)
}

fn ignore_rules(flags: &ComparisonFlags, files: &mut Files) -> Result<Vec<Value>, Trouble> {
    let mut rules = entries("--ignore-differences", &flags.ignore_differences, files)?;
    for field in &flags.ignore {
        rules.push(rule_for_every_resource(field));
    }
    Ok(rules)
}

pub fn mask_rules(
    arguments: &[String],
    allows_empty: bool,
    files: &mut Files,
) -> Result<Vec<Value>, Trouble> {
    let mut rules = Vec::new();
    for argument in arguments {
        if is_field(argument) {
            rules.push(rule_for_every_resource(argument));
        } else {
            let entries = entries_in("--mask", argument, files)?;
            if entries.is_empty() && !allows_empty {
                return Err(format!(
                    "--mask: {argument} has no rules. If a command makes it, check that it \
                     succeeded, or else add --allow-empty"
                )
                .into());
            }
            rules.extend(entries);
        }
    }
    Ok(rules)
}

/// Whether an argument is a field's path, such as `.data.token`, and not a file's. A misspelt
/// `./rules.yaml` must be an error, never a field that masks nothing.
fn is_field(argument: &str) -> bool {
    let is_relative_path = argument.trim_start_matches('.').starts_with(['/', '\\']);
    argument.starts_with('.') && !is_relative_path && !Path::new(argument).exists()
}

fn rule_for_every_resource(field: &str) -> Value {
    json!({"group": "*", "kind": "*", "paths": [field]})
}

/// The entries of a list option, from every use of its flag.
fn entries(flag: &str, arguments: &[String], files: &mut Files) -> Result<Vec<Value>, Trouble> {
    let mut entries = Vec::new();
    for argument in arguments {
        entries.extend(entries_in(flag, argument, files)?);
    }
    Ok(entries)
}

/// The argument is YAML, or a file of it, with one entry or a list of them.
fn entries_in(flag: &str, argument: &str, files: &mut Files) -> Result<Vec<Value>, Trouble> {
    let is_yaml = argument.starts_with(['{', '[']) || argument.contains(": ");
    let input = if is_yaml {
        argument.into()
    } else {
        files.input(&[argument.into()])?
    };
    kubedelta::ffi::read_values(&input).map_err(|error| format!("{flag}: {error}").into())
}

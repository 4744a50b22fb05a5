//! Flags as the core's options.

use std::path::Path;

use kubedelta::Options;
use serde_json::{Value, json};

use crate::Trouble;
use crate::arguments::{Format, OptionFlags, Output};
use crate::files::Files;

pub fn read(flags: &OptionFlags, output: &Output, files: &mut Files) -> Result<Options, Trouble> {
    let mut rules = entries("--ignore-differences", &flags.ignore_differences, files)?;
    rules.extend(flags.ignore.iter().map(|field| everywhere(field)));
    let is_field = |argument: &String| {
        argument.starts_with('.') && !Path::new(argument).exists() && !is_relative(argument)
    };
    let (fields, selectors): (Vec<_>, Vec<_>) = flags.mask.iter().cloned().partition(is_field);
    let mut mask = entries("--mask", &selectors, files)?;
    mask.extend(fields.iter().map(|field| everywhere(field)));
    let mut options = Options::from_value(json!({
        "apply": if flags.server_side { Some("server") } else { flags.apply.as_deref() },
        "fieldManager": flags.field_manager,
        "migrateClientSide": flags.migrate_client_side,
        "namespace": flags.namespace,
        "knownTypeFields": entries("--known-type-fields", &flags.known_type_fields, files)?,
        "ignoreDifferences": rules,
        "ignoreAggregatedRoles": flags.ignore_aggregated_roles,
        "includeMutationWebhook": flags.include_mutation_webhook,
        "argocdAnnotations": flags.argocd_annotations,
        "prune": flags.prune,
        "handTools": flags.hand_tools,
        "countUnmanaged": flags.count_unmanaged,
        "objects": if output.format == Format::Unified { Some(true) } else { flags.objects },
        "mask": mask,
        "revealSecrets": flags.reveal_secrets,
    }))?;
    options
        .feature_gates
        .extend(flags.feature_gates.iter().cloned());
    options.schemas = files.documents(&flags.schemas)?;
    options.config = files.documents(&flags.config)?;
    Ok(options)
}

/// A misspelt `./rules.yaml` must be an error, never a field that masks nothing.
fn is_relative(argument: &str) -> bool {
    argument.trim_start_matches('.').starts_with(['/', '\\'])
}

fn everywhere(field: &str) -> Value {
    json!({"group": "*", "kind": "*", "paths": [field]})
}

/// The entries of a list option. Each argument is YAML, or a file of it, with one entry or a list of them.
fn entries(flag: &str, arguments: &[String], files: &mut Files) -> Result<Vec<Value>, Trouble> {
    let mut entries = Vec::new();
    for argument in arguments {
        let is_yaml = argument.starts_with(['{', '[']) || argument.contains(": ");
        let input = if is_yaml {
            argument.into()
        } else {
            files.input(&[argument.into()])?
        };
        entries.extend(kubedelta::read_values(&input).map_err(|error| format!("{flag}: {error}"))?);
    }
    Ok(entries)
}

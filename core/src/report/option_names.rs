//! The options that help names. Help is written with each option in backticks and in camelCase, and
//! a diagnostic lists them when it is made, so that a renderer can put in its host's own names.

/// The options and inputs of a diff, each of which is also a flag of the command.
const NAMES: [&str; 31] = [
    "allowEmpty",
    "allowUnchecked",
    "apply",
    "applyset",
    "argocdAnnotations",
    "clusterState",
    "config",
    "countUnmanaged",
    "deployer",
    "dryRun",
    "exclude",
    "featureGates",
    "fieldManager",
    "forceConflicts",
    "handTools",
    "ignoreAggregatedRoles",
    "ignoreDifferences",
    "includeMutationWebhook",
    "knownTypeFields",
    "kubernetesVersion",
    "live",
    "mask",
    "migrateClientSide",
    "namespace",
    "objects",
    "previous",
    "prune",
    "release",
    "revealSecrets",
    "schemas",
    "selector",
];

/// A field of the report, which hosts offer under other names.
pub(crate) const TO_APPLY: &str = "toApply";

/// Adds the options that one of our own texts names.
pub(super) fn add_named(text: &str, options: &mut Vec<String>) {
    let mut backticks = memchr::memchr_iter(b'`', text.as_bytes());
    options.reserve_exact(backticks.clone().count() / 2);
    while let (Some(start), Some(end)) = (backticks.next(), backticks.next()) {
        let name = text.get(start + 1..end).unwrap_or("");
        let is_option = name == TO_APPLY || NAMES.contains(&name);
        if is_option && !options.iter().any(|listed| listed == name) {
            options.push(name.into());
        }
    }
}

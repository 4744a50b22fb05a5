//! Permissions in words, and which of them a reviewer should read first.

use std::collections::BTreeMap;

use super::permissions::Permission;
use crate::sort::Sort;

/// The order in which people list verbs. Any other comes after these.
const VERBS: [&str; 8] = [
    "get",
    "list",
    "watch",
    "create",
    "update",
    "patch",
    "delete",
    "deletecollection",
];

/// These let their holder act with another's rights.
const ESCALATING_VERBS: [&str; 3] = ["bind", "escalate", "impersonate"];

/// With any verb, these give credentials or a way into a container or a node.
const SENSITIVE_RESOURCES: [&str; 6] = [
    "*",
    "nodes/proxy",
    "pods/attach",
    "pods/exec",
    "secrets",
    "serviceaccounts/token",
];

pub struct Phrase {
    pub power: Power,
    pub text: String,
}

/// These are in the order of their danger.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Power {
    /// It can lead to further rights.
    Escalates,
    Writes,
    Reads,
}

impl Power {
    fn of(verbs: &[&str], resources: &[(Option<&str>, &str)]) -> Self {
        let is_read = |verb: &&str| matches!(*verb, "get" | "list" | "watch");
        let writes = !verbs.iter().all(is_read);
        let is_sensitive = |&(group, resource): &(Option<&str>, &str)| match group {
            Some("" | "*") => SENSITIVE_RESOURCES.contains(&resource),
            Some("rbac.authorization.k8s.io" | "admissionregistration.k8s.io") => writes,
            _ => false,
        };
        let escalates = verbs.iter().any(|verb| ESCALATING_VERBS.contains(verb));
        if escalates || resources.iter().any(is_sensitive) {
            Self::Escalates
        } else if writes {
            Self::Writes
        } else {
            Self::Reads
        }
    }
}

/// One phrase for each set of verbs and names: `get, list on pods, deployments.apps`.
pub fn phrases(permissions: Vec<Permission<'_>>) -> Vec<Phrase> {
    let mut verbs_by_object: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for permission in permissions {
        let object = (permission.group, permission.resource, permission.name);
        let verbs = verbs_by_object.entry(object).or_default();
        let rank = VERBS.iter().position(|verb| *verb == permission.verb);
        verbs.push((rank.unwrap_or(VERBS.len()), permission.verb));
    }
    // A verb on every name and the same verb on some names never occur together.
    let mut names_by_resource: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ((group, resource, name), mut verbs) in verbs_by_object {
        verbs.order();
        verbs.dedup();
        let names = names_by_resource.entry((group, resource, verbs));
        names.or_default().extend(name);
    }
    let mut resources_by_verbs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ((group, resource, verbs), names) in names_by_resource {
        let resources = resources_by_verbs.entry((verbs, names)).or_default();
        resources.push((group, resource));
    }

    let mut phrases = Vec::new();
    for ((verbs, names), resources) in resources_by_verbs {
        let verbs: Vec<_> = verbs.into_iter().map(|(_, verb)| verb).collect();
        let mut text = format!("{} on {}", verbs.join(", "), resource_list(&resources));
        if !names.is_empty() {
            text += &format!(" named {}", names.join(", "));
        }
        let power = Power::of(&verbs, &resources);
        phrases.push(Phrase { power, text });
    }
    phrases
}

/// A group that would be repeated often is written once: `apps/{daemonsets, deployments, …}`.
fn resource_list(resources: &[(Option<&str>, &str)]) -> String {
    let mut parts = Vec::new();
    for run in resources.chunk_by(|a, b| a.0 == b.0) {
        match run {
            [(Some(group), _), _, _, ..] if !group.is_empty() => {
                let names: Vec<_> = run.iter().map(|(_, resource)| *resource).collect();
                parts.push(format!("{group}/{{{}}}", names.join(", ")));
            }
            _ => parts.extend(run.iter().map(|it| resource_name(it.0, it.1))),
        }
    }
    parts.join(", ")
}

/// In the format of `kubectl describe`: `deployments.apps/scale`.
fn resource_name(group: Option<&str>, resource: &str) -> String {
    match (group, resource.split_once('/')) {
        (None, _) => format!("URL {resource}"),
        (Some(""), _) if resource.starts_with('*') => format!("{resource} of the core group"),
        (Some(""), _) => resource.into(),
        (Some(group), Some((resource, subresource))) => format!("{resource}.{group}/{subresource}"),
        (Some(group), None) => format!("{resource}.{group}"),
    }
}

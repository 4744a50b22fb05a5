//! Pods, and the pod spec in every template.

use super::append;
use crate::value::{Editor, Value, sorted_map};

pub fn spec_defaults(spec: &mut Editor<'_>) {
    spec.default("dnsPolicy", "ClusterFirst");
    spec.default("restartPolicy", "Always");
    spec.default("securityContext", Value::EMPTY_MAP);
    spec.default("terminationGracePeriodSeconds", 30);
    spec.default("schedulerName", "default-scheduler");
    // Two names for one field. The newer wins, and the older brings it back if only that is left.
    spec.default("serviceAccountName", spec.at("serviceAccount"));
    spec.set("serviceAccount", spec.at("serviceAccountName"));
}

pub fn container_defaults(container: &mut Editor<'_>) {
    if !container.has("imagePullPolicy") {
        container.set("imagePullPolicy", pull_policy(container.text("image")));
    }
    container.default("terminationMessagePath", "/dev/termination-log");
    container.default("terminationMessagePolicy", "File");
}

/// `Always` for the tag `latest`, which an image with no tag or digest has too. A name that does not parse has no tag.
fn pull_policy(image: &str) -> &'static str {
    let (name, digest) = image.split_once('@').map_or((image, None), |(name, digest)| (name, Some(digest)));
    let tag = name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    let repository = tag.map_or(name, |(repository, _)| repository);
    let is_host = |first: &str| first.contains(['.', ':']) || first == "localhost" || first.to_lowercase() != first;
    let path = repository.split_once('/').filter(|(first, _)| is_host(first)).map_or(repository, |(_, path)| path);
    let is_edge = |char: char| char.is_ascii_lowercase() || char.is_ascii_digit();
    let parses = path.split('/').all(|part| {
        part.starts_with(is_edge) && part.ends_with(is_edge) && part.chars().all(|c| is_edge(c) || "._-".contains(c))
    });
    if parses && tag.map_or(digest.is_none(), |(_, tag)| tag == "latest") { "Always" } else { "IfNotPresent" }
}

/// Defaults that a template does not get.
pub fn pod_defaults(pod: &mut Editor<'_>) {
    let host_network = pod.at("spec.hostNetwork").is_true();
    for containers in ["spec.containers", "spec.initContainers"] {
        pod.each(containers, |container| {
            for (resource, limit) in container.at("resources.limits").entries() {
                let requests = container.at("resources.requests");
                if requests.get(resource).is_none() {
                    container.set("resources.requests", requests.with(container.arena, resource, *limit));
                }
            }
            if host_network {
                container.each("ports", |port| port.default("hostPort", port.at("containerPort")));
            }
        });
    }
    pod.default("spec.enableServiceLinks", true);
}

/// The admission plugins that every cluster runs: Priority and DefaultTolerationSeconds.
pub fn admit<'a>(pod: &mut Editor<'a>, live: Option<Value<'a>>) {
    match live {
        Some(live) => {
            ["spec.priority", "spec.preemptionPolicy"].iter().for_each(|path| pod.default(path, live.at(path)))
        }
        None if pod.has("spec.priorityClassName") => pod.default("spec.priority", crate::ALLOCATED),
        None => pod.default("spec.priority", 0),
    }
    if live.is_none() {
        pod.default("spec.preemptionPolicy", "PreemptLowerPriority");
    }
    for taint in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        let tolerates = |toleration: &Value<'_>| {
            [taint, ""].contains(&toleration.field("key").text())
                && ["NoExecute", ""].contains(&toleration.field("effect").text())
        };
        // A live pod that lacks it shows that the plugin is off.
        let added = live.is_none_or(|live| live.at("spec.tolerations").items().iter().any(tolerates));
        if added && !pod.at("spec.tolerations").items().iter().any(tolerates) {
            let toleration = [
                ("effect", "NoExecute".into()),
                ("key", taint.into()),
                ("operator", "Exists".into()),
                ("tolerationSeconds", 300.into()),
            ];
            append(pod, "spec.tolerations", sorted_map(pod.arena, &toleration));
        }
    }
}

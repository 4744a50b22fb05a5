//! The defaults of pods, and of the pod spec in every template.

use crate::apiserver::{Gate, KubernetesVersion, pod_resources};
use crate::model::value::{Editor, Value};

/// See `SetDefaults_PodSpec`.
pub fn spec(kube_version: &KubernetesVersion, spec: &mut Editor<'_>) {
    spec.default("dnsPolicy", "ClusterFirst");
    spec.default("restartPolicy", "Always");
    spec.default("securityContext", Value::EMPTY_MAP);
    spec.default("terminationGracePeriodSeconds", 30);
    spec.default("schedulerName", "default-scheduler");
    // These are two names for one field. The newer wins, and the older brings it back if only that
    // is left.
    spec.default("serviceAccountName", spec.at("serviceAccount"));
    spec.set("serviceAccount", spec.at("serviceAccountName"));
    if kube_version.enables(Gate::DefaultHostNetworkHostPortsInPodTemplates) {
        host_network_ports(spec);
    }
}

/// See `SetDefaults_Container`.
pub fn container(container: &mut Editor<'_>) {
    if !container.has("imagePullPolicy") {
        container.set("imagePullPolicy", pull_policy(container.text("image")));
    }
    container.default("terminationMessagePath", "/dev/termination-log");
    container.default("terminationMessagePolicy", "File");
}

/// The defaults that a template does not get. See `SetDefaults_Pod`.
pub fn pod(kube_version: &KubernetesVersion, pod: &mut Editor<'_>) {
    drop_init_container_annotations(pod);
    pod.within("spec", |spec| {
        spec.each_container(|container| {
            container.default_entries("resources.requests", container.at("resources.limits"));
        });
        host_network_ports(spec);
        spec.default("enableServiceLinks", true);
        if matches!(spec.at("terminationGracePeriodSeconds"), Value::Int(..0)) {
            spec.set("terminationGracePeriodSeconds", 1);
        }
        pod_resources::default_when_decoded(kube_version, spec);
    });
}

/// See `defaultHostNetworkPorts`.
fn host_network_ports(spec: &mut Editor<'_>) {
    if spec.at("hostNetwork").is_true() {
        spec.each_container(|container| {
            container.each("ports", |port| {
                port.default("hostPort", port.at("containerPort"))
            });
        });
    }
}

/// Init containers were once declared in annotations. See `dropInitContainerAnnotations`.
pub fn drop_init_container_annotations(pod: &mut Editor<'_>) {
    const LEGACY: [&str; 4] = [
        "pod.alpha.kubernetes.io/init-containers",
        "pod.alpha.kubernetes.io/init-container-statuses",
        "pod.beta.kubernetes.io/init-containers",
        "pod.beta.kubernetes.io/init-container-statuses",
    ];
    let annotations = pod.at("metadata.annotations");
    let rest = LEGACY
        .iter()
        .fold(annotations, |rest, key| rest.without(pod.arena, key));
    if !rest.same(annotations) {
        pod.set_unless_empty("metadata.annotations", rest);
    }
}

pub fn pull_policy(image: &str) -> &'static str {
    if tag_of(image) == Some("latest") {
        "Always"
    } else {
        "IfNotPresent"
    }
}

/// An image with neither tag nor digest has the tag `latest`, and one whose name does not parse has
/// none. See `ParseImageName`.
fn tag_of(image: &str) -> Option<&str> {
    let (name, has_digest) = match image.split_once('@') {
        Some((name, _)) => (name, true),
        None => (image, false),
    };
    // A colon before a slash stands before a registry's port.
    let (repository, tag) = match name.rsplit_once(':') {
        Some((repository, tag)) if !tag.contains('/') => (repository, Some(tag)),
        _ if has_digest => (name, None),
        _ => (name, Some("latest")),
    };
    let path = match repository.split_once('/') {
        Some((first, path)) if is_registry(first) => path,
        _ => repository,
    };
    if path.split('/').all(is_path_component) {
        tag
    } else {
        None
    }
}

fn is_registry(text: &str) -> bool {
    text.contains(['.', ':'])
        || text == "localhost"
        || text.contains(|char: char| char.is_ascii_uppercase())
}

fn is_path_component(text: &str) -> bool {
    let is_alphanumeric = |char: char| char.is_ascii_lowercase() || char.is_ascii_digit();
    text.starts_with(is_alphanumeric)
        && text.ends_with(is_alphanumeric)
        && text
            .chars()
            .all(|char| is_alphanumeric(char) || "._-".contains(char))
}

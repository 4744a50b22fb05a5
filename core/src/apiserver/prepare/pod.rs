//! The strategy of pods.

use crate::apiserver::{Gate, KubernetesVersion, pod_resources};
use crate::model::value::{Arena, Editor, Value, sorted_map};

/// With a container's name after it, this is the key of an annotation.
pub const APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";

pub fn prepare_for_create(kube_version: &KubernetesVersion, pod: &mut Editor<'_>) {
    let labels = pod.at("metadata.labels");
    if kube_version.enables(Gate::MatchLabelKeysInPodAffinity) {
        mutate_pod_affinity(pod, labels);
    }
    // See `mutateTopologySpreadConstraints`.
    if kube_version.enables(Gate::MatchLabelKeysInPodTopologySpreadSelectorMerge) {
        pod.each("spec.topologySpreadConstraints", |it| {
            require_own_labels(it, labels)
        });
    }
    if kube_version.enables(Gate::AppArmorFields) {
        apply_app_armor_version_skew(kube_version, pod);
    }
    pod.within("spec", |spec| {
        pod_resources::default_when_created(kube_version, spec)
    });
}

pub fn prepare_for_update<'a>(
    kube_version: &KubernetesVersion,
    pod: &mut Editor<'a>,
    live: Value<'a>,
) {
    // A client that does not know the field must not remove it.
    if kube_version.enables(Gate::PodLevelResourcesFixDefaulting) {
        pod.default("spec.resources", live.at("spec.resources"));
    }
}

/// See `mutatePodAffinity`.
fn mutate_pod_affinity<'a>(pod: &mut Editor<'a>, labels: Value<'a>) {
    for path in ["spec.affinity.podAffinity", "spec.affinity.podAntiAffinity"] {
        pod.within(path, |affinity| {
            affinity.each("requiredDuringSchedulingIgnoredDuringExecution", |term| {
                require_own_labels(term, labels);
            });
            affinity.each(
                "preferredDuringSchedulingIgnoredDuringExecution",
                |weighted| {
                    weighted.within("podAffinityTerm", |term| require_own_labels(term, labels));
                },
            );
        });
    }
}

/// `matchLabelKeys` and `mismatchLabelKeys` become requirements of the selector beside them, with
/// the values that the pod's labels have. See `applyLabelKeysToLabelSelector`.
fn require_own_labels<'a>(term: &mut Editor<'a>, labels: Value<'a>) {
    let arena = term.arena;
    for (field, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
        for &key in term.at(field).items() {
            let Some(value) = labels.get(key.text()) else {
                continue;
            };
            let values = Value::list(arena, [value]);
            let requirement = [
                ("key", key),
                ("operator", operator.into()),
                ("values", values),
            ];
            term.within("labelSelector", |selector| {
                selector.append_once("matchExpressions", sorted_map(arena, &requirement));
            });
        }
    }
}

/// An AppArmor annotation is copied to the field that succeeded it. Until 1.33 the field is also
/// copied to the annotation, for older kubelets. See `applyAppArmorVersionSkew`.
fn apply_app_armor_version_skew(kube_version: &KubernetesVersion, pod: &mut Editor<'_>) {
    const PROFILE: &str = "securityContext.appArmorProfile";
    if pod.text("spec.os.name") == "windows" {
        return;
    }
    let arena = pod.arena;
    let mut annotations = pod.at("metadata.annotations");
    pod.within("spec", |spec| {
        let of_pod = spec.at(PROFILE);
        spec.each_container(|container| {
            let key = &*arena.alloc_str(&format!("{APP_ARMOR}{}", container.text("name")));
            if let Some(annotation) = annotations.get(key) {
                if let Some(config) = profile_of_annotation(arena, annotation.text())
                    && config != of_pod
                {
                    container.default(PROFILE, config);
                }
            } else if kube_version.minor() <= 33 {
                let config = if container.has(PROFILE) {
                    container.at(PROFILE)
                } else {
                    of_pod
                };
                if let Some(annotation) = annotation_of_profile(arena, config) {
                    annotations = annotations.with(arena, key, annotation.into());
                }
            }
        });
    });
    pod.set("metadata.annotations", annotations);
}

/// See `ApparmorFieldForAnnotation`.
fn profile_of_annotation<'a>(arena: &'a Arena, annotation: &'a str) -> Option<Value<'a>> {
    let mut config = Editor::new(arena, Value::EMPTY_MAP);
    match annotation {
        "unconfined" => config.set("type", "Unconfined"),
        "runtime/default" => config.set("type", "RuntimeDefault"),
        _ => {
            config.set("localhostProfile", annotation.strip_prefix("localhost/")?);
            config.set("type", "Localhost");
        }
    }
    Some(config.value)
}

/// See `appArmorAnnotationForField`.
fn annotation_of_profile<'a>(arena: &'a Arena, config: Value<'a>) -> Option<&'a str> {
    match config.field("type").text() {
        "Unconfined" => Some("unconfined"),
        "RuntimeDefault" => Some("runtime/default"),
        "Localhost" => {
            let name = config.field("localhostProfile").as_str()?;
            Some(arena.alloc_str(&format!("localhost/{name}")))
        }
        _ => None,
    }
}

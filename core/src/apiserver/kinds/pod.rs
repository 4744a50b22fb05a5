//! Pods, and the pod spec in every template.

use super::{append, default_entries};
use crate::ALLOCATED;
use crate::apiserver::quantity::Quantity;
use crate::model::value::{Editor, Value, sorted_map};

/// With a container's name, the key of an annotation.
pub const APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";
const CONTAINERS: [&str; 2] = ["spec.containers", "spec.initContainers"];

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
pub fn pull_policy(image: &str) -> &'static str {
    let (name, digest) = image
        .split_once('@')
        .map_or((image, None), |(name, digest)| (name, Some(digest)));
    let tag = name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    let repository = tag.map_or(name, |(repository, _)| repository);
    let is_host = |first: &str| {
        first.contains(['.', ':'])
            || first == "localhost"
            || first.contains(|char: char| char.is_ascii_uppercase())
    };
    let path = repository
        .split_once('/')
        .filter(|(first, _)| is_host(first))
        .map_or(repository, |(_, path)| path);
    let is_edge = |char: char| char.is_ascii_lowercase() || char.is_ascii_digit();
    let parses = path.split('/').all(|part| {
        part.starts_with(is_edge)
            && part.ends_with(is_edge)
            && part.chars().all(|c| is_edge(c) || "._-".contains(c))
    });
    if parses && tag.map_or(digest.is_none(), |(_, tag)| tag == "latest") {
        "Always"
    } else {
        "IfNotPresent"
    }
}

/// Defaults that a template does not get.
pub fn pod_defaults(pod: &mut Editor<'_>) {
    let host_network = pod.at("spec.hostNetwork").is_true();
    for containers in CONTAINERS {
        pod.each(containers, |container| {
            default_entries(
                container,
                "resources.requests",
                container.at("resources.limits"),
            );
            if host_network {
                container.each("ports", |port| {
                    port.default("hostPort", port.at("containerPort"))
                });
            }
        });
    }
    pod.default("spec.enableServiceLinks", true);
    if pod
        .at("spec.terminationGracePeriodSeconds")
        .as_int()
        .is_some_and(i64::is_negative)
    {
        pod.set("spec.terminationGracePeriodSeconds", 1);
    }
    if !pod.at("spec.resources").is_zero() {
        pod.within("spec", pod_level_defaults);
    }
}

/// A pod with resources of its own limits huge pages to its containers' total. If it then has limits, it requests
/// what its containers do, or else its limits.
fn pod_level_defaults(spec: &mut Editor<'_>) {
    let (arena, given) = (spec.arena, spec.value);
    let total = |side, name| {
        Some(sorted_map(
            arena,
            &[(name, total(given, side, name)?.written(arena))],
        ))
    };
    for container in CONTAINERS
        .iter()
        .flat_map(|path| given.field(path.trim_start_matches("spec.")).items())
    {
        for (name, _) in container.at("resources.limits").entries() {
            if name.starts_with("hugepages-") && given.at("resources.requests").get(name).is_none()
            {
                default_entries(
                    spec,
                    "resources.limits",
                    total("limits", *name).unwrap_or_default(),
                );
            }
        }
    }
    if spec.has("resources.limits") {
        for name in ["cpu", "memory"] {
            default_entries(
                spec,
                "resources.requests",
                total("requests", name).unwrap_or_default(),
            );
        }
        default_entries(spec, "resources.requests", spec.at("resources.limits"));
    }
}

/// The most that a pod's containers ask for at one time. Sidecars run on beside whatever starts after them.
fn total(spec: Value<'_>, side: &str, resource: &str) -> Option<Quantity> {
    let request = |container: &Value<'_>| {
        Quantity::of(container.field("resources").field(side).field(resource))
    };
    let sum =
        |a: Option<Quantity>, b: Option<Quantity>| a.into_iter().chain(b).reduce(Quantity::plus);
    let larger = |a: Option<Quantity>, b: Option<Quantity>| {
        b.into_iter().chain(a).max_by_key(|it| it.nanos())
    };
    let mut running = spec
        .field("containers")
        .items()
        .iter()
        .map(request)
        .fold(None, sum);
    let (mut sidecars, mut starting) = (None, None);
    for container in spec.field("initContainers").items() {
        starting = larger(starting, sum(request(container), sidecars));
        if container.field("restartPolicy").text() == "Always" {
            sidecars = sum(sidecars, request(container));
            running = sum(running, request(container));
        }
    }
    larger(running, starting)
}

/// When the server drops a volume from a pod spec, its mounts go too.
pub fn drop_mounts_of_lost_volumes<'a>(spec: &mut Editor<'a>, before: Value<'a>) {
    let (arena, after) = (spec.arena, spec.value);
    let has = |spec: Value<'a>, name| {
        spec.field("volumes")
            .items()
            .iter()
            .any(|volume| volume.field("name") == name)
    };
    let is_kept =
        |mount: &Value<'a>| has(after, mount.field("name")) || !has(before, mount.field("name"));
    for containers in ["containers", "initContainers"] {
        spec.each(containers, |container| {
            let mounts = container
                .at("volumeMounts")
                .map_items(arena, |_, mount| Some(mount).filter(is_kept));
            container.set(
                "volumeMounts",
                if mounts.is_zero() {
                    Value::Null
                } else {
                    mounts
                },
            );
        });
    }
}

pub fn prepare<'a>(pod: &mut Editor<'a>, live: Option<Value<'a>>) {
    admit_priority(pod, live);
    admit_tolerations(pod, live);
    if live.is_none() {
        select_by_own_labels(pod);
        copy_app_armor_annotations(pod);
    }
}

/// A new pod's `matchLabelKeys` and `mismatchLabelKeys` become requirements of the selector beside them.
fn select_by_own_labels(pod: &mut Editor<'_>) {
    let labels = pod.at("metadata.labels");
    for path in ["spec.affinity.podAffinity", "spec.affinity.podAntiAffinity"] {
        pod.within(path, |affinity| {
            affinity.each("requiredDuringSchedulingIgnoredDuringExecution", |term| {
                require_labels(term, labels)
            });
            affinity.each(
                "preferredDuringSchedulingIgnoredDuringExecution",
                |weighted| {
                    weighted.within("podAffinityTerm", |term| require_labels(term, labels));
                },
            );
        });
    }
    pod.each("spec.topologySpreadConstraints", |constraint| {
        require_labels(constraint, labels)
    });
}

fn require_labels<'a>(term: &mut Editor<'a>, labels: Value<'a>) {
    for (field, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
        for &key in term.at(field).items() {
            let Some(value) = labels.get(key.text()) else {
                continue;
            };
            let requirement = [
                ("key", key),
                ("operator", operator.into()),
                ("values", Value::list(term.arena, [value])),
            ];
            term.within("labelSelector", |it| {
                append(it, "matchExpressions", sorted_map(it.arena, &requirement))
            });
        }
    }
}

/// A new pod's AppArmor annotations are copied to the fields that succeeded them.
fn copy_app_armor_annotations(pod: &mut Editor<'_>) {
    let (annotations, of_pod) = (
        pod.at("metadata.annotations"),
        pod.at("spec.securityContext.appArmorProfile"),
    );
    for containers in CONTAINERS {
        pod.each(containers, |container| {
            let key = format!("{APP_ARMOR}{}", container.text("name"));
            let annotation = annotations.field(&key).text();
            let profile: &[_] = match (annotation, annotation.strip_prefix("localhost/")) {
                ("unconfined", _) => &[("type", "Unconfined".into())],
                ("runtime/default", _) => &[("type", "RuntimeDefault".into())],
                (_, Some(name)) => &[
                    ("type", "Localhost".into()),
                    ("localhostProfile", name.into()),
                ],
                _ => return,
            };
            let profile = sorted_map(container.arena, profile);
            if profile != of_pod {
                container.default("securityContext.appArmorProfile", profile);
            }
        });
    }
}

/// The admission plugin Priority. Only the classes that every cluster has are known.
fn admit_priority<'a>(pod: &mut Editor<'a>, live: Option<Value<'a>>) {
    let (priority, policy) = match (live, pod.text("spec.priorityClassName")) {
        (Some(live), _) => (live.at("spec.priority"), live.at("spec.preemptionPolicy")),
        (None, "") => (0.into(), "PreemptLowerPriority".into()),
        (None, "system-cluster-critical") => (2_000_000_000.into(), "PreemptLowerPriority".into()),
        (None, "system-node-critical") => (2_000_001_000.into(), "PreemptLowerPriority".into()),
        (None, _) => (ALLOCATED.into(), ALLOCATED.into()),
    };
    pod.default("spec.priority", priority);
    pod.default("spec.preemptionPolicy", policy);
}

/// The admission plugin DefaultTolerationSeconds.
fn admit_tolerations<'a>(pod: &mut Editor<'a>, live: Option<Value<'a>>) {
    for taint in [
        "node.kubernetes.io/not-ready",
        "node.kubernetes.io/unreachable",
    ] {
        let tolerates = |toleration: &Value<'_>| {
            [taint, ""].contains(&toleration.field("key").text())
                && ["NoExecute", ""].contains(&toleration.field("effect").text())
        };
        // A live pod that lacks it shows that the plugin is off.
        let added =
            live.is_none_or(|live| live.at("spec.tolerations").items().iter().any(tolerates));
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

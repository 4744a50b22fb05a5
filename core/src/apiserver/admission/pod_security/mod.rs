//! `PodSecurity`: a namespace's labels hold its pods to a level of the Pod Security Standards. A
//! workload only draws a warning.
//!
//! The server's own configuration can add defaults and exemptions, which no client can read.

mod checks;

pub use self::checks::{Level, Standard};
use super::plugin::Plugin;
use crate::model::schema::builtin::{CORE_V1_POD, CORE_V1_POD_TEMPLATE};
use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::model::{Finding, ObjectKey};
use crate::report::{Code, Severity};
use crate::sort::Sort;

const LABEL_PREFIX: &str = "pod-security.kubernetes.io/";
const HELP: &str = "Change the pod to meet the level, or run it in a namespace that allows this.";

/// See `ValidatePod` and `ValidatePodController`.
pub fn validate<'a>(plugin: &mut Plugin<'_, 'a>, object: Value<'a>) {
    let (server, id) = (plugin.server, plugin.request.id);
    let template = match Workload::of(&id) {
        Some(workload) => workload.pod_template(),
        None if server.ty.origin() == CORE_V1_POD_TEMPLATE => Some("template"),
        None => return,
    };
    let is_pod = server.ty.origin() == CORE_V1_POD;
    if is_pod
        && server
            .live
            .is_some_and(|live| images(live).eq(images(object)))
    {
        return;
    }
    let Some(namespace) = server.find_namespace(plugin.request).object() else {
        return plugin.review.ends_unknown("the namespace's labels");
    };
    let key = ObjectKey::namespace(id.namespace);
    let [enforce, warn] = modes(namespace.at("metadata.labels"));
    if enforce.level == Level::Privileged && warn.level == Level::Privileged {
        return;
    }
    let pod = template.map_or(plugin.root(object), |it| plugin.root(object).at(it));
    let violations = |mode: &Mode<'_>| {
        Standard::new(mode.level, mode.minor, server.kube_version).violations(pod)
    };

    let denials = if is_pod {
        violations(&enforce)
    } else {
        Vec::new()
    };
    for violation in &denials {
        let predicate = format!("{} under {enforce}", violation.rule);
        plugin.deny(key, violation.field, predicate, HELP);
    }
    if denials.is_empty()
        && let [first, others @ ..] = violations(&warn).as_slice()
    {
        let mut predicate = format!("{} under {warn}", first.rule);
        let mut controls = Vec::from_iter(others.iter().map(|it| it.control));
        controls.order();
        controls.dedup();
        if !controls.is_empty() {
            predicate += &format!("; the pod also fails on {}", controls.join(", "));
        }
        let path = first.field.steps();
        (plugin.review).add(Finding::at(Code::AdmissionWarning, &path, predicate, HELP));
    }
}

/// An update is judged only if it changes these. See `isSignificantPodUpdate`.
fn images(pod: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    let lists = ["spec.containers", "spec.initContainers"].into_iter();
    lists.flat_map(move |list| pod.at(list).items().iter().map(|it| it.field("image")))
}

/// A label must be a level or a version, unless it was wrong before. See `ValidateNamespace`.
pub fn validate_namespace<'a>(plugin: &mut Plugin<'_, 'a>, namespace: Value<'a>) {
    let old = plugin.server.live.unwrap_or_default().at("metadata.labels");
    for &(label, value) in namespace.at("metadata.labels").entries() {
        let rule = match label.strip_prefix(LABEL_PREFIX) {
            Some("enforce" | "audit" | "warn") if Level::parse(value.text()).is_none() => {
                "must be privileged, baseline or restricted"
            }
            Some("enforce-version" | "audit-version" | "warn-version")
                if parse_version(value.text()).is_none() =>
            {
                "must be latest or a version such as v1.34"
            }
            _ => continue,
        };
        if old.field(label) != value && !plugin.request.has_placeholders {
            let node = plugin.root(namespace).at("metadata.labels").field(label);
            let help = "Pod Security admission takes no other value.";
            let mut refusal = Finding::at(Code::InvalidValue, &node.steps(), rule, help);
            refusal.diagnostic.field = Some(format!("metadata.labels[{label}]"));
            plugin.review.add(refusal.with_severity(Severity::Error));
        }
    }
}

/// What a namespace's labels set for `enforce` or `warn`.
#[derive(Clone, Copy)]
struct Mode<'a> {
    level: Level,
    version: &'a str,
    minor: u8,
}

impl std::fmt::Display for Mode<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "PodSecurity \"{}:{}\"", self.level.name(), self.version)
    }
}

/// The modes `enforce` and `warn`. See `PolicyToEvaluate`.
fn modes(labels: Value<'_>) -> [Mode<'_>; 2] {
    let label = |name: &str| {
        let mut entries = labels.entries().iter();
        let found = entries.find(|it| it.0.strip_prefix(LABEL_PREFIX) == Some(name));
        found.map(|it| it.1.text())
    };
    let mode = |level, version: Option<_>| {
        let parsed = version.and_then(|text| Some((text, parse_version(text)?)));
        let (version, minor) = parsed.unwrap_or(("latest", u8::MAX));
        Mode {
            level,
            version,
            minor,
        }
    };
    // An invalid level is the strictest for `enforce`, and the laxest for `warn`.
    let enforced = label("enforce").map(Level::parse);
    let level = enforced.map_or(Level::Privileged, |it| it.unwrap_or(Level::Restricted));
    let warn = match (label("warn"), enforced.flatten()) {
        (None, Some(level)) => mode(level, label("warn-version").or(label("enforce-version"))),
        (warned, _) => {
            let level = warned.and_then(Level::parse).unwrap_or(Level::Privileged);
            mode(level, label("warn-version"))
        }
    };
    [mode(level, label("enforce-version")), warn]
}

/// The minor version in `v1.34`. See `ParseVersion`.
fn parse_version(text: &str) -> Option<u8> {
    if text == "latest" {
        return Some(u8::MAX);
    }
    let digits = text.strip_prefix("v1.")?;
    let minor: u64 = digits.parse().ok()?;
    (minor.to_string() == digits).then(|| u8::try_from(minor).unwrap_or(u8::MAX))
}

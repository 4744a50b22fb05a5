//! `kubectl apply --selector` and `--applyset`, which say which objects belong to a deploy.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use crate::deployer::tracking::{annotation, label};
use crate::deployer::{DeployerSetup, FoundIn};
use crate::model::Identity;
use crate::model::label_selector::LabelSelector;
use crate::model::value::Value;

pub const PART_OF: &str = "applyset.kubernetes.io/part-of";

/// What `--prune` lists without `--prune-allowlist`. See `prune.GetRESTMappings`.
const DEFAULT_ALLOWLIST: [(&str, &[&str]); 4] = [
    (
        "",
        &[
            "ConfigMap",
            "Endpoints",
            "Namespace",
            "PersistentVolume",
            "PersistentVolumeClaim",
            "Pod",
            "ReplicationController",
            "Secret",
            "Service",
        ],
    ),
    (
        "apps",
        &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"],
    ),
    ("batch", &["CronJob", "Job"]),
    ("networking.k8s.io", &["Ingress"]),
];

pub fn prunes_by_default(id: &Identity<'_>) -> bool {
    let mut groups = DEFAULT_ALLOWLIST.iter();
    groups.any(|(group, kinds)| *group == id.group() && kinds.contains(&id.kind))
}

/// Whether `--prune` takes an object that has no manifest. Without either option it takes any.
pub fn selects(setup: &DeployerSetup<'_>, object: Value<'_>, found_in: FoundIn) -> bool {
    let config = setup.config;
    let was_applied = found_in != FoundIn::LiveOnly
        || super::was_applied(object, config.field_manager.as_deref());
    match (&config.selector, &config.applyset) {
        (Some(selector), _) => was_applied && selector.matches(object),
        (_, Some(_)) if found_in == FoundIn::HistoryOnly => true,
        // Endpoints have their Service's labels, but are of no kind that the set lists.
        (_, Some(applyset)) => {
            label(object, PART_OF).is_some_and(|id| id == applyset.id(setup.namespace))
                && (was_applied || object.field("kind").text() != "Endpoints")
        }
        (None, None) => true,
    }
}

/// The option `selector`.
pub struct Selector {
    pub text: String,
    compiled: LabelSelector,
}

impl Selector {
    pub fn parse(text: &str) -> Result<Self, String> {
        let compiled = LabelSelector::parse(text).map_err(|why| format!("selector: {why}"))?;
        Ok(Self {
            text: text.to_owned(),
            compiled,
        })
    }

    pub fn matches(&self, object: Value<'_>) -> bool {
        self.compiled.matches(object.at("metadata.labels"))
    }
}

impl std::hash::Hash for Selector {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

/// The option `applyset`. Its parent is an object in the deploy's namespace.
#[derive(Hash)]
pub struct ApplySet {
    kind: &'static str,
    name: String,
}

impl ApplySet {
    /// See `ParseApplySetParentRef`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (resource, name) = text.split_once('/').unwrap_or(("secret", text));
        let kind = match resource.to_ascii_lowercase().as_str() {
            "secret" | "secrets" => "Secret",
            "configmap" | "configmaps" => "ConfigMap",
            _ => "",
        };
        if kind.is_empty() || name.is_empty() {
            return Err(format!(
                "applyset must be NAME, secret/NAME or configmap/NAME, and not {text:?}"
            ));
        }
        let name = name.to_owned();
        Ok(Self { kind, name })
    }

    pub fn parent<'a>(&'a self, namespace: &'a str) -> Identity<'a> {
        Identity {
            api_version: "v1",
            kind: self.kind,
            namespace,
            name: &self.name,
        }
    }

    /// The value of the label on the members. See `ApplySet.ID`.
    pub fn id(&self, namespace: &str) -> String {
        let parent = format!("{}.{namespace}.{}.", self.name, self.kind);
        let hash = hmac_sha256::Hash::hash(parent.as_bytes());
        format!("applyset-{}-v1", BASE64_URL_SAFE_NO_PAD.encode(hash))
    }

    /// The namespaces besides its own in which a live parent has members.
    pub fn other_namespaces(parent: Value<'_>) -> impl Iterator<Item = &str> {
        let namespaces = annotation(parent, "applyset.kubernetes.io/additional-namespaces");
        let namespaces = namespaces.unwrap_or("").split(',');
        namespaces.filter(|namespace| !namespace.is_empty())
    }

    /// Whether a live parent may have members of a kind. Older versions of kubectl do not say.
    pub fn may_have_kind(parent: Value<'_>, id: &Identity<'_>) -> bool {
        let is_it =
            |entry: &str| entry.split_once('.').unwrap_or((entry, "")) == (id.kind, id.group());
        annotation(parent, "applyset.kubernetes.io/contains-group-kinds")
            .is_none_or(|kinds| kinds.split(',').any(is_it))
    }
}

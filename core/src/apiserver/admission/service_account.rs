//! `ServiceAccount`: a new pod's account must exist, and gives it a token and pull secrets.

use super::plugin::{Plugin, containers};
use crate::model::schema::node::Node;
use crate::model::value::{Arena, Editor, Value, json, sorted_map};
use crate::model::{Lookup, ObjectKey};

const TOKEN_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const TOKEN_VOLUME_PREFIX: &str = "kube-api-access-";
/// See `TokenVolumeSource`.
const TOKEN_VOLUME: &str = r#"{"projected": {"defaultMode": 420, "sources": [
    {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
    {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
    {"downwardAPI": {"items": [
        {"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}
    ]}}
]}}"#;

pub fn admit<'a>(plugin: &mut Plugin<'_, 'a>, pod: &mut Editor<'a>) {
    let annotations = pod.at("metadata.annotations");
    if !plugin.is_creation() || annotations.get("kubernetes.io/config.mirror").is_some() {
        return;
    }
    let name = match pod.text("spec.serviceAccountName") {
        "" => "default",
        name => name,
    };
    let key = ObjectKey::core("ServiceAccount", plugin.request.id.namespace, name);
    let account = match plugin.server.find(plugin.request, key) {
        // A controller gives every namespace this account, a moment after its creation.
        Lookup::Unknown if name == "default" => return,
        Lookup::Absent if name == "default" => Value::EMPTY_MAP,
        Lookup::Unknown => return plugin.review.ends_unknown("the ServiceAccounts"),
        Lookup::Absent => {
            return plugin.deny(
                key,
                plugin.root(pod.value).at("spec.serviceAccountName"),
                format!("names the ServiceAccount {name}, which does not exist"),
                "Check its name, or create it first.",
            );
        }
        Lookup::Live(account) | Lookup::Deployed(account) => account,
    };
    // A manifest alone does not show what controllers add to an account, such as pull secrets.
    let is_from_cluster = !account.at("metadata.uid").is_null()
        || (plugin.server.state.list("", key.kind, key.namespace)).is_whole;
    if !is_from_cluster {
        return;
    }
    pod.within("spec", |spec| {
        spec.set("serviceAccountName", name);
        spec.set("serviceAccount", name);
        const AUTOMOUNT: &str = "automountServiceAccountToken";
        if spec.value.get(AUTOMOUNT).or(account.get(AUTOMOUNT)) != Some(false.into()) {
            mount_token(spec);
        }
        if spec.at("imagePullSecrets").is_zero() {
            spec.set_unless_empty("imagePullSecrets", account.field("imagePullSecrets"));
        }
    });
    limit_secrets(plugin, key, account, plugin.root(pod.value).field("spec"));
}

/// See `mountServiceAccountToken`.
fn mount_token(spec: &mut Editor<'_>) {
    let arena = spec.arena;
    let mut names = spec.at("volumes").items().iter().map(|it| it.field("name"));
    let existing = names.find(|name| name.text().starts_with(TOKEN_VOLUME_PREFIX));
    // A new volume's name ends in random letters.
    let name = existing.unwrap_or(Value::Unknown);
    let mount = [
        ("mountPath", TOKEN_PATH.into()),
        ("name", name),
        ("readOnly", true.into()),
    ];
    let mut is_mounted = false;
    spec.each_container(|container| {
        let mut mounts = container.at("volumeMounts").items().iter();
        if !mounts.any(|it| it.field("mountPath").text() == TOKEN_PATH) {
            container.append_once("volumeMounts", sorted_map(arena, &mount));
            is_mounted = true;
        }
    });
    if is_mounted && existing.is_none() {
        let volume = json::parse(arena, TOKEN_VOLUME).unwrap_or_default();
        spec.append_once("volumes", volume.with(arena, "name", name));
    }
}

/// The pod with a stand-in for the random end of its token volume's name. Policies tell that volume
/// by how its name starts, and none can depend on the rest.
pub fn with_token_volume_named<'a>(arena: &'a Arena, pod: Value<'a>) -> Value<'a> {
    let name = Value::Str(arena.alloc_str(&format!("{TOKEN_VOLUME_PREFIX}xxxxx")));
    let give_name = |item: &mut Editor<'a>| {
        if item.at("name").is_unknown() {
            item.set("name", name);
        }
    };
    let mut pod = Editor::new(arena, pod);
    pod.within("spec", |spec| {
        spec.each("volumes", |volume| {
            if volume.has("projected") {
                give_name(volume);
            }
        });
        spec.each_container(|container| {
            container.each("volumeMounts", |mount| {
                if mount.text("mountPath") == TOKEN_PATH {
                    give_name(mount);
                }
            });
        });
    });
    pod.value
}

/// An account can hold its pods to the Secrets that it lists. See `limitSecretReferences`.
fn limit_secrets<'a>(
    plugin: &mut Plugin<'_, 'a>,
    key: ObjectKey<'a>,
    account: Value<'a>,
    spec: Node<'a>,
) {
    let annotations = account.at("metadata.annotations");
    let setting = annotations.field("kubernetes.io/enforce-mountable-secrets");
    if !["1", "t", "T", "true", "TRUE", "True"].contains(&setting.text()) {
        return;
    }
    let mut references = Vec::new();
    let mut add = |items: Vec<Node<'a>>, path, list| {
        references.extend(items.into_iter().map(|item| (item.at(path), list)));
    };
    add(spec.each("volumes"), "secret.secretName", "secrets");
    for container in containers(spec) {
        add(
            container.each("env"),
            "valueFrom.secretKeyRef.name",
            "secrets",
        );
        add(container.each("envFrom"), "secretRef.name", "secrets");
    }
    add(spec.each("imagePullSecrets"), "name", "imagePullSecrets");
    for (name, list) in references {
        let mut listed = account.field(list).items().iter();
        if !name.value.is_null() && !listed.any(|it| it.field("name") == name.value) {
            let predicate = format!("is not among the {list} of the ServiceAccount {}", key.name);
            let help = "The account enforces mountable secrets, so list this one in it.";
            plugin.deny(key, name, predicate, help);
        }
    }
}

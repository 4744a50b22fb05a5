//! The objects that an object names, and needs in order to work.

use super::kind::{Kind, RBAC};
use super::node::Node;
use super::workload::containers;
use crate::model::ObjectKey;
use crate::model::workload::Workload;

#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub target: ObjectKey<'a>,
    /// The field that holds the name.
    pub field: Node<'a>,
    /// The referrer works without the target.
    pub is_optional: bool,
}

/// The sources of volumes whose `secretRef` names a Secret.
const VOLUMES_WITH_SECRETS: [&str; 7] = [
    "cephfs",
    "cinder",
    "flexVolume",
    "iscsi",
    "rbd",
    "scaleIO",
    "storageos",
];

/// `namespace` is the referrer's own.
pub fn references<'a>(kind: Kind, namespace: &'a str, object: Node<'a>) -> Vec<Reference<'a>> {
    let mut list = References {
        namespace,
        found: Vec::new(),
    };
    match kind {
        Kind::Workload(workload) => {
            list.of_pod(object.at(workload.pod_spec()));
            if workload == Workload::StatefulSet {
                list.add("Service", object.field("spec"), "serviceName");
            }
        }
        Kind::ServiceAccount => list.of_pull_secrets(object),
        Kind::Binding => list.of_binding(object),
        Kind::Ingress => list.of_ingress(object.field("spec")),
        Kind::Gateway => {
            for listener in object.each("spec.listeners") {
                list.of_gateway_api("Secret", listener.each("tls.certificateRefs"));
            }
        }
        Kind::Route => {
            for rule in object.each("spec.rules") {
                list.of_gateway_api("Service", rule.each("backendRefs"));
            }
        }
        Kind::Webhooks => {
            for webhook in object.each("webhooks") {
                list.add_namespaced("Service", webhook.at("clientConfig.service"));
            }
        }
        Kind::ApiService => list.add_namespaced("Service", object.at("spec.service")),
        Kind::Crd => {
            let service = object.at("spec.conversion.webhook.clientConfig.service");
            list.add_namespaced("Service", service);
        }
        // The token controller deletes the token of an account that is gone.
        Kind::Config if object.text("type") == "kubernetes.io/service-account-token" => {
            let annotations = object.at("metadata.annotations");
            let account = annotations.field("kubernetes.io/service-account.name");
            list.push(
                ObjectKey::core("ServiceAccount", namespace, ""),
                account,
                false,
            );
        }
        _ => {}
    }
    list.found
}

/// A ConfigMap or a Secret where a pod's spec names it.
#[derive(Clone, Copy)]
pub struct ConfigSource<'a> {
    pub kind: &'static str,
    /// The map with the name, and perhaps `optional`, `key` or `items`.
    pub selector: Node<'a>,
    pub name_field: &'static str,
}

/// What an item of `env` reads, if anything.
pub fn variable_source(variable: Node<'_>) -> Option<ConfigSource<'_>> {
    source(
        variable,
        "valueFrom.configMapKeyRef",
        "valueFrom.secretKeyRef",
    )
}

/// What an item of `envFrom` reads.
pub fn environment_source(item: Node<'_>) -> Option<ConfigSource<'_>> {
    source(item, "configMapRef", "secretRef")
}

/// What the files of a volume come from.
pub fn volume_sources(volume: Node<'_>) -> Vec<ConfigSource<'_>> {
    let mut sources = Vec::new();
    if let Some(mut whole) = source(volume, "configMap", "secret") {
        if whole.kind == "Secret" {
            whole.name_field = "secretName";
        }
        sources.push(whole);
    }
    for projection in volume.each("projected.sources") {
        sources.extend(source(projection, "configMap", "secret"));
    }
    sources
}

fn source<'a>(parent: Node<'a>, config_map: &'a str, secret: &'a str) -> Option<ConfigSource<'a>> {
    let choices = [("ConfigMap", config_map), ("Secret", secret)];
    let is_given = |(_, path): &(&str, &str)| parent.value.at(path).is_map();
    let (kind, path) = choices.into_iter().find(is_given)?;
    Some(ConfigSource {
        kind,
        selector: parent.at(path),
        name_field: "name",
    })
}

struct References<'a> {
    namespace: &'a str,
    found: Vec<Reference<'a>>,
}

impl<'a> References<'a> {
    /// The target's name is taken from `field`.
    fn push(&mut self, target: ObjectKey<'a>, field: Node<'a>, is_optional: bool) {
        let name = field.value.text();
        if !name.is_empty() {
            self.found.push(Reference {
                target: ObjectKey { name, ..target },
                field,
                is_optional,
            });
        }
    }

    /// An object of the core group in the referrer's namespace.
    fn add(&mut self, kind: &'a str, parent: Node<'a>, path: &'a str) {
        if !parent.text(path).is_empty() {
            self.push(
                ObjectKey::core(kind, self.namespace, ""),
                parent.at(path),
                false,
            );
        }
    }

    /// A map with a `name` and perhaps a `namespace`.
    fn add_namespaced(&mut self, kind: &'a str, selector: Node<'a>) {
        let namespace = match selector.text("namespace") {
            "" => self.namespace,
            given => given,
        };
        self.push(
            ObjectKey::core(kind, namespace, ""),
            selector.field("name"),
            false,
        );
    }

    fn add_sources(&mut self, sources: impl IntoIterator<Item = ConfigSource<'a>>) {
        for source in sources {
            self.push(
                ObjectKey::core(source.kind, self.namespace, ""),
                source.selector.field(source.name_field),
                source.selector.value.field("optional").is_true(),
            );
        }
    }

    /// See `VisitPodSecretNames` and `VisitPodConfigmapNames`.
    fn of_pod(&mut self, pod: Node<'a>) {
        for container in containers(pod) {
            for variable in container.each("env") {
                self.add_sources(variable_source(variable));
            }
            for item in container.each("envFrom") {
                self.add_sources(environment_source(item));
            }
        }
        for volume in pod.each("volumes") {
            self.add_sources(volume_sources(volume));
            let claim = "persistentVolumeClaim.claimName";
            self.add("PersistentVolumeClaim", volume, claim);
            self.add("Secret", volume, "csi.nodePublishSecretRef.name");
            self.add("Secret", volume, "azureFile.secretName");
            for (driver, _) in volume.value.entries() {
                if VOLUMES_WITH_SECRETS.contains(driver) {
                    self.add("Secret", volume.field(driver), "secretRef.name");
                }
            }
        }
        self.of_pull_secrets(pod);
        self.add("ServiceAccount", pod, "serviceAccountName");
    }

    fn of_pull_secrets(&mut self, holder: Node<'a>) {
        for secret in holder.each("imagePullSecrets") {
            self.add("Secret", secret, "name");
        }
    }

    fn of_binding(&mut self, binding: Node<'a>) {
        let kind = binding.text("roleRef.kind");
        let role = ObjectKey {
            group: RBAC,
            kind,
            namespace: if kind == "Role" { self.namespace } else { "" },
            name: "",
        };
        self.push(role, binding.at("roleRef.name"), false);
        for subject in binding.each("subjects") {
            if subject.text("kind") == "ServiceAccount" {
                self.add_namespaced("ServiceAccount", subject);
            }
        }
    }

    fn of_ingress(&mut self, spec: Node<'a>) {
        self.add("Service", spec, "defaultBackend.service.name");
        for rule in spec.each("rules") {
            for path in rule.each("http.paths") {
                self.add("Service", path, "backend.service.name");
            }
        }
        for tls in spec.each("tls") {
            self.add("Secret", tls, "secretName");
        }
    }

    /// A reference of the Gateway API is to `kind` unless it names another.
    fn of_gateway_api(&mut self, kind: &'a str, selectors: Vec<Node<'a>>) {
        for selector in selectors {
            if selector.text("group").is_empty() && ["", kind].contains(&selector.text("kind")) {
                self.add_namespaced(kind, selector);
            }
        }
    }
}

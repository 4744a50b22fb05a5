//! The objects that an object names, and needs in order to work.

use foldhash::HashSet;

use super::kind::{Kind, RBAC};
use super::node::Node;
use super::workload::{containers, pod_template};
use crate::deployer::gitops::sources::{CONFIG_REFERENCES, SOURCE_GROUP, SOURCE_REFERENCES};
use crate::model::value::Value;
use crate::model::workload::Workload;
use crate::model::{Identity, ObjectKey};

#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub target: ObjectKey<'a>,
    pub part: Part<'a>,
    /// The field that holds the name of the target, or of its part.
    pub field: Node<'a>,
    pub need: Need,
}

/// What the referrer uses of its target.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part<'a> {
    Whole,
    /// A key that becomes a variable.
    Variable(&'a str),
    /// A key that becomes a file.
    File(&'a str),
    /// A Service's port, by its number or its name.
    Port(Value<'a>),
    /// A Gateway's listener, by its name.
    Listener(&'a str),
}

impl std::fmt::Display for Part<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole => write!(f, "all"),
            Self::Variable(key) | Self::File(key) => write!(f, "key {key}"),
            Self::Listener(name) => write!(f, "listener {name}"),
            Self::Port(Value::Str(name)) => write!(f, "port {name}"),
            Self::Port(number) => write!(f, "port {}", number.to_text()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// The referrer works without the target.
    Optional,
    /// The field often names nothing on purpose, so only a target that goes is missed.
    IfItExists,
    /// A class. Nearly every cluster has the one that is named, so a new reference is missed only
    /// if the state proves that there is none.
    AtFirst,
    Required,
    /// A pod does not start without the target.
    ToStart,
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
            let claims = object.value.at("spec.volumeClaimTemplates").items().iter();
            let claims = claims.map(|it| it.at("metadata.name").text()).collect();
            list.of_pod(object.at(workload.pod_spec()), &claims);
            if workload == Workload::StatefulSet {
                list.add(
                    "Service",
                    object.field("spec"),
                    "serviceName",
                    Need::IfItExists,
                );
                for claim in object.each("spec.volumeClaimTemplates") {
                    list.of_claim(claim);
                }
            }
        }
        Kind::Other if is_of_flux(&Identity::of_object(object.value)) => list.of_flux(object),
        Kind::Other => {
            if let Some(template) = pod_template(kind, object.value) {
                list.of_pod(object.at(template).field("spec"), &HashSet::default());
            }
        }
        Kind::Claim => list.of_claim(object),
        Kind::ServiceAccount => list.of_pull_secrets(object),
        Kind::Binding => list.of_binding(object),
        Kind::Ingress => list.of_ingress(object.field("spec")),
        Kind::Gateway => {
            for listener in object.each("spec.listeners") {
                list.of_gateway_api("Secret", listener.each("tls.certificateRefs"));
            }
        }
        Kind::Autoscaler => {
            let target = object.at("spec.scaleTargetRef");
            let key = Identity::of(target.value, target.value)
                .or_namespace(namespace)
                .key();
            list.push(key, target.field("name"), Need::IfItExists);
        }
        Kind::Route => {
            list.of_parents(object.each("spec.parentRefs"));
            for rule in object.each("spec.rules") {
                list.of_gateway_api("Service", rule.each("backendRefs"));
            }
        }
        Kind::Webhooks => {
            for webhook in object.each("webhooks") {
                list.add_called_service(webhook.at("clientConfig.service"));
            }
        }
        Kind::ApiService => list.add_called_service(object.at("spec.service")),
        Kind::Crd => {
            let service = object.at("spec.conversion.webhook.clientConfig.service");
            list.add_called_service(service);
        }
        // The token controller deletes the token of an account that is gone.
        Kind::Config if object.text("type") == "kubernetes.io/service-account-token" => {
            let annotations = object.at("metadata.annotations");
            let account = annotations.field("kubernetes.io/service-account.name");
            list.push(
                ObjectKey::core("ServiceAccount", namespace, ""),
                account,
                Need::Required,
            );
        }
        _ => {}
    }
    list.found
}

pub fn is_of_flux(id: &Identity<'_>) -> bool {
    id.group().ends_with(".toolkit.fluxcd.io")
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
    /// The target's name is taken from `field`. Returns the reference, if there is a name.
    fn push(
        &mut self,
        target: ObjectKey<'a>,
        field: Node<'a>,
        need: Need,
    ) -> Option<Reference<'a>> {
        let name = field.value.as_str().filter(|name| !name.is_empty())?;
        let reference = Reference {
            target: ObjectKey { name, ..target },
            part: Part::Whole,
            field,
            need,
        };
        self.found.push(reference);
        Some(reference)
    }

    fn push_part(&mut self, whole: Option<Reference<'a>>, part: Part<'a>, field: Node<'a>) {
        self.found.extend(whole.map(|whole| Reference {
            part,
            field,
            ..whole
        }));
    }

    /// An object of the core group in the referrer's namespace.
    fn add(
        &mut self,
        kind: &'a str,
        parent: Node<'a>,
        path: &'a str,
        need: Need,
    ) -> Option<Reference<'a>> {
        parent.value.at(path).as_str()?;
        self.push(
            ObjectKey::core(kind, self.namespace, ""),
            parent.at(path),
            need,
        )
    }

    /// A map with a `name` and perhaps a `namespace`.
    fn add_namespaced(
        &mut self,
        kind: &'a str,
        selector: Node<'a>,
        need: Need,
    ) -> Option<Reference<'a>> {
        let namespace = match selector.text("namespace") {
            "" => self.namespace,
            given => given,
        };
        self.push(
            ObjectKey::core(kind, namespace, ""),
            selector.field("name"),
            need,
        )
    }

    /// A Service that the API server calls.
    fn add_called_service(&mut self, selector: Node<'a>) {
        let service = self.add_namespaced("Service", selector, Need::Required);
        let port = selector.field("port");
        self.push_part(
            service,
            Part::Port(port.value.as_int().unwrap_or(443).into()),
            port,
        );
    }

    fn add_sources(&mut self, sources: impl IntoIterator<Item = ConfigSource<'a>>) {
        for ConfigSource {
            kind,
            selector,
            name_field,
        } in sources
        {
            let is_optional = selector.value.field("optional").is_true();
            let whole = self.add(
                kind,
                selector,
                name_field,
                if is_optional {
                    Need::Optional
                } else {
                    Need::ToStart
                },
            );
            if let Some(key) = selector.value.field("key").as_str() {
                self.push_part(whole, Part::Variable(key), selector.field("key"));
            }
            for item in selector.each("items") {
                self.push_part(whole, Part::File(item.text("key")), item.field("key"));
            }
        }
    }

    /// See `VisitPodSecretNames` and `VisitPodConfigmapNames`. A StatefulSet's `claims` take the
    /// place of the volumes with their names.
    fn of_pod(&mut self, pod: Node<'a>, claims: &HashSet<&str>) {
        for container in containers(pod) {
            for variable in container.each("env") {
                self.add_sources(variable_source(variable));
            }
            for item in container.each("envFrom") {
                self.add_sources(environment_source(item));
            }
        }
        for volume in pod
            .each("volumes")
            .into_iter()
            .filter(|it| !claims.contains(it.text("name")))
        {
            self.add_sources(volume_sources(volume));
            let claim = "persistentVolumeClaim.claimName";
            self.add("PersistentVolumeClaim", volume, claim, Need::ToStart);
            self.add(
                "Secret",
                volume,
                "csi.nodePublishSecretRef.name",
                Need::ToStart,
            );
            self.add("Secret", volume, "azureFile.secretName", Need::ToStart);
            for (driver, _) in volume.value.entries() {
                if VOLUMES_WITH_SECRETS.contains(driver) {
                    self.add(
                        "Secret",
                        volume.field(driver),
                        "secretRef.name",
                        Need::ToStart,
                    );
                }
            }
        }
        self.of_pull_secrets(pod);
        // Admission refuses a pod whose class never existed, which is `pods-refused`.
        for (group, kind, field) in [
            ("scheduling.k8s.io", "PriorityClass", "priorityClassName"),
            ("node.k8s.io", "RuntimeClass", "runtimeClassName"),
        ] {
            let class = ObjectKey {
                group,
                ..ObjectKey::core(kind, "", "")
            };
            self.push(class, pod.field(field), Need::IfItExists);
        }
        if self
            .add("ServiceAccount", pod, "serviceAccountName", Need::ToStart)
            .is_none()
        {
            self.add("ServiceAccount", pod, "serviceAccount", Need::ToStart);
        }
    }

    /// A Kustomization, a HelmRelease or a HelmChart is not reconciled without these.
    fn of_flux(&mut self, object: Node<'a>) {
        let own = Identity::of_object(object.value);
        for (group, selectors) in [
            (
                SOURCE_GROUP,
                Vec::from(SOURCE_REFERENCES.map(|path| object.at(path))),
            ),
            ("", CONFIG_REFERENCES.map(|path| object.each(path)).concat()),
            (own.group(), object.each("spec.dependsOn")),
        ] {
            for selector in selectors {
                let text = |field| selector.value.field(field).as_str();
                let target = ObjectKey {
                    group,
                    kind: text("kind").unwrap_or(own.kind),
                    namespace: text("namespace").unwrap_or(self.namespace),
                    name: "",
                };
                if !selector.value.field("optional").is_true() {
                    self.push(target, selector.field("name"), Need::IfItExists);
                }
            }
        }
    }

    fn of_pull_secrets(&mut self, holder: Node<'a>) {
        for secret in holder.each("imagePullSecrets") {
            self.add("Secret", secret, "name", Need::Required);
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
        self.push(role, binding.at("roleRef.name"), Need::Required);
        // A binding may be there ahead of its subjects.
        for subject in binding.each("subjects") {
            if subject.text("kind") == "ServiceAccount" {
                self.add_namespaced("ServiceAccount", subject, Need::IfItExists);
            }
        }
    }

    /// A claim that names its volume needs no class to provision one.
    fn of_claim(&mut self, claim: Node<'a>) {
        if claim.value.at("spec.volumeName").is_zero() && claim.value.at("spec.selector").is_zero()
        {
            let class = ObjectKey::cluster_scoped(("storage.k8s.io", "StorageClass"), "");
            self.push(class, claim.at("spec.storageClassName"), Need::AtFirst);
        }
    }

    fn of_ingress(&mut self, spec: Node<'a>) {
        let class = ObjectKey::cluster_scoped(("networking.k8s.io", "IngressClass"), "");
        for need in [Need::AtFirst, Need::IfItExists] {
            self.push(class, spec.field("ingressClassName"), need);
        }
        self.of_backend(spec.at("defaultBackend.service"));
        for rule in spec.each("rules") {
            for path in rule.each("http.paths") {
                self.of_backend(path.at("backend.service"));
            }
        }
        for tls in spec.each("tls") {
            self.add("Secret", tls, "secretName", Need::Required);
        }
    }

    fn of_backend(&mut self, backend: Node<'a>) {
        // With this port, the name is that of an action of the AWS Load Balancer Controller.
        if backend.text("port.name") == "use-annotation" {
            return;
        }
        let service = self.add("Service", backend, "name", Need::Required);
        for port in ["port.number", "port.name"].map(|path| backend.at(path)) {
            if !port.value.is_zero() {
                self.push_part(service, Part::Port(port.value), port);
            }
        }
    }

    fn of_parents(&mut self, parents: Vec<Node<'a>>) {
        for parent in parents
            .into_iter()
            .filter(|it| ["", "Gateway"].contains(&it.text("kind")))
        {
            let namespace = parent.value.field("namespace").as_str();
            let gateway = ObjectKey {
                group: "gateway.networking.k8s.io",
                ..ObjectKey::core("Gateway", namespace.unwrap_or(self.namespace), "")
            };
            let gateway = self.push(gateway, parent.field("name"), Need::IfItExists);
            let section = parent.field("sectionName");
            if let Some(name) = section.value.as_str() {
                self.push_part(gateway, Part::Listener(name), section);
            }
        }
    }

    /// A reference of the Gateway API is to `kind` unless it names another.
    fn of_gateway_api(&mut self, kind: &'a str, selectors: Vec<Node<'a>>) {
        for selector in selectors {
            if selector.text("group").is_empty() && ["", kind].contains(&selector.text("kind")) {
                let target = self.add_namespaced(kind, selector, Need::Required);
                if let Some(port) = selector.value.field("port").as_int() {
                    self.push_part(target, Part::Port(port.into()), selector.field("port"));
                }
            }
        }
    }
}

//! The objects that have no manifest, and that something else will or may create.

use foldhash::{HashMap, HashSet};

use super::kind::Kind;
use super::objects::{Action, DATA_FIELDS, Object, Objects};
use crate::deployer::ManifestRole;
use crate::deployer::gitops::GitOpsKind;
use crate::model::ObjectKey;
use crate::model::value::Value;
use crate::model::workload::Workload;

/// An annotation with one of these prefixes has cert-manager issue an Ingress's or a Gateway's
/// certificates.
const ISSUER_ANNOTATIONS: [&str; 2] = ["cert-manager.io/", "kubernetes.io/tls-acme"];

/// An annotation with one of these prefixes has a controller add keys to a ConfigMap or a Secret.
const FILLING_ANNOTATIONS: [&str; 5] = [
    "kubernetes.io/service-account.name",
    "reflector.v1.k8s.emberstack.com/reflects",
    "replicator.v1.mittwald.de/replicate-from",
    "secret-generator.v1.mittwald.de/",
    "service.beta.openshift.io/inject-cabundle",
];

/// Stands for the namespace of a creator that is cluster-scoped, and so may write to any.
const ANYWHERE: &str = "";

#[derive(Default)]
pub struct Creators<'a> {
    /// What a known controller creates.
    certain: HashSet<ObjectKey<'a>>,
    /// By namespace, the names of StatefulSets' claims without their ordinals.
    claim_stems: HashSet<(&'a str, String)>,
    /// By namespace, the names and strings of the custom resources that the deploy changes.
    mentioned: HashSet<(&'a str, &'a str)>,
    /// By namespace, the names and kinds of those custom resources. An operator names what it
    /// creates after them.
    stems: HashSet<(&'a str, String)>,
    /// The resources that a new role lets someone create, by the role's namespace.
    permitted: HashSet<(&'a str, &'a str)>,
    /// The hooks and Jobs that run in this deploy, by namespace.
    jobs: HashMap<&'a str, Vec<ObjectKey<'a>>>,
    /// The deploy changes a Kustomization or the like, which may deploy anything.
    has_parent: bool,
}

impl<'a> Creators<'a> {
    pub fn new(objects: Objects<'_, 'a>) -> Self {
        let mut creators = Self::default();
        let may_create = |it: &Object<'a>| {
            it.action != Action::Deletes && !matches!(it.kind, Kind::Config | Kind::Crd)
        };
        for object in objects.select(&may_create) {
            let (id, is_changed) = (object.id, object.action == Action::Changes);
            let value = match object.pair {
                Some(pair) if object.action == Action::Skips => pair.manifest.value,
                _ => object.after,
            };
            if let Some((kind, names)) = created_by(object, value) {
                let keys = names
                    .iter()
                    .map(|name| ObjectKey::core(kind, id.namespace, name.text()));
                creators.certain.extend(keys);
                continue;
            }
            match object.kind {
                Kind::Workload(Workload::StatefulSet) => {
                    for claim in value.at("spec.volumeClaimTemplates").items() {
                        let stem = format!("{}-{}", claim.at("metadata.name").text(), id.name);
                        creators.claim_stems.insert((id.namespace, stem));
                    }
                }
                Kind::Workload(workload @ (Workload::Job | Workload::Pod)) => {
                    let role = object
                        .pair
                        .map(|it| objects.diff.setups.of(it).role_of(it.versions()));
                    let has_account = !value
                        .at(workload.pod_spec())
                        .field("serviceAccountName")
                        .is_zero();
                    let runs = match role {
                        Some(ManifestRole::Hook(_)) => true,
                        Some(ManifestRole::Ordinary) => {
                            is_changed && has_account && workload == Workload::Job
                        }
                        _ => false,
                    };
                    if runs {
                        creators
                            .jobs
                            .entry(id.namespace)
                            .or_default()
                            .push(id.key());
                    }
                }
                // A volume that is made by hand may name a class that has no object.
                Kind::Volume => {
                    let name = value.at("spec.storageClassName").text();
                    let class = ObjectKey::cluster_scoped(("storage.k8s.io", "StorageClass"), name);
                    creators.certain.insert(class);
                }
                Kind::Role | Kind::ClusterRole if is_changed && object.before.is_null() => {
                    creators.add_role(id.namespace, value);
                }
                Kind::Other if is_changed && GitOpsKind::of(&id).is_some() => {
                    creators.has_parent = true
                }
                Kind::Other if is_changed && may_have_an_operator(id.key()) => {
                    creators.stems.insert((id.namespace, id.name.into()));
                    creators
                        .stems
                        .insert((id.namespace, id.kind.to_ascii_lowercase()));
                    creators.add_strings(id.namespace, value.field("spec"));
                }
                _ => {}
            }
        }
        creators
    }

    /// Whether a known controller creates the object, or keeps its keys.
    pub fn will_create(&self, key: ObjectKey<'a>) -> bool {
        let is_claim_of_a_set = || {
            let (stem, ordinal) = key.name.rsplit_once('-').unwrap_or_default();
            ordinal.parse::<u32>().is_ok()
                && self.claim_stems.contains(&(key.namespace, stem.into()))
        };
        [key.namespace, ANYWHERE]
            .iter()
            .any(|&namespace| self.certain.contains(&ObjectKey { namespace, ..key }))
            || (key.kind == "PersistentVolumeClaim" && is_claim_of_a_set())
    }

    /// Whether the deploy starts something whose work is unknown, and could include the object.
    pub fn may_create(&self, key: ObjectKey<'a>, referrer: &Object<'a>) -> bool {
        // A pod cannot create what it needs in order to start.
        let mut jobs = self.jobs.get(key.namespace).into_iter().flatten();
        if self.has_parent || jobs.any(|job| *job != referrer.id.key()) {
            return true;
        }
        // Controllers make their own certificates and keys. Any other kind has a manifest.
        let resources: &[_] = if key.kind == "Secret" {
            &["secrets", "*"]
        } else {
            &[]
        };
        [key.namespace, ANYWHERE].into_iter().any(|namespace| {
            resources
                .iter()
                .any(|it| self.permitted.contains(&(namespace, *it)))
                || self.mentioned.contains(&(namespace, key.name))
                || runs_of_words(key.name)
                    .any(|stem| self.stems.contains(&(namespace, stem.into())))
        })
    }

    fn add_role(&mut self, namespace: &'a str, role: Value<'a>) {
        for rule in role.field("rules").items() {
            let has = |field, word: &str| {
                rule.field(field)
                    .items()
                    .iter()
                    .any(|it| [word, "*"].contains(&it.text()))
            };
            if has("verbs", "create") && has("apiGroups", "") {
                let resources = rule.field("resources").items().iter();
                self.permitted
                    .extend(resources.map(|it| (namespace, it.text())));
            }
        }
    }

    fn add_strings(&mut self, namespace: &'a str, value: Value<'a>) {
        self.mentioned
            .extend(value.as_str().map(|text| (namespace, text)));
        let fields = value.entries().iter().map(|(_, field)| field);
        for child in fields.chain(value.items()) {
            self.add_strings(namespace, *child);
        }
    }
}

/// The kind and the names of what an object's controller creates, if that controller is known.
fn created_by<'a>(object: &Object<'a>, value: Value<'a>) -> Option<(&'static str, Vec<Value<'a>>)> {
    let own_name = Value::Str(object.id.name);
    let named_at = |path| {
        vec![
            Some(value.at(path))
                .filter(|it| !it.is_zero())
                .unwrap_or(own_name),
        ]
    };
    let each =
        |list, field| Vec::from_iter(value.at(list).items().iter().map(|it| it.field(field)));
    let has_issuer = || has_annotation(value, &ISSUER_ANNOTATIONS);
    let secrets = match (object.id.group(), object.id.kind) {
        ("cert-manager.io", "Certificate") => named_at("spec.secretName"),
        ("external-secrets.io", "ExternalSecret") => named_at("spec.target.name"),
        ("external-secrets.io", "ClusterExternalSecret") => [
            named_at("spec.externalSecretSpec.target.name"),
            named_at("spec.externalSecretName"),
        ]
        .concat(),
        ("bitnami.com", "SealedSecret") => {
            [named_at("spec.template.metadata.name"), vec![own_name]].concat()
        }
        ("onepassword.com", "OnePasswordItem") => vec![own_name],
        ("secrets.hashicorp.com", _) => named_at("spec.destination.name"),
        ("secrets-store.csi.x-k8s.io", "SecretProviderClass") => {
            each("spec.secretObjects", "secretName")
        }
        ("isindir.github.com", "SopsSecret") => each("spec.secretTemplates", "name"),
        ("trust.cert-manager.io", "Bundle") if value.at("spec.target.secret").is_null() => {
            return Some(("ConfigMap", vec![own_name]));
        }
        ("", "Service") => {
            let annotations = value.at("metadata.annotations");
            vec![annotations.get("service.beta.openshift.io/serving-cert-secret-name")?]
        }
        _ if object.kind == Kind::Ingress && has_issuer() => each("spec.tls", "secretName"),
        _ if object.kind == Kind::Gateway && has_issuer() => {
            let references = each("spec.listeners", "tls").into_iter();
            let references = references.flat_map(|tls| tls.field("certificateRefs").items());
            references.map(|it| it.field("name")).collect()
        }
        _ => return None,
    };
    Some(("Secret", secrets))
}

/// Charts often have custom resources that only configure monitoring, routing or scaling.
fn may_have_an_operator(key: ObjectKey<'_>) -> bool {
    match key.group {
        "monitoring.coreos.com" => {
            matches!(key.kind, "Prometheus" | "Alertmanager" | "ThanosRuler")
        }
        "cert-manager.io" | "external-secrets.io" | "keda.sh" | "cilium.io" | "traefik.io" => false,
        group => {
            group.contains('.') && !group.ends_with(".k8s.io") && !group.ends_with(".istio.io")
        }
    }
}

/// Every run of whole words in a name: `a-b` has `a`, `a-b` and `b`. A name that is too long to be
/// valid has none.
fn runs_of_words(name: &str) -> impl Iterator<Item = &str> {
    const MAX_NAME_LENGTH: usize = 253;
    let name = if name.len() > MAX_NAME_LENGTH {
        ""
    } else {
        name
    };
    let separators = move || name.match_indices(['-', '.']).map(|(at, _)| at);
    let starts = [0].into_iter().chain(separators().map(|at| at + 1));
    starts.flat_map(move |start| {
        separators()
            .chain([name.len()])
            .filter_map(move |end| name.get(start..end))
    })
}

fn has_annotation(object: Value<'_>, prefixes: &[&str]) -> bool {
    let mut annotations = object.at("metadata.annotations").entries().iter();
    annotations.any(|(key, _)| prefixes.iter().any(|prefix| key.starts_with(prefix)))
}

/// Whether a ConfigMap or a Secret is there for a controller to fill in. An empty one has no other
/// use.
pub fn is_filled_in(object: Value<'_>) -> bool {
    DATA_FIELDS
        .iter()
        .all(|field| object.field(field).entries().is_empty())
        || has_annotation(object, &FILLING_ANNOTATIONS)
}

/// The roles that the API server creates, and what a platform puts in each namespace.
pub fn is_in_every_cluster(key: ObjectKey<'_>) -> bool {
    match (key.kind, key.name) {
        ("ClusterRole", "cluster-admin" | "admin" | "edit" | "view") => true,
        ("Role", "extension-apiserver-authentication-reader") => true,
        ("ClusterRole" | "Role", name) => name.starts_with("system:"),
        ("ConfigMap", "openshift-service-ca.crt" | "istio-ca-root-cert") => true,
        _ => false,
    }
}

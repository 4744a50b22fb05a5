//! Reading the cluster state: the objects that bear on a deploy and are no part of it.
//!
//! Only a list that the server calls by its kind proves absence. Any other reply leaves the
//! question open, since a host or a proxy may answer a request that it does not know as it likes.

mod needs;

use std::collections::BTreeSet;

use foldhash::HashSet;

use self::needs::{NAMESPACE, Needs, StateKind, Touched};
use super::discovery::{DiscoveryError, Endpoint};
use super::listing::{FetchError, ListQuery, WITHOUT_RELEASE_SECRETS, is_secret};
use super::{ClusterReader, Purpose, Request};
use crate::deployer::helm;
use crate::input::read::Object;
use crate::model::value::{Value, sorted_map};
use crate::model::{ADMISSION_GROUP, Identity, ObjectKey};

const ADMISSION_V1: &str = "admissionregistration.k8s.io/v1";
const CRD: StateKind = ("apiextensions.k8s.io/v1", "CustomResourceDefinition");

/// The cluster state as far as it has been read.
#[derive(Default)]
pub struct StateRead<'a> {
    /// Typed lists, each with a `selfLink` that says where it is whole, and single Namespaces.
    pub values: Vec<Value<'a>>,
    pub failures: Vec<StateFailure>,
    /// The path of each list that has been asked for.
    requested: HashSet<String>,
}

pub struct StateFailure {
    /// Such as `secrets in shop`.
    pub what: String,
    /// The HTTP status, or 0 where there was no usable answer.
    pub status: u16,
    pub why: String,
}

impl<'a> ClusterReader<'a> {
    /// Reads what these manifests need. `live` has each one's live object.
    pub(super) fn read_state(&mut self, manifests: &[Object<'a>], live: &[Option<Value<'a>>]) {
        let mut touched = Vec::new();
        for (manifest, live) in manifests.iter().zip(live) {
            let endpoint = self.discovery.known_endpoint(&manifest.id);
            let mut id = manifest.id;
            if endpoint.is_some_and(|it| !it.namespaced) {
                id.namespace = "";
            }
            touched.push(Touched {
                id,
                manifest: Some(manifest.value),
                live: *live,
            });
        }
        touched.extend(self.deletion_candidates(manifests));
        if touched.is_empty() {
            return;
        }

        let mut namespaces = BTreeSet::new();
        namespaces.extend(touched.iter().map(|it| it.id.namespace));
        namespaces.remove("");
        for name in &namespaces {
            self.read_namespace(name);
        }
        self.read_admission(manifests, &Vec::from_iter(namespaces));
        let mut needs = Needs::default();
        for object in &touched {
            needs.add_object(object);
        }
        for &(kind, namespace) in &needs.0 {
            if namespace.is_empty() || !needs.0.contains(&(kind, "")) {
                self.read_built_in(kind, namespace);
            }
        }
    }

    /// Reads all that any deploy to these namespaces may need, and the CRDs. The empty name stands
    /// for all namespaces.
    pub fn read_whole_state(mut self, namespaces: &[&'a str]) -> (StateRead<'a>, Vec<Request>) {
        self.read_built_in(NAMESPACE, "");
        // A user who may not list the Namespaces may still get their own.
        if !self.snapshot.state.failures.is_empty() {
            for name in namespaces.iter().filter(|name| !name.is_empty()) {
                self.read_namespace(name);
            }
        }
        self.read_built_in(CRD, "");
        self.read_admission(&[], namespaces);
        for kind in needs::all_kinds() {
            for namespace in namespaces {
                self.read_built_in(kind, namespace);
            }
        }
        (self.snapshot.state, self.exchange.unanswered().to_vec())
    }

    /// The objects that were read although they have no manifest.
    fn deletion_candidates(&self, manifests: &[Object<'a>]) -> Vec<Touched<'a>> {
        let mut candidates = Vec::new();
        // The replies for the manifests come first.
        for &read in self.snapshot.live.iter().skip(manifests.len()) {
            let id = match read.get("for") {
                Some(_) if read.field("status").as_int() != Some(200) => continue,
                Some(target) => Identity::of(target, target),
                None if helm::is_release_secret(read) => continue,
                None => Identity::of_object(read),
            };
            candidates.push(Touched {
                id,
                manifest: None,
                live: None,
            });
        }
        candidates
    }

    fn read_namespace(&mut self, name: &str) {
        let request = Request::get(Purpose::State, &["api", "v1", "namespaces", name]);
        let key = ObjectKey::core("Namespace", "", name);
        let failure = match self.fetch(request) {
            Ok(reply) if Identity::of_object(reply.body).key() == key => {
                return self.snapshot.state.values.push(reply.body);
            }
            Ok(_) => FetchError::Failed {
                status: 0,
                why: "the reply is not the Namespace".into(),
            },
            // `check_namespaces` decides whether it is absent, and the deploy may create it.
            Err(FetchError::Failed { status: 404, .. }) => return,
            Err(failure) => failure,
        };
        self.note_failure(format!("Namespace {name}"), failure);
    }

    /// Reads webhook configurations, policies, their bindings and the bindings' params.
    fn read_admission(&mut self, manifests: &[Object<'a>], namespaces: &[&'a str]) {
        self.read_built_in((ADMISSION_V1, "MutatingWebhookConfiguration"), "");
        self.read_built_in((ADMISSION_V1, "ValidatingWebhookConfiguration"), "");
        for kinds in [
            [
                "ValidatingAdmissionPolicy",
                "ValidatingAdmissionPolicyBinding",
            ],
            ["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"],
        ] {
            let [policies, bindings] = kinds.map(|kind| {
                let mut objects = self.read_policy_kind(kind);
                let deployed = manifests.iter();
                let deployed =
                    deployed.filter(|it| (it.id.group(), it.id.kind) == (ADMISSION_GROUP, kind));
                objects.extend(deployed.map(|it| it.value));
                objects
            });
            let mut param_kinds = foldhash::HashMap::<_, Vec<_>>::default();
            for policy in policies {
                let of_name = param_kinds.entry(policy.at("metadata.name").text());
                of_name
                    .or_default()
                    .extend(policy.field("spec").get("paramKind"));
            }
            for binding in bindings {
                let of_policy = param_kinds.get(binding.at("spec.policyName").text());
                if let Some(param_ref) = binding.field("spec").get("paramRef") {
                    for &param_kind in of_policy.into_iter().flatten() {
                        self.read_params(param_kind, param_ref, namespaces);
                    }
                }
            }
        }
    }

    /// Before a policy kind reaches v1, a server has it only where it was turned on.
    fn read_policy_kind(&mut self, kind: &'static str) -> Vec<Value<'a>> {
        let api_version = match (kind.starts_with("Mutating"), self.discovery.minor()) {
            (true, ..32) => return self.note_unserved(kind),
            (true, 32..34) => "admissionregistration.k8s.io/v1alpha1",
            (true, 34..36) | (false, ..30) => "admissionregistration.k8s.io/v1beta1",
            _ => ADMISSION_V1,
        };
        let failures = self.snapshot.state.failures.len();
        let objects = self.read_built_in((api_version, kind), "");
        let new_failure = self.snapshot.state.failures.get(failures);
        if api_version != ADMISSION_V1 && new_failure.is_some_and(|it| it.status == 404) {
            self.snapshot.state.failures.pop();
            return self.note_unserved(kind);
        }
        objects
    }

    /// An empty list says that there is no such policy, even to a diff that reads a snapshot and is
    /// not told the server's version.
    fn note_unserved(&mut self, kind: &'static str) -> Vec<Value<'a>> {
        if let Some(endpoint) = Endpoint::built_in(ADMISSION_V1, kind) {
            self.add_list(
                &endpoint,
                &format!("/{}", endpoint.collection("").join("/")),
                &[],
            );
        }
        Vec::new()
    }

    /// A `paramRef` that names no namespace looks in that of the object being admitted.
    fn read_params(&mut self, param_kind: Value<'a>, param_ref: Value<'a>, namespaces: &[&'a str]) {
        let id = Identity::of(param_kind, Value::Null);
        let endpoint = match self.discovery.endpoint(&mut self.exchange, &id) {
            Ok(endpoint) => endpoint,
            Err(DiscoveryError::Unanswered | DiscoveryError::Unserved) => return,
            Err(DiscoveryError::Failed(why)) => {
                let what = format!("the params of kind {}", id.kind);
                return self.note_failure(what, FetchError::Failed { status: 0, why });
            }
        };
        match param_ref.field("namespace").text() {
            "" if endpoint.namespaced => {
                for namespace in namespaces {
                    self.read_list(endpoint, namespace);
                }
            }
            namespace => drop(self.read_list(endpoint, namespace)),
        }
    }

    fn read_built_in(&mut self, (api_version, kind): StateKind, namespace: &str) -> Vec<Value<'a>> {
        match Endpoint::built_in(api_version, kind) {
            Some(endpoint) => self.read_list(endpoint, namespace),
            None => Vec::new(),
        }
    }

    /// Adds a list to the state, unless it has been read already, and returns what was added. The
    /// empty namespace stands for all.
    fn read_list(&mut self, mut endpoint: Endpoint<'a>, namespace: &str) -> Vec<Value<'a>> {
        endpoint.namespaced &= !namespace.is_empty();
        let path = format!("/{}", endpoint.collection(namespace).join("/"));
        if !self.snapshot.state.requested.insert(path.clone()) {
            return Vec::new();
        }
        let query = ListQuery {
            purpose: Purpose::State,
            namespace,
            label_selector: None,
            page_size: "500",
        };
        let field_selector = is_secret(&endpoint).then_some(WITHOUT_RELEASE_SECRETS);
        let arena = self.exchange.arena;
        let listed = match self
            .collections
            .whole(&endpoint, arena.alloc_str(namespace))
        {
            Some(whole) => Ok(Vec::from_iter(whole.objects.iter().map(|it| it.body))),
            None => self
                .list_where(&endpoint, &query, field_selector)
                .map(|items| Vec::from_iter(items.into_iter().map(|item| item.object))),
        };
        let items = match listed {
            Ok(items) => items,
            Err(failure) => {
                let what = match endpoint.namespaced {
                    true => format!("{} in {namespace}", endpoint.plural),
                    false => endpoint.plural.to_owned(),
                };
                self.note_failure(what, failure);
                return Vec::new();
            }
        };
        self.add_list(&endpoint, &path, &items);
        items
    }

    fn add_list(&mut self, endpoint: &Endpoint<'a>, path: &str, items: &[Value<'a>]) {
        let arena = self.exchange.arena;
        let text = |text: &str| Value::Str(arena.alloc_str(text));
        let list = [
            ("apiVersion", endpoint.api_version.into()),
            ("kind", text(&format!("{}List", endpoint.kind))),
            ("metadata", sorted_map(arena, &[("selfLink", text(path))])),
            ("items", Value::list(arena, items.iter().copied())),
        ];
        self.snapshot.state.values.push(sorted_map(arena, &list));
    }

    fn note_failure(&mut self, what: String, failure: FetchError) {
        let (status, why) = match failure {
            FetchError::Unanswered => (0, "the request has no reply".into()),
            FetchError::Failed { status, why } => (status, why),
        };
        let failure = StateFailure { what, status, why };
        self.snapshot.state.failures.push(failure);
    }
}

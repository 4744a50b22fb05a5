//! Reading what may go with the objects that a deploy deletes: the children of a Kustomization,
//! HelmRelease or Application, and the dependents that can hold data.
//!
//! This reads whatever the pipeline's cascade may ask about, and leaves the deciding to it.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::deletions::warning_about;
use super::discovery::Endpoint;
use super::listing::{FetchError, ListQuery};
use super::objects::ObjectLookup;
use super::{ClusterReader, Purpose};
use crate::deployer::gitops::{GitOpsKind, RelatedObjects, Uninstall, sources};
use crate::deployer::{
    Applications, DEFAULT_APPLICATION, DeployerConfig, Propagation, helm, may_replace,
};
use crate::input::read::Object;
use crate::model::value::Value;
use crate::model::{Identity, ObjectKey};

const fn core(kind: &'static str, plural: &'static str, namespaced: bool) -> Endpoint<'static> {
    Endpoint {
        api_version: "v1",
        kind,
        plural,
        namespaced,
    }
}

const CLAIMS: Endpoint<'static> = core("PersistentVolumeClaim", "persistentvolumeclaims", true);

/// What a cluster-scoped owner may own. The claims are listed in all namespaces at once.
const CLUSTER_WIDE: [Endpoint<'static>; 3] = [
    core("PersistentVolumeClaim", "persistentvolumeclaims", false),
    core("PersistentVolume", "persistentvolumes", false),
    core("Namespace", "namespaces", false),
];

struct Search<'s, 'a> {
    reader: &'s mut ClusterReader<'a>,
    related: RelatedObjects<'a>,
    /// Each object that has been asked for, or null if it was not found.
    objects: HashMap<ObjectKey<'a>, Value<'a>>,
    deleted: HashSet<ObjectKey<'a>>,
    pending: Vec<Value<'a>>,
    /// The namespaces of the deleted objects. The empty one stands for the whole cluster.
    namespaces: BTreeSet<&'a str>,
    failed: Vec<String>,
}

impl<'a> ClusterReader<'a> {
    /// `deployed` are the live objects that have manifests.
    pub(super) fn read_cascade(
        &mut self,
        applications: &Applications<'a>,
        manifests: &[Object<'a>],
        deployed: &[Value<'a>],
    ) {
        let prunable = std::mem::take(&mut self.prunable);
        let live = deployed.iter().chain(&prunable);
        let mut search = Search {
            objects: live
                .map(|it| (Identity::of_object(*it).key(), *it))
                .collect(),
            reader: self,
            related: RelatedObjects::default(),
            deleted: HashSet::default(),
            pending: prunable,
            namespaces: BTreeSet::new(),
            failed: Vec::new(),
        };
        search.start_from_manifests(applications, manifests);
        for number in 0..applications.count() {
            if number == DEFAULT_APPLICATION || applications.is_in_config(number) {
                search
                    .start_from_config(applications.config(number), applications.namespace(number));
            }
        }
        while let Some(object) = search.pending.pop() {
            search.follow(object);
        }
        search.read_dependents();
        let (related, failed) = (search.related, search.failed);
        self.snapshot.related = related;
        self.snapshot.diagnostics.extend(warning_about(&failed));
    }
}

impl<'a> Search<'_, 'a> {
    fn start_from_manifests(&mut self, applications: &Applications<'a>, manifests: &[Object<'a>]) {
        let next: HashMap<_, _> = manifests.iter().map(|it| (it.id.key(), it.value)).collect();
        for &Object {
            id,
            value,
            ref origin,
        } in manifests
        {
            let number = applications
                .of_manifest(value, origin)
                .unwrap_or(DEFAULT_APPLICATION);
            let config = applications.config(number);
            let unscoped = ObjectKey {
                namespace: "",
                ..id.key()
            };
            let Some(&live) = self.objects.get(&id.key()).or(self.objects.get(&unscoped)) else {
                continue;
            };
            let chart = |release, objects: &HashMap<_, Value<'a>>| {
                let source = sources::chart_reference(id.namespace, release);
                source
                    .and_then(|it| objects.get(&it).copied())
                    .map_or("", sources::chart_of)
            };
            let charts = [chart(live, &self.objects), chart(value, &next)];
            if let Some(uninstall) = Uninstall::of_edit(id, live, value, charts) {
                self.read_children(&uninstall);
            } else if applications.named_by(live).is_some_and(|it| it != number) {
                // The application that it leaves may prune it first.
                self.pending.push(live);
            } else if may_replace(config, value) || may_replace(config, live) {
                self.note_owner(&Identity::of_object(live));
            }
        }
    }

    /// The HelmRelease in `config` may name another release than the one that is installed.
    fn start_from_config(&mut self, config: &'a DeployerConfig, namespace: &'a str) -> Option<()> {
        let given = config
            .application
            .helm_release(self.reader.exchange.arena)?;
        let id = Identity::of_object(given).or_namespace(namespace);
        let installed = match given.at("status.history").is_zero() {
            true => self.try_get(&id).ok()?,
            false => given,
        };
        let uninstall = Uninstall::of_edit(id, installed, given, ["", ""]);
        self.read_children(&uninstall.filter(|_| !installed.is_null())?);
        Some(())
    }

    fn follow(&mut self, object: Value<'a>) {
        let id = Identity::of_object(object);
        if !self.deleted.insert(id.key()) {
            return;
        }
        self.note_owner(&id);
        self.read_volume_of(object);
        if let Some(parent) = GitOpsKind::of(&id)
            && parent
                .spares_children(object, Propagation::Foreground)
                .is_none()
        {
            self.read_children(&Uninstall::of_deletion(parent, id, object));
        }
    }

    /// Of cluster-scoped objects only custom resources count, since theirs is a long search.
    fn note_owner(&mut self, id: &Identity<'a>) {
        let is_built_in = !id.group().contains('.') || id.group().ends_with(".k8s.io");
        if !id.namespace.is_empty() || !is_built_in {
            self.namespaces.insert(id.namespace);
        }
    }

    fn read_children(&mut self, uninstall: &Uninstall<'a>) {
        if uninstall.is_remote() {
            return;
        }
        let mut secrets = Vec::new();
        if let Some(release) = uninstall.release() {
            let selector = helm::release_secret_selector(&release.name);
            let endpoint = core("Secret", "secrets", true);
            secrets = self.list(&endpoint, release.storage_namespace, Some(&selector));
            self.related.found.extend(&secrets);
        }
        let (arena, cache) = (self.reader.exchange.arena, self.reader.release_cache);
        for (id, _) in uninstall.named_children(arena, cache, &secrets).children {
            let child = self.get(&id);
            self.pending.extend(Some(child).filter(|it| !it.is_null()));
        }
    }

    /// Nothing lists an object's dependents. So this lists what can hold data, and reads the owners
    /// of each up to the top.
    fn read_dependents(&mut self) {
        let mut dependents = Vec::new();
        if self.namespaces.contains("") {
            for endpoint in &CLUSTER_WIDE {
                dependents.extend(self.list(endpoint, "", None));
            }
        } else {
            for namespace in std::mem::take(&mut self.namespaces) {
                dependents.extend(self.list(&CLAIMS, namespace, None));
            }
        }
        dependents.retain(|it| !it.at("metadata.ownerReferences").is_zero());
        for &dependent in &dependents {
            self.objects
                .insert(Identity::of_object(dependent).key(), dependent);
            self.related.found.push(dependent);
        }

        let mut seen = HashSet::default();
        let mut owned = dependents.clone();
        while let Some(object) = owned.pop() {
            let namespace = object.at("metadata.namespace").text();
            for &reference in object.at("metadata.ownerReferences").items() {
                let id = Identity {
                    namespace,
                    ..Identity::of(reference, reference)
                };
                if seen.insert(id.key()) {
                    owned.push(self.get(&id));
                }
            }
        }
        dependents
            .into_iter()
            .for_each(|claim| self.read_volume_of(claim));
    }

    /// Without the volume, a claim's data counts as lost, so this read may fail.
    fn read_volume_of(&mut self, claim: Value<'a>) {
        let name = claim.at("spec.volumeName").text();
        if claim.field("kind").text() == CLAIMS.kind && !name.is_empty() {
            let id = Identity {
                api_version: "v1",
                kind: "PersistentVolume",
                namespace: "",
                name,
            };
            self.try_get(&id).ok();
        }
    }

    /// The object, or null.
    fn get(&mut self, id: &Identity<'a>) -> Value<'a> {
        self.try_get(id).unwrap_or_else(|()| {
            self.failed.push(id.to_string());
            Value::Null
        })
    }

    fn try_get(&mut self, id: &Identity<'a>) -> Result<Value<'a>, ()> {
        if let Some(object) = self.objects.get(&id.key()) {
            return Ok(*object);
        }
        let object = match self.reader.look_up(id, Purpose::Inventory) {
            ObjectLookup::Found(reply) if reply.body.is_map() => reply.body,
            ObjectLookup::Absent => {
                self.related.absent.push(id.key());
                Value::Null
            }
            _ => return Err(()),
        };
        self.objects.insert(id.key(), object);
        self.related
            .found
            .extend(Some(object).filter(|it| !it.is_null()));
        Ok(object)
    }

    fn list(
        &mut self,
        endpoint: &Endpoint<'a>,
        namespace: &str,
        label_selector: Option<&str>,
    ) -> Vec<Value<'a>> {
        let query = ListQuery {
            purpose: Purpose::Inventory,
            namespace,
            label_selector,
            // Each release Secret may take a megabyte.
            page_size: if label_selector.is_some() {
                "20"
            } else {
                "250"
            },
        };
        match self.reader.list(endpoint, &query) {
            Ok(items) => return items.iter().map(|item| item.object).collect(),
            // A host that does not know this request answers so.
            Err(FetchError::Unanswered | FetchError::Failed { status: 404, .. }) => {}
            Err(FetchError::Failed { .. }) => self.failed.push(endpoint.plural.to_owned()),
        }
        Vec::new()
    }
}

//! Reading the objects that have no manifest, and that the deploy may delete.

use foldhash::HashSet;

use super::objects::ObjectLookup;
use super::{ClusterReader, ParsedReply, Purpose, Request};
use crate::deployer::flux::Inventory;
use crate::deployer::{DeployerSetup, History, Tracker, argocd};
use crate::input::read::Object;
use crate::model::value::Value;
use crate::model::{Identity, ObjectKey};
use crate::report::{Code, Deployer, Diagnostic, Severity};
use crate::sort::Sort;

/// The objects that have been asked for, so that none is read twice.
#[derive(Default)]
pub(super) struct RequestedObjects<'a>(HashSet<ObjectKey<'a>>);

impl<'a> RequestedObjects<'a> {
    /// A cluster-scoped object may have been given the default namespace.
    pub(super) fn is_new(&mut self, id: &Identity<'a>, default_namespace: &'a str) -> bool {
        self.0.insert(id.or_namespace(default_namespace).key())
    }
}

impl<'a> ClusterReader<'a> {
    pub(super) fn read_deletions(
        &mut self,
        setup: &DeployerSetup<'a>,
        history: &History<'a>,
        manifests: &[&Object<'a>],
    ) {
        let unanswered = self.exchange.unanswered().len();
        let mut requested = RequestedObjects::default();
        for manifest in manifests {
            requested.is_new(&manifest.id, self.namespace);
        }
        let mut deployed_before = Vec::new();
        if history.is_whole {
            for (manifest, namespace) in &history.manifests {
                deployed_before.push(Identity::of_object(manifest.value).or_namespace(namespace));
            }
        }
        let tracked = self.read_tracker(setup);
        let must_search = tracked.is_none() && setup.searches_live();
        deployed_before.extend(tracked.into_iter().flatten());

        deployed_before.retain(|id| !id.name.is_empty() && requested.is_new(id, self.namespace));
        self.list_where_many(&deployed_before, Purpose::Inventory);

        let mut failed = Vec::new();
        for id in deployed_before {
            let lookup = match self.look_up(&id, Purpose::Inventory) {
                found @ ObjectLookup::Found(ParsedReply { body, .. }) => {
                    self.prunable.push(body);
                    found
                }
                ObjectLookup::Absent | ObjectLookup::Unserved => ObjectLookup::Absent,
                ObjectLookup::Failed(_) | ObjectLookup::Unknown(_) => {
                    failed.push(id.to_string());
                    continue;
                }
            };
            let envelope = self.envelope(&id, lookup);
            self.snapshot.live.push(envelope);
        }
        let is_tool = setup.deployer.is_some_and(|it| it != Deployer::Kubectl);
        if must_search && is_tool && setup.owner.is_none() {
            self.snapshot.diagnostics.push(Diagnostic::new(
                Code::DeletionsUnknown,
                "deletions were not looked for, because no live object shows which release, \
                 Kustomization or Application owns these manifests",
                "Give the Application or Kustomization as `config`, or set `release`.",
            ));
        } else if must_search && self.exchange.unanswered().len() == unanswered {
            self.search(setup, manifests, &mut requested, &mut failed);
        }
        self.snapshot.diagnostics.extend(warning_about(&failed));
    }

    /// The objects that the deployer's own resource says it has, if that can be read.
    fn read_tracker(&mut self, setup: &DeployerSetup<'a>) -> Option<Vec<Identity<'a>>> {
        let tracker = setup.tracker()?;
        let request = Request::get(Purpose::Inventory, &tracker.path());
        let in_cluster = self.fetch(request).map_or(Value::Null, |it| it.body);
        match tracker {
            Tracker::Application { .. } => argocd::tracked_objects(self.exchange.arena, in_cluster),
            Tracker::Kustomization { .. } => {
                let mut inventory = Inventory::of(in_cluster);
                if inventory.entries.is_none() {
                    return setup.inventory?.objects(self.exchange.arena);
                }
                // The Kustomization in `config` is the one that is going to be in force.
                inventory.prunes = setup.inventory.map_or(inventory.prunes, |it| it.prunes);
                let objects = inventory.objects(self.exchange.arena);
                self.application.inventory = Some(inventory);
                objects
            }
        }
    }
}

pub(super) fn warning_about(failed: &[String]) -> Option<Diagnostic> {
    const MOST_NAMED: usize = 8;
    let mut failed = Vec::from_iter(failed.iter().map(String::as_str));
    failed.order();
    failed.dedup();
    let named: Vec<_> = failed.iter().copied().take(MOST_NAMED).collect();
    let mut list = named.join(", ");
    match failed.len() {
        0 => return None,
        1..=MOST_NAMED => {}
        all => list += &format!(" and {} more", all - MOST_NAMED),
    }
    let warning = Diagnostic::new(
        Code::DeletionsUnknown,
        format!("deletions may be missed, because these could not be read: {list}"),
        "Use an account that may get and list them.",
    );
    Some(warning.with_severity(Severity::Warning))
}

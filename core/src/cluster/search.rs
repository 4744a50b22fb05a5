//! Listing a cluster for a deployer's objects, where no record says which they are.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::deletions::RequestedObjects;
use super::discovery::Endpoint;
use super::listing::{FetchError, ListItem, ListQuery};
use super::objects::ObjectLookup;
use super::{ClusterReader, Purpose};
use crate::deployer::{ApplySet, DeployerSetup};
use crate::input::read::Object;
use crate::model::Identity;
use crate::model::value::Value;
use crate::report::{Code, Deployer, Diagnostic};

impl<'a> ClusterReader<'a> {
    /// Adds what the deployer has put in the cluster to the snapshot, and to `failed` what could
    /// not be read.
    pub(super) fn search(
        &mut self,
        setup: &DeployerSetup<'a>,
        manifests: &[&Object<'a>],
        requested: &mut RequestedObjects<'a>,
        failed: &mut Vec<String>,
    ) {
        let Some(parent) = self.read_applyset_parent(setup, failed) else {
            return;
        };
        let endpoints = match self.deletable_kinds(failed) {
            Ok(endpoints) => endpoints,
            Err(FetchError::Unanswered) => return,
            Err(FetchError::Failed { why, .. }) => {
                failed.push(format!("the list of API groups ({why})"));
                return;
            }
        };
        let mut namespaces = BTreeSet::new();
        namespaces.extend(manifests.iter().map(|it| it.id.namespace));
        namespaces.extend(
            setup
                .other_namespaces()
                .chain(ApplySet::other_namespaces(parent)),
        );
        if namespaces.is_empty() {
            namespaces.insert(self.namespace);
        }
        let kinds = manifests.iter().map(|it| (it.id.group(), it.id.kind));
        let kinds: HashSet<_> = kinds.collect();

        let selector = setup.label_selector();
        let mut is_partial = setup.may_use_any_namespace();
        for endpoint in &endpoints {
            let kind = Identity {
                api_version: endpoint.api_version,
                kind: endpoint.kind,
                namespace: "",
                name: "",
            };
            let may_have_members = kinds.contains(&(kind.group(), kind.kind))
                || ApplySet::may_have_kind(parent, &kind);
            if !may_have_members || !setup.is_worth_listing(&kind, endpoint.namespaced) {
                continue;
            }
            let mut lists = Vec::new();
            // Flux's objects may be in any namespace, and its labels keep such a list short.
            if !endpoint.namespaced || setup.deployer == Some(Deployer::Flux) {
                lists.push(self.list_in(endpoint, None, selector.as_deref()));
            }
            if endpoint.namespaced && matches!(*lists, [] | [Err(FetchError::Failed { .. })]) {
                is_partial |= lists.pop().is_some();
                for namespace in &namespaces {
                    lists.push(self.list_in(endpoint, Some(namespace), selector.as_deref()));
                }
            }
            for list in lists {
                match list {
                    Ok(mut items) => {
                        items.retain(|item| {
                            let id = Identity::of_object(item.object);
                            setup.has_deployed(item.object) && requested.is_new(&id, self.namespace)
                        });
                        self.prunable.extend(items.iter().map(|item| item.object));
                        self.snapshot.add_listed(items);
                    }
                    Err(FetchError::Unanswered) => {}
                    Err(FetchError::Failed { .. }) => failed.push(endpoint.plural.to_owned()),
                }
            }
        }
        if is_partial {
            self.snapshot.diagnostics.push(Diagnostic::new(
                Code::DeletionsUnknown,
                "deletions were looked for only in the manifests' namespaces, so a namespace that \
                 they have all left is missed",
                "Give `previous`, or the Application or Kustomization with its status as `config`.",
            ));
        }
    }

    /// The parent says where an ApplySet has members. This is null if there is none, and `None`
    /// while the reply is awaited.
    fn read_applyset_parent(
        &mut self,
        setup: &DeployerSetup<'a>,
        failed: &mut Vec<String>,
    ) -> Option<Value<'a>> {
        let Some(applyset) = &setup.config.applyset else {
            return Some(Value::Null);
        };
        let id = applyset.parent(setup.namespace);
        match self.look_up(&id, Purpose::Inventory) {
            ObjectLookup::Found(reply) => return Some(reply.body),
            ObjectLookup::Absent => {}
            ObjectLookup::Unknown(_) if !self.exchange.is_settled() => return None,
            _ => failed.push(id.to_string()),
        }
        Some(Value::Null)
    }

    /// Without a namespace this lists the whole cluster.
    fn list_in(
        &mut self,
        endpoint: &Endpoint<'a>,
        namespace: Option<&str>,
        label_selector: Option<&str>,
    ) -> Result<Vec<ListItem<'a>>, FetchError> {
        let endpoint = Endpoint {
            namespaced: namespace.is_some(),
            ..*endpoint
        };
        let query = ListQuery {
            purpose: Purpose::Inventory,
            namespace: namespace.unwrap_or(""),
            label_selector,
            page_size: "250",
        };
        self.list(&endpoint, &query)
    }
}

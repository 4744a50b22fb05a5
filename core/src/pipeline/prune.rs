//! The objects that have no manifest any more, and what the deployer does with them.

use foldhash::HashMap;

use super::DiffContext;
use super::mask::{DiffSecrets, Masks};
use super::pair::Paired;
use super::resource::blank_resource;
use crate::apiserver::without_bookkeeping;
use crate::deployer::{DeletionPolicy, DeployerSetup, FoundIn, flux};
use crate::input::read::Object;
use crate::model::Identity;
use crate::model::schema::Type;
use crate::model::value::{Arena, Value};
use crate::report::{Code, Diagnostic, Resource, Status};

#[derive(Default)]
pub struct Pruning<'a> {
    pub resources: Vec<Resource>,
    /// There is one for each of `resources`.
    pub objects: Vec<Pruned<'a>>,
    /// The notes on the objects that the deployer keeps.
    pub diagnostics: Vec<Diagnostic>,
}

pub struct Pruned<'a> {
    pub id: Identity<'a>,
    pub object: Option<&'a Object<'a>>,
    /// `object` is the live one, and not its previous manifest.
    pub is_live: bool,
}

struct DeletionCandidate<'c, 'a> {
    id: Identity<'a>,
    /// The live object, or else its previous manifest. An inventory gives neither.
    object: Option<&'c Object<'a>>,
    /// Its previous manifest, or null.
    previous: Value<'a>,
    found_in: FoundIn,
}

pub fn prune<'a>(
    arena: &'a Arena,
    context: DiffContext<'a>,
    setup: &DeployerSetup<'a>,
    paired: &'a Paired<'a>,
    secrets: &'a DiffSecrets<'a>,
) -> Pruning<'a> {
    let mut pruning = Pruning::default();
    // An object may belong to a manifest that could not be read.
    if !setup.looks_for_deletions() || !paired.all_manifests_read {
        return pruning;
    }
    let mut seen = paired.left_out.clone();
    seen.extend(paired.pairs.iter().map(|pair| pair.manifest.id.key()));
    seen.extend(&paired.known_absent);
    for candidate in candidates(arena, setup, paired) {
        let id = candidate.id;
        let value = candidate.object.map_or(Value::Null, |object| object.value);
        if !seen.insert(id.key()) || context.settings.excludes(&id, value) {
            continue;
        }
        let deletion_policy = setup.deletion_policy(value, candidate.found_in);
        if matches!(
            deletion_policy,
            DeletionPolicy::Delete | DeletionPolicy::DeleteFrom(_)
        ) {
            pruning.objects.push(Pruned {
                id,
                object: candidate.object,
                is_live: candidate.found_in != FoundIn::HistoryOnly,
            });
        }
        match deletion_policy {
            DeletionPolicy::NotManaged => {}
            DeletionPolicy::Keep(reason) => pruning.diagnostics.push(Diagnostic::new(
                Code::ResourceKept,
                format!("{id} has left the manifests, but it stays because {reason}"),
                "Delete it by hand if it is no longer wanted.",
            )),
            DeletionPolicy::Delete => {
                let resource = deletion(arena, context, setup, secrets, &candidate);
                pruning.resources.push(resource);
            }
            DeletionPolicy::DeleteFrom(other) => {
                let mut resource = deletion(arena, context, setup, secrets, &candidate);
                resource.diagnostics.push(Diagnostic::new(
                    Code::ResourceMoved,
                    format!("the object has moved to {other}, but this deploy still deletes it"),
                    "To save it, annotate it with helm.sh/resource-policy: keep first.",
                ));
                pruning.resources.push(resource);
            }
        }
    }
    pruning
}

/// Objects from the previous manifests and the inventory come first. An object may appear more than
/// once.
fn candidates<'c, 'a>(
    arena: &'a Arena,
    setup: &DeployerSetup<'a>,
    paired: &'c Paired<'a>,
) -> Vec<DeletionCandidate<'c, 'a>> {
    let extraneous = paired.extraneous.iter();
    let live: HashMap<_, _> = extraneous.map(|it| (it.id.key(), it)).collect();
    let from_history =
        |id: Identity<'a>, manifest: Option<&'c Object<'a>>| match live.get(&id.key()) {
            Some(live) => DeletionCandidate {
                id: live.id,
                object: Some(*live),
                previous: manifest.map_or(Value::Null, |it| it.value),
                found_in: FoundIn::HistoryAndLive,
            },
            None => DeletionCandidate {
                id,
                object: manifest,
                previous: Value::Null,
                found_in: FoundIn::HistoryOnly,
            },
        };

    let mut candidates = Vec::new();
    if setup.knows_history {
        candidates.extend(
            paired
                .departed
                .iter()
                .map(|it| from_history(it.id, Some(it))),
        );
    }
    for id in setup
        .inventory
        .and_then(|it| it.objects(arena))
        .into_iter()
        .flatten()
    {
        candidates.push(from_history(id, None));
    }
    if setup.searches_live() {
        candidates.extend(paired.extraneous.iter().map(|live| DeletionCandidate {
            id: live.id,
            object: Some(live),
            previous: Value::Null,
            found_in: FoundIn::LiveOnly,
        }));
    }
    candidates
}

fn deletion<'a>(
    arena: &'a Arena,
    context: DiffContext<'a>,
    setup: &DeployerSetup<'a>,
    secrets: &'a DiffSecrets<'a>,
    candidate: &DeletionCandidate<'_, 'a>,
) -> Resource {
    let id = &candidate.id;
    let mut resource = blank_resource(id, Status::Pruned);
    resource.deployer = setup.deployer;
    if context.settings.options.objects == Some(true) {
        resource.live = Some(match candidate.object {
            Some(object) => {
                let ty = context.catalog.type_of(id.api_version, id.kind);
                let may_substitute = flux::may_substitute_secrets(setup.config, setup.deployer);
                let masks = Masks::of_object(secrets, arena, ty.unwrap_or_else(Type::any), object)
                    .with_previous(candidate.previous, may_substitute);
                let content = without_bookkeeping(arena, object.value, id.namespace);
                masks.alone(content).to_json()
            }
            None => serde_json::json!({
                "apiVersion": id.api_version,
                "kind": id.kind,
                "metadata": {"name": id.name},
            }),
        });
    }
    resource
}

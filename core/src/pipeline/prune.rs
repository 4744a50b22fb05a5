//! The objects that have no manifest any more, and what the deployer does with them.

use std::cell::LazyCell;

use foldhash::HashMap;

use super::cascade::spare_children;
use super::mask::Masks;
use super::pair::{Pair, Paired, PairedApplication, Setups, has_generated_name};
use super::resource::blank_resource;
use super::{DiffContext, DiffInput, prune_exceptions};
use crate::apiserver::{ApiServer, Operation, Request, without_bookkeeping};
use crate::deployer::{DeletionPolicy, DeployerSetup, FoundIn, Owner, flux};
use crate::input::read::Object;
use crate::model::value::{Arena, Value};
use crate::model::{Identity, ObjectKey};
use crate::report::{Code, Diagnostic, Resource, Severity, Status};

#[derive(Default)]
pub struct Pruning<'a> {
    pub objects: Vec<Pruned<'a>>,
    pub kept: Vec<Kept<'a>>,
}

/// An object that would be deleted, but for a setting.
pub struct Kept<'a> {
    pub id: Identity<'a>,
    /// The parent that it would go with. Without one, it has left the manifests.
    pub parent: Option<Identity<'a>>,
    pub reason: String,
    /// If not, the input does not show whether the reason holds.
    pub is_certain: bool,
}

impl<'a> Kept<'a> {
    pub fn new(id: Identity<'a>, reason: String) -> Self {
        Self {
            id,
            parent: None,
            reason,
            is_certain: true,
        }
    }

    /// This is `None` for a policy that does not keep the object.
    pub fn by(policy: DeletionPolicy<'_>, id: Identity<'a>) -> Option<Self> {
        match policy {
            DeletionPolicy::Keep(reason) => Some(Self::new(id, reason)),
            DeletionPolicy::KeepIf(reason) => Some(Self {
                is_certain: false,
                ..Self::new(id, reason)
            }),
            _ => None,
        }
    }

    pub fn note(&self) -> Diagnostic {
        let Self { id, reason, .. } = self;
        let subject = match self.parent {
            Some(parent) => format!("{id} was deployed by {parent}"),
            None => format!("{id} has left the manifests"),
        };
        if !self.is_certain {
            let warning = Diagnostic::new(
                Code::DeletionsUnknown,
                format!("{subject}, and it is deleted unless {reason}"),
                "The deployer has skipped its manifest. Give the object in `live`.",
            );
            return warning.with_severity(Severity::Warning);
        }
        Diagnostic::new(
            Code::ResourceKept,
            format!("{subject}, but it stays because {reason}"),
            "Delete it by hand if it is no longer wanted.",
        )
    }
}

#[derive(Clone)]
pub struct Pruned<'a> {
    /// The setup of the application that deletes it.
    pub setup: &'a DeployerSetup<'a>,
    pub id: Identity<'a>,
    pub object: Option<&'a Object<'a>>,
    /// `object` is the live one, and not its previous manifest.
    pub is_live: bool,
    /// Its previous manifest, or null.
    previous: Value<'a>,
    /// The owner that it has moved to, if the deployer deletes it all the same.
    moved_to: Option<Owner<'a>>,
    /// The previous manifests or an inventory have it.
    pub(super) had_manifest: bool,
    pub(super) notes: Vec<Diagnostic>,
}

impl<'a> Pruned<'a> {
    /// An object that goes with another, which the application of `setup` deletes.
    pub fn in_cascade(
        setup: &'a DeployerSetup<'a>,
        id: Identity<'a>,
        object: Option<&'a Object<'a>>,
        is_live: bool,
    ) -> Self {
        Self {
            setup,
            id,
            object,
            is_live,
            previous: Value::Null,
            moved_to: None,
            had_manifest: false,
            notes: Vec::new(),
        }
    }

    /// The object, or null where only its name is known.
    pub fn value(&self) -> Value<'a> {
        self.object.map_or(Value::Null, |object| object.value)
    }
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
    setups: &'a Setups<'a>,
    paired: &'a Paired<'a>,
) -> Pruning<'a> {
    let mut pruning = Pruning::default();
    // An object may belong to a manifest that could not be read.
    let pruning_applications = || setups.in_diff().filter(|it| it.setup.looks_for_deletions());
    if pruning_applications().next().is_none() || !paired.all_manifests_read {
        return pruning;
    }
    let mut seen = paired.left_out.clone();
    let mut displaced = Vec::new();
    for pair in &paired.pairs {
        let setup = setups.of(pair);
        match displaced_by(setup, pair) {
            Some(candidate) => displaced.push((setup, candidate)),
            None if has_generated_name(&pair.manifest) => {}
            None => seen.extend([pair.manifest.id.key()]),
        }
    }
    seen.extend(&paired.known_absent);
    let live: HashMap<_, _> = paired
        .extraneous
        .iter()
        .map(|it| (it.id.key(), it))
        .collect();
    let all_candidates = pruning_applications().flat_map(|application| {
        let candidates = candidates(arena, application, paired, &live).into_iter();
        candidates.map(move |candidate| (&application.setup, candidate))
    });
    let mut kept: HashMap<_, &DeployerSetup<'_>> = HashMap::default();
    for (setup, candidate) in displaced.into_iter().chain(all_candidates) {
        let id = candidate.id;
        let value = candidate.object.map_or(Value::Null, |object| object.value);
        if seen.contains(&id.key())
            || kept
                .get(&id.key())
                .is_some_and(|it| std::ptr::eq(*it, setup))
            || context.settings.excludes(&id, value)
        {
            continue;
        }
        // Another application may still delete what this one keeps.
        kept.insert(id.key(), setup);
        let moved_to = match setup.deletion_policy(value, candidate.found_in) {
            DeletionPolicy::Delete => None,
            DeletionPolicy::DeleteFrom(other) => Some(other),
            other => {
                pruning.kept.extend(Kept::by(other, id));
                continue;
            }
        };
        seen.insert(id.key());
        pruning.objects.push(Pruned {
            setup,
            id,
            object: candidate.object,
            is_live: candidate.found_in != FoundIn::HistoryOnly,
            previous: candidate.previous,
            moved_to,
            had_manifest: candidate.found_in != FoundIn::LiveOnly,
            notes: Vec::from_iter(setup.deletion_caveat(&id, value)),
        });
    }
    prune_exceptions::apply(&mut pruning, context, paired);
    spare_children(setups, paired, &mut pruning);
    pruning
}

/// The object under a manifest's name, if the deployer does not count that manifest.
fn displaced_by<'c, 'a>(
    setup: &DeployerSetup<'a>,
    pair: &'c Pair<'a>,
) -> Option<DeletionCandidate<'c, 'a>> {
    if pair.failed || !setup.looks_for_deletions() {
        return None;
    }
    let previous = pair.previous.as_deref();
    let (object, found_in) = setup.displaced(&pair.manifest, previous, pair.live.as_ref())?;
    Some(DeletionCandidate {
        id: pair.manifest.id,
        object: Some(object),
        previous: previous.map_or(Value::Null, |it| it.value),
        found_in,
    })
}

/// Objects from the previous manifests and the inventory come first. An object may appear more than
/// once.
fn candidates<'c, 'a>(
    arena: &'a Arena,
    application: &PairedApplication<'a>,
    paired: &'c Paired<'a>,
    live: &HashMap<ObjectKey<'a>, &'c Object<'a>>,
) -> Vec<DeletionCandidate<'c, 'a>> {
    let setup = &application.setup;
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
        let departed = application
            .departed
            .iter()
            .filter_map(|at| paired.departed.get(*at));
        let departed = departed.filter(|it| setup.prunes_objects_of(it));
        candidates.extend(departed.map(|it| from_history(it.id, Some(it))));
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
        let extraneous = application
            .extraneous
            .iter()
            .filter_map(|at| paired.extraneous.get(*at));
        candidates.extend(extraneous.map(|live| DeletionCandidate {
            id: live.id,
            object: Some(live),
            previous: Value::Null,
            found_in: FoundIn::LiveOnly,
        }));
    }
    candidates
}

/// Sends the deletion to the server, and returns the object's resource in the report, with what
/// admission could not know.
pub fn delete<'a>(diff: DiffInput<'a>, pruned: &Pruned<'a>) -> (Resource, Vec<String>) {
    let (arena, context, setup, id) = (diff.arena, diff.context, pruned.setup, pruned.id);
    let stored = pruned.value();
    let content = without_bookkeeping(arena, stored, id.namespace);
    let copy = diff.state.saved_copy(id.key()).unwrap_or_default();
    let server = ApiServer {
        stored,
        live: Some(with_marks_of(arena, content, copy)),
        ..context.server(arena, diff.state, &id)
    };
    let mut resource = blank_resource(&id, Status::Pruned);
    resource.deployer = setup.deployer;
    let response = server.handle(Request::new(Operation::Delete, id));
    let review = response.admission();
    let masks = pruned.object.map(|object| {
        LazyCell::new(|| {
            let may_substitute = flux::may_substitute_secrets(setup.config, setup.deployer);
            Masks::of_object(diff.secrets, arena, server.ty, object)
                .with_previous(pruned.previous, may_substitute)
        })
    });
    for finding in &review.findings {
        let diagnostic = finding.diagnostic.clone();
        resource.diagnostics.push(diff.secrets.cleaned(
            masks.as_deref(),
            diagnostic,
            finding.quotation.as_ref(),
        ));
    }
    resource.refused = resource.diagnostics.iter().any(Diagnostic::is_refusal);
    resource.diagnostics.extend(pruned.notes.iter().cloned());
    if let Some(other) = pruned.moved_to {
        resource.diagnostics.push(Diagnostic::new(
            Code::ResourceMoved,
            format!("the object has moved to {other}, but this deploy still deletes it"),
            "To keep it, annotate it with helm.sh/resource-policy: keep first.",
        ));
    }
    if context.settings.options.objects == Some(true) {
        resource.live = Some(match &masks {
            Some(masks) => masks.alone(content).to_json(),
            None => serde_json::json!({
                "apiVersion": id.api_version,
                "kind": id.kind,
                "metadata": {"name": id.name},
            }),
        });
    }
    (
        resource,
        review.unknown.iter().map(|it| (*it).into()).collect(),
    )
}

/// A previous manifest with the labels and annotations that only its `copy` in the cluster state
/// has. People add those by hand, so that a policy protects the object.
fn with_marks_of<'a>(arena: &'a Arena, mut manifest: Value<'a>, copy: Value<'a>) -> Value<'a> {
    for path in ["metadata.labels", "metadata.annotations"] {
        if !copy.at(path).is_zero() {
            let own = manifest.at(path).entries().iter();
            let marks = own.fold(copy.at(path), |all, &(key, it)| all.with(arena, key, it));
            manifest = manifest.with_path(arena, path, Some(marks));
        }
    }
    manifest
}

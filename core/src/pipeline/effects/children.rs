//! Parents and sources that change: what their line in the plan says, and whose children are then
//! unchecked.

use foldhash::{HashMap, HashSet};

use super::ReportEntry;
use super::kind::Kind;
use super::transition::Transition;
use crate::deployer::gitops::{GitOpsKind, Parent, sources};
use crate::input::read::Object;
use crate::model::{Identity, ObjectKey};
use crate::pipeline::DiffInput;
use crate::pipeline::mask::Masks;
use crate::pipeline::unchecked::UncheckedTopics;
use crate::report::{EffectCode, Resource, SourceChange, SourceField, SourceUser, Topic};

/// A new spec of a parent or a source, or new data that a parent may read.
#[derive(Clone)]
pub struct SourceFacts {
    /// The spec as JSON, unless this is a ConfigMap or a Secret.
    pub spec: Option<String>,
    changes: Vec<SourceChange>,
    is_creation: bool,
    /// Files of the checkout cannot show what it deploys: a chart, or another revision.
    needs_rendering: bool,
}

impl SourceFacts {
    pub fn of<'a>(transition: &Transition<'a>, masks: &Masks<'a>) -> Option<Self> {
        let Transition {
            id, before, after, ..
        } = *transition;
        let differs = |field: &str| before.field(field) != after.field(field);
        let mut facts = Self {
            spec: None,
            changes: Vec::new(),
            is_creation: transition.is_creation(),
            needs_rendering: false,
        };
        if transition.kind == Kind::Config {
            return (differs("data") || differs("binaryData")).then_some(facts);
        }
        let is_relevant = GitOpsKind::of(&id).is_some() || sources::is_source(&id);
        if !is_relevant || !(differs("spec") || transition.is_replaced) {
            return None;
        }
        facts.spec = Some(after.field("spec").to_text());
        facts.changes = sources::changes(&id, masks.alone(before), masks.alone(after));
        let is_other_revision = facts.changes.iter().any(|it| it.field != SourceField::Path);
        let mut parts = after.at("spec.sources").items().iter();
        facts.needs_rendering =
            (is_other_revision && !facts.is_creation) || parts.any(|it| it.get("chart").is_some());
        Some(facts)
    }
}

#[derive(Default)]
pub struct ChangedSources<'a>(Vec<(ReportEntry<'a>, SourceFacts)>);

impl<'a> ChangedSources<'a> {
    pub fn note(&mut self, entry: ReportEntry<'a>, facts: SourceFacts) {
        self.0.push((entry, facts));
    }

    /// Gives each changed object its `sourceChanges` and `usedBy`.
    pub fn finish(
        self,
        diff: DiffInput<'a>,
        resources: &mut [Resource],
        unchecked: &mut UncheckedTopics,
    ) {
        if self.0.is_empty() {
            return;
        }
        let users = Users::new(diff);
        // The objects whose children may change.
        let mut affected = Vec::new();
        let mut created = HashSet::default();
        let mut with_new_variables = HashSet::default();
        let mut to_render = HashSet::default();
        for (entry, facts) in self.0 {
            let id = entry.pair.manifest.id;
            let parents = users.of(id.key());
            if let Some(resource) = resources.get_mut(entry.position) {
                resource.source_changes = facts.changes;
                resource.used_by = parents.iter().map(as_user).collect();
            }
            // A source's users may all be outside the input, unless the source is new.
            let has_unknown_users =
                sources::is_source(&id) && parents.is_empty() && !facts.is_creation;
            if GitOpsKind::of(&id).is_some() || has_unknown_users {
                affected.push(id);
            }
            if facts.spec.is_none() {
                let kustomizations = parents.iter().filter(|it| it.kind == "Kustomization");
                with_new_variables.extend(kustomizations.map(Identity::key));
            }
            if facts.needs_rendering {
                to_render.extend(parents.iter().chain([&id]).map(Identity::key));
            }
            affected.extend(parents);
            if facts.is_creation && !entry.pair.manifest.value.at("spec.force").is_true() {
                created.insert(id.key());
            }
        }
        if affected.is_empty() {
            return;
        }

        // A new parent has deployed nothing that it could delete.
        let mut of_creation = EffectCode::ALL.to_vec();
        of_creation.retain(|it| {
            !matches!(
                it,
                EffectCode::LosesData | EffectCode::Uninstalls | EffectCode::Deletes
            )
        });
        let (rendered, mut seen) = (rendered_parents(diff), HashSet::default());
        for id in affected.iter().filter(|id| seen.insert(id.key())) {
            let needs_rendering = to_render.contains(&id.key());
            let is_shown = |it| {
                rendered
                    .get(it)
                    .is_some_and(|by_tool| *by_tool || !needs_rendering)
            };
            if !Parent::names_of(id).iter().any(is_shown) {
                let is_new = created.contains(&id.key());
                unchecked.add_hiding(
                    Topic::Children,
                    id,
                    if is_new {
                        &of_creation
                    } else {
                        EffectCode::ALL
                    },
                );
            } else if with_new_variables.contains(&id.key()) {
                // `flux build` takes these variables from the cluster or leaves them out.
                unchecked.add_hiding(Topic::Rendering, id, EffectCode::ALL);
            }
        }
    }
}

fn as_user(id: &Identity<'_>) -> SourceUser {
    SourceUser {
        kind: id.kind.into(),
        namespace: id.namespace.into(),
        name: id.name.into(),
    }
}

/// The parents that have children among the manifests, and whether a tool has rendered any of them.
fn rendered_parents<'a>(diff: DiffInput<'a>) -> HashMap<Parent<'a>, bool> {
    let mut rendered: HashMap<_, bool> = HashMap::default();
    for pair in &diff.paired.pairs {
        let (setup, manifest) = (diff.setups.of(pair), &pair.manifest);
        let by_tool = Parent::tracking(setup.config, manifest.value).is_some()
            || !setup.config.application.has_file(&manifest.origin);
        for name in Parent::of_manifest(setup, manifest.value) {
            if !name.is(&manifest.id) {
                *rendered.entry(name).or_default() |= by_tool;
            }
        }
    }
    rendered
}

/// The parents and HelmCharts that read each object after the deploy.
struct Users<'a>(HashMap<ObjectKey<'a>, Vec<Identity<'a>>>);

impl<'a> Users<'a> {
    fn new(diff: DiffInput<'a>) -> Self {
        let mut users: HashMap<_, Vec<_>> = HashMap::default();
        let manifests = diff.paired.pairs.iter().map(|pair| &pair.manifest);
        let mut seen: HashSet<_> = manifests.clone().map(|it| it.id.key()).collect();
        let others = diff.paired.extraneous.iter().chain(&diff.paired.related);
        let others = others.filter(|it| seen.insert(it.id.key()));
        for &Object { id, value, .. } in manifests.chain(others) {
            let reads = GitOpsKind::of(&id).is_some() || sources::is_source(&id);
            if reads && !diff.state.is_pruned(id.key()) {
                for used in sources::used_by(&id, value) {
                    users.entry(used).or_default().push(id);
                }
            }
        }
        Self(users)
    }

    /// The parents that read an object, directly or through a HelmChart.
    fn of(&self, key: ObjectKey<'a>) -> Vec<Identity<'a>> {
        let direct = |key| self.0.get(&key).into_iter().flatten().copied();
        let all = direct(key).flat_map(|user| direct(user.key()).chain([user]));
        let mut seen = HashSet::default();
        all.filter(|it| GitOpsKind::of(it).is_some() && seen.insert(it.key()))
            .collect()
    }
}

//! Follows each deletion to its end: to what is in a Namespace or of a CRD, to what the garbage
//! collector deletes, and to what a Kustomization, HelmRelease or Application deployed.
//!
//! This runs after the stages of each resource, since only they tell what is replaced or edited.

mod children;
mod known;
mod owners;
mod spared;

use foldhash::{HashMap, HashSet};

use self::children::releases_in_config;
use self::known::{Group, KnownObjects};
pub use self::spared::spare_children;
use super::DiffInput;
use super::pair::Pair;
use super::prune::{Kept, Pruned};
use crate::deployer::gitops::{GitOpsKind, Setting};
use crate::deployer::{DeployerSetup, Moment, Propagation, PruneWaves};
use crate::input::read::Object;
use crate::model::schema::defined_kind;
use crate::model::value::Value;
use crate::model::{Identity, ObjectKey};
use crate::report::{Code, Diagnostic, Severity};

/// What the deploy does to an object that has a manifest, where that may delete others.
pub enum Write<'a> {
    /// The object is deleted at this moment. It is created anew unless the server refuses that.
    Replace { moment: Moment, is_refused: bool },
    /// A parent or a source gets this spec.
    Edit(Value<'a>),
}

/// An object that is deleted, or a parent whose edit deletes children.
pub struct Step<'a> {
    /// The setup of the application that starts the cascade.
    setup: &'a DeployerSetup<'a>,
    pub id: Identity<'a>,
    /// The live object or its previous manifest, or null where only the name is known.
    pub value: Value<'a>,
    pub cause: Cause<'a>,
    pub propagation: Propagation,
    pub moment: Moment,
    /// An object of this name will exist again.
    pub comes_back: bool,
    /// It is worth a place in the report, whether or not it has a manifest.
    pub is_listed: bool,
    /// The steps that lead to this one.
    pub follows: Vec<usize>,
    /// What becomes of a parent's children.
    pub children: Option<Children<'a>>,
}

#[derive(Clone, Copy)]
pub enum Cause<'a> {
    Pruned,
    Replaced,
    /// The object itself stays.
    Edited(Setting),
    Namespace,
    Crd,
    Owner(Identity<'a>),
    Parent(Identity<'a>),
}

#[derive(Clone, Copy)]
pub enum Children<'a> {
    Stay(Setting),
    Go {
        /// The input does not name all of them.
        has_unnamed: bool,
        /// The parent of this deploy that has the same content.
        successor: Option<Identity<'a>>,
    },
}

#[derive(Default)]
pub struct Cascade<'a> {
    pub steps: Vec<Step<'a>>,
    /// The position of each deleted object's step.
    deleted: HashMap<ObjectKey<'a>, usize>,
    /// The objects that join the report as pruned.
    pub pruned: Vec<Pruned<'a>>,
    /// The children that a setting of their own spares.
    kept: Vec<Kept<'a>>,
    /// The edited parents that have no manifest to carry their effects, and unnamed children.
    unreported: Vec<Identity<'a>>,
}

impl<'a> Cascade<'a> {
    pub fn new(diff: DiffInput<'a>, writes: &[(&'a Pair<'a>, Write<'a>)]) -> Self {
        if diff.pruned.is_empty() && writes.is_empty() && releases_in_config(diff).next().is_none()
        {
            return Self::default();
        }
        let known = &KnownObjects::new(diff);
        let mut walk = Walk {
            diff,
            known,
            cascade: Self::default(),
            owners_gone: HashMap::default(),
        };
        walk.start_from_pruned();
        for (pair, write) in writes {
            if let Write::Replace { moment, is_refused } = *write {
                let id = pair.manifest.id;
                walk.delete(Step {
                    moment,
                    comes_back: !is_refused,
                    ..Step::new(
                        diff.setups.of(pair),
                        id,
                        known.value(id.key()),
                        Cause::Replaced,
                    )
                });
            }
        }
        walk.start_from_edits(writes);
        // Each object is deleted once, so cycles end.
        let mut position = 0;
        while position < walk.cascade.steps.len() {
            walk.follow(position);
            position += 1;
        }
        walk.finish()
    }

    pub fn deletion_of(&self, key: ObjectKey<'a>) -> Option<&Step<'a>> {
        self.steps.get(*self.deleted.get(&key)?)
    }

    /// The diagnostics on what stays. `kept` is what the pruning itself leaves.
    pub fn notes(&self, kept: &[Kept<'a>]) -> Vec<Diagnostic> {
        let mut seen = HashSet::default();
        let stays =
            |it: &&Kept<'a>| !self.deleted.contains_key(&it.id.key()) && seen.insert(it.id.key());
        let mut notes: Vec<_> = kept
            .iter()
            .chain(&self.kept)
            .filter(stays)
            .map(Kept::note)
            .collect();
        for step in &self.steps {
            if let Some(Children::Stay(Setting { clause, .. })) = step.children {
                notes.push(Diagnostic::new(
                    Code::ResourceKept,
                    format!("what {} deployed stays, because {clause}", step.id),
                    "Delete those objects by hand if they are no longer wanted.",
                ));
            }
        }
        for id in &self.unreported {
            let warning = Diagnostic::new(
                Code::DeletionsUnknown,
                format!("deletions may be missed, because the old release of {id} is uninstalled"),
                "Give that release's Secrets among the live objects.",
            );
            notes.push(warning.with_severity(Severity::Warning));
        }
        notes
    }

    /// The objects that will be missing after the deploy, besides those that the deployer prunes.
    pub fn missing(&self) -> impl Iterator<Item = ObjectKey<'a>> {
        let steps = self.steps.iter().filter(|step| !step.comes_back);
        let found = steps.filter(|it| {
            matches!(
                it.cause,
                Cause::Replaced | Cause::Owner(_) | Cause::Parent(_)
            )
        });
        found.map(|step| step.id.key())
    }
}

impl<'a> Step<'a> {
    fn new(
        setup: &'a DeployerSetup<'a>,
        id: Identity<'a>,
        value: Value<'a>,
        cause: Cause<'a>,
    ) -> Self {
        Self {
            setup,
            id,
            value,
            cause,
            propagation: Propagation::Background,
            moment: Moment::LAST,
            comes_back: false,
            is_listed: true,
            follows: Vec::new(),
            children: None,
        }
    }

    /// The deletion of another object, which this step, at `position`, leads to.
    fn then(&self, position: usize, id: Identity<'a>, value: Value<'a>, cause: Cause<'a>) -> Self {
        Self {
            moment: self.moment,
            comes_back: self.comes_back,
            follows: vec![position],
            ..Self::new(self.setup, id, value, cause)
        }
    }
}

struct Walk<'w, 'a> {
    diff: DiffInput<'a>,
    known: &'w KnownObjects<'a>,
    cascade: Cascade<'a>,
    /// For each dependent, how many of its first owners are known to be gone.
    owners_gone: HashMap<ObjectKey<'a>, usize>,
}

impl<'a> Walk<'_, 'a> {
    fn start_from_pruned(&mut self) {
        let mut waves: HashMap<_, PruneWaves> = HashMap::default();
        for pruned in self.diff.pruned {
            waves
                .entry(std::ptr::from_ref(pruned.setup))
                .or_default()
                .add(pruned.value());
        }
        for pruned in self.diff.pruned {
            let setup = pruned.setup;
            let waves = waves.entry(std::ptr::from_ref(setup)).or_default();
            self.delete(Step {
                propagation: setup.prune_propagation(),
                moment: setup.moment_of_pruning(pruned.value(), waves),
                ..Step::new(setup, pruned.id, pruned.value(), Cause::Pruned)
            });
        }
    }

    fn delete(&mut self, step: Step<'a>) {
        let Cascade { steps, deleted, .. } = &mut self.cascade;
        let position = *deleted.entry(step.id.key()).or_insert(steps.len());
        let Some(earlier) = steps.get_mut(position) else {
            return steps.push(step);
        };
        earlier.follows.extend(step.follows);
        // A child is listed even if its Namespace was found to take it along first.
        if let (false, Cause::Parent(_)) = (earlier.is_listed, step.cause) {
            (earlier.is_listed, earlier.cause) = (true, step.cause);
        }
    }

    fn follow(&mut self, position: usize) {
        let Some(step) = self.cascade.steps.get(position) else {
            return;
        };
        let (id, value) = (step.id, step.value);
        match (step.cause, id.group(), id.kind) {
            (Cause::Edited(_), ..) => return,
            (_, "", "Namespace") => {
                self.delete_all(position, Group::Namespace(id.name), Cause::Namespace);
            }
            (_, "apiextensions.k8s.io", "CustomResourceDefinition") => {
                let (group, kind) = defined_kind(value);
                self.delete_all(position, Group::Kind(group, kind), Cause::Crd);
            }
            _ => {}
        }
        if let Some(parent) = GitOpsKind::of(&id) {
            self.follow_parent(position, parent);
        }
        self.collect_dependents(position);
    }

    /// The effects on the Namespace or CRD speak for its contents. Only a parent among them is
    /// listed, since its children may be elsewhere.
    fn delete_all(&mut self, position: usize, group: Group<'a>, cause: Cause<'a>) {
        for existing in self.known.group(group) {
            let Object { id, value, .. } = *existing.object;
            if let Some(container) = self.cascade.steps.get(position) {
                self.delete(Step {
                    is_listed: GitOpsKind::of(&id).is_some(),
                    ..container.then(position, id, value, cause)
                });
            }
        }
    }

    fn finish(mut self) -> Cascade<'a> {
        for step in &self.cascade.steps {
            let key = step.id.key();
            if let (
                Cause::Edited(_),
                Some(Children::Go {
                    has_unnamed: true, ..
                }),
            ) = (step.cause, step.children)
                && !self.known.manifests.contains_key(&key)
            {
                self.cascade.unreported.push(step.id);
            }
            let is_found = !matches!(
                step.cause,
                Cause::Pruned | Cause::Replaced | Cause::Edited(_)
            );
            if !is_found || !step.is_listed || self.known.manifests.contains_key(&key) {
                continue;
            }
            if self.diff.context.settings.excludes(&step.id, step.value) {
                continue;
            }
            let existing = self.known.get(key);
            let is_live = existing.is_some_and(|it| it.is_live);
            let pruned =
                Pruned::in_cascade(step.setup, step.id, existing.map(|it| it.object), is_live);
            self.cascade.pruned.push(pruned);
        }
        self.cascade
    }
}

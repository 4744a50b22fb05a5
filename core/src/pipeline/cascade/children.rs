//! The children that go when their parent is deleted or edited, and those that stay.

use foldhash::{HashMap, HashSet};

use super::known::Group;
use super::{Cause, Children, Step, Walk, Write};
use crate::deployer::gitops::{GitOpsKind, Parent, Uninstall, as_installed, sources};
use crate::deployer::{DeletionPolicy, DeployerSetup, Moment};
use crate::model::Identity;
use crate::model::value::Value;
use crate::pipeline::DiffInput;
use crate::pipeline::pair::Pair;
use crate::pipeline::prune::Kept;
use crate::report::Deployer;

impl<'a> Walk<'_, 'a> {
    pub(super) fn follow_parent(&mut self, position: usize, parent: GitOpsKind) {
        let Some(step) = self.cascade.steps.get_mut(position) else {
            return;
        };
        match parent.spares_children(step.value, step.propagation) {
            Some(setting) => step.children = Some(Children::Stay(setting)),
            None => {
                let uninstall = Uninstall::of_deletion(parent, step.id, step.value);
                self.uninstall(position, &uninstall);
            }
        }
    }

    pub(super) fn start_from_edits(&mut self, writes: &[(&'a Pair<'a>, Write<'a>)]) {
        let (diff, known) = (self.diff, self.known);
        let mut edited = HashMap::default();
        for (pair, write) in writes {
            if let Write::Edit(spec) = write {
                let after = pair.manifest.value.with(diff.arena, "spec", *spec);
                edited.insert(pair.manifest.id.key(), after);
            }
        }
        let after = |key| edited.get(&key).copied().unwrap_or(known.value(key));

        // A HelmRelease may get another chart through its source, with no edit of its own.
        let with_manifests = diff.paired.pairs.iter().filter_map(|it| diff.deployed(it));
        let others = diff.paired.extraneous.iter();
        for object in with_manifests
            .chain(others)
            .filter(|it| GitOpsKind::of(&it.id).is_some())
        {
            let (id, old, new) = (object.id, object.value, after(object.id.key()));
            let [old_source, new_source] =
                [old, new].map(|it| sources::chart_reference(id.namespace, it));
            let is_edited = |key| edited.contains_key(&key);
            if is_edited(id.key()) || new_source.is_some_and(is_edited) {
                let charts = [old_source.map(|it| known.value(it)), new_source.map(after)];
                let charts = charts.map(|it| it.map_or("", sources::chart_of));
                let pair = known.manifests.get(&id.key());
                let setup = pair.map_or(diff.setups.default_setup(), |it| diff.setups.of(it));
                self.start_from(setup, Uninstall::of_edit(id, old, new, charts), old);
            }
        }
        for (setup, given) in releases_in_config(diff) {
            let id = Identity::of_object(given).or_namespace(setup.namespace);
            if let Some(installed) = self
                .installed(&id, given)
                .filter(|_| !edited.contains_key(&id.key()))
            {
                self.start_from(
                    setup,
                    Uninstall::of_edit(id, installed, given, ["", ""]),
                    installed,
                );
            }
        }
    }

    /// A HelmRelease of `config`, with a status that names the release that is installed.
    fn installed(&self, id: &Identity<'a>, given: Value<'a>) -> Option<Value<'a>> {
        if let Some(existing) = self.known.get(id.key()) {
            return Some(existing.object.value);
        }
        if !given.at("status.history").is_zero() {
            return Some(given);
        }
        let children = self
            .known
            .group(Group::TrackedBy(*Parent::names_of(id).first()?));
        children
            .iter()
            .find_map(|it| as_installed(self.diff.arena, given, it.object.value))
    }

    fn start_from(
        &mut self,
        setup: &'a DeployerSetup<'a>,
        uninstall: Option<Uninstall<'a>>,
        before: Value<'a>,
    ) {
        let Some((uninstall, edit)) = uninstall.and_then(|it| Some((it, it.edit?))) else {
            return;
        };
        if self.cascade.deleted.contains_key(&uninstall.id.key()) {
            return;
        }
        // The parent's controller starts while the rest of the deploy is still being applied.
        self.cascade.steps.push(Step {
            moment: Moment::FIRST,
            comes_back: uninstall.reinstalls_the_same(),
            ..Step::new(setup, uninstall.id, before, Cause::Edited(edit))
        });
        self.uninstall(self.cascade.steps.len() - 1, &uninstall);
    }

    fn uninstall(&mut self, position: usize, uninstall: &Uninstall<'a>) -> Option<()> {
        let parent = self.cascade.steps.get(position)?;
        let (known, config) = (self.known, parent.setup.config);
        let successor = match parent.cause {
            Cause::Edited(_) | Cause::Replaced => None,
            _ if parent.value.is_null() => None,
            _ => known
                .parents_by_content
                .get(&uninstall.kind.content(parent.value)),
        };
        let successor = successor
            .copied()
            .filter(|it| it.key() != uninstall.id.key());
        let (children, is_whole) = self.children_of(uninstall);
        let has_unnamed = !is_whole && uninstall.unnamed_children_matter();

        let mut deletions = Vec::new();
        for (id, manifest) in children {
            let existing = known.get(id.key());
            let (live, manifest) = match existing {
                Some(it) if it.is_live => (it.object.value, manifest),
                Some(it) => (Value::Null, it.object.value),
                None => (Value::Null, manifest),
            };
            let next = known.manifests.get(&id.key()).copied();
            let policy = match next {
                Some(next) if self.is_saved(uninstall, parent, next, successor.is_some()) => {
                    continue;
                }
                _ => uninstall.deletion_policy(config, &id, manifest, live),
            };
            match policy {
                DeletionPolicy::Delete | DeletionPolicy::DeleteFrom(_) => {
                    let value = if live.is_null() { manifest } else { live };
                    let is_elsewhere = uninstall.is_remote() && existing.is_none();
                    deletions.push(Step {
                        propagation: uninstall.propagation(),
                        comes_back: parent.comes_back
                            || next.is_some()
                            || successor.is_some()
                            || is_elsewhere,
                        ..parent.then(position, id, value, Cause::Parent(uninstall.id))
                    });
                }
                other => {
                    let parent = Some(uninstall.id);
                    let kept = Kept::by(other, id).map(|it| Kept { parent, ..it });
                    self.cascade.kept.extend(kept);
                }
            }
        }
        if has_unnamed || !deletions.is_empty() {
            let parent = self.cascade.steps.get_mut(position)?;
            parent.children = Some(Children::Go {
                has_unnamed,
                successor,
            });
        }
        deletions.into_iter().for_each(|step| self.delete(step));
        Some(())
    }

    /// Each child once, with its manifest or null, and whether those are all.
    fn children_of(&self, uninstall: &Uninstall<'a>) -> (Vec<(Identity<'a>, Value<'a>)>, bool) {
        let (diff, known) = (self.diff, self.known);
        let mut secrets = Vec::new();
        if let Some(release) = uninstall.release().filter(|_| !uninstall.is_remote()) {
            let name = diff.arena.alloc_str(&release.name);
            let group = known.group(Group::ReleaseSecrets(release.storage_namespace, name));
            secrets.extend(group.iter().map(|it| it.object.value));
        }
        let named = uninstall.named_children(diff.arena, diff.paired.release_cache, &secrets);
        let (mut children, mut is_whole) = (named.children, named.is_whole);

        let mut tracked = HashSet::default();
        for name in Parent::names_of(&uninstall.id) {
            let live = known
                .group(Group::TrackedBy(name))
                .iter()
                .map(|it| it.object);
            let live = live.filter(|it| uninstall.has_deployed(it.value));
            let previous = known
                .previous_children
                .get(&name)
                .into_iter()
                .flatten()
                .copied();
            // Previous manifests are all that was deployed, so they have every child or none.
            is_whole |= known.previous_children.contains_key(&name);
            for object in previous.chain(live) {
                tracked.insert(object.id.key());
                if !named.is_whole {
                    children.push((object.id, Value::Null));
                }
            }
        }

        let mut seen = HashSet::from_iter([uninstall.id.key()]);
        children.retain_mut(|(id, _)| {
            *id = self.with_scope(*id);
            let key = id.key();
            let is_here = known.get(key).is_some() || known.manifests.contains_key(&key);
            if uninstall.is_remote() && !tracked.contains(&key) {
                // The object of that name in this cluster is another one.
                is_whole &= !is_here;
                return !is_here && seen.insert(key);
            }
            let is_absent =
                diff.paired.known_absent.contains(&key) || (is_here && known.get(key).is_none());
            !is_absent && !id.name.is_empty() && seen.insert(key)
        });
        (children, is_whole)
    }

    /// A release's manifest may have been given a namespace although its kind has none.
    fn with_scope(&self, id: Identity<'a>) -> Identity<'a> {
        let unscoped = Identity {
            namespace: "",
            ..id
        };
        match self.diff.context.catalog.is_namespaced(id.group(), id.kind) {
            Some(false) => unscoped,
            None if self.known.get(unscoped.key()).is_some() => unscoped,
            _ => id,
        }
    }

    /// Whether a child outlives the uninstall because it has a manifest in this deploy.
    fn is_saved(
        &self,
        uninstall: &Uninstall<'a>,
        parent: &Step<'a>,
        next: &Pair<'a>,
        has_successor: bool,
    ) -> bool {
        let (setup, manifest) = (self.diff.setups.of(next), next.manifest.value);
        let tool = match uninstall.kind {
            GitOpsKind::Kustomization => Deployer::Flux,
            GitOpsKind::Application => Deployer::ArgoCd,
            // These delete by name, whoever has the object by then.
            GitOpsKind::HelmRelease | GitOpsKind::ApplicationSet => return false,
        };
        if uninstall.edit.is_some() {
            return true;
        }
        // The tool spares an object that has another parent's tracking labels by then. That is
        // certain only if the deploy that deletes the old parent has written them before. Any other
        // parent's controller is in a race with the uninstall.
        let is_applied_by_pruner = match Parent::tracking(setup.config, manifest) {
            Some(taker) => Some(taker) == Parent::tracking(setup.config, parent.value),
            None => !has_successor && std::ptr::eq(setup, parent.setup),
        };
        let stays_its_child = Parent::of_manifest(setup, manifest)
            .iter()
            .any(|it| it.is(&uninstall.id));
        setup.deployer == Some(tool)
            && is_applied_by_pruner
            && !stays_its_child
            && parent.moment.follows_write_of(manifest)
    }
}

/// The HelmReleases that were given as `config`, each with its setup.
pub fn releases_in_config<'a>(
    diff: DiffInput<'a>,
) -> impl Iterator<Item = (&'a DeployerSetup<'a>, Value<'a>)> {
    let setups = diff
        .setups
        .in_diff()
        .filter(|it| it.is_in_config)
        .map(|it| &it.setup);
    setups.filter_map(move |it| Some((it, it.config.application.helm_release(diff.arena)?)))
}

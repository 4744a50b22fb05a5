//! A session's cache of each manifest's result, so that it need not go through the stages again.
//!
//! A result is reused only if all that its stages were given is the same: the resource's own
//! documents, its schema, its masks, its deployer's setup, and the answer to each look-up that it
//! made in the [`ClusterState`](crate::model::ClusterState). Only its lines may have moved.
//! Whatever spans resources, such as pruning and effects, is computed again in each diff.

use std::hash::{Hash, Hasher};
use std::mem::take;
use std::sync::{Arc, Weak};

use foldhash::HashMap;

use super::DiffInput;
use super::pair::Pair;
use super::stages::{ResourceFacts, ResourceResult};
use crate::deployer::DeployerSetup;
use crate::input::cache::Stamp;
use crate::model::{Expressions, Query};
use crate::report::{Diagnostic, Range, Resource};

#[derive(Default)]
pub struct ResultCache {
    /// By the stamps of their manifests.
    entries: HashMap<Stamp, Entry>,
    /// The answer to each look-up of the entries.
    answers: HashMap<Query, Arc<Key>>,
    /// A stamp for each value that a setup had in the last diff.
    setups: HashMap<Key, Stamp>,
    /// The resources of the last report, until the next diff takes them.
    resources: Vec<Option<Resource>>,
    /// For each manifest's resource in the last report, where it was in the one before.
    reused: Vec<Option<usize>>,
    /// The stamps of the session's schemas and of its replies, which may have schemas too.
    pub sources: [Option<Stamp>; 2],
    /// The stamp of the CRDs among the manifests.
    pub crds: Option<Stamp>,
    /// A new stamp for each diff in which the cluster's CRDs take the place of some of those.
    pub corrected_crds: Option<Stamp>,
    /// The policies' expressions, with the programs that have been compiled from them.
    pub expressions: Expressions,
}

struct Entry {
    key: Key,
    lookups: Lookups,
    /// The lines before its document, in the text as it was then.
    lines_before: u32,
    findings: ResourceFacts,
    /// Where its resource stands in the last report, if it has one.
    position: Option<usize>,
}

/// The answers that a result was computed from. The cache drops an answer when it changes.
type Lookups = Vec<Weak<Key>>;

/// The bytes that a value hashes, to be compared exactly.
#[derive(PartialEq, Eq, Hash)]
struct Key(Vec<u8>);

impl Key {
    fn of(value: impl Hash) -> Self {
        let mut key = Self(Vec::with_capacity(256));
        value.hash(&mut key);
        key
    }
}

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// A key is never reduced to a number.
    fn finish(&self) -> u64 {
        0
    }
}

/// The cache during one diff. What this diff does not take from the last one is dropped with it.
pub struct CachedRun<'a> {
    cache: &'a mut ResultCache,
    diff: DiffInput<'a>,
    old_entries: HashMap<Stamp, Entry>,
    old_setups: HashMap<Key, Stamp>,
    old_resources: Vec<Option<Resource>>,
}

impl ResultCache {
    /// Takes over the resources of the last report, so that none has to be copied.
    pub fn take_over(&mut self, resources: Vec<Resource>) {
        self.resources = resources.into_iter().map(Some).collect();
    }

    pub fn reused(&self) -> &[Option<usize>] {
        &self.reused
    }

    /// Repeats each look-up once, and drops the entries for which an answer has changed.
    pub(super) fn start<'a>(&'a mut self, diff: DiffInput<'a>) -> CachedRun<'a> {
        let mut entries = take(&mut self.entries);
        self.answers.retain(|query, answer| {
            Arc::weak_count(answer) > 0 && **answer == Key::of(diff.state.answer(query))
        });
        entries.retain(|_, entry| entry.lookups.iter().all(|it| it.strong_count() > 0));
        self.reused.clear();
        CachedRun {
            diff,
            old_entries: entries,
            old_setups: take(&mut self.setups),
            old_resources: take(&mut self.resources),
            cache: self,
        }
    }
}

impl CachedRun<'_> {
    /// A stamp that stays the same from diff to diff while the setup's value does. A setup is too
    /// large to be part of every resource's key.
    pub fn stamp_of(&mut self, setup: &DeployerSetup<'_>) -> Stamp {
        let key = Key::of(setup);
        let old = self.old_setups.get(&key).copied();
        let entry = self.cache.setups.entry(key);
        *entry.or_insert_with(|| old.unwrap_or_else(Stamp::new))
    }

    /// The result of a manifest: the cached one if that still holds, or else a new one. `setup` is
    /// the stamp of the manifest's setup.
    pub fn result(
        &mut self,
        pair: &Pair<'_>,
        setup: Stamp,
        compute: impl FnOnce() -> ResourceResult,
    ) -> ResourceResult {
        let origin = &pair.manifest.origin;
        let (Some(stamp), Some(key)) = (origin.stamp(), self.key_of(pair, setup)) else {
            return self.counted(compute(), None);
        };
        let cached = self.cached(stamp, &key, origin.lines_before());
        let (result, lookups, old_position) = match cached {
            Some(cached) => cached,
            None => {
                let (state, concealed) = (self.diff.state, origin.concealments());
                let (result, queries) = state.record(compute);
                // The ranges of its neighbours on a line depend on what it conceals.
                if origin.concealments() > concealed && !origin.has_own_lines() {
                    return self.counted(result, None);
                }
                // Whether its needs are met is added to the resource later, so it cannot be reused.
                if !result.findings.needs.is_empty() {
                    return self.counted(result, None);
                }
                let mut lookups = Lookups::new();
                for query in queries {
                    let answer = self.cache.answers.entry(query);
                    let answer = answer.or_insert_with_key(|it| Key::of(state.answer(it)).into());
                    lookups.push(Arc::downgrade(answer));
                }
                (result, lookups, None)
            }
        };
        let entry = Entry {
            key,
            lookups,
            lines_before: origin.lines_before(),
            findings: result.findings.clone(),
            position: result.resource.is_some().then_some(self.cache.reused.len()),
        };
        self.cache.entries.insert(stamp, entry);
        self.counted(result, old_position)
    }

    fn counted(&mut self, result: ResourceResult, old_position: Option<usize>) -> ResourceResult {
        if result.resource.is_some() {
            self.cache.reused.push(old_position);
        }
        result
    }

    /// A cached result, with its look-ups and its position in the last report.
    fn cached(
        &mut self,
        stamp: Stamp,
        key: &Key,
        lines_before: u32,
    ) -> Option<(ResourceResult, Lookups, Option<usize>)> {
        let entry = self
            .old_entries
            .remove(&stamp)
            .filter(|it| it.key == *key)?;
        let resource = match entry.position {
            Some(position) => Some(self.old_resources.get_mut(position)?.take()?),
            None => None,
        };
        let mut result = ResourceResult {
            resource: resource.map(without_effects),
            findings: entry.findings,
        };
        if lines_before != entry.lines_before {
            for range in ranges(&mut result) {
                for position in [&mut range.start, &mut range.end] {
                    position.line = position.line - entry.lines_before + lines_before;
                }
            }
        }
        Some((result, entry.lookups, entry.position))
    }

    /// What a resource's stages are given, or `None` where its result is not to be cached. A
    /// server's message has no stamp, and a diagnostic of the pairing may name a line.
    fn key_of(&self, pair: &Pair<'_>, setup: Stamp) -> Option<Key> {
        let Pair {
            manifest,
            // The setup stands for it.
            application: _,
            previous_setup,
            pruned_first_by,
            live,
            previous,
            dry_run,
            dry_run_was_requested,
            warnings,
            refusal,
            diagnostics,
            failed,
            // It follows from the setup and the documents.
            is_skipped: _,
        } = pair;
        let has_messages = !warnings.is_empty() || refusal.is_some() || !diagnostics.is_empty();
        if *failed || has_messages {
            return None;
        }
        let (id, catalog) = (&manifest.id, self.diff.context.catalog);
        let needs_crds = !catalog.is_built_in(id.api_version, id.kind);
        let crds = needs_crds.then_some([self.cache.crds, self.cache.corrected_crds]);
        let schemas = (self.cache.sources, catalog.fetched.kinds().len(), crds);
        let masks = &self.diff.secrets.unmatched_masks;
        let mut key = Key::of((
            setup,
            schemas,
            masks,
            dry_run_was_requested,
            previous_setup,
            pruned_first_by,
        ));
        for object in [
            Some(manifest),
            live.as_ref(),
            previous.as_deref(),
            dry_run.as_deref(),
        ] {
            object.is_some().hash(&mut key);
            if let Some(object) = object {
                (object.id.namespace, object.origin.version()?).hash(&mut key);
            }
        }
        Some(key)
    }
}

/// A resource as its stages left it, before the whole set was looked at.
fn without_effects(resource: Resource) -> Resource {
    Resource {
        effects: Vec::new(),
        renamed_from: None,
        rename_changes: Vec::new(),
        ..resource
    }
}

/// Every range of a result. They are all in its manifest.
fn ranges(result: &mut ResourceResult) -> Vec<&mut Range> {
    fn of(diagnostics: &mut [Diagnostic]) -> impl Iterator<Item = &mut Range> {
        diagnostics.iter_mut().flat_map(|it| &mut it.range)
    }
    let mut ranges: Vec<_> = of(&mut result.findings.notes).collect();
    let refusal = &mut result.findings.observation.pods.refusal;
    ranges.extend(refusal.iter_mut().flat_map(|it| &mut it.range));
    if let Some(resource) = &mut result.resource {
        ranges.extend(&mut resource.range);
        ranges.extend(of(&mut resource.diagnostics));
        for changes in [
            &mut resource.changes,
            &mut resource.ignored,
            &mut resource.unmanaged,
        ] {
            ranges.extend(changes.iter_mut().flat_map(|it| &mut it.range));
        }
    }
    ranges
}

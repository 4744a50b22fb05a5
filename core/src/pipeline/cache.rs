//! What a session remembers of each manifest, so that it need not go through the stages again.
//!
//! An outcome is used again only if all that it was worked out from is the same: the circumstances
//! of the whole diff, and the resource's own documents. Only its lines may have moved. Whatever
//! spans resources, such as pruning and effects, is worked out anew in each diff.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;

use super::DiffContext;
use super::explain::Prerequisites;
use super::mask::DiffSecrets;
use super::pair::Pair;
use super::prune::Pruned;
use super::stages::{Findings, ResourceResult};
use crate::deployer::DeployerSetup;
use crate::input::cache::Stamp;
use crate::report::{Diagnostic, Range, Resource};

#[derive(Default)]
pub struct ResultCache {
    circumstances: Key,
    /// By the stamps of their manifests.
    entries: HashMap<Stamp, Entry>,
    /// The resources of the last report, until the next diff takes them.
    resources: Vec<Option<Resource>>,
    /// For each manifest's resource in the last report, where it was in the one before.
    reused: Vec<Option<usize>>,
    /// What stands for the schemas that the session was given, and for the replies that it holds.
    pub sources: [Option<Stamp>; 2],
    /// What stands for the CRDs among the manifests.
    pub crds: Option<Stamp>,
}

struct Entry {
    key: Key,
    /// The lines before its document, in the text as it was then.
    lines_before: u32,
    findings: Findings,
    /// Where its resource stands in the last report, if it has one.
    position: Option<usize>,
}

/// Values written end to end, to be compared exactly.
#[derive(Default, PartialEq, Eq)]
struct Key(Vec<u8>);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// A key is never used as a hash.
    fn finish(&self) -> u64 {
        0
    }
}

/// All that the stages know of a diff as a whole.
#[derive(Clone, Copy)]
pub struct Circumstances<'s, 'a> {
    pub context: DiffContext<'a>,
    pub setup: &'s DeployerSetup<'a>,
    pub prerequisites: &'s Prerequisites<'a>,
    pub pruned: &'s [Pruned<'a>],
    pub secrets: &'s DiffSecrets<'a>,
}

/// The memory during one diff.
pub struct CachedRun<'s, 'a> {
    cache: &'s mut ResultCache,
    /// The entries of the last diff. Those that are left over in the end are dropped.
    old: HashMap<Stamp, Entry>,
    old_resources: Vec<Option<Resource>>,
    now: Circumstances<'s, 'a>,
}

impl ResultCache {
    /// Takes over the resources of the last report, so that none has to be copied.
    pub fn take_over(&mut self, resources: Vec<Resource>) {
        self.resources = resources.into_iter().map(Some).collect();
    }

    pub fn reused(&self) -> &[Option<usize>] {
        &self.reused
    }

    pub(super) fn start<'s, 'a>(&'s mut self, now: Circumstances<'s, 'a>) -> CachedRun<'s, 'a> {
        let mut key = Key::default();
        self.sources.hash(&mut key);
        now.context.namespace.hash(&mut key);
        now.context.catalog.fetched.kind_count().hash(&mut key);
        now.setup.write_key(&mut key);
        now.secrets.fingerprint().hash(&mut key);
        for pruned in now.pruned {
            pruned.id.key().hash(&mut key);
        }
        let mut old = std::mem::take(&mut self.entries);
        if key != self.circumstances {
            self.circumstances = key;
            old.clear();
        }
        self.reused.clear();
        CachedRun {
            old,
            old_resources: std::mem::take(&mut self.resources),
            cache: self,
            now,
        }
    }
}

impl CachedRun<'_, '_> {
    /// The outcome of a manifest: the remembered one if that still holds, or else a new one.
    pub fn outcome(
        &mut self,
        pair: &Pair<'_>,
        work_out: impl FnOnce() -> ResourceResult,
    ) -> ResourceResult {
        let origin = &pair.manifest.origin;
        let (Some(stamp), Some(key)) = (origin.stamp(), self.key_of(pair)) else {
            return self.counted(work_out(), None);
        };
        let (outcome, old_position) = match self.cached(stamp, &key, origin.lines_before()) {
            Some(cached) => cached,
            None => {
                let concealed = origin.concealments();
                let outcome = work_out();
                // The ranges of its neighbours on a line depend on what it conceals.
                if origin.concealments() > concealed && !origin.has_own_lines() {
                    return self.counted(outcome, None);
                }
                (outcome, None)
            }
        };
        let entry = Entry {
            key,
            lines_before: origin.lines_before(),
            findings: outcome.findings.clone(),
            position: outcome
                .resource
                .is_some()
                .then_some(self.cache.reused.len()),
        };
        self.cache.entries.insert(stamp, entry);
        self.counted(outcome, old_position)
    }

    fn counted(&mut self, outcome: ResourceResult, old_position: Option<usize>) -> ResourceResult {
        if outcome.resource.is_some() {
            self.cache.reused.push(old_position);
        }
        outcome
    }

    fn cached(
        &mut self,
        stamp: Stamp,
        key: &Key,
        lines_before: u32,
    ) -> Option<(ResourceResult, Option<usize>)> {
        let entry = self.old.remove(&stamp).filter(|entry| entry.key == *key)?;
        let resource = match entry.position {
            Some(position) => Some(self.old_resources.get_mut(position)?.take()?),
            None => None,
        };
        let mut outcome = ResourceResult {
            resource: resource.map(without_effects),
            findings: entry.findings,
        };
        if lines_before != entry.lines_before {
            for range in ranges(&mut outcome) {
                for position in [&mut range.start, &mut range.end] {
                    position.line = position.line - entry.lines_before + lines_before;
                }
            }
        }
        Some((outcome, entry.position))
    }

    /// What one resource's outcome depends on, or `None` where it is not to be remembered. A
    /// server's message is scrubbed of every Secret of the input, and a diagnostic of the pairing
    /// may name a place.
    fn key_of(&self, pair: &Pair<'_>) -> Option<Key> {
        let Pair {
            manifest,
            live,
            previous,
            dry_run,
            dry_run_was_requested,
            warnings,
            refusal,
            diagnostics,
            failed,
        } = pair;
        let has_messages = !warnings.is_empty() || refusal.is_some() || !diagnostics.is_empty();
        if *failed || has_messages {
            return None;
        }
        let mut key = Key(Vec::with_capacity(256));
        for object in [
            Some(manifest),
            live.as_ref(),
            previous.as_ref(),
            dry_run.as_ref(),
        ] {
            object.is_some().hash(&mut key);
            if let Some(object) = object {
                object.id.namespace.hash(&mut key);
                object.origin.write_key(&mut key)?;
            }
        }
        let (id, now) = (&manifest.id, self.now);
        let needs_crds = !now.context.catalog.is_built_in(id.api_version, id.kind);
        needs_crds.then_some(self.cache.crds).hash(&mut key);
        dry_run_was_requested.hash(&mut key);
        now.setup.is_autoscaled(id).hash(&mut key);
        now.prerequisites.write_key(id, &mut key);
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

/// Every range of an outcome. They are all in its manifest.
fn ranges(outcome: &mut ResourceResult) -> Vec<&mut Range> {
    fn of(diagnostics: &mut [Diagnostic]) -> impl Iterator<Item = &mut Range> {
        diagnostics.iter_mut().flat_map(|it| &mut it.range)
    }
    let mut ranges: Vec<_> = of(&mut outcome.findings.notes).collect();
    if let Some(resource) = &mut outcome.resource {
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

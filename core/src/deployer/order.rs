//! How and when a deployer deletes an object: the propagation policy, and which of the deploy's
//! writes are in force by then.

use super::argocd::SyncOptions;
use super::tracking::annotation;
use super::{DeployerConfig, DeployerSetup, flux};
use crate::model::value::Value;
use crate::report::Deployer;

/// What the garbage collector does with the objects that a deleted object owns.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Propagation {
    Background,
    Foreground,
    Orphan,
}

impl Propagation {
    pub(super) fn named(name: &str) -> Self {
        match name {
            "orphan" => Self::Orphan,
            "foreground" => Self::Foreground,
            _ => Self::Background,
        }
    }
}

/// A point in a deploy. It comes after the writes of the sync waves below its number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(i64);

impl Moment {
    pub const FIRST: Self = Self(i64::MIN);
    pub const LAST: Self = Self(i64::MAX);

    /// Whether a manifest has been applied by now.
    pub fn follows_write_of(self, manifest: Value<'_>) -> bool {
        sync_wave(manifest) < self.0
    }
}

/// See `syncwaves.Wave`.
pub(super) fn sync_wave(object: Value<'_>) -> i64 {
    let number = |key| annotation(object, key)?.parse::<i32>().ok();
    let wave = number("argocd.argoproj.io/sync-wave").or_else(|| number("helm.sh/hook-weight"));
    wave.unwrap_or(0).into()
}

/// The sync waves of the objects that a deploy prunes, in order.
#[derive(Default)]
pub struct PruneWaves(Vec<i64>);

impl PruneWaves {
    pub fn add(&mut self, pruned: Value<'_>) {
        let wave = sync_wave(pruned);
        if let Err(position) = self.0.binary_search(&wave) {
            self.0.insert(position, wave);
        }
    }

    /// Argo CD prunes in reverse: the first of these waves swaps with the last, and so on. See
    /// `getSyncTasks`.
    fn reversed(&self, wave: i64) -> i64 {
        let position = self.0.partition_point(|it| *it < wave);
        self.0.iter().rev().nth(position).copied().unwrap_or(wave)
    }
}

impl DeployerSetup<'_> {
    pub fn prune_propagation(&self) -> Propagation {
        match self.deployer {
            Some(Deployer::ArgoCd) => self.config.argocd.options().propagation(),
            _ => Propagation::Background,
        }
    }

    /// Within a wave Argo CD prunes before it applies. The other tools prune last. See `runTasks`.
    pub fn moment_of_pruning(&self, object: Value<'_>, waves: &PruneWaves) -> Moment {
        let is_last = self.deployer != Some(Deployer::ArgoCd)
            || self.config.argocd.options().prune_last
            || SyncOptions::of_object(object).0.prune_last;
        if is_last {
            return Moment::LAST;
        }
        Moment(waves.reversed(sync_wave(object)))
    }
}

impl Deployer {
    /// When the tool deletes an object that it replaces. Flux does so during its dry runs, before
    /// it applies anything. See `ResourceManager.ApplyAll`.
    pub(crate) fn moment_of_replacing(self, manifest: Value<'_>) -> Moment {
        match self {
            Self::ArgoCd => Moment(sync_wave(manifest) + 1),
            _ => Moment::FIRST,
        }
    }
}

/// Whether a setting lets the deployer delete this object when it cannot be updated.
pub fn may_replace(config: &DeployerConfig, object: Value<'_>) -> bool {
    let options = SyncOptions::of_object(object).0;
    flux::forces(config, object) || options.force || config.argocd.options().force
}

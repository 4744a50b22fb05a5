//! The deployer's setup for each application of a diff.

use super::{Pair, Paired};
use crate::deployer::{DeployerSetup, helm};
use crate::input::read::Object;
use crate::model::WriteTime;
use crate::report::{Code, Deployer, Diagnostic};

/// One application, and the objects without a manifest that it may delete.
pub struct PairedApplication<'a> {
    pub setup: DeployerSetup<'a>,
    /// It has manifests or previous ones. Nothing is known to leave any other application.
    pub is_in_diff: bool,
    /// It is the default application, or the user gave it as `config`.
    pub is_in_config: bool,
    /// Positions in [`Paired::departed`](super::Paired::departed).
    pub departed: Vec<usize>,
    /// Positions in [`Paired::extraneous`](super::Paired::extraneous).
    pub extraneous: Vec<usize>,
}

pub struct Setups<'a> {
    pub(super) default: PairedApplication<'a>,
    /// The applications from number 1 on.
    pub(super) others: Vec<PairedApplication<'a>>,
}

impl<'a> Setups<'a> {
    pub fn application(&self, number: usize) -> &PairedApplication<'a> {
        let other = number.checked_sub(1).and_then(|at| self.others.get(at));
        other.unwrap_or(&self.default)
    }

    pub fn of(&self, pair: &Pair<'_>) -> &DeployerSetup<'a> {
        &self.application(pair.application).setup
    }

    /// This is `None` for a hook that may not run. `position` is the manifest's place among all.
    pub fn write_time(&self, pair: &Pair<'a>, position: usize) -> Option<WriteTime<'a>> {
        let setup = self.of(pair);
        let steps = setup.write_steps(&pair.manifest, position)?;
        Some(setup.write_time(pair.application, steps))
    }

    pub fn default_setup(&self) -> &DeployerSetup<'a> {
        &self.default.setup
    }

    /// Each previous manifest that has left, with the setup of its application.
    pub fn departed(
        &'a self,
        paired: &'a Paired<'a>,
    ) -> impl Iterator<Item = (&'a DeployerSetup<'a>, &'a Object<'a>)> {
        self.all().flat_map(|application| {
            let objects = application
                .departed
                .iter()
                .filter_map(|at| paired.departed.get(*at));
            objects.map(|object| (&application.setup, object))
        })
    }

    /// Every application, in the order of their numbers.
    pub fn all(&self) -> impl Iterator<Item = &PairedApplication<'a>> {
        std::iter::once(&self.default).chain(&self.others)
    }

    pub fn in_diff(&self) -> impl Iterator<Item = &PairedApplication<'a>> {
        self.all().filter(|it| it.is_in_diff)
    }
}

impl Setups<'_> {
    /// The refusals of the Helm releases that are too big to be stored.
    pub fn oversized_releases(&self, pairs: &[Pair<'_>]) -> Vec<Diagnostic> {
        let mut manifests = vec![Vec::new(); 1 + self.others.len()];
        for pair in pairs {
            if let Some(of_application) = manifests.get_mut(pair.application) {
                of_application.push(pair.manifest.value);
            }
        }
        let releases = self.all().zip(manifests);
        let refusals = releases.filter_map(|(it, own)| helm::oversized_manifests(&it.setup, &own));
        refusals.collect()
    }

    /// The note that deletions were not looked for, if that is so for an application whose tool
    /// deletes. `seen` is such a tool among those of the resources.
    pub fn deletions_unknown(&self, seen: Option<Deployer>) -> Option<Diagnostic> {
        let found = self
            .in_diff()
            .find_map(|it| it.setup.deletions_unknown(seen));
        found.or_else(|| {
            // Its last manifest may have been removed, or it may be no part of this deploy.
            let is_unseen = |it: &&PairedApplication<'_>| {
                let setup = &it.setup;
                it.is_in_config
                    && !it.is_in_diff
                    && setup.config.prune == Some(true)
                    && !setup.knows_history
            };
            let application = &self.others.iter().find(is_unseen)?.setup.config.application;
            Some(Diagnostic::new(
                Code::DeletionsUnknown,
                format!(
                    "no manifest belongs to {application}, so its deletions were not looked for"
                ),
                "Give its manifests or `previous`, or take it out of `config`.",
            ))
        })
    }
}

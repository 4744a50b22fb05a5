//! What each deployer makes of two manifests with one name.

use super::hooks::{ManifestRole, Versions};
use super::{DeployerSetup, helm};
use crate::model::value::Value;
use crate::report::{Apply, Deployer};

/// A text is the help of the diagnostic.
pub enum Duplicate {
    /// There is no verdict.
    Error(&'static str),
    /// The deployer fails at the second manifest.
    Refused(&'static str),
    LastWins(&'static str),
    /// A hook may share its name with another hook, or with an object that is kept in sync. Only
    /// one of the two is compared, and the other may run all the same.
    Hook {
        keeps_last: bool,
        other_runs: bool,
    },
}

impl<'a> DeployerSetup<'a> {
    /// `first` has the first of the two manifests.
    pub fn duplicate(&self, first: Versions<'a>, last: Value<'a>) -> Duplicate {
        if self.deployer == Some(Deployer::ArgoCd) {
            // See `DeduplicateTargetObjects`.
            return Duplicate::LastWins("Argo CD takes the later one, and so does this diff.");
        }
        let [of_first, of_last] = [first.desired, last].map(|desired| {
            match self.role_of(Versions { desired, ..first }) {
                ManifestRole::IdleHook => Weight::IdleHook,
                ManifestRole::Hook(_) => Weight::Hook,
                ManifestRole::Ordinary if self.deployer.is_none() && super::is_hook(desired) => {
                    Weight::Hook
                }
                ManifestRole::Ordinary => Weight::Ordinary,
            }
        });
        if of_first.min(of_last) != Weight::Ordinary {
            return Duplicate::Hook {
                keeps_last: of_last >= of_first,
                other_runs: of_first.min(of_last) == Weight::Hook && first.desired != last,
            };
        }
        match self.deployer {
            Some(version) if version.is_helm() => self.helm_duplicate(version, first, last),
            _ => Duplicate::Error(
                "Keep one of the two. kubectl would apply both, and the later would undo the \
                 earlier.",
            ),
        }
    }

    /// Helm writes both, in their order. See `Client.update`.
    fn helm_duplicate(&self, version: Deployer, first: Versions<'a>, last: Value<'a>) -> Duplicate {
        if self.config.helm_release.is_some() {
            return Duplicate::Error(
                "Keep one of the two. helm-controller's post-renderer refuses the release.",
            );
        }
        let last_wins = Duplicate::LastWins("Helm writes both, so the later one counts.");
        if helm::apply_mode(version, self, None) == Apply::Server {
            return last_wins;
        }
        let is_new = first.live.is_none() && first.previous.is_none();
        let is_install = !helm::is_upgrade(self) && first.live.is_none();
        if is_new && (is_install || version == Deployer::Helm3) {
            return Duplicate::Refused(
                "Keep one of the two. Helm creates the first, and then fails at the second.",
            );
        }
        if overwrites(last, first.desired) {
            return last_wins;
        }
        Duplicate::Error("Keep one of the two. Helm would patch the object with both.")
    }
}

/// Of two manifests, the one with more weight is compared.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    IdleHook,
    Hook,
    Ordinary,
}

/// Whether a patch with `last` leaves nothing of what a patch with `first` has set.
fn overwrites(last: Value<'_>, first: Value<'_>) -> bool {
    if !first.is_map() {
        // The items of two lists may be merged.
        return !first.is_list() || first == last;
    }
    let mut entries = first.entries().iter();
    entries.all(|(key, value)| last.get(key).is_some_and(|it| overwrites(it, *value)))
}

//! Which deployer and field manager write one object, and whether client-side or server-side. A
//! wrong choice hides removals, so each resource reports it.

use super::guess::{self, Guess};
use super::{DeployTarget, DeployerSetup, argocd, flux, helm, kubectl};
use crate::model::managed_fields::Manager;
use crate::report::{Apply, Deployer};

#[derive(Clone, Copy)]
pub struct Applier<'a> {
    pub(super) setup: &'a DeployerSetup<'a>,
    /// This is `None` for a bare request under some field manager.
    pub deployer: Option<Deployer>,
    pub apply: Apply,
    /// The field manager.
    pub name: &'a str,
    /// The deployer was not named, so it is guessed from the live object.
    pub guessed: bool,
    /// Admission noise in a dry run counts as changes.
    pub shows_admission: bool,
    pub(super) takeover: Takeover<'a>,
    /// It deploys a previous manifest, whose object then stands in for the live one.
    pub(super) is_first_deploy: bool,
}

/// The managers whose fields a server-side applier takes over by rewriting managedFields. The apply
/// then removes any of these fields that the manifest lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takeover<'a> {
    Nobody,
    /// Whoever wrote the last-applied annotation, and the updates of one more manager.
    ClientSide {
        and: Option<&'a str>,
    },
    /// The updates of one manager.
    UpdatesOf(&'a str),
    /// kubectl in all its forms.
    LikeFlux,
}

impl<'a> Applier<'a> {
    /// `dry_run` holds the managers of the dry run, if there is one.
    pub fn choose(
        setup: &'a DeployerSetup<'a>,
        target: &DeployTarget<'a>,
        dry_run: &[Manager<'a>],
    ) -> Self {
        let config = setup.config;
        let Guess {
            deployer,
            apply,
            name,
            is_certain,
        } = guess::who_applies(setup, target, dry_run);
        let plain = Self {
            setup,
            deployer,
            apply,
            name,
            guessed: !is_certain,
            shows_admission: config.include_mutation_webhook == Some(true),
            takeover: Takeover::Nobody,
            is_first_deploy: false,
        };
        let mut applier = match deployer {
            _ if config.is_verbatim => return plain,
            Some(Deployer::Helm3 | Deployer::Helm4) => helm::applier(plain),
            Some(Deployer::Flux) => flux::applier(plain, target),
            Some(Deployer::ArgoCd) => argocd::applier(plain, target),
            Some(Deployer::Kubectl) | None => kubectl::applier(plain, target),
        };
        match config.migrate_client_side {
            _ if applier.apply == Apply::Client => applier.takeover = Takeover::Nobody,
            Some(false) => applier.takeover = Takeover::Nobody,
            Some(true) if applier.takeover == Takeover::Nobody => {
                applier.takeover = Takeover::ClientSide { and: None };
            }
            _ => {}
        }
        applier
    }

    /// The help text on how to stop this deployer from overwriting an ignored field.
    pub fn how_to_keep_live_value(&self) -> &'static str {
        match self.deployer {
            Some(Deployer::ArgoCd) => "Set the sync option RespectIgnoreDifferences=true.",
            Some(Deployer::Helm3 | Deployer::Helm4 | Deployer::Flux) => {
                "The rule only hides the change. To keep the live value, give it in the manifest."
            }
            Some(Deployer::Kubectl) | None => "To keep the live value, apply `toApply` instead.",
        }
    }

    /// Whether an entry of managedFields is this applier's own.
    pub fn wrote(&self, entry: &Manager<'_>) -> bool {
        entry.name == self.name
            && entry.subresource.is_empty()
            && entry.applied == (self.apply == Apply::Server)
    }

    /// Whether this applier owns or takes over an entry's fields, and so can remove them.
    pub fn inherits(&self, entry: &Manager<'_>) -> bool {
        self.wrote(entry) || self.takes_over(entry)
    }

    pub(super) fn takes_over(&self, entry: &Manager<'_>) -> bool {
        if !entry.subresource.is_empty() || self.wrote(entry) {
            return false;
        }
        match self.takeover {
            Takeover::Nobody => false,
            Takeover::ClientSide { and } => {
                entry.wrote_last_applied() || (!entry.applied && Some(entry.name) == and)
            }
            Takeover::UpdatesOf(name) => !entry.applied && entry.name == name,
            Takeover::LikeFlux => flux::takes_over(entry, self.name),
        }
    }

    /// Whether a manager edited the object, as opposed to deploying it now or earlier.
    /// `has_applied` is whether this applier has written the object before.
    pub fn is_outsider(&self, entry: &Manager<'_>, has_applied: bool) -> bool {
        let is_own = self.inherits(entry) && entry.name == self.name;
        if is_own || kubectl::is_earlier_deployer(entry) {
            return false;
        }
        has_applied || kubectl::is_kubectl(entry.name) || !entry.subresource.is_empty()
    }

    /// Whether a conflict stops the apply. Flux and Argo CD always apply with force.
    pub fn stops_at_conflicts(&self) -> bool {
        self.setup.config.force_conflicts == Some(false) && !self.always_forces()
    }

    pub fn always_forces(&self) -> bool {
        matches!(self.deployer, Some(Deployer::Flux | Deployer::ArgoCd))
    }

    /// Whether the tool was named by the user, and not only recognised.
    pub fn is_named(&self) -> bool {
        self.setup.named.is_some()
    }
}

//! What was deployed last.

use foldhash::HashMap;

use super::helm::{self, ReleaseCache, Revision};
use super::{DeployerConfig, DeployerEvidence, Owner};
use crate::input::read::Document;
use crate::model::value::{Arena, Value};
use crate::report::{Code, Diagnostic};

#[derive(Default)]
pub struct History<'a> {
    /// The previous manifests, each with the namespace that it went to if it names none.
    pub manifests: Vec<(Document<'a>, &'a str)>,
    /// The manifests are everything that was deployed, so any that `desired` lacks has left the
    /// release.
    pub is_whole: bool,
    /// The Helm revision that the manifests come from, if they come from a release Secret.
    pub revision: Option<Revision<'a>>,
    /// The user gave a release Secret or a release name, which makes Helm the deployer.
    pub names_helm: bool,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> History<'a> {
    /// Takes `previous` out of the evidence. `owner` is the owner that most live objects name.
    pub(super) fn read(
        arena: &'a Arena,
        config: &'a DeployerConfig,
        namespace: &'a str,
        evidence: &mut DeployerEvidence<'_, 'a>,
        owner: Option<Owner<'a>>,
    ) -> Self {
        let mut history = Self::default();
        let Some(previous) = evidence.previous.take() else {
            history.add_release_secrets_in_live(arena, config, namespace, evidence, owner);
            return history;
        };

        history.is_whole = previous.problems.is_empty();
        for problem in &previous.problems {
            let error = problem.diagnostic(Code::UnreadableInput);
            history.diagnostics.push(error);
        }
        let mut secrets = Vec::new();
        for mut document in previous.documents {
            if helm::is_release_secret(document.value) {
                secrets.push(document.value);
            } else {
                document.value = config.substitute_in_previous(arena, document.value);
                history.manifests.push((document, namespace));
            }
        }
        if !secrets.is_empty() {
            history.names_helm = true;
            let wanted = helm::wanted_release(config, namespace, owner);
            match helm::choose_release(&secrets, wanted, config.release.is_some()) {
                Ok(own) => {
                    history.revision = history.add_release(arena, evidence.release_cache, &own)
                }
                Err(error) => history.fail(*error),
            }
        }
        history
    }

    /// Live objects include release Secrets when they are a dump of a namespace or were read from a
    /// cluster.
    fn add_release_secrets_in_live(
        &mut self,
        arena: &'a Arena,
        config: &'a DeployerConfig,
        namespace: &'a str,
        evidence: &DeployerEvidence<'_, 'a>,
        owner: Option<Owner<'a>>,
    ) {
        let mut secrets: HashMap<&str, Vec<_>> = HashMap::default();
        for &secret in evidence
            .other_live
            .iter()
            .filter(|it| helm::is_release_secret(**it))
        {
            secrets
                .entry(helm::release_name(secret))
                .or_default()
                .push(secret);
        }
        if secrets.is_empty() {
            return;
        }
        let wanted = helm::wanted_release(config, namespace, owner);
        let deployed = evidence.deployed.unwrap_or(&[]);
        for release in helm::releases_to_read(config, namespace, deployed) {
            let Owner::Release { name, .. } = release else {
                continue;
            };
            let same_name = secrets.get(name).map_or(&[][..], Vec::as_slice);
            let own = helm::release_secrets_of(same_name, release);
            if own.is_empty() {
                continue;
            }
            let is_wanted = Some(release) == wanted;
            if is_wanted {
                self.names_helm = config.release.is_some();
                self.is_whole = self.names_helm || config.prune == Some(true);
            } else if config.prune == Some(true) {
                // This other release's objects must not be reported as deleted from the wanted
                // release.
                continue;
            }
            let revision = self.add_release(arena, evidence.release_cache, &own);
            if is_wanted {
                self.revision = revision;
            }
        }
    }

    fn add_release(
        &mut self,
        arena: &'a Arena,
        cache: Option<&'a ReleaseCache>,
        secrets: &[Value<'a>],
    ) -> Option<Revision<'a>> {
        let release = match helm::open_release(arena, cache, secrets) {
            Ok(release) => release?,
            Err(error) => {
                self.fail(*error);
                return None;
            }
        };
        self.diagnostics.extend(release.diagnostics);
        let namespace = release.revision.namespace;
        let manifests = release.manifests.into_iter();
        self.manifests
            .extend(manifests.map(|manifest| (manifest, namespace)));
        Some(release.revision)
    }

    fn fail(&mut self, error: Diagnostic) {
        self.is_whole = false;
        self.diagnostics.push(error);
    }
}

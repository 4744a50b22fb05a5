//! What was deployed last.

use foldhash::HashMap;

use super::helm::{self, ReleaseCache, Revision};
use super::{DeployerConfig, Owner};
use crate::input::read::{Contents, Document};
use crate::model::value::{Arena, Value};
use crate::report::{Code, Diagnostic};

#[derive(Default)]
pub struct History<'a> {
    /// The previous manifests, each with the namespace that it went to if it names none.
    pub manifests: Vec<(Document<'a>, &'a str)>,
    /// The manifests are all that was deployed, so what they have and `desired` lacks has left.
    pub is_whole: bool,
    /// Helm's record of the release that is being deployed, if the manifests come from that.
    pub revision: Option<Revision<'a>>,
    /// The user gave the record or named its release, and so said that Helm deploys.
    pub names_helm: bool,
    pub diagnostics: Vec<Diagnostic>,
}

/// Where a history may come from.
pub struct Sources<'s, 'a> {
    pub previous: Option<Contents<'a>>,
    /// The live objects that have a manifest.
    pub deployed: &'s [Value<'a>],
    /// The other live objects, among which Helm's records may be.
    pub others: &'s [Value<'a>],
    /// The owner that most of `deployed` name.
    pub owner: Option<Owner<'a>>,
    pub records: Option<&'a ReleaseCache>,
}

impl<'a> History<'a> {
    pub fn read(
        arena: &'a Arena,
        config: &'a DeployerConfig,
        namespace: &'a str,
        sources: Sources<'_, 'a>,
    ) -> Self {
        let mut history = Self::default();
        let Some(previous) = sources.previous else {
            history.add_release_secrets_in_live(arena, config, namespace, &sources);
            return history;
        };

        history.is_whole = previous.problems.is_empty();
        for problem in &previous.problems {
            let error = problem.diagnostic(Code::UnreadableInput);
            history.diagnostics.push(error);
        }
        let mut records = Vec::new();
        for document in previous.documents {
            if helm::is_release_secret(document.value) {
                records.push(document.value);
            } else {
                history.manifests.push((document, namespace));
            }
        }
        if !records.is_empty() {
            history.names_helm = true;
            let wanted = helm::wanted_release(config, namespace, sources.owner);
            match helm::choose_release(&records, wanted, config.release.is_some()) {
                Ok(own) => history.revision = history.add_release(arena, sources.records, &own),
                Err(error) => history.fail(*error),
            }
        }
        history
    }

    /// A dump of a namespace holds Helm's records, and so does what was read from a cluster.
    fn add_release_secrets_in_live(
        &mut self,
        arena: &'a Arena,
        config: &'a DeployerConfig,
        namespace: &'a str,
        sources: &Sources<'_, 'a>,
    ) {
        let mut records: HashMap<&str, Vec<_>> = HashMap::default();
        for &record in sources
            .others
            .iter()
            .filter(|it| helm::is_release_secret(**it))
        {
            records
                .entry(helm::release_name(record))
                .or_default()
                .push(record);
        }
        if records.is_empty() {
            return;
        }
        let wanted = helm::wanted_release(config, namespace, sources.owner);
        for release in helm::releases_to_read(config, namespace, sources.deployed) {
            let Owner::Release { name, .. } = release else {
                continue;
            };
            let namesakes = records.get(name).map_or(&[][..], Vec::as_slice);
            let own = helm::release_secrets_of(namesakes, release);
            if own.is_empty() {
                continue;
            }
            let is_wanted = Some(release) == wanted;
            if is_wanted {
                self.names_helm = config.release.is_some();
                self.is_whole = self.names_helm || config.prune == Some(true);
            } else if config.prune == Some(true) {
                // What leaves the wanted release must not be confused with this one's objects.
                continue;
            }
            let revision = self.add_release(arena, sources.records, &own);
            if is_wanted {
                self.revision = revision;
            }
        }
    }

    fn add_release(
        &mut self,
        arena: &'a Arena,
        held: Option<&'a ReleaseCache>,
        records: &[Value<'a>],
    ) -> Option<Revision<'a>> {
        let record = match helm::open_release(arena, held, records) {
            Ok(record) => record?,
            Err(error) => {
                self.fail(*error);
                return None;
            }
        };
        self.diagnostics.extend(record.diagnostics);
        let namespace = record.revision.namespace;
        let manifests = record.manifests.into_iter();
        self.manifests
            .extend(manifests.map(|manifest| (manifest, namespace)));
        Some(record.revision)
    }

    fn fail(&mut self, error: Diagnostic) {
        self.is_whole = false;
        self.diagnostics.push(error);
    }
}

//! The requests that a diff makes of a cluster, and what their replies mean.
//!
//! Each round reads as far as the replies so far allow, and what it then finds unanswered is the
//! next round's requests. `driver` checks and retries those, and `reply_cache` has the parsed replies.

mod bulk_read;
mod cascade;
mod deletions;
mod discovery;
mod driver;
mod exchange;
mod listing;
mod message;
mod objects;
mod releases;
mod reply_cache;
mod search;
mod state;
mod version;

use self::bulk_read::Collections;
use self::discovery::Discovery;
pub use self::driver::{Attempt, Driver, NextStep};
pub use self::exchange::Exchange;
use self::listing::ListItem;
pub use self::message::{Purpose, Reply, Request, Target};
pub use self::reply_cache::{ParsedReply, ReplyCache};
pub use self::state::StateRead;
pub use self::version::server_version;
use crate::deployer::gitops::RelatedObjects;
use crate::deployer::helm::ReleaseCache;
use crate::deployer::{
    ApplicationInCluster, Applications, DEFAULT_APPLICATION, DeployerConfig, DeployerEvidence,
    DeployerSetup, Members, WriteRequest,
};
use crate::input::cache::Stamp;
use crate::input::read::{Contents, Object};
use crate::model::Identity;
use crate::model::schema::{Catalog, TypeTable};
use crate::model::value::Value;
use crate::options::Settings;
use crate::report::{Code, Diagnostic, Severity};

/// What the replies say of the cluster, in the form that a diff takes.
#[derive(Default)]
pub struct Snapshot<'a> {
    /// The whole reply for each object that was read by name, and the objects that were listed.
    pub live: Vec<Value<'a>>,
    /// The stamps of the listed objects, in their order.
    pub listed_stamps: Vec<Option<Stamp>>,
    pub dry_runs: Vec<Value<'a>>,
    /// There is one for each application, in the order of their numbers.
    pub applications: Vec<ApplicationInCluster>,
    pub related: RelatedObjects<'a>,
    pub absent_namespaces: Vec<&'a str>,
    pub state: StateRead<'a>,
    /// The warnings about reads that failed, and that the diff can do without.
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Snapshot<'a> {
    fn add_listed(&mut self, items: Vec<ListItem<'a>>) {
        for item in items {
            self.live.push(item.object);
            self.listed_stamps.push(item.stamp);
        }
    }
}

/// One round's reading of a cluster.
pub struct ClusterReader<'a> {
    exchange: Exchange<'a>,
    settings: &'a Settings,
    /// The namespace of manifests that name none, in the application that is being read.
    namespace: &'a str,
    /// What is known so far of the application that is being read.
    application: ApplicationInCluster,
    /// The live objects that were found to have no manifest any more.
    prunable: Vec<Value<'a>>,
    discovery: Discovery<'a>,
    collections: Collections<'a>,
    release_cache: Option<&'a ReleaseCache>,
    snapshot: Snapshot<'a>,
}

/// What a round has learned, and the requests that it still needs replies to.
pub struct RoundResult<'a> {
    exchange: Exchange<'a>,
    discovery: Discovery<'a>,
    pub snapshot: Snapshot<'a>,
}

impl<'a> ClusterReader<'a> {
    /// The kinds of `catalog` need no discovery.
    pub fn new(
        exchange: Exchange<'a>,
        settings: &'a Settings,
        catalog: Catalog<'a>,
        namespace: &'a str,
        release_cache: Option<&'a ReleaseCache>,
    ) -> Self {
        Self {
            exchange,
            settings,
            namespace,
            application: ApplicationInCluster::default(),
            prunable: Vec::new(),
            discovery: Discovery::new(catalog),
            collections: Collections::default(),
            release_cache,
            snapshot: Snapshot::default(),
        }
    }

    pub fn read(
        mut self,
        mut applications: Applications<'a>,
        desired: &Contents<'a>,
        previous: Option<Contents<'a>>,
        reads_state: bool,
    ) -> RoundResult<'a> {
        let config = &self.settings.deployer;
        let is_implied = previous.is_some() || config.release.is_some();
        let mut asks_for_deletions = config.prune.unwrap_or(is_implied);

        let manifests = self.wanted(&applications, desired);
        let live = self.read_objects(&applications, &manifests);
        if self.exchange.is_settled() {
            let deployed: Vec<_> = live.iter().flatten().copied().collect();
            self.check_namespaces(&manifests, &deployed);
            applications.add_live(&deployed);
            let with_application = manifests.iter().zip(&live).map(|(manifest, &live)| {
                let number = applications.of_manifest(manifest.value, &manifest.origin);
                (number.unwrap_or(DEFAULT_APPLICATION), manifest, live)
            });
            let all = applications.members(with_application, previous);
            for (number, members) in all.into_iter().enumerate() {
                if members.is_in_diff {
                    self.namespace = applications.namespace(number);
                    self.read_application(applications.config(number), members);
                }
                self.snapshot
                    .applications
                    .push(std::mem::take(&mut self.application));
            }
            let unanswered = self.exchange.unanswered().len();
            self.read_cascade(&applications, &manifests, &deployed);
            asks_for_deletions |= self.exchange.unanswered().len() > unanswered;
        }
        if asks_for_deletions && !self.exchange.is_settled() {
            let warning = Diagnostic::new(
                Code::DeletionsUnknown,
                "deletions may be missed, because some requests have no reply",
                "Ask for requests again until there are none.",
            );
            self.snapshot
                .diagnostics
                .push(warning.with_severity(Severity::Warning));
        }
        // This comes last, since what is needed depends on the live objects and the deletions.
        if reads_state && self.exchange.is_settled() {
            self.read_state(&manifests, &live);
        }
        RoundResult {
            exchange: self.exchange,
            discovery: self.discovery,
            snapshot: self.snapshot,
        }
    }

    /// The manifests whose live objects are needed, each once.
    fn wanted(&self, applications: &Applications<'a>, desired: &Contents<'a>) -> Vec<Object<'a>> {
        let mut seen = foldhash::HashSet::default();
        let mut manifests = Vec::new();
        for document in desired
            .documents
            .iter()
            .filter(|it| it.check_identity().is_ok())
        {
            let number = applications.of_manifest(document.value, &document.origin);
            let namespace = applications.namespace(number.unwrap_or(DEFAULT_APPLICATION));
            let config = applications.config(number.unwrap_or(DEFAULT_APPLICATION));
            let (value, _) = config.substitute(self.exchange.arena, document.value);
            let id = Identity::of_object(value).or_namespace(namespace);
            if config.takes(value) && seen.insert(id.key()) && !self.settings.excludes(&id, value) {
                manifests.push(Object {
                    id,
                    value,
                    origin: document.origin.clone(),
                });
            }
        }
        manifests
    }

    /// Reads an application's release Secrets, and what it may delete.
    fn read_application(&mut self, config: &'a DeployerConfig, members: Members<'_, 'a>) {
        let unanswered = self.exchange.unanswered().len();
        let release_secrets = match members.previous {
            Some(_) => Vec::new(),
            None => self.read_release_secrets(config, &members.deployed),
        };
        let is_implied = members.previous.is_some() || config.release.is_some();
        if config.prune.unwrap_or(is_implied) && self.exchange.unanswered().len() == unanswered {
            let is_new = self.application.release_is_new;
            let evidence = DeployerEvidence {
                manifests: &members.manifests,
                deployed: Some(&members.deployed),
                other_live: &Vec::from_iter(release_secrets.iter().map(|it| it.object)),
                previous: members.previous.or(is_new.then(Contents::default)),
                inventory: None,
                release_cache: self.release_cache,
            };
            let (setup, history) =
                DeployerSetup::new(self.exchange.arena, config, self.namespace, evidence);
            if setup.looks_for_deletions() {
                self.read_deletions(&setup, &history, &members.manifests);
            }
        }
        self.snapshot.add_listed(release_secrets);
    }
}

impl RoundResult<'_> {
    pub fn fetched_schemas(&self) -> &TypeTable {
        &self.discovery.fetched
    }

    /// The requests that have no reply yet.
    pub fn unanswered(&self) -> &[Request] {
        self.exchange.unanswered()
    }

    /// A write as a dry run, unless that has been answered.
    pub fn dry_run(&self, id: &Identity<'_>, write: &WriteRequest<'_>) -> Option<Request> {
        let mut query = vec![("dryRun", "All"), ("fieldManager", write.field_manager)];
        if write.is_strict {
            query.push(("fieldValidation", "Strict"));
        }
        if write.force {
            query.push(("force", "true"));
        }
        let endpoint = self.discovery.known_endpoint(id)?;
        let mut request = endpoint
            .request(Purpose::DryRun, write.method, id)?
            .with_query(&query);
        request.content_type = Some(write.content_type.into());
        request.body = Some(write.body.to_text());
        self.exchange
            .reply_to(&request)
            .is_none()
            .then_some(request)
    }
}

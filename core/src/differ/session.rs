//! Diffs that follow one another, each of which redoes only what has changed.

use std::ops::Range;

use super::Differ;
use super::against_cluster::ReplySource;
use super::session_cache::SessionCache;
use crate::cluster::ReplyCache;
use crate::input::cache::{CachedInput, Stamp};
use crate::input::read::{Role, read};
use crate::model::schema::{TypeTable, add_document};
use crate::model::value::Arena;
use crate::pipeline::ResultCache;
use crate::report::Withheld;
use crate::{Deploy, Error, Input, Reply, Report, Request};

words! {
    /// One of the inputs of a [`Session`].
    Slot {
        Desired = "desired",
        Live = "live",
        Previous = "previous",
        DryRun = "dryRun",
        /// CRDs and OpenAPI documents, which add to the schemas of the options.
        Schemas = "schemas",
        /// As [`Deploy::with_cluster_state`].
        ClusterState = "clusterState",
    }
}

/// Caches the inputs of a diff between calls. Each diff reads and compares again only the documents
/// that changed, and gives the report that a fresh diff of the same inputs would.
///
/// ```
/// use kubedelta::{Differ, Options, Slot};
///
/// let slow = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {mode: slow}}";
/// let mut session = Differ::new(Options::default())?.session();
/// session.set(Slot::Live, "", slow)?;
/// session.set(Slot::Desired, "app.yaml", slow)?;
/// assert!(!session.diff().changed);
/// session.set(Slot::Desired, "app.yaml", &slow.replace("slow", "fast"))?;
/// assert!(session.diff().changed);
/// # Ok::<(), kubedelta::Error>(())
/// ```
pub struct Session {
    differ: Differ,
    inputs: Inputs,
    replies: Option<ReplyCache>,
    cache: SessionCache,
    /// The schemas have changed since they were compiled into `cache`.
    has_new_schemas: bool,
    /// Identifies the compiled schemas in cache keys.
    schemas_stamp: Option<Stamp>,
    /// The last report, whose resources the next report reuses.
    report: Report,
}

struct Inputs {
    desired: CachedInput,
    live: CachedInput,
    previous: CachedInput,
    dry_run: CachedInput,
    schemas: CachedInput,
    cluster_state: CachedInput,
    default_namespace: Option<String>,
}

impl Differ {
    /// A session with these options, which has no inputs yet.
    pub fn session(&self) -> Session {
        Session {
            differ: self.clone(),
            inputs: Inputs {
                desired: CachedInput::new(Role::Manifests),
                live: CachedInput::new(Role::Live),
                previous: CachedInput::new(Role::Previous),
                dry_run: CachedInput::new(Role::DryRun),
                schemas: CachedInput::new(Role::Settings),
                cluster_state: CachedInput::new(Role::ClusterState),
                default_namespace: None,
            },
            replies: None,
            cache: SessionCache::for_a_session(),
            has_new_schemas: false,
            schemas_stamp: None,
            report: Report::new(Vec::new(), Vec::new()),
        }
    }
}

impl Session {
    /// As [`Deploy::with_default_namespace`].
    #[must_use]
    pub fn with_default_namespace(mut self, namespace: impl Into<String>) -> Self {
        self.inputs.default_namespace = Some(namespace.into());
        self
    }

    /// Adds a part to an input, or replaces the part of that name. An input is its parts in the
    /// order in which they were first set, and is absent while it has none. The name is only a key,
    /// and does not replace a text's source name.
    ///
    /// It fails only for a schema that cannot be used, and then changes nothing.
    pub fn set<'a>(
        &mut self,
        slot: Slot,
        name: &str,
        input: impl Into<Input<'a>>,
    ) -> Result<(), Error> {
        let input = input.into();
        if slot == Slot::Schemas {
            add_schemas(&mut TypeTable::new(), &input)?;
            self.has_new_schemas = true;
        }
        self.inputs.of(slot).set(name, &input);
        Ok(())
    }

    /// Removes a part, and says whether it was there.
    pub fn delete(&mut self, slot: Slot, name: &str) -> bool {
        self.has_new_schemas |= slot == Slot::Schemas;
        self.inputs.of(slot).remove(name)
    }

    /// The replies to every round of [`Self::requests`] so far. While the session has some, it
    /// diffs as [`Differ::diff_deploy_replies`] does. With `None` it goes back to its live objects.
    pub fn set_replies(&mut self, replies: Option<Vec<Reply>>) {
        match replies {
            Some(replies) => self.replies.get_or_insert_default().replace(replies),
            None => self.replies = None,
        }
    }

    /// As [`Differ::deploy_requests`], for the session's inputs.
    pub fn requests(&mut self, dry_run: bool) -> Vec<Request> {
        self.compile_schemas();
        let replies = self
            .replies
            .as_ref()
            .map_or(ReplySource::Given(&[]), ReplySource::Cached);
        let deploy = self.inputs.deploy();
        self.differ
            .requests_with_cache(&deploy, replies, dry_run, &mut self.cache)
    }

    /// What the deploy will change, as the inputs stand now.
    pub fn diff(&mut self) -> &Report {
        self.compile_schemas();
        if let Some(results) = &mut self.cache.results {
            results.take_over(std::mem::take(&mut self.report.resources));
            results.sources = [self.schemas_stamp, self.replies.as_ref().map(|it| it.stamp)];
        }
        let (deploy, cache) = (self.inputs.deploy(), &mut self.cache);
        self.report = match &self.replies {
            Some(replies) => {
                self.differ
                    .diff_replies_with_cache(&deploy, ReplySource::Cached(replies), cache)
            }
            None => self.differ.diff_with_cache(&deploy, cache),
        };
        if let Some(records) = &mut self.cache.release_cache {
            records.forget_unused();
        }
        &self.report
    }

    /// For each manifest's resource in the last report: its index in the previous report, if its
    /// cached result was used. Only its ranges and effects can then differ. Pruned resources come
    /// last in a report, and are not listed.
    pub fn reused(&self) -> &[Option<usize>] {
        self.cache.results.as_ref().map_or(&[], ResultCache::reused)
    }

    /// For the bindings: shows the last report without the objects of the reused resources, which
    /// are most of its size.
    pub(crate) fn without_reused_objects<T>(&mut self, show: impl FnOnce(&Report) -> T) -> T {
        let mut objects =
            vec![(None, None, None, Withheld::default()); self.report.resources.len()];
        let reused = self.reused().to_vec();
        let mut swap = |report: &mut Report| {
            let resources = report.resources.iter_mut().zip(&mut objects);
            for ((resource, objects), reused) in resources.zip(&reused) {
                if reused.is_some() {
                    std::mem::swap(&mut resource.live, &mut objects.0);
                    std::mem::swap(&mut resource.predicted, &mut objects.1);
                    std::mem::swap(&mut resource.to_apply, &mut objects.2);
                    std::mem::swap(&mut resource.withheld, &mut objects.3);
                }
            }
        };
        swap(&mut self.report);
        let shown = show(&self.report);
        swap(&mut self.report);
        shown
    }

    /// For the bindings, so that a long text need not be copied for one keystroke: edits a part
    /// that is one text. The range is in UTF-16 code units. On false, set the whole text.
    pub(crate) fn splice(
        &mut self,
        slot: Slot,
        name: &str,
        units: Range<usize>,
        new: &str,
    ) -> bool {
        let text = self.inputs.of(slot).text_mut(name);
        slot != Slot::Schemas && text.is_some_and(|text| text.splice(units, new))
    }

    fn compile_schemas(&mut self) {
        if std::mem::take(&mut self.has_new_schemas) {
            let mut table = self.differ.settings.schemas.clone();
            // Each part was checked when it was set.
            add_schemas(&mut table, &self.inputs.schemas.as_input()).ok();
            self.cache.schemas = Some(table);
            self.schemas_stamp = Some(Stamp::new());
        }
    }
}

impl Inputs {
    fn of(&mut self, slot: Slot) -> &mut CachedInput {
        match slot {
            Slot::Desired => &mut self.desired,
            Slot::Live => &mut self.live,
            Slot::Previous => &mut self.previous,
            Slot::DryRun => &mut self.dry_run,
            Slot::Schemas => &mut self.schemas,
            Slot::ClusterState => &mut self.cluster_state,
        }
    }

    fn deploy(&self) -> Deploy<'_> {
        Deploy {
            desired: self.desired.as_input(),
            live: (!self.live.is_empty()).then(|| self.live.as_input()),
            dry_run: self.dry_run.as_input(),
            previous: (!self.previous.is_empty()).then(|| self.previous.as_input()),
            cluster_state: (!self.cluster_state.is_empty()).then(|| self.cluster_state.as_input()),
            default_namespace: self.default_namespace.clone(),
            ..Deploy::default()
        }
    }
}

fn add_schemas(table: &mut TypeTable, input: &Input<'_>) -> Result<(), Error> {
    let fail = |what: String| Error::options(format!("schemas: {what}")).naming(&["schemas"]);
    let arena = Arena::new();
    for document in read(&arena, input, Role::Settings)
        .into_documents()
        .map_err(fail)?
    {
        add_document(table, document.value)
            .map_err(|what| fail(format!("{}: {what}", document.origin.location())))?;
    }
    Ok(())
}

impl std::str::FromStr for Slot {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let mut slots = Self::ALL.iter().copied();
        slots.find(|slot| slot.as_str() == name).ok_or_else(|| {
            Error::options(format!(
                "a session has no input `{name}`, but `desired`, `live`, `previous`, `dryRun`, `schemas` and `clusterState`")).naming(&["dryRun", "clusterState"])
        })
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session").finish_non_exhaustive()
    }
}

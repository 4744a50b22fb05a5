//! Manifests are matched with live objects, dry runs and previous manifests, by group, kind,
//! namespace and name.

mod cut_off;
mod dry_runs;
mod duplicates;
mod generated_names;
mod live;
mod namespaces;
mod order;
mod previous;
mod served;
mod setups;

use foldhash::{HashMap, HashSet};

pub use self::cut_off::{is_at_the_end, own_last_applied};
pub use self::generated_names::has_generated_name;
use self::generated_names::identify_manifest;
pub use self::namespaces::Namespaces;
pub use self::setups::{PairedApplication, Setups};
use super::given_state::GivenState;
use super::{DiffContext, Documents};
use crate::deployer::helm::ReleaseCache;
use crate::deployer::{
    Application, Applications, DEFAULT_APPLICATION, DeployerConfig, DeployerSetup, Versions,
};
use crate::input::read::{Contents, Object, Problem, Refusal, is_about_tool_files};
use crate::model::value::Arena;
use crate::model::{Identity, ObjectKey};
use crate::report::{Code, Deployer, Diagnostic};

/// All that the input holds about one resource.
pub struct Pair<'a> {
    pub manifest: Object<'a>,
    /// The number of the application that it belongs to.
    pub application: usize,
    /// The setup of the application that had its previous manifest, if that is another.
    pub previous_setup: Option<&'a DeployerSetup<'a>>,
    /// The application that it has left, if that may delete it before the new one takes it over.
    pub pruned_first_by: Option<&'a Application>,
    pub live: Option<Object<'a>>,
    /// This and the dry run are boxed, since many diffs have neither.
    pub previous: Option<Box<Object<'a>>>,
    pub dry_run: Option<Box<Object<'a>>>,
    /// The dry run answers a request that was made for this very manifest.
    pub dry_run_was_requested: bool,
    /// The warnings that came with the dry run.
    pub warnings: Vec<String>,
    /// Why the server refused the dry run.
    pub refusal: Option<Box<Refusal>>,
    pub diagnostics: Vec<Diagnostic>,
    /// The input is unusable, so the status is `error`. The diagnostics say why.
    pub failed: bool,
    /// The deployer does not write the manifest, whatever it holds.
    pub is_skipped: bool,
}

impl<'a> Pair<'a> {
    pub fn new(manifest: Object<'a>) -> Self {
        Self {
            manifest,
            application: DEFAULT_APPLICATION,
            previous_setup: None,
            pruned_first_by: None,
            live: None,
            previous: None,
            dry_run: None,
            dry_run_was_requested: false,
            warnings: Vec::new(),
            refusal: None,
            diagnostics: Vec::new(),
            failed: false,
            is_skipped: false,
        }
    }

    pub fn versions(&self) -> Versions<'a> {
        Versions {
            desired: self.manifest.value,
            previous: self.previous.as_ref().map(|it| it.value),
            live: self.live.as_ref().map(|it| it.value),
        }
    }

    fn fail(&mut self, diagnostic: Diagnostic) {
        self.failed = true;
        self.diagnostics.push(diagnostic);
    }
}

#[derive(Default)]
pub struct Paired<'a> {
    pub pairs: Vec<Pair<'a>>,
    /// The live objects that have no manifest.
    pub extraneous: Vec<Object<'a>>,
    /// The given state, and what was read to follow deletions. No application prunes these.
    pub related: Vec<Object<'a>>,
    /// A cluster was searched for `related`.
    pub has_related: bool,
    pub release_cache: Option<&'a ReleaseCache>,
    /// The previous manifests whose objects are no longer in `desired`.
    pub departed: Vec<Object<'a>>,
    /// The objects of which the server has said that they do not exist.
    pub known_absent: HashSet<ObjectKey<'a>>,
    /// The namespaces that the cluster is known to lack.
    pub absent_namespaces: &'a [&'a str],
    /// The objects that bear on the deploy and are no part of it.
    pub given_state: GivenState<'a>,
    /// The manifests that the option `exclude` leaves out.
    pub left_out: HashSet<ObjectKey<'a>>,
    /// The server's warnings about no resource in particular.
    pub warnings: Vec<String>,
    /// The server's refusals of no resource in particular.
    pub refusals: Vec<Refusal>,
    pub diagnostics: Vec<Diagnostic>,
    /// This is false where two revisions are compared.
    pub has_cluster: bool,
    /// `live` is absent, or is an empty text, which a failed command leaves.
    pub lacks_live: bool,
    /// The hooks that run and are not compared, because another manifest has their name.
    pub shadowed_hooks: Vec<Object<'a>>,
    pub all_manifests_read: bool,
}

pub fn pair<'a>(
    arena: &'a Arena,
    context: DiffContext<'a>,
    documents: Documents<'a>,
    among_manifests: &'a [DeployerConfig],
) -> (Paired<'a>, Setups<'a>) {
    let applications = documents.applications(context, among_manifests);
    let has_cluster = documents.live.is_some();
    let is_blank = |live: &Contents<'_>| live.has_blank_text && live.documents.is_empty();
    let lacks_live = documents.live.as_ref().is_none_or(is_blank);
    let live = documents.live.map_or_else(Vec::new, Contents::into_replies);
    let dry_runs = documents.dry_runs.into_replies();
    let mut namespaces = Namespaces::new(context);
    namespaces.learn_scopes(live.iter().chain(&dry_runs));
    let revisions = documents.previous.iter().chain([&documents.desired]);
    namespaces.learn_scopes_from_flux(revisions.flat_map(Contents::values));

    let mut given_state = GivenState::new(arena, context, documents.cluster_state);
    let mut pairing = Pairing {
        context,
        applications,
        namespaces,
        positions: HashMap::default(),
        positions_by_name: None,
        duplicates: Vec::new(),
        previous_generated: Vec::new(),
        paired: Paired {
            has_cluster,
            lacks_live,
            release_cache: documents.release_cache,
            absent_namespaces: documents.absent_namespaces,
            diagnostics: std::mem::take(&mut given_state.diagnostics),
            given_state,
            ..Paired::default()
        },
    };
    let allows_empty = context.settings.options.allow_empty == Some(true);
    pairing.add_manifests(
        arena,
        documents.desired,
        allows_empty || documents.may_be_empty.desired,
    );
    pairing.add_live(live);
    pairing.add_related(documents.related);
    pairing.hint_at_another_namespace();
    for dry_run in dry_runs {
        pairing.add_dry_run(dry_run, documents.dry_runs_were_requested);
    }
    let is_kubectl = context.settings.deployer.deployer == Some(Deployer::Kubectl);
    if is_kubectl {
        let flag = context.settings.options.namespace.as_deref();
        order::check_for_kubectl(&mut pairing.paired, flag.filter(|it| !it.is_empty()));
    }
    order::discount_refusals_by_old_schemas(&mut pairing.paired, is_kubectl);
    let mut previous = documents.previous;
    if !allows_empty && !documents.may_be_empty.previous {
        reject_if_empty(&mut previous);
    }
    let setups = pairing.add_previous(
        arena,
        previous,
        documents.applications_in_cluster,
        documents.release_cache,
    );
    for (position, later) in pairing.duplicates {
        pairing.paired.resolve_duplicate(&setups, position, later);
    }
    for pair in &mut pairing.paired.pairs {
        pair.is_skipped = setups
            .of(pair)
            .skips(arena, &pair.manifest, pair.versions());
    }
    served::refuse_unserved(&mut pairing.paired, &setups);
    name_tool_files_once(&mut pairing.paired.diagnostics);
    (pairing.paired, setups)
}

/// Both revisions of a folder have the same kustomizations and charts, and one message says it all.
fn name_tool_files_once(diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = HashSet::default();
    diagnostics.retain(|diagnostic| match &diagnostic.help {
        Some(help) if is_about_tool_files(help) => seen.insert(help.clone()),
        _ => true,
    });
}

/// An empty `previous` is often the output of a failed command. Accepting it would hide every
/// deletion.
fn reject_if_empty(previous: &mut Option<Contents<'_>>) {
    if let Some(previous) = previous
        && (previous.documents.is_empty() || previous.has_blank_text)
        && previous.problems.is_empty()
    {
        let message = match previous.documents.len() {
            0 => "there are no previous manifests",
            _ => "one of the texts of previous manifests is empty",
        };
        previous.problems.push(Problem {
            message: message.into(),
            help: "If a command makes them, check that it succeeded. If nothing was deployed \
                   before, set `allowEmpty`.",
            range: None,
        });
    }
}

struct Pairing<'a> {
    context: DiffContext<'a>,
    applications: Applications<'a>,
    namespaces: Namespaces<'a>,
    /// Where each resource is among the pairs.
    positions: HashMap<ObjectKey<'a>, usize>,
    /// The pairs by name. It is built when a refusal identifies its object only by name.
    positions_by_name: Option<HashMap<&'a str, Vec<usize>>>,
    /// Each later manifest of a name, with the position of the first.
    duplicates: Vec<(usize, Object<'a>)>,
    /// The previous hooks that have only a `generateName`, until they are paired.
    previous_generated: Vec<Object<'a>>,
    paired: Paired<'a>,
}

impl<'a> Pairing<'a> {
    fn find(&mut self, id: Identity<'a>) -> Option<&mut Pair<'a>> {
        let position = *self.positions.get(&id.key())?;
        self.paired.pairs.get_mut(position)
    }

    fn resolved(&self, object: Object<'a>) -> Object<'a> {
        Object {
            id: self.namespaces.resolve(object.id),
            ..object
        }
    }

    fn add_manifests(&mut self, arena: &'a Arena, desired: Contents<'a>, may_be_empty: bool) {
        let mut problems = desired.problems;
        let is_missing = desired.documents.is_empty() && problems.is_empty() && !may_be_empty;
        if is_missing {
            self.paired.diagnostics.push(Diagnostic::new(
                Code::UnreadableInput,
                "there are no manifests",
                "If a command makes the manifests, check that it succeeded. If everything is to be \
                 deleted, set `allowEmpty`.",
            ));
        }
        self.paired.pairs.reserve_exact(desired.documents.len());
        for document in desired.documents {
            match identify_manifest(document) {
                Ok(manifest) => self.add_manifest(arena, manifest),
                Err(problem) => problems.push(problem),
            }
        }
        let selects_nothing = self.context.settings.deployer.selector.is_some()
            && self.paired.pairs.is_empty()
            && self.paired.left_out.is_empty();
        if selects_nothing && !is_missing {
            self.paired.diagnostics.push(Diagnostic::new(
                Code::DeployRefused,
                "no manifest matches the selector, so kubectl stops before it applies or prunes",
                "Check `selector` against the labels of the manifests.",
            ));
        }
        self.paired.all_manifests_read = problems.is_empty() && !is_missing && !selects_nothing;
        for problem in problems {
            let diagnostic = problem.diagnostic(Code::UnreadableInput);
            self.paired.diagnostics.push(diagnostic);
        }
    }

    fn add_manifest(&mut self, arena: &'a Arena, mut manifest: Object<'a>) {
        let application = self
            .applications
            .of_manifest(manifest.value, &manifest.origin);
        let application = application.unwrap_or(DEFAULT_APPLICATION);
        let config = self.applications.config(application);
        if !config.takes(manifest.value) {
            return;
        }
        let (substituted, note) = config.substitute(arena, manifest.value);
        manifest.value = substituted;
        if !has_generated_name(&manifest) {
            manifest.id = Identity::of_object(substituted);
        }
        let namespace = self.applications.namespace(application);
        manifest.id = self.namespaces.resolve(manifest.id.or_namespace(namespace));
        let settings = self.context.settings;
        if settings.excludes(&manifest.id, manifest.value) {
            self.paired.left_out.insert(manifest.id.key());
            return;
        }
        if !has_generated_name(&manifest) {
            let next = self.paired.pairs.len();
            let position = *self.positions.entry(manifest.id.key()).or_insert(next);
            if position != next {
                return self.duplicates.push((position, manifest));
            }
        }
        self.paired.pairs.push(Pair {
            application,
            failed: note.as_ref().is_some_and(Diagnostic::is_error),
            diagnostics: note.into_iter().collect(),
            ..Pair::new(manifest)
        });
    }
}

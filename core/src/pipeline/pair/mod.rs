//! Manifests are matched with live objects and dry runs, by group, kind, namespace and name.

mod dry_runs;
mod live;
mod namespaces;

use foldhash::{HashMap, HashSet};

pub use self::namespaces::Namespaces;
use super::{Context, Documents};
use crate::input::read::{Contents, Object, Refusal};
use crate::model::{Identity, ObjectKey};
use crate::report::{Code, Diagnostic};

/// All that the input holds about one resource.
pub struct Pair<'a> {
    pub manifest: Object<'a>,
    pub live: Option<Object<'a>>,
    pub dry_run: Option<Object<'a>>,
    /// The warnings that came with the dry run.
    pub warnings: Vec<String>,
    /// Why the server refused the dry run.
    pub refusal: Option<Refusal>,
    pub diagnostics: Vec<Diagnostic>,
    /// The input allows no verdict. The diagnostics say why.
    pub failed: bool,
}

impl<'a> Pair<'a> {
    pub fn new(manifest: Object<'a>) -> Self {
        Self {
            manifest,
            live: None,
            dry_run: None,
            warnings: Vec::new(),
            refusal: None,
            diagnostics: Vec::new(),
            failed: false,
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
    /// The manifests that the deployer does not keep in sync.
    pub left_out: HashSet<ObjectKey<'a>>,
    /// The server's warnings about no resource in particular.
    pub warnings: Vec<String>,
    /// The server's refusals of no resource in particular.
    pub refusals: Vec<Refusal>,
    pub diagnostics: Vec<Diagnostic>,
    pub has_manifests: bool,
    pub all_manifests_read: bool,
}

pub fn pair<'a>(context: Context<'a>, documents: Documents<'a>) -> Paired<'a> {
    let live = documents.live.into_replies();
    let dry_runs = documents.dry_runs.into_replies();
    let mut namespaces = Namespaces::new(context);
    namespaces.learn_scopes(live.iter().chain(&dry_runs));

    let mut pairing = Pairing {
        context,
        namespaces,
        positions: HashMap::default(),
        paired: Paired::default(),
    };
    pairing.add_manifests(documents.desired);
    pairing.add_live(live);
    for dry_run in dry_runs {
        pairing.add_dry_run(dry_run);
    }
    pairing.paired
}

struct Pairing<'a> {
    context: Context<'a>,
    namespaces: Namespaces<'a>,
    /// Where each resource is among the pairs.
    positions: HashMap<ObjectKey<'a>, usize>,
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

    fn add_manifests(&mut self, desired: Contents<'a>) {
        let mut problems = desired.problems;
        self.paired.has_manifests = !desired.documents.is_empty();
        if desired.documents.is_empty() && problems.is_empty() {
            self.paired.diagnostics.push(Diagnostic::new(
                Code::UnreadableInput,
                "there are no manifests",
                "Give at least one object. If a command makes the manifests, check that it \
                 succeeded.",
            ));
        }
        self.paired.pairs.reserve_exact(desired.documents.len());
        for document in desired.documents {
            if let Some(note) = self.context.settings.leaves_out(document.value) {
                let id = self.namespaces.resolve(Identity::of_object(document.value));
                self.paired.left_out.insert(id.key());
                let note = note.with_range(document.origin.range(&[]));
                self.paired.diagnostics.push(note);
                continue;
            }
            match document.identify() {
                Ok(manifest) => self.add_manifest(self.resolved(manifest)),
                Err(problem) => problems.push(problem),
            }
        }
        self.paired.all_manifests_read = problems.is_empty();
        for problem in problems {
            let diagnostic = problem.diagnostic(Code::UnreadableInput);
            self.paired.diagnostics.push(diagnostic);
        }
    }

    fn add_manifest(&mut self, manifest: Object<'a>) {
        let Some(first) = self.find(manifest.id) else {
            let position = self.paired.pairs.len();
            self.positions.insert(manifest.id.key(), position);
            self.paired.pairs.push(Pair::new(manifest));
            return;
        };
        let place = first.manifest.origin.place();
        let problem = manifest.origin.problem(
            &format!("{} is given twice, first at {place}", manifest.id),
            "Keep one of the two. kubectl would apply both, and the later would undo the earlier.",
        );
        first.fail(problem.diagnostic(Code::DuplicateResource));
    }
}

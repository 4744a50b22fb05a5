//! Matching manifests with live objects and dry runs, by group, kind, namespace and name.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashMapExt};

use crate::read::{Contents, Identity, Object, Problem, Refusal, Reply};
use crate::schema::Catalog;
use crate::sort::sort;
use crate::{Code, Diagnostic, Severity};

/// All that the input holds about one resource.
pub struct Pair<'a> {
    pub manifest: Object<'a>,
    pub live: Option<Object<'a>>,
    pub dry_run: Option<Object<'a>>,
    pub warnings: Vec<String>,
    pub refusal: Option<Refusal>,
    pub diagnostics: Vec<Diagnostic>,
    /// The input allows no verdict. The diagnostics say why.
    pub failed: bool,
}

impl<'a> Pair<'a> {
    pub fn new(manifest: Object<'a>) -> Self {
        let (warnings, diagnostics) = (Vec::new(), Vec::new());
        Self {
            manifest,
            live: None,
            dry_run: None,
            warnings,
            refusal: None,
            diagnostics,
            failed: false,
        }
    }

    fn fail(&mut self, diagnostic: Diagnostic) {
        self.failed = true;
        self.diagnostics.push(diagnostic);
    }
}

#[derive(Default)]
pub struct Pairs<'a> {
    pub pairs: Vec<Pair<'a>>,
    /// Live objects with no manifest. Empty unless every manifest could be read.
    pub strays: Vec<Object<'a>>,
    /// What the server said about no resource in particular.
    pub warnings: Vec<String>,
    pub refusals: Vec<Refusal>,
    pub diagnostics: Vec<Diagnostic>,
    pub all_manifests_read: bool,
}

type Key<'a> = (&'a str, &'a str, &'a str, &'a str);

pub struct Pairing<'a> {
    catalog: Catalog<'a>,
    namespace: &'a str,
    /// Whether the server's objects of a kind have a namespace, which tells the scope where there is no schema.
    seen_namespaced: HashMap<(&'a str, &'a str), bool>,
    index: HashMap<Key<'a>, usize>,
    out: Pairs<'a>,
}

impl<'a> Pairing<'a> {
    pub fn new(catalog: Catalog<'a>, namespace: &'a str) -> Self {
        Self {
            catalog,
            namespace,
            seen_namespaced: HashMap::new(),
            index: HashMap::new(),
            out: Pairs::default(),
        }
    }

    pub fn pair(
        mut self,
        desired: Contents<'a>,
        live: Contents<'a>,
        dry_runs: Contents<'a>,
    ) -> Pairs<'a> {
        let (live, dry_runs) = (live.into_replies(), dry_runs.into_replies());
        for body in live
            .iter()
            .chain(&dry_runs)
            .filter_map(|reply| reply.body.as_ref())
        {
            let id = Identity::of(body.value, body.value.field("metadata"));
            *self
                .seen_namespaced
                .entry((id.group(), id.kind))
                .or_default() |= !id.namespace.is_empty();
        }
        self.out.all_manifests_read = self.add_manifests(desired);
        self.add_live(live);
        dry_runs
            .into_iter()
            .for_each(|reply| self.add_dry_run(reply));
        if !self.out.all_manifests_read {
            self.out.strays.clear();
        }
        self.out
    }

    /// The identity with the namespace that the server would use.
    pub fn resolve(&self, id: Identity<'a>) -> Identity<'a> {
        let seen = || self.seen_namespaced.get(&(id.group(), id.kind)).copied();
        let namespace = match self
            .catalog
            .is_namespaced(id.group(), id.kind)
            .or_else(seen)
        {
            Some(false) => "",
            _ if id.namespace.is_empty() => self.namespace,
            _ => id.namespace,
        };
        Identity { namespace, ..id }
    }

    fn key(id: Identity<'a>) -> Key<'a> {
        (id.group(), id.kind, id.namespace, id.name)
    }

    fn find(&mut self, id: Identity<'a>) -> Option<&mut Pair<'a>> {
        self.out.pairs.get_mut(*self.index.get(&Self::key(id))?)
    }

    fn resolved(&self, object: Object<'a>) -> Object<'a> {
        Object {
            id: self.resolve(object.id),
            ..object
        }
    }

    fn report(&mut self, problem: &Problem, code: Code) {
        self.out.diagnostics.push(problem.diagnostic(code));
    }

    fn add_manifests(&mut self, desired: Contents<'a>) -> bool {
        let mut problems = desired.problems;
        self.out.pairs.reserve_exact(desired.documents.len());
        for document in desired.documents {
            match document.identify() {
                Ok(manifest) => self.add_manifest(self.resolved(manifest)),
                Err(problem) => problems.push(problem),
            }
        }
        problems
            .iter()
            .for_each(|problem| self.report(problem, Code::UnreadableInput));
        problems.is_empty()
    }

    fn add_manifest(&mut self, manifest: Object<'a>) {
        match self.index.entry(Self::key(manifest.id)) {
            Entry::Vacant(slot) => {
                slot.insert(self.out.pairs.len());
                self.out.pairs.push(Pair::new(manifest));
            }
            Entry::Occupied(first) => {
                let Some(first) = self.out.pairs.get_mut(*first.get()) else {
                    return;
                };
                let what = format!(
                    "{} is given twice, first at {}",
                    manifest.id,
                    first.manifest.origin.place()
                );
                let help = "Keep one of the two. kubectl would apply both, and the later would undo the earlier.";
                first.fail(
                    manifest
                        .origin
                        .problem(&what, help)
                        .diagnostic(Code::DuplicateResource),
                );
            }
        }
    }

    fn add_live(&mut self, replies: Vec<Reply<'a>>) {
        let errors_before = self.out.diagnostics.len();
        let mut known_absent = Vec::new();
        for Reply {
            target,
            body,
            refusal,
            problem,
            ..
        } in replies
        {
            let target = target
                .filter(|id| !id.api_version.is_empty())
                .map(|id| self.resolve(id));
            let failure = match (body.map(|body| body.identify()), refusal, problem) {
                (Some(Err(problem)), ..) | (.., Some(problem)) => {
                    problem.diagnostic(Code::UnreadableInput)
                }
                (Some(Ok(object)), ..)
                    if target.is_some_and(|id| {
                        (id.kind, id.name) != (object.id.kind, object.id.name)
                    }) =>
                {
                    let what = format!("the reply holds {} instead", object.id);
                    object
                        .origin
                        .problem(&what, "Give each request its own reply.")
                        .diagnostic(Code::UnreadableInput)
                }
                (Some(Ok(object)), ..) => {
                    self.add_live_object(self.resolved(object));
                    continue;
                }
                (None, Some(Refusal { status: 404, .. }) | None, None) => {
                    known_absent
                        .extend(target.and_then(|id| self.index.get(&Self::key(id)).copied()));
                    continue;
                }
                (None, Some(refusal), None) => {
                    let help = "Check the connection, and that the user may get this kind in this namespace.";
                    Diagnostic::new(
                        Code::RequestFailed,
                        format!("the live object could not be read: {refusal}"),
                        help,
                    )
                }
            };
            match target.and_then(|id| self.find(id)) {
                Some(pair) => pair.fail(failure),
                None => self.out.diagnostics.push(failure),
            }
        }
        if self.out.diagnostics.len() == errors_before {
            return;
        }
        sort(&mut known_absent);
        for (at, pair) in self.out.pairs.iter_mut().enumerate() {
            if pair.live.is_none() && !pair.failed && known_absent.binary_search(&at).is_err() {
                let message = format!(
                    "{} may be among the live objects that could not be read",
                    pair.manifest.id
                );
                pair.fail(Diagnostic::new(
                    Code::UnreadableInput,
                    message,
                    "Fetch the live objects again.",
                ));
            }
        }
    }

    fn add_live_object(&mut self, object: Object<'a>) {
        let Some(pair) = self.find(object.id) else {
            return self.out.strays.push(object);
        };
        match &pair.live {
            None => pair.live = Some(object),
            Some(first) if first.value == object.value => {}
            Some(first) => {
                let what = format!(
                    "{} differs from its copy at {}",
                    object.id,
                    first.origin.place()
                );
                let help = "Give the live objects of one cluster at one time.";
                pair.fail(
                    object
                        .origin
                        .problem(&what, help)
                        .diagnostic(Code::DuplicateResource),
                );
            }
        }
    }

    /// The resource that a reply is about. A refusal names only a kind or its plural, and a name.
    fn addressee(&mut self, target: Option<Identity<'a>>) -> Option<&mut Pair<'a>> {
        if let Some(id) = target.filter(|id| !id.api_version.is_empty()) {
            return self.find(self.resolve(id));
        }
        let alone = self.out.pairs.len() == 1 && self.out.all_manifests_read;
        let is_named = |id: &Identity<'_>, target: Identity<'_>| {
            let (kind, said) = (
                id.kind.to_ascii_lowercase(),
                target.kind.to_ascii_lowercase(),
            );
            let plurals = [
                kind.clone() + "s",
                kind.clone() + "es",
                kind.trim_end_matches('y').to_owned() + "ies",
            ];
            (kind == said || plurals.contains(&said))
                && [id.namespace, ""].contains(&target.namespace)
        };
        let mut named = self.out.pairs.iter_mut().filter(|pair| {
            alone
                || target.is_some_and(|target| {
                    target.name == pair.manifest.id.name && is_named(&pair.manifest.id, target)
                })
        });
        named.next().filter(|_| named.next().is_none())
    }

    fn add_dry_run(
        &mut self,
        Reply {
            target,
            body,
            warnings,
            refusal,
            problem,
        }: Reply<'a>,
    ) {
        let (body, mut problem) = match body.map(|body| body.identify()) {
            Some(Ok(object)) => (Some(self.resolved(object)), problem),
            Some(Err(problem)) => (None, Some(problem)),
            None => (None, problem),
        };
        let Some(pair) = self.addressee(target.or(body.as_ref().map(|body| body.id))) else {
            if let Some(stray) = body {
                let problem = stray
                    .origin
                    .problem(&format!("{} has no manifest", stray.id), MISPLACED);
                self.out.diagnostics.push(
                    problem
                        .diagnostic(Code::DryRunUnreadable)
                        .with_severity(Severity::Warning),
                );
                return;
            }
            self.out.warnings.extend(warnings);
            self.out.refusals.extend(refusal);
            return problem
                .iter()
                .for_each(|problem| self.report(problem, Code::DryRunUnreadable));
        };
        pair.warnings.extend(warnings);
        pair.refusal = refusal.or(pair.refusal.take());
        if let Some(body) = body {
            problem = problem.or_else(|| unusable(&body, pair));
            pair.dry_run = problem.is_none().then_some(body);
        }
        pair.diagnostics
            .extend(problem.map(|problem| problem.diagnostic(Code::DryRunUnreadable)));
    }
}

const MISPLACED: &str = "Give the dry runs of these manifests, one for each.";

/// YAML that is cut off still parses, but it then lacks what comes last in all that a server returns.
fn unusable(dry_run: &Object<'_>, pair: &Pair<'_>) -> Option<Problem> {
    if Pairing::key(dry_run.id) != Pairing::key(pair.manifest.id) {
        return Some(dry_run.origin.problem(
            &format!("the reply holds {} instead", dry_run.id),
            MISPLACED,
        ));
    }
    if pair
        .dry_run
        .as_ref()
        .is_some_and(|first| first.value != dry_run.value)
    {
        return Some(
            dry_run
                .origin
                .problem("this is a second, different dry run", MISPLACED),
        );
    }
    let live = pair.live.as_ref().filter(|_| {
        dry_run.origin.is_yaml() && dry_run.metadata().get("creationTimestamp").is_some()
    })?;
    let lost = ["metadata.uid", "status"]
        .into_iter()
        .find(|at| !live.value.at(at).is_null() && dry_run.value.at(at).is_null())?;
    Some(dry_run.origin.problem(
        &format!("the text seems cut off: it has no {lost}"),
        "Fetch or save it again.",
    ))
}

//! Which application each object of a diff belongs to. `docs/deployers.md` has the order of the
//! signs that decide.
//!
//! Applications are numbered. Number 0 is the default one, which has the options' own settings and
//! every object that no other claims.

use foldhash::{HashMap, HashSet};

use super::DeployerConfig;
use super::application::{Parent, ParentKind, file_path};
use super::tracking::label;
use crate::input::read::{Contents, Document, Object, Origin};
use crate::model::Identity;
use crate::model::value::{Arena, Value};
use crate::report::{Code, Deployer, Diagnostic};

pub const DEFAULT_APPLICATION: usize = 0;

/// The applications that are not in `config`: those among the manifests, and those that only the
/// labels of Flux's output name. `documents` are the manifests, and then the previous ones.
pub fn applications_among<'a>(
    arena: &'a Arena,
    default: &DeployerConfig,
    in_config: &[DeployerConfig],
    documents: &[&Document<'a>],
    live: &[Value<'a>],
) -> Vec<DeployerConfig> {
    let mut found: Vec<DeployerConfig> = Vec::new();
    let is_gitops = matches!(
        default.deployer,
        None | Some(Deployer::Flux | Deployer::ArgoCd)
    );
    if !is_gitops || default.is_verbatim || default.release.is_some() {
        return found;
    }
    let own_name = |document: Value<'a>| {
        let (kind, id) = (ParentKind::of(document)?, Identity::of_object(document));
        (id.kind != "ApplicationSet").then_some(Parent {
            kind,
            namespace: id.namespace,
            name: id.name,
        })
    };
    let statuses: HashMap<_, _> = live
        .iter()
        .filter_map(|it| Some((own_name(*it)?, it.get("status")?)))
        .collect();
    let mut known = Names::default();
    for config in in_config.iter().chain([default]) {
        config
            .application
            .parents()
            .for_each(|parent| known.add(parent, 0));
    }

    let mut positions: HashMap<_, usize> = HashMap::default();
    for Document { value, origin, .. } in documents {
        let document = *value;
        let Some(parent) = own_name(document) else {
            continue;
        };
        if known.find(parent).is_some() {
            if let Some(same) = positions.get(&parent).and_then(|at| found.get_mut(*at)) {
                same.application.declared_in.extend(file_path(origin));
                if let Some(kustomization) = &mut same.kustomization {
                    kustomization.set_previous(document);
                }
            }
            continue;
        }
        positions.insert(parent, found.len());
        known.add(parent, 0);
        let status = statuses.get(&parent).copied().unwrap_or_default();
        let document = document.with(arena, "status", status);
        let config = default.for_application(arena.budget(), parent.kind, document);
        let mut config = config.unwrap_or_else(|error| {
            let mut config = default.for_parent(parent);
            config.application.notices.push(Diagnostic::new(
                Code::UnsupportedSetting,
                format!(
                    "the settings of {} cannot be read: {error}",
                    config.application
                ),
                "Its objects are compared without them.",
            ));
            config
        });
        config.application.declared_in.extend(file_path(origin));
        found.push(config);
    }

    let mut seen = HashSet::default();
    let mut labelled: Vec<_> = documents
        .iter()
        .filter_map(|it| Parent::of(default, it.value))
        .collect();
    labelled.retain(|it| seen.insert(*it));
    // Where no application is named, manifests that all have the same labels are the default one's.
    let is_of_flux =
        |it: &Parent<'_>| matches!(it.kind, ParentKind::Kustomization | ParentKind::HelmRelease);
    let has_several = default.deployer != Some(Deployer::ArgoCd)
        && labelled.iter().filter(|it| is_of_flux(it)).count() > 1;
    let named = default.application.parents().next();
    for parent in labelled {
        let is_another = named.is_some_and(|it| it.kind == parent.kind && it.name != parent.name);
        if (is_another || (has_several && is_of_flux(&parent))) && known.find(parent).is_none() {
            found.push(default.for_parent(parent));
        }
    }
    found
}

/// Applications by the names that objects call them. An unknown namespace matches any.
#[derive(Default)]
struct Names<'a>(HashMap<(ParentKind, &'a str), Vec<(&'a str, usize)>>);

impl<'a> Names<'a> {
    fn add(&mut self, parent: Parent<'a>, number: usize) {
        let namesakes = self.0.entry((parent.kind, parent.name)).or_default();
        namesakes.push((parent.namespace, number));
    }

    fn find(&self, parent: Parent<'a>) -> Option<usize> {
        let namesakes = self.0.get(&(parent.kind, parent.name))?;
        let in_namespace =
            |wanted: &str| the_only(namesakes.iter().filter(|it| it.0 == wanted).map(|it| it.1));
        match parent.namespace {
            "" => the_only(namesakes.iter().map(|it| it.1)),
            namespace => in_namespace(namespace).or_else(|| in_namespace("")),
        }
    }
}

/// The number that all of some candidates agree on.
fn the_only(mut numbers: impl Iterator<Item = usize>) -> Option<usize> {
    let first = numbers.next()?;
    numbers.all(|it| it == first).then_some(first)
}

pub struct Applications<'a> {
    default: &'a DeployerConfig,
    default_namespace: &'a str,
    /// The applications from number 1 on, those of `config` first.
    others: Vec<&'a DeployerConfig>,
    count_in_config: usize,
    names: Names<'a>,
    folders: HashMap<&'a str, Vec<usize>>,
    /// By group, kind and name: the namespace of each object that an application has deployed.
    deployed: HashMap<[&'a str; 3], Vec<(&'a str, usize)>>,
}

/// The objects of one application.
#[derive(Default)]
pub struct Members<'s, 'a> {
    pub manifests: Vec<&'s Object<'a>>,
    /// The live objects that have a manifest.
    pub deployed: Vec<Value<'a>>,
    pub previous: Option<Contents<'a>>,
    /// It has manifests or previous ones, or it is the only application.
    pub is_in_diff: bool,
}

impl<'a> Applications<'a> {
    pub fn new(
        default: &'a DeployerConfig,
        default_namespace: &'a str,
        in_config: &'a [DeployerConfig],
        among_manifests: &'a [DeployerConfig],
    ) -> Self {
        let mut applications = Self {
            default,
            default_namespace,
            others: in_config.iter().chain(among_manifests).collect(),
            count_in_config: in_config.len(),
            names: Names::default(),
            folders: HashMap::default(),
            deployed: HashMap::default(),
        };
        if applications.others.is_empty() {
            return applications;
        }
        for number in 0..applications.count() {
            let application = &applications.config(number).application;
            for parent in application.parents() {
                applications.names.add(parent, number);
            }
            for folder in &application.folders {
                applications.folders.entry(folder).or_default().push(number);
            }
            for [group, kind, namespace, name] in &application.listed {
                let namesakes = applications
                    .deployed
                    .entry([group, kind, name])
                    .or_default();
                namesakes.push((namespace, number));
            }
        }
        applications
    }

    /// Learns whose some live objects are. Their labels overrule an inventory, which may be stale.
    pub fn add_live(&mut self, live: &[Value<'a>]) {
        for &object in live {
            if let Some(number) = self.named_by(object) {
                let id = Identity::of_object(object);
                let namesakes = self
                    .deployed
                    .entry([id.group(), id.kind, id.name])
                    .or_default();
                namesakes.retain(|it| it.0 != id.namespace);
                namesakes.push((id.namespace, number));
            }
        }
    }

    pub fn count(&self) -> usize {
        self.others.len() + 1
    }

    pub fn config(&self, number: usize) -> &'a DeployerConfig {
        let other = number.checked_sub(1).and_then(|at| self.others.get(at));
        other.copied().unwrap_or(self.default)
    }

    pub fn is_in_config(&self, number: usize) -> bool {
        (1..=self.count_in_config).contains(&number)
    }

    /// The namespace of an application's manifests that name none.
    pub fn namespace(&self, number: usize) -> &'a str {
        let own = self.config(number).application.namespace.as_deref();
        own.filter(|_| number != DEFAULT_APPLICATION)
            .unwrap_or(self.default_namespace)
    }

    /// The application that an object's own labels or annotations name.
    pub fn named_by(&self, object: Value<'a>) -> Option<usize> {
        if self.others.is_empty() {
            return None;
        }
        self.names.find(Parent::of(self.default, object)?)
    }

    /// The application of a manifest, if anything shows it.
    pub fn of_manifest(&self, manifest: Value<'a>, origin: &Origin<'_>) -> Option<usize> {
        if self.others.is_empty() {
            return None;
        }
        let certain = self.named_by(manifest).or_else(|| self.by_folder(origin));
        // The one application of `config` has every manifest that does not itself say otherwise.
        if certain.is_some() || self.default.application.is_named() {
            return certain;
        }
        let id = Identity::of_object(manifest);
        self.by_deployed_object(&id)
            .or_else(|| self.by_instance_label(manifest))
            .or_else(|| self.by_namespace(&id, origin))
    }

    /// The application whose folder is the longest part of the file's path. The path does not show
    /// where the repository starts, so it shows nothing if folders fit in two places.
    fn by_folder(&self, origin: &Origin<'_>) -> Option<usize> {
        if self.folders.is_empty() {
            return None;
        }
        let path = file_path(origin)?;
        let separators = || path.match_indices('/').map(|(at, _)| at);
        let mut found = Vec::new();
        for start in std::iter::once(0).chain(separators().map(|at| at + 1)) {
            let root = path.split_at(start).0;
            let mut fitting = separators().chain([path.len()]).filter_map(|end| {
                let mut numbers = self.folders.get(path.get(start..end)?)?.clone();
                numbers.retain(|it| self.config(*it).application.may_have_root(root));
                (!numbers.is_empty()).then_some(numbers)
            });
            found.extend(fitting.next_back().unwrap_or_default());
        }
        the_only(found.into_iter())
    }

    fn by_deployed_object(&self, id: &Identity<'a>) -> Option<usize> {
        let is_it = |(namespace, number): &&(&str, usize)| {
            let wanted = id.or_namespace(self.namespace(*number)).namespace;
            // A parent and its child often both have the child's Namespace.
            let may_be_shared = id.kind == "Namespace" && !self.is_in_config(*number);
            ["", wanted].contains(namespace) && !may_be_shared
        };
        let namesakes = self.deployed.get(&[id.group(), id.kind, id.name])?;
        the_only(namesakes.iter().filter(is_it).map(|it| it.1))
    }

    /// A chart labels its objects with its release, which Argo CD names after the Application.
    fn by_instance_label(&self, manifest: Value<'a>) -> Option<usize> {
        let name = label(manifest, "app.kubernetes.io/instance")?;
        let is_chart = label(manifest, "app.kubernetes.io/managed-by") == Some("Helm");
        let kinds = [ParentKind::Release, ParentKind::Application].into_iter();
        let namespace = manifest.at("metadata.namespace").text();
        let mut numbers = kinds.filter_map(|kind| {
            self.names.find(Parent {
                kind,
                namespace,
                name,
            })
        });
        numbers.find(|number| is_chart || self.is_in_config(*number))
    }

    /// The one application of `config` that could have the manifest. Beside a Kustomization, a
    /// HelmRelease has only a chart's output.
    fn by_namespace(&self, id: &Identity<'_>, origin: &Origin<'_>) -> Option<usize> {
        let deploys_to = |number: &usize| {
            let own = self.config(*number).application.namespace.as_deref();
            id.namespace.is_empty() || own.is_none_or(|it| it == id.namespace)
        };
        let candidates = || (1..=self.count_in_config).filter(deploys_to);
        let is_alike = |number: &usize| {
            self.config(*number).helm_release.is_some() == origin.helm_template().is_some()
        };
        the_only(candidates()).or_else(|| the_only(candidates().filter(is_alike)))
    }

    /// Sorts manifests, each with its application and its live object, and the previous manifests.
    pub fn members<'s>(
        &self,
        manifests: impl Iterator<Item = (usize, &'s Object<'a>, Option<Value<'a>>)>,
        previous: Option<Contents<'a>>,
    ) -> Vec<Members<'s, 'a>> {
        let mut all: Vec<Members<'s, 'a>> = (0..self.count()).map(|_| Members::default()).collect();
        for (number, manifest, live) in manifests {
            if let Some(members) = all.get_mut(number) {
                members.manifests.push(manifest);
                members.deployed.extend(live);
                members.is_in_diff = true;
            }
        }
        if let Some(previous) = previous {
            self.add_previous(&mut all, previous);
        }
        let is_only = !all.iter().any(|members| members.is_in_diff);
        if let Some(default) = all.first_mut() {
            default.is_in_diff |= is_only || self.default.application.is_named();
        }
        all
    }

    /// An application that is deployed and has no previous manifests has no known history. That is
    /// so for a chart that was rendered for the new revision only.
    fn add_previous(&self, all: &mut [Members<'_, 'a>], previous: Contents<'a>) {
        let is_readable = previous.problems.is_empty();
        for (number, members) in all.iter_mut().enumerate() {
            if number == DEFAULT_APPLICATION || (is_readable && members.deployed.is_empty()) {
                members.previous = Some(Contents::default());
            }
        }
        for document in previous.documents {
            let Document { value, origin, .. } = &document;
            let number = self.of_manifest(*value, origin).filter(|_| is_readable);
            if let Some(members) = all.get_mut(number.unwrap_or(DEFAULT_APPLICATION)) {
                members
                    .previous
                    .get_or_insert_default()
                    .documents
                    .push(document);
                members.is_in_diff = true;
            }
        }
        if let Some(contents) = all.first_mut().and_then(|it| it.previous.as_mut()) {
            contents.problems = previous.problems;
        }
    }
}

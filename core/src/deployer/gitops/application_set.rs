//! The Applications of an ApplicationSet, as far as its generators show them without a repository
//! or a cluster.

use foldhash::HashSet;

use super::{NamedChildren, Scope, Setting, Uninstall, application, finalizers, sources};
use crate::deployer::Propagation;
use crate::model::Identity;
use crate::model::label_selector::selects;
use crate::model::value::{Arena, Value};

/// A matrix that multiplies out to more Applications counts as a generator that cannot be read.
const MOST_COMBINATIONS: usize = 4096;

/// One Application, or all those of a generator that cannot be read.
#[derive(Clone, Default)]
struct Element<'a> {
    /// Maps of the parameters that are known.
    parameters: Vec<Value<'a>>,
    /// A directory that a Git generator names without a wildcard.
    directory: Option<&'a str>,
    /// The generators that give the other parameters, which are unknown.
    unread: Vec<&'a str>,
    /// The template of the name, where the generator has its own.
    name: Option<&'a str>,
    /// It stands for the Application that an `exclude` entry keeps from being generated.
    is_excluded: bool,
}

/// The Applications have the set as their owner, so the garbage collector deletes them. The
/// controller releases them first under a policy that forbids deletions, if a finalizer gives it
/// the time. See `ApplicationSetReconciler.Reconcile`.
pub fn spares_children(set: Value<'_>, propagation: Propagation) -> Option<Setting> {
    let is_held = finalizers(set).next().is_some();
    let (path, clause) = match propagation {
        Propagation::Orphan => (".metadata.name", "it is deleted with the orphan policy"),
        Propagation::Background if is_held && !deletes_applications(set) => (
            ".spec.syncPolicy.applicationsSync",
            "its policy forbids deletions",
        ),
        _ => return None,
    };
    Some(Setting { path, clause })
}

fn deletes_applications(set: Value<'_>) -> bool {
    let policy = set.at("spec.syncPolicy.applicationsSync").text();
    !matches!(policy, "create-only" | "create-update")
}

/// Whether the Applications get the resources finalizer. See `RenderTemplateParams`.
pub fn applications_cascade(set: Value<'_>) -> bool {
    let template = set.at("spec.template");
    if finalizers(template).next().is_some() {
        return application::spares_children(template).is_none();
    }
    let is_patched = set
        .at("spec.templatePatch")
        .text()
        .contains(application::FINALIZER);
    is_patched
        || !set
            .at("spec.syncPolicy.preserveResourcesOnDeletion")
            .is_true()
}

pub fn edited<'a>(before: Value<'a>, after: Value<'a>) -> Option<(Setting, Scope<'a>)> {
    if !deletes_applications(after) || dropped(before, after).is_empty() {
        return None;
    }
    let (path, clause) = if name_template(before) == name_template(after) {
        (".spec.generators", "it generates fewer Applications")
    } else {
        (
            ".spec.template.metadata.name",
            "its Applications are renamed",
        )
    };
    Some((Setting { path, clause }, Scope::DroppedBy(after)))
}

pub fn children<'a>(arena: &'a Arena, uninstall: &Uninstall<'a>) -> NamedChildren<'a> {
    let set = uninstall.object;
    let names = match (uninstall.scope, set.at("status.resources")) {
        (Scope::DroppedBy(after), _) => dropped(set, after),
        (_, Value::List(listed)) => listed
            .iter()
            .map(|it| it.field("name").text().into())
            .collect(),
        _ => elements(set)
            .iter()
            .filter(|it| !it.is_excluded)
            .map(|it| it.name(set))
            .collect(),
    };
    let finalizers = applications_cascade(set).then_some(application::FINALIZER.into());
    let finalizers = Value::list(arena, finalizers);
    let manifest = Value::EMPTY_MAP.with_path(arena, "metadata.finalizers", Some(finalizers));
    let mut named = NamedChildren {
        children: Vec::new(),
        is_whole: !set.is_null(),
    };
    for name in names {
        if name.is_empty() || name.contains("{{") {
            named.is_whole = false;
            continue;
        }
        let id = Identity {
            kind: "Application",
            name: arena.alloc_str(&name),
            ..uninstall.id
        };
        named.children.push((id, manifest));
    }
    named
}

/// The names of the Applications that only `before` generates. Unknown parameters stay in braces.
fn dropped(before: Value<'_>, after: Value<'_>) -> Vec<String> {
    let (old, new) = (elements(before), elements(after));
    let (new_exclusions, new): (Vec<_>, Vec<_>) = new.iter().partition(|it| it.is_excluded);
    let (old_exclusions, old): (Vec<_>, Vec<_>) = old.iter().partition(|it| it.is_excluded);

    // A new generator that cannot be read may give any Application that the others have dropped.
    let old_unread: HashSet<_> = old.iter().flat_map(|it| &it.unread).collect();
    if new
        .iter()
        .flat_map(|it| &it.unread)
        .any(|it| !old_unread.contains(it))
    {
        return Vec::new();
    }
    let mut seen = HashSet::default();
    for (elements, set) in [(new, after), (old_exclusions, before)] {
        seen.extend(elements.iter().map(|it| (it.name(set), it.unread.concat())));
    }
    let candidates = old.into_iter().chain(new_exclusions);
    let gone = candidates.filter(|it| seen.insert((it.name(before), it.unread.concat())));
    gone.map(|it| it.name(before)).collect()
}

fn name_template(set: Value<'_>) -> &str {
    set.at("spec.template.metadata.name").text()
}

fn elements(set: Value<'_>) -> Vec<Element<'_>> {
    let generators = set.at("spec.generators").items().iter();
    generators.flat_map(|it| generate(*it)).collect()
}

fn generate(generator: Value<'_>) -> Vec<Element<'_>> {
    let mut entries = generator.entries().iter();
    let Some(&(kind, settings)) = entries.find(|(key, _)| *key != "selector") else {
        return Vec::new();
    };
    let unread = |what| Element {
        unread: vec![what],
        ..Element::default()
    };
    let mut elements = match (kind, settings.field("generators").items()) {
        ("list", _) if settings.field("elementsYaml").is_zero() => {
            let listed = settings.field("elements").items().iter();
            let selected = listed.filter(|it| selects(generator.field("selector"), **it));
            let element = |it: &_| Element {
                parameters: vec![*it],
                ..Element::default()
            };
            selected.map(element).collect()
        }
        ("git", _) => {
            let directories = settings.field("directories").items().iter();
            let files = settings.field("files").items().iter();
            let files = files.map(|it| unread(it.field("path").text()));
            directories
                .map(|it| of_directory(*it))
                .chain(files)
                .collect()
        }
        // The later generators of a merge only override the parameters of the first.
        ("merge", [base, ..]) => generate(*base),
        ("matrix", [first, second]) => {
            combine(&generate(*first), &generate(*second)).unwrap_or_else(|| vec![unread(kind)])
        }
        _ => vec![unread(kind)],
    };
    if let Some(name) = settings.at("template.metadata.name").as_str() {
        elements.iter_mut().for_each(|it| it.name = Some(name));
    }
    elements
}

fn of_directory(entry: Value<'_>) -> Element<'_> {
    let path = entry.field("path").text();
    let is_pattern = path.contains(['*', '?', '[', '{']);
    Element {
        directory: (!is_pattern).then_some(path),
        unread: Vec::from_iter(is_pattern.then_some(path)),
        is_excluded: entry.field("exclude").is_true(),
        ..Element::default()
    }
}

fn combine<'a>(first: &[Element<'a>], second: &[Element<'a>]) -> Option<Vec<Element<'a>>> {
    if first.len().saturating_mul(second.len()) > MOST_COMBINATIONS {
        return None;
    }
    let mut combined = Vec::new();
    for a in first {
        combined.extend(second.iter().map(|b| Element {
            parameters: [&a.parameters[..], &b.parameters[..]].concat(),
            directory: a.directory.or(b.directory),
            unread: [&a.unread[..], &b.unread[..]].concat(),
            name: None,
            is_excluded: a.is_excluded || b.is_excluded,
        }));
    }
    Some(combined)
}

impl Element<'_> {
    /// The Application's name. An expression that is more than one known parameter stays in braces,
    /// with the values in it that are known, so that two elements still differ where it does.
    fn name(&self, set: Value<'_>) -> String {
        let mut parts = self.name.unwrap_or(name_template(set)).split("{{");
        let mut name = parts.next().unwrap_or("").to_owned();
        for part in parts {
            let (expression, rest) = part.split_once("}}").unwrap_or((part, ""));
            let expression = expression.trim_matches([' ', '-']);
            if let Some(value) = self.parameter(expression) {
                name += &value;
            } else {
                name += "{{";
                for word in expression.split([' ', '(', ')', '|', '"']) {
                    let word = word.trim_start_matches('.');
                    name += self.parameter(word).as_deref().unwrap_or(word);
                }
                name += "}}";
            }
            name += rest;
        }
        name
    }

    fn parameter(&self, key: &str) -> Option<String> {
        let key = key.trim_start_matches('.');
        match (key, self.directory) {
            ("path" | "path.path", Some(path)) => return Some(path.into()),
            ("path.basename", Some(path)) => return Some(sources::last_segment(path).into()),
            _ => {}
        }
        let mut values = self
            .parameters
            .iter()
            .map(|it| it.get(key).unwrap_or(it.at(key)));
        let value = values.find(|it| !it.is_null())?;
        Some(
            value
                .as_str()
                .map_or_else(|| value.to_text(), str::to_owned),
        )
    }
}

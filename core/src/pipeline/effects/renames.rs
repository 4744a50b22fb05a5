//! A ConfigMap or Secret with a hash of its content in its name gets a new name at each edit. The
//! pruned one and the created one are paired here, so that the report can show the edit.

use foldhash::{HashMap, HashSet};

use super::kind::Kind;
use super::references::{Reference, references};
use super::transition::Transition;
use super::{DiffInput, ReportEntry};
use crate::apiserver::without_bookkeeping;
use crate::deployer::DeployTarget;
use crate::input::read::Object;
use crate::model::schema::TypeTable;
use crate::model::value::{Arena, Value};
use crate::model::{ClusterState, ObjectKey};
use crate::pipeline::mask::{self, Masks};
use crate::pipeline::predict::predict;
use crate::pipeline::prune::Pruned;
use crate::pipeline::resource::changes_between;
use crate::pipeline::resource_input::ResourceInput;
use crate::report::{Change, Resource};

pub struct Renames<'a> {
    /// The pruned objects with hashed names.
    pruned: HashMap<ObjectKey<'a>, &'a Pruned<'a>>,
    created: Vec<ReportEntry<'a>>,
    /// Each is a reference that moves from one hashed name to another of the same stem.
    moves: HashSet<(ObjectKey<'a>, ObjectKey<'a>)>,
    arena: &'a Arena,
}

/// What one object's change says about renames.
#[derive(Clone, Default)]
pub struct RenameFacts {
    is_created: bool,
    /// For each reference that moves: the group, kind and namespace, the old name and the new.
    moves: Vec<[String; 5]>,
}

impl RenameFacts {
    pub fn of(transition: &Transition<'_>, state: &ClusterState<'_>) -> Self {
        let mut facts = Self::default();
        if !state.prunes_anything() {
            return facts;
        }
        if transition.is_creation() {
            facts.is_created = transition.kind == Kind::Config;
        } else {
            facts.moves = Renames::moves_in(transition);
        }
        facts
    }
}

impl<'a> Renames<'a> {
    pub fn new(diff: DiffInput<'a>) -> Self {
        let mut pruned = HashMap::default();
        for object in diff.pruned {
            if Kind::of(&object.id) == Kind::Config && stem(object.id.key()).is_some() {
                pruned.insert(object.id.key(), object);
            }
        }
        Self {
            pruned,
            created: Vec::new(),
            moves: HashSet::default(),
            arena: diff.arena,
        }
    }

    pub fn note(&mut self, entry: ReportEntry<'a>, facts: RenameFacts) {
        if facts.is_created {
            self.created.push(entry);
        }
        for words in facts.moves {
            let [group, kind, namespace, from, to] = words.map(|it| &*self.arena.alloc_str(&it));
            let key = |name| ObjectKey {
                group,
                kind,
                namespace,
                name,
            };
            self.moves.insert((key(from), key(to)));
        }
    }

    /// A reference moves if one field gets another name, or if the referrer loses exactly one name
    /// of a stem and gains exactly one.
    fn moves_in(transition: &Transition<'_>) -> Vec<[String; 5]> {
        let [old, new] = [transition.old(), transition.next()].map(|version| {
            let mut hashed = references(transition.kind, transition.id.namespace, version);
            hashed.retain(|reference| stem(reference.target).is_some());
            hashed
        });
        let (left, came) = (only_in(&old, &new), only_in(&new, &old));
        let by_path: HashMap<_, _> = came.iter().map(|it| (it.field.path(), it.target)).collect();
        let left_by_stem = by_stem(left.iter().map(|it| it.target));
        let came_by_stem = by_stem(came.iter().map(|it| it.target));
        let mut moves = Vec::new();
        for reference in left {
            let from = reference.target;
            let to = match (only(&left_by_stem, from), only(&came_by_stem, from)) {
                (Some(_), Some(to)) => Some(to),
                _ => by_path.get(&reference.field.path()).copied(),
            };
            if let Some(to) = to.filter(|to| stem(*to) == stem(from)) {
                let words = [from.group, from.kind, from.namespace, from.name, to.name];
                moves.push(words.map(str::to_owned));
            }
        }
        moves
    }

    pub fn pair_up(&self, diff: DiffInput<'a>, resources: &mut [Resource]) {
        let (mut origins, mut destinations) = (KeyGroups::default(), KeyGroups::default());
        for &(from, to) in &self.moves {
            origins.entry(to).or_default().insert(from);
            destinations.entry(from).or_default().insert(to);
        }
        let created = by_stem(self.created.iter().map(|it| it.pair.manifest.id.key()));
        let pruned = by_stem(self.pruned.keys().copied());
        for entry in &self.created {
            let new = entry.pair.manifest.id.key();
            let old = match origins.get(&new) {
                Some(origins) => {
                    let goes_one_way = |old: &_| destinations.get(old).and_then(sole).is_some();
                    sole(origins).filter(goes_one_way)
                }
                // Dates, serial numbers and labels such as `prd01` count as a rename only if a
                // reference moves.
                None => only(&created, new).and(only(&pruned, new)).filter(|old| {
                    let are_numbered = is_numbered(*old) && is_numbered(new);
                    !are_numbered && !destinations.contains_key(old)
                }),
            };
            if let Some(old) = old.and_then(|old| self.pruned.get(&old))
                && let Some(resource) = resources.get_mut(entry.position)
            {
                resource.renamed_from = Some(old.id.name.into());
                if let Some(object) = old.object {
                    resource.rename_changes = changes(diff, *entry, object, old.is_live);
                }
            }
        }
    }
}

/// Predicts the created object once more, and compares the old one with it.
fn changes<'a>(
    diff: DiffInput<'a>,
    entry: ReportEntry<'a>,
    old: &'a Object<'a>,
    is_live: bool,
) -> Vec<Change> {
    let (arena, mut inferred) = (diff.arena.scratch(), TypeTable::new());
    let input = ResourceInput::new(
        &arena,
        diff.context,
        diff.state,
        diff.setups.of(entry.pair),
        &mut inferred,
        entry.pair,
    );
    let id = entry.pair.manifest.id;
    let renamed = without_bookkeeping(&arena, old.value, id.namespace);
    let renamed = renamed.with_path(&arena, "metadata.name", Some(id.name.into()));
    let after = predict(&input).next;
    let before = if is_live {
        with_tracking_labels_renamed(
            &arena,
            input.server().read_back(renamed),
            after,
            old.id.name,
        )
    } else {
        let deployed = input.applier.after_first_deploy(&DeployTarget {
            previous: Some(renamed),
            ..input.target
        });
        deployed.live.unwrap_or(renamed)
    };
    let mut masks = Masks::of_resource(diff.secrets, &input).and(old);
    mask::mask_uses(&mut masks, &input.target.id, input.labelled_versions());
    changes_between(&input, &masks, input.canonical(before), after)
}

/// An annotation that repeats the name, such as Argo CD's tracking id, changes with the name and is
/// not a separate edit.
fn with_tracking_labels_renamed<'a>(
    arena: &'a Arena,
    before: Value<'a>,
    after: Value<'a>,
    old_name: &str,
) -> Value<'a> {
    const ANNOTATIONS: &str = "metadata.annotations";
    let new_name = after.at("metadata.name").text();
    let annotations = before.at(ANNOTATIONS).map_entries(arena, |key, old| {
        if !old.text().contains(old_name) {
            return Some(old);
        }
        let new = after.at(ANNOTATIONS).get(key)?;
        let is_renamed = new.text() == old.text().replace(old_name, new_name);
        Some(if is_renamed { new } else { old })
    });
    let annotations = Some(annotations).filter(|it| !it.is_zero());
    before.with_path(arena, ANNOTATIONS, annotations)
}

type KeyGroups<'a> = HashMap<ObjectKey<'a>, HashSet<ObjectKey<'a>>>;

fn by_stem<'a>(keys: impl Iterator<Item = ObjectKey<'a>>) -> KeyGroups<'a> {
    let mut groups = KeyGroups::default();
    for key in keys {
        if let Some(stem) = stem(key) {
            groups.entry(stem).or_default().insert(key);
        }
    }
    groups
}

fn sole<'a>(keys: &HashSet<ObjectKey<'a>>) -> Option<ObjectKey<'a>> {
    keys.iter().next().copied().filter(|_| keys.len() == 1)
}

/// The one object that has the stem of `key`, if there is exactly one.
fn only<'a>(by_stem: &KeyGroups<'a>, key: ObjectKey<'a>) -> Option<ObjectKey<'a>> {
    sole(by_stem.get(&stem(key)?)?)
}

/// The references to targets that `others` lack.
fn only_in<'a>(references: &[Reference<'a>], others: &[Reference<'a>]) -> Vec<Reference<'a>> {
    let targets: HashSet<_> = others.iter().map(|it| it.target).collect();
    let mut references = references.to_vec();
    references.retain(|it| !targets.contains(&it.target));
    references
}

/// The key without the hash at the end of its name, if it has one.
fn stem(key: ObjectKey<'_>) -> Option<ObjectKey<'_>> {
    let (name, suffix) = key.name.rsplit_once(['-', '.'])?;
    looks_like_a_hash(suffix.as_bytes()).then_some(ObjectKey { name, ..key })
}

fn is_numbered(key: ObjectKey<'_>) -> bool {
    const LONGEST_LABEL: usize = 4;
    let suffix = key.name.rsplit(['-', '.']).next().unwrap_or("");
    let label = suffix.trim_end_matches(|last: char| last.is_ascii_digit());
    let is_word = label.len() <= LONGEST_LABEL
        && label.bytes().all(|byte| byte.is_ascii_alphabetic())
        && !label.bytes().all(|byte| byte.is_ascii_hexdigit());
    label.is_empty() || is_word
}

/// Hashes are written in hex, without vowels as Kustomize and Kubernetes write them, or with
/// letters and digits in no order. Words such as `staging`, `https` and `python3` are none.
fn looks_like_a_hash(suffix: &[u8]) -> bool {
    if suffix.len() < 5 || !suffix.iter().all(u8::is_ascii_alphanumeric) {
        return false;
    }
    let is_hex = suffix.iter().all(u8::is_ascii_hexdigit);
    let lacks_vowels = !suffix.iter().any(|byte| b"aeiouy".contains(byte));
    let is_no_word = suffix.len() >= 8 || suffix.iter().any(u8::is_ascii_digit);
    let runs = suffix.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    ((is_hex || lacks_vowels) && is_no_word) || runs.count() >= 4
}

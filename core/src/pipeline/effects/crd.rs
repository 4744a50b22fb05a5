//! `breaks-api`: a CustomResourceDefinition no longer takes what its clients may send.

use foldhash::{HashMap, HashSet};

use super::crd_constraints::tightened;
use super::node::Node;
use super::transition::Transition;
use crate::model::value::Value;
use crate::report::{Effect, EffectCode};

const SCHEMA: &str = "schema.openAPIV3Schema";
const KEEPS_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";

/// A message names this many fields, and counts the rest.
const MAX_NAMED_FIELDS: usize = 4;

pub fn effects(transition: &Transition<'_>) -> Vec<Effect> {
    if transition.is_deletion() {
        return Vec::new();
    }
    let mut successors = HashMap::default();
    for version in transition.next().each("spec.versions") {
        if version.value.field("served").is_true() {
            successors.insert(version.text("name"), version);
        }
    }
    let mut effects = Vec::new();
    for old in transition.old().each("spec.versions") {
        if !old.value.field("served").is_true() {
            continue;
        }
        let name = old.text("name");
        let Some(new) = successors.get(name) else {
            let message = format!("{name} is no longer served");
            effects.push(old.effect(EffectCode::BreaksApi, message));
            continue;
        };
        let mut breaks = BreakingChanges::default();
        breaks.compare(old.value.at(SCHEMA), new.at(SCHEMA));
        for (verb, fields) in [
            ("drops", breaks.dropped),
            ("changes the type of", breaks.retyped),
            ("now requires", breaks.required),
            ("allows less in", breaks.tightened),
        ] {
            if let Some(first) = fields.first {
                let mut message = format!("{name} {verb} {}", fields.names.join(", "));
                if fields.unnamed > 0 {
                    message += &format!(" and {} more", fields.unnamed);
                }
                effects.push(first.effect(EffectCode::BreaksApi, message));
            }
        }
    }
    effects
}

/// What breaks in one version.
#[derive(Default)]
struct BreakingChanges<'a> {
    /// The path to the current field in a custom resource, such as `.spec`, `.ports`, `[]`.
    path: Vec<[&'a str; 2]>,
    dropped: FieldList<'a>,
    retyped: FieldList<'a>,
    required: FieldList<'a>,
    tightened: FieldList<'a>,
}

#[derive(Default)]
struct FieldList<'a> {
    names: Vec<String>,
    unnamed: usize,
    /// Where the first of the fields is in the CRD.
    first: Option<Node<'a>>,
}

impl<'a> FieldList<'a> {
    fn add(&mut self, path: &[[&str; 2]], ending: &str, node: Node<'a>) {
        if self.names.len() < MAX_NAMED_FIELDS {
            self.names.push(path.as_flattened().concat() + ending);
        } else {
            self.unnamed += 1;
        }
        self.first.get_or_insert(node);
    }
}

impl<'a> BreakingChanges<'a> {
    fn compare(&mut self, old: Value<'a>, new: Node<'a>) {
        if old.same(new.value) {
            return;
        }
        let (old_type, new_type) = (type_of(old), type_of(new.value));
        if !takes_all_of(new_type, old_type) && !self.path.is_empty() {
            let ending = format!(" ({old_type} → {new_type})");
            self.retyped.add(&self.path, &ending, new);
            return;
        }
        let keywords = tightened(old_type, old, new.value);
        if let Some(first) = keywords.first() {
            let names = keywords
                .join(", ")
                .replace("x-kubernetes-validations", "a new or rewritten rule");
            let root = if self.path.is_empty() {
                "the object"
            } else {
                ""
            };
            self.tightened
                .add(&self.path, &format!("{root} ({names})"), new.field(first));
        }
        self.compare_required(old, new);
        self.compare_properties(old, new);
        if old.field("items").is_map() && new.value.field("items").is_map() {
            self.within(["[]", ""], old.field("items"), new.field("items"));
        }
    }

    fn within(&mut self, step: [&'a str; 2], old: Value<'a>, new: Node<'a>) {
        self.path.push(step);
        self.compare(old, new);
        self.path.pop();
    }

    /// The server fills in a default before it validates, so a field that has one may be left out.
    fn compare_required(&mut self, old: Value<'a>, new: Node<'a>) {
        let (was, is) = (old.field("required"), new.value.field("required"));
        let has_default = |schema: Value<'a>, name| {
            let property = schema.field("properties").field(name);
            property.get("default").is_some()
        };
        if is.items().is_empty() {
            return;
        }
        let was_required: HashSet<_> = was.items().iter().map(|name| name.text()).collect();
        for name in is.items().iter().map(|name| name.text()) {
            let was_needed = was_required.contains(name) && !has_default(old, name);
            if !was_needed && !has_default(new.value, name) {
                let ending = format!(".{name}");
                self.required
                    .add(&self.path, &ending, new.field("required"));
            }
        }
    }

    /// See `Prune` in apiextensions-apiserver.
    fn compare_properties(&mut self, old: Value<'a>, new: Node<'a>) {
        let (properties, others) = (new.field("properties"), new.field("additionalProperties"));
        let keeps_others = takes_any_field(new.value);
        let is_resource =
            self.path.is_empty() || new.value.field("x-kubernetes-embedded-resource").is_true();
        for &(name, old_property) in old.field("properties").entries() {
            let property = properties.field(name);
            if !property.value.is_null() {
                self.within([".", name], old_property, property);
            } else if others.value.is_map() {
                self.within([".", name], old_property, others);
            } else if !(keeps_others || (is_resource && is_implicit(name))) {
                self.dropped.add(&self.path, &format!(".{name}"), property);
            }
        }
        let old_others = old.field("additionalProperties");
        if old_others.is_map() && others.value.is_map() {
            self.within([".", "*"], old_others, others);
        } else if takes_any_field(old) && !keeps_others {
            self.dropped.add(&self.path, ".* (undeclared fields)", new);
        }
    }
}

const ANY: &str = "any";

fn type_of(schema: Value<'_>) -> &str {
    if schema.field("x-kubernetes-int-or-string").is_true() {
        return "int-or-string";
    }
    schema.field("type").as_str().unwrap_or(ANY)
}

/// Whether every value of the type `old` is one of the type `new`.
fn takes_all_of(new: &str, old: &str) -> bool {
    let is_wider = matches!(
        (new, old),
        ("number", "integer") | ("int-or-string", "integer" | "string")
    );
    new == old || new == ANY || is_wider
}

fn takes_any_field(schema: Value<'_>) -> bool {
    let others = schema.field("additionalProperties");
    schema.field(KEEPS_UNKNOWN).is_true() || others.is_map() || others.is_true()
}

/// Every resource has these, whether its schema lists them or not.
fn is_implicit(name: &str) -> bool {
    matches!(name, "apiVersion" | "kind" | "metadata")
}

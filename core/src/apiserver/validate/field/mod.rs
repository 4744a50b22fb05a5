//! A place in the object that is being validated: what is there, its path, and what was refused.

mod checks;

use std::cell::RefCell;
use std::fmt::Write;

pub use self::checks::either;
use crate::apiserver::{Gate, KubernetesVersion};
use crate::model::path::{Id, Path, Step};
use crate::model::quantity::Quantity;
use crate::model::schema::Type;
use crate::model::value::{Arena, ArenaVec, KeyIndex, Value};

/// One reason for a refusal, like the server's `field.Error`.
#[derive(Clone, Copy)]
pub struct Cause<'a> {
    pub place: Field<'a>,
    /// What is wrong, in words that go on from the field's path.
    pub predicate: &'a str,
    pub help: Option<&'a str>,
}

/// What all the places of one object share.
struct Validation<'a> {
    arena: &'a Arena,
    kube_version: &'a KubernetesVersion,
    is_update: bool,
    causes: RefCell<ArenaVec<'a, Cause<'a>>>,
}

/// How the server's cause writes the step to a place, which is not always how a manifest does.
#[derive(Clone, Copy)]
enum Spelling<'a> {
    /// `.name`
    Field(&'a str),
    /// `[key]`
    Key(&'a str),
    /// `[0]`
    Index(usize),
    Omitted,
    /// The whole path up to here.
    Absolute(&'a str),
}

#[derive(Clone, Copy)]
struct Link<'a> {
    validation: &'a Validation<'a>,
    parent: Option<Field<'a>>,
    /// The key that leads here from a map.
    name: &'a str,
    /// The index that leads here from a list.
    index: Option<usize>,
    spelling: Spelling<'a>,
    value: Value<'a>,
    /// What the live object has in the same place, with list items paired by position.
    old: Value<'a>,
}

/// The counterpart of the server's `field.Path`, together with the value there.
#[derive(Clone, Copy)]
pub struct Field<'a>(&'a Link<'a>);

/// Getting about.
impl<'a> Field<'a> {
    /// The root of an object. `old` is `None` for a creation.
    pub fn root(
        arena: &'a Arena,
        kube_version: &'a KubernetesVersion,
        value: Value<'a>,
        old: Option<Value<'a>>,
    ) -> Self {
        let validation = arena.alloc(Validation {
            arena,
            kube_version,
            is_update: old.is_some(),
            causes: RefCell::new(ArenaVec::new_in(arena)),
        });
        Self(arena.alloc(Link {
            validation,
            parent: None,
            name: "",
            index: None,
            spelling: Spelling::Omitted,
            value,
            old: old.unwrap_or_default(),
        }))
    }

    pub fn arena(self) -> &'a Arena {
        self.0.validation.arena
    }

    fn with(self, link: Link<'a>) -> Self {
        Self(self.arena().alloc(link))
    }

    fn child(self, name: &'a str, spelling: Spelling<'a>) -> Self {
        let value = self.0.value.field(name);
        let is_shared = self.0.old.same(self.0.value);
        self.with(Link {
            validation: self.0.validation,
            parent: Some(self),
            name,
            index: None,
            spelling,
            value,
            old: if is_shared {
                value
            } else {
                self.0.old.field(name)
            },
        })
    }

    /// A field of a struct.
    pub fn at(self, name: &'a str) -> Self {
        self.child(name, Spelling::Field(name))
    }

    /// An entry of a map.
    pub fn key(self, key: &'a str) -> Self {
        self.child(key, Spelling::Key(key))
    }

    pub fn item(self, index: usize) -> Self {
        let item_of = |list: Value<'a>| list.items().get(index).copied().unwrap_or_default();
        self.with(Link {
            validation: self.0.validation,
            parent: Some(self),
            name: "",
            index: Some(index),
            spelling: Spelling::Index(index),
            value: item_of(self.0.value),
            old: item_of(self.0.old),
        })
    }

    pub fn items(self) -> &'a [Self] {
        let count = self.0.value.items().len();
        self.arena()
            .alloc_slice_fill_with(count, |index| self.item(index))
    }

    pub fn entries(self) -> &'a [Self] {
        let entries = self.0.value.entries().iter();
        self.arena()
            .alloc_slice_fill_iter(entries.map(|(key, _)| self.key(key)))
    }

    /// The same place, where the server's cause has another name for it.
    pub fn spelt(self, name: &'a str) -> Self {
        self.with(Link {
            spelling: Spelling::Field(name),
            ..*self.0
        })
    }

    /// The same item, where the server has it at another index.
    pub fn spelt_as_item(self, index: usize) -> Self {
        self.with(Link {
            spelling: Spelling::Index(index),
            ..*self.0
        })
    }

    /// The same place, where the server's cause has another path for it.
    pub fn spelt_from_root(self, path: &'a str) -> Self {
        self.with(Link {
            spelling: Spelling::Absolute(path),
            ..*self.0
        })
    }

    /// The same place, where the server's cause leaves out the last step to it.
    pub fn as_parent(self) -> Self {
        self.with(Link {
            spelling: Spelling::Omitted,
            ..*self.0
        })
    }

    /// The same place, for checking a part or another form of its value.
    pub fn holding(self, value: impl Into<Value<'a>>) -> Self {
        self.with(Link {
            value: value.into(),
            ..*self.0
        })
    }

    /// The same place with nothing in it if its value is zero, which Go takes for "not set".
    pub fn optional(self) -> Self {
        if self.exists() && self.is_empty() {
            self.holding(Value::Null)
        } else {
            self
        }
    }

    /// Runs a rule that looks at nothing outside this place, unless there is nothing here or the
    /// server has accepted the same already.
    pub fn check(self, rule: fn(Self)) {
        if self.exists() && self.changed() {
            rule(self);
        }
    }

    /// Checks each item of a list.
    pub fn each(self, rule: fn(Self)) {
        for item in self.items() {
            item.check(rule);
        }
    }
}

/// Reading.
impl<'a> Field<'a> {
    pub fn value(self) -> Value<'a> {
        self.0.value
    }

    /// The key under which this place lies.
    pub fn name(self) -> &'a str {
        self.0.name
    }

    pub fn text(self) -> &'a str {
        self.0.value.text()
    }

    /// The string in a field, or an empty one.
    pub fn text_of(self, name: &str) -> &'a str {
        self.0.value.field(name).text()
    }

    /// The number, or zero as in Go.
    pub fn int(self) -> i64 {
        self.0.value.as_int().unwrap_or(0)
    }

    /// The quantity in billionths.
    pub fn amount(self) -> Option<i128> {
        Quantity::of(self.0.value).map(Quantity::nanos)
    }

    /// How many items or entries there are.
    pub fn count(self) -> usize {
        self.0.value.items().len() + self.0.value.entries().len()
    }

    /// Go's `!= nil`.
    pub fn exists(self) -> bool {
        !self.0.value.is_null()
    }

    /// Go's `len() == 0`, or `== 0`.
    pub fn is_empty(self) -> bool {
        self.0.value.is_zero()
    }

    pub fn has(self, name: &str) -> bool {
        !self.0.value.field(name).is_null()
    }

    pub fn is_true(self) -> bool {
        self.0.value.is_true()
    }

    /// Whether a list has this string.
    pub fn contains(self, text: &str) -> bool {
        self.0
            .value
            .items()
            .iter()
            .any(|item| item.as_str() == Some(text))
    }

    pub fn changed(self) -> bool {
        self.0.value != self.0.old
    }

    pub fn is_root(self) -> bool {
        self.0.parent.is_none()
    }

    pub fn whole_object(self) -> Value<'a> {
        self.0.parent.map_or(self.0.value, Self::whole_object)
    }

    /// The minor version of Kubernetes, unless it is a guess.
    pub fn known_minor(self) -> Option<u8> {
        let kube_version = self.0.validation.kube_version;
        kube_version.is_known().then(|| kube_version.minor())
    }

    pub fn is_update(self) -> bool {
        self.0.validation.is_update
    }

    /// For a rule that came with Kubernetes 1.`minor`. It does not hold where the Kubernetes
    /// version is a guess.
    pub fn since(self, minor: u8) -> bool {
        let kube_version = self.0.validation.kube_version;
        kube_version.is_known() && kube_version.minor() >= minor
    }

    /// For a rule that Kubernetes 1.`minor` dropped.
    pub fn before(self, minor: u8) -> bool {
        self.0.validation.kube_version.minor() < minor
    }

    /// For a rule that a feature gate brings. It does not hold where the Kubernetes version is a
    /// guess.
    pub fn gate_is_on(self, gate: Gate) -> bool {
        let kube_version = self.0.validation.kube_version;
        kube_version.is_known() && kube_version.enables(gate)
    }

    /// For a rule that a feature gate lifts.
    pub fn gate_is_off(self, gate: Gate) -> bool {
        !self.0.validation.kube_version.enables(gate)
    }

    /// The items of a list by some of their fields, or by themselves if none is named.
    pub fn index_by(self, fields: &[&str]) -> KeyIndex<'a> {
        let arena = self.arena();
        let key_of = |item: &Value<'a>| match fields {
            [] => *item,
            [field] => item.field(field),
            _ => Value::list(arena, fields.iter().map(|field| item.field(field))),
        };
        let keys = arena.alloc_slice_fill_iter(self.0.value.items().iter().map(key_of));
        KeyIndex::new(arena, keys)
    }

    /// The items of a list that have the same `fields` as an earlier one.
    pub fn repeats(self, fields: &[&str]) -> &'a [Self] {
        let mut repeats = ArenaVec::new_in(self.arena());
        if self.count() > 1 {
            let index = self.index_by(fields);
            for (at, key) in index.keys().iter().enumerate() {
                if index.first(*key) != Some(at) {
                    repeats.push(self.item(at));
                }
            }
        }
        repeats.into_bump_slice()
    }
}

/// Refusing.
impl<'a> Field<'a> {
    pub fn refuse(self, predicate: &str) {
        self.add_cause(predicate, None);
    }

    pub fn refuse_with(self, predicate: &str, help: &str) {
        self.add_cause(predicate, Some(self.arena().alloc_str(help)));
    }

    fn add_cause(self, predicate: &str, help: Option<&'a str>) {
        // What the server picks for itself is valid.
        if !self.0.value.is_unknown() {
            let predicate = self.arena().alloc_str(predicate);
            let cause = Cause {
                place: self,
                predicate,
                help,
            };
            self.0.validation.causes.borrow_mut().push(cause);
        }
    }
}

/// Reporting.
impl<'a> Field<'a> {
    /// What has been refused so far, anywhere in the object.
    pub fn causes(self) -> Vec<Cause<'a>> {
        self.0.validation.causes.borrow().to_vec()
    }

    /// Whether a rule refuses nothing. What it does refuse is forgotten.
    pub fn passes(self, rule: &mut dyn FnMut()) -> bool {
        let causes = &self.0.validation.causes;
        let before = causes.borrow().len();
        rule();
        let passed = causes.borrow().len() == before;
        causes.borrow_mut().truncate(before);
        passed
    }

    /// How many refusals the whole object has so far.
    pub fn refusals(self) -> usize {
        self.0.validation.causes.borrow().len()
    }

    /// The places from below the root down to this one.
    fn lineage(self) -> Vec<Self> {
        let mut lineage: Vec<_> = std::iter::successors(Some(self), |it| it.0.parent).collect();
        lineage.pop();
        lineage.reverse();
        lineage
    }

    /// The path in an object of a type, with list items named by their keys.
    pub fn path(self, mut ty: Type<'a>) -> Path<'a> {
        let mut path = Vec::new();
        for Self(link) in self.lineage() {
            let step = match (link.index, link.parent) {
                (Some(index), Some(list)) => match list.0.value.items().get(index) {
                    Some(item) => Step::item(ty.id(self.arena(), *item), index),
                    None => Step::item(Id::Position, index),
                },
                _ => Step::Field(link.name),
            };
            ty = ty.child(step);
            path.push(step);
        }
        path
    }

    /// The field as the server's cause names it.
    pub fn field(self) -> String {
        let mut field = String::new();
        for Self(link) in self.lineage() {
            match link.spelling {
                Spelling::Field(name) if field.is_empty() => field.push_str(name),
                Spelling::Field(name) => field.extend([".", name]),
                Spelling::Key(key) => field.extend(["[", key, "]"]),
                Spelling::Index(index) => _ = write!(field, "[{index}]"),
                Spelling::Omitted => {}
                Spelling::Absolute(path) => field = path.to_owned(),
            }
        }
        field
    }
}

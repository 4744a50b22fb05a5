//! A type, and how it guides a walk over a value.

use super::releases::Releases;
use super::rows::{builtin_table, releases_of_field};
use super::table::{EMPTY_TABLE, UNTYPED};
use super::{Field, Shape, TypeDef, TypeId, TypeTable, builtin, flag};
use crate::model::path::{Id, Step};
use crate::model::value::{Arena, ArenaVec, KeyedList, Value, json, key_order, same_text};

/// An item of a longer list is found through an index.
const LONGEST_SCANNED_LIST: usize = 16;
/// No built-in type has more fields than this, so only a wide custom one is searched by halves.
const MAX_SCANNED_FIELDS: usize = 64;

/// A type in its table.
#[derive(Debug, Clone, Copy)]
pub struct Type<'a> {
    table: &'a TypeTable,
    def: &'a TypeDef,
}

impl<'a> Type<'a> {
    #[inline]
    pub fn new(table: &'a TypeTable, id: TypeId) -> Self {
        Self {
            table,
            def: table.def(id),
        }
    }

    /// A built-in type as the newest Kubernetes version has it.
    pub fn builtin(id: TypeId) -> Self {
        Self::new(builtin_table(builtin::NEWEST), id)
    }

    /// The type of a value that has no schema.
    #[inline]
    pub fn any() -> Self {
        Self {
            table: &EMPTY_TABLE,
            def: &UNTYPED,
        }
    }

    /// Another type of the same table, and so of the same Kubernetes version.
    #[inline]
    pub fn with_id(self, id: TypeId) -> Self {
        Self::new(self.table, id)
    }

    /// The built-in type with a name such as `core.v1.PodSpec`.
    pub fn named(name: &str) -> Option<TypeId> {
        let at = builtin::NAMES
            .binary_search_by(|(known, _)| key_order(known, name))
            .ok()?;
        builtin::NAMES.get(at).map(|(_, id)| *id)
    }

    #[inline]
    pub fn shape(self) -> Shape {
        self.def.shape
    }

    #[inline]
    pub fn is(self, flag: u16) -> bool {
        self.def.flags & flag != 0
    }

    /// The built-in type whose per-kind rules hold for this one.
    pub fn origin(self) -> TypeId {
        self.def.origin
    }

    /// The Kubernetes versions in which this built-in struct has a field. There are none for a
    /// typo.
    pub fn releases_of(self, name: &str) -> Releases {
        releases_of_field(self.origin(), name)
    }

    fn has_id(self, id: TypeId) -> bool {
        std::ptr::eq(self.table.def(id), self.def)
    }

    /// The version in which a custom resource is stored, if that is another one.
    pub fn storage(self) -> Option<Self> {
        let versions = &self.table.storage_versions;
        let (_, storage) = versions.iter().find(|(id, _)| self.has_id(*id))?;
        Some(self.with_id(*storage))
    }

    /// What stands in for a null, where this is the type of a list's items or a map's values.
    pub fn default_for_null(self, arena: &'a Arena) -> Option<Value<'a>> {
        let defaults = &self.table.element_defaults;
        let (_, default) = defaults.iter().find(|(id, _)| self.has_id(*id))?;
        json::parse(arena, default).ok()
    }

    /// A map's declared fields, or a list's key fields.
    #[inline]
    pub fn fields(self) -> &'a [Field] {
        self.table.fields(self.def)
    }

    /// The type of one of this type's fields.
    #[inline]
    pub fn of(self, field: &Field) -> Self {
        self.with_id(field.type_id)
    }

    /// The field of this name, if the schema declares one.
    #[inline]
    pub fn declared(self, name: &str) -> Option<&'a Field> {
        if self.shape() != Shape::Map {
            return None;
        }
        let fields = self.fields();
        if fields.len() > MAX_SCANNED_FIELDS {
            return self
                .fields_around(name, 1)
                .iter()
                .find(|field| field.name == name);
        }
        fields.iter().find(|field| same_text(&field.name, name))
    }

    /// The fields that sort up to `count` places before or after a name.
    #[cold]
    pub fn fields_around(self, name: &str, count: usize) -> &'a [Field] {
        let fields = self.fields();
        let at = fields.partition_point(|field| *field.name < *name);
        let end = fields.len().min(at + count);
        fields.get(at.saturating_sub(count)..end).unwrap_or(fields)
    }

    /// The type under a key, or `None` for a field that this type does not allow.
    #[inline]
    pub fn known(self, name: &str) -> Option<Self> {
        if self.shape() != Shape::Map {
            return Some(Self::any());
        }
        match self.declared(name) {
            Some(field) => Some(self.of(field)),
            None => self.element(),
        }
    }

    /// The type under a key. A field that this type does not allow is untyped.
    #[inline]
    pub fn field(self, name: &str) -> Self {
        self.known(name).unwrap_or_else(Self::any)
    }

    /// The type of a list's items, or of a map's values under keys that are not declared.
    #[inline]
    pub fn element(self) -> Option<Self> {
        self.def.element.map(|id| self.with_id(id))
    }

    /// The type of a list's items. They are untyped if this is not the type of a list.
    pub fn item(self) -> Self {
        match self.element() {
            Some(item) if self.shape() == Shape::List => item,
            _ => Self::any(),
        }
    }

    pub fn child(self, step: Step<'_>) -> Self {
        if let Step::Field(name) = step {
            self.field(name)
        } else {
            self.item()
        }
    }

    /// The key by which client-side apply matches this list's items, if they are maps.
    pub fn merge_key(self) -> Option<&'a str> {
        match &*self.def.merge_key {
            "" => None,
            key => Some(key),
        }
    }

    /// Whether this is a list whose items have an identity.
    pub fn is_associative(self) -> bool {
        self.shape() == Shape::List && (self.is(flag::SET) || !self.def.fields.is_empty())
    }

    /// Whether server-side apply treats a value of this type as one piece.
    #[inline]
    pub fn is_atomic(self, value: Value<'_>) -> bool {
        match value {
            Value::Map(_) => self.is(flag::ATOMIC),
            Value::List(_) => !self.is_associative(),
            _ => true,
        }
    }

    /// The identity of an item of this list. A key field that it leaves out has its default.
    pub fn id(self, arena: &'a Arena, item: Value<'a>) -> Id<'a> {
        if !self.is_associative() {
            return Id::Position;
        }
        if self.is(flag::SET) {
            return Id::Member(item);
        }
        let mut key = ArenaVec::with_capacity_in(self.fields().len(), arena);
        for field in self.fields() {
            let given = item.get(&field.name);
            if let Some(value) = given.or_else(|| field.default_value(arena)) {
                key.push((&*field.name, value));
            }
        }
        Id::Key(Value::map(key.into_bump_slice()))
    }

    /// What the items of this list are matched by: their keys, or else themselves.
    pub fn keys(self, arena: &'a Arena, items: &'a [Value<'a>]) -> &'a [Value<'a>] {
        if !self.is_associative() || self.is(flag::SET) {
            return items;
        }
        arena.alloc_slice_fill_iter(items.iter().map(|item| match self.id(arena, *item) {
            Id::Key(key) => key,
            _ => *item,
        }))
    }

    /// Where the item that a step names is, in any version of the list.
    pub fn position(
        self,
        arena: &'a Arena,
        items: &'a [Value<'a>],
        step: Step<'a>,
    ) -> Option<usize> {
        let Step::Item { id, live, next } = step else {
            return None;
        };
        if id == Id::Position {
            return next.filter(|at| *at < items.len());
        }
        let is_it = |at: &usize| {
            items
                .get(*at)
                .is_some_and(|item| self.id(arena, *item) == id)
        };
        // It is most likely where it was.
        if let Some(at) = next.filter(is_it).or_else(|| live.filter(is_it)) {
            return Some(at);
        }
        match id {
            Id::Key(key) | Id::Member(key) if items.len() > LONGEST_SCANNED_LIST => {
                let list = KeyedList::new(items, self.def);
                let indexed = arena.likely_position(list, || self.keys(arena, items), key);
                indexed.filter(is_it)
            }
            _ => (0..items.len()).find(is_it),
        }
    }

    /// The child that a step names, in any version of the object.
    #[inline]
    pub fn find(self, arena: &'a Arena, value: Value<'a>, step: Step<'a>) -> Option<Value<'a>> {
        if let Step::Field(name) = step {
            return value.get(name);
        }
        let at = self.position(arena, value.items(), step)?;
        value.items().get(at).copied()
    }

    /// Every child of a value, with the step to it.
    pub fn children(
        self,
        arena: &'a Arena,
        value: Value<'a>,
    ) -> impl Iterator<Item = (Step<'a>, Value<'a>)> {
        let fields = value
            .entries()
            .iter()
            .map(|(key, child)| (Step::Field(key), *child));
        let item =
            move |(at, item): (usize, &Value<'a>)| (Step::item(self.id(arena, *item), at), *item);
        fields.chain(value.items().iter().enumerate().map(item))
    }

    /// Replaces or drops each child of a value.
    #[inline]
    pub fn map_children(
        self,
        arena: &'a Arena,
        value: Value<'a>,
        mut change: impl FnMut(Step<'a>, Value<'a>) -> Option<Value<'a>>,
    ) -> Value<'a> {
        match value {
            Value::List(_) => value.map_items(arena, |at, item| {
                change(Step::item(self.id(arena, item), at), item)
            }),
            _ => value.map_entries(arena, |key, child| change(Step::Field(key), child)),
        }
    }

    /// The node at a path, in any version of the object.
    pub fn lookup(
        self,
        arena: &'a Arena,
        value: Value<'a>,
        path: &[Step<'a>],
    ) -> Option<Value<'a>> {
        let (mut ty, mut value) = (self, value);
        for &step in path {
            value = ty.find(arena, value, step)?;
            ty = ty.child(step);
        }
        Some(value)
    }
}

//! What is known of a kind's structure: from the built-in table, a CRD, an OpenAPI document or managedFields.

#[rustfmt::skip]
pub mod builtin;
mod compile;
mod documents;
mod table;

pub use self::documents::{add_document, is_crd};
pub use self::table::{Field, Kind, Node, Shape, Table, TypeId, Zero, add_object_fields, flag};
use crate::model::path::{Id, Step};
use crate::model::value::{Arena, ArenaVec, Value, json, key_order, same_text};

static NO_EXTENSIONS: Table = Table::new();

/// A type in its table.
#[derive(Debug, Clone, Copy)]
pub struct Type<'a> {
    table: &'a Table,
    node: &'a Node,
}

impl<'a> Type<'a> {
    #[inline]
    pub fn new(table: &'a Table, id: TypeId) -> Self {
        Self {
            table,
            node: table.node(id),
        }
    }

    pub fn builtin(id: TypeId) -> Self {
        Self::new(&NO_EXTENSIONS, id)
    }

    pub fn any() -> Self {
        Self::builtin(builtin::ANY)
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
        self.node.shape
    }

    #[inline]
    pub fn is(self, flag: u16) -> bool {
        self.node.flags & flag != 0
    }

    /// The built-in type whose per-kind rules hold for this one.
    pub fn origin(self) -> TypeId {
        self.node.origin
    }

    fn has_id(self, id: TypeId) -> bool {
        std::ptr::eq(self.table.node(id), self.node)
    }

    /// The version in which a custom resource is stored, if that is another one.
    pub fn storage(self) -> Option<Self> {
        let (_, storage) = self
            .table
            .storage_versions
            .iter()
            .find(|(id, _)| self.has_id(*id))?;
        Some(Self::new(self.table, *storage))
    }

    /// What stands in for a null, where this is the type of a list's items or a map's values.
    pub fn default_for_null(self, arena: &'a Arena) -> Option<Value<'a>> {
        let (_, default) = self
            .table
            .element_defaults
            .iter()
            .find(|(id, _)| self.has_id(*id))?;
        json::parse(arena, default).ok()
    }

    /// A map's declared fields, or a list's key fields.
    #[inline]
    pub fn fields(self) -> &'a [Field] {
        self.table.fields(self.node)
    }

    #[inline]
    pub fn of(self, field: &Field) -> Self {
        Self::new(self.table, field.type_id)
    }

    #[inline]
    pub fn declared(self, name: &str) -> Option<&'a Field> {
        let fields = if self.shape() == Shape::Map {
            self.fields()
        } else {
            &[]
        };
        fields.iter().find(|field| same_text(&field.name, name))
    }

    /// The type under a key. `None` for a field that this type does not allow.
    #[inline]
    pub fn known(self, name: &str) -> Option<Self> {
        match self.shape() {
            Shape::Map => self
                .declared(name)
                .map(|field| self.of(field))
                .or_else(|| self.element()),
            _ => Some(Self::any()),
        }
    }

    #[inline]
    pub fn field(self, name: &str) -> Self {
        self.known(name).unwrap_or_else(Self::any)
    }

    /// The type of a list's items, or of a map's values under keys that are not declared.
    #[inline]
    pub fn element(self) -> Option<Self> {
        self.node.element.map(|id| Self::new(self.table, id))
    }

    pub fn item(self) -> Self {
        self.element()
            .filter(|_| self.shape() == Shape::List)
            .unwrap_or_else(Self::any)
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
        Some(&*self.node.merge_key).filter(|key| !key.is_empty())
    }

    /// Whether this is a list whose items have an identity.
    pub fn is_associative(self) -> bool {
        self.shape() == Shape::List && (self.is(flag::SET) || self.node.fields.1 > 0)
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
            key.extend(
                item.get(&field.name)
                    .or_else(|| field.default_value(arena))
                    .map(|value| (&*field.name, value)),
            );
        }
        Id::Key(Value::Map(key.into_bump_slice()))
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

    /// Where the item that a step names is, in any version of the list. It is most likely where it was.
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
        [next, live]
            .into_iter()
            .flatten()
            .find(is_it)
            .or_else(|| match id {
                Id::Key(key) | Id::Member(key) if items.len() > 16 => {
                    let list = (items, std::ptr::from_ref(self.node).addr());
                    arena
                        .likely_position(list, || self.keys(arena, items), key)
                        .filter(is_it)
                }
                _ => (0..items.len()).find(is_it),
            })
    }

    /// The child that a step names, in any version of the object.
    #[inline]
    pub fn find(self, arena: &'a Arena, value: Value<'a>, step: Step<'a>) -> Option<Value<'a>> {
        match step {
            Step::Field(name) => value.get(name),
            item => value
                .items()
                .get(self.position(arena, value.items(), item)?)
                .copied(),
        }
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
        let descend = |(ty, value): (Self, _), step: &Step<'a>| {
            Some((ty.child(*step), ty.find(arena, value, *step)?))
        };
        path.iter()
            .try_fold((self, value), descend)
            .map(|(_, value)| value)
    }
}

impl Field {
    pub fn default_value<'a>(&'a self, arena: &'a Arena) -> Option<Value<'a>> {
        if self.default.is_empty() {
            None
        } else {
            json::parse(arena, &self.default).ok()
        }
    }
}

/// The part of an `apiVersion` before the slash, which is empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    api_version
        .bytes()
        .rposition(|byte| byte == b'/')
        .and_then(|slash| api_version.get(..slash))
        .unwrap_or_default()
}

/// Every source of schemas, the best first.
#[derive(Clone, Copy)]
pub struct Catalog<'a> {
    /// From CRDs among the manifests, which will be in force after the apply.
    pub manifests: &'a Table,
    pub host: &'a Table,
}

impl<'a> Catalog<'a> {
    fn versions(self, kind: &str) -> impl Iterator<Item = (&'a Table, &'a Kind)> {
        let sources = [self.manifests, self.host].map(|table| (table, table.kinds()));
        sources
            .into_iter()
            .chain([(&NO_EXTENSIONS, builtin::KINDS.as_slice())])
            .flat_map(move |(table, kinds)| {
                let from = kinds.partition_point(|known| key_order(&known.kind, kind).is_lt());
                kinds
                    .iter()
                    .skip(from)
                    .take_while(move |known| same_text(&known.kind, kind))
                    .map(move |known| (table, known))
            })
    }

    pub fn type_of(self, api_version: &str, kind: &str) -> Option<Type<'a>> {
        let (table, known) = self
            .versions(kind)
            .find(|(_, known)| known.api_version == api_version)?;
        Some(Type::new(table, known.type_id))
    }

    /// False where it is known that the server cannot convert a kind between two versions.
    pub fn may_convert(self, kind: &str, from: &str, to: &str) -> bool {
        let lists_every_version = |ty: Type<'_>| !ty.is(flag::CUSTOM) || ty.is(flag::FROM_CRD);
        group_of(from) == group_of(to)
            && (self.type_of(to, kind).is_some()
                || !self.type_of(from, kind).is_some_and(lists_every_version))
    }

    /// The known versions of a kind. They share their scope and their name in URLs.
    pub fn siblings(self, group: &str, kind: &str) -> impl Iterator<Item = &'a Kind> {
        self.versions(kind)
            .map(|(_, known)| known)
            .filter(move |known| group_of(&known.api_version) == group)
    }

    pub fn is_namespaced(self, group: &str, kind: &str) -> Option<bool> {
        self.siblings(group, kind)
            .find_map(|known| known.namespaced)
    }
}

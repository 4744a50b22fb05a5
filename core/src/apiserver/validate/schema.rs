//! Where a manifest and its schema disagree. The server finds these faults while it decodes a
//! request, before any rule of the kind runs.

use crate::apiserver::ApiServer;
use crate::apiserver::decode::{canonicalize, fits};
use crate::model::path::{Id, Path, Step};
use crate::model::schema::{Shape, Type, flag};
use crate::model::value::{Arena, KeyIndex, Value};
use crate::model::{Finding, nearest};
use crate::report::{Apply, Code, Severity};

/// The version of an object that is checked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    Manifest,
    /// One that was there before, by the name that messages call it.
    Earlier(&'static str),
}

pub fn check_manifest<'a>(
    server: &ApiServer<'a>,
    apply: Apply,
    manifest: Value<'a>,
) -> Vec<Finding<'a>> {
    SchemaCheck::new(server, apply, Version::Manifest).run(server.ty, manifest)
}

pub fn check_duplicates<'a>(
    server: &ApiServer<'a>,
    apply: Apply,
    version: Value<'a>,
    name: &'static str,
) -> Vec<Finding<'a>> {
    let mut found = SchemaCheck::new(server, apply, Version::Earlier(name)).run(server.ty, version);
    found.retain(|finding| finding.diagnostic.code == Code::DuplicateKey);
    found
}

/// A walk like that of `TypedValue.Validate` in structured-merge-diff.
struct SchemaCheck<'a> {
    arena: &'a Arena,
    apply: Apply,
    version: Version,
    /// The walk is below a map that preserves unknown fields. From there on server-side apply lets
    /// them pass at any depth, and they are pruned later.
    in_preserving_map: bool,
    path: Path<'a>,
    found: Vec<Finding<'a>>,
}

impl<'a> SchemaCheck<'a> {
    fn new(server: &ApiServer<'a>, apply: Apply, version: Version) -> Self {
        Self {
            arena: server.arena,
            apply,
            version,
            in_preserving_map: false,
            path: Vec::with_capacity(12),
            found: Vec::new(),
        }
    }

    fn run(mut self, ty: Type<'a>, object: Value<'a>) -> Vec<Finding<'a>> {
        self.value(ty, object);
        self.found
    }

    fn value(&mut self, ty: Type<'a>, value: Value<'a>) {
        match (ty.shape(), value) {
            (Shape::Any, _) | (_, Value::Null) => {}
            (Shape::Map, Value::Map(_)) => self.map(ty, value),
            (Shape::List, Value::List(_)) => self.list(ty, value),
            (shape, _) => {
                if !fits(shape, value) || canonicalize(self.arena, shape, value).is_none() {
                    self.wrong_type(shape, value);
                }
            }
        }
    }

    fn map(&mut self, ty: Type<'a>, map: Value<'a>) {
        let has_untyped_values = ty.element().is_some_and(|it| !it.is(flag::CUSTOM));
        let was_in_preserving_map = self.in_preserving_map;
        self.in_preserving_map |= ty.is(flag::CUSTOM) && has_untyped_values;
        for &(key, child) in map.entries() {
            let child_type = ty.known(key);
            // Most values are strings where strings belong, and need no more than this.
            if child_type.is_some_and(|it| it.shape() == Shape::Str) && child.as_str().is_some() {
                continue;
            }
            self.path.push(Step::Field(key));
            match child_type {
                Some(child_type) => self.value(child_type, child),
                None => self.unknown_field(ty, key),
            }
            self.path.pop();
        }
        self.in_preserving_map = was_in_preserving_map;
    }

    fn list(&mut self, ty: Type<'a>, list: Value<'a>) {
        self.duplicate_key(ty, list.items());
        for (step, item) in ty.children(self.arena, list) {
            self.path.push(step);
            self.value(ty.item(), item);
            self.path.pop();
        }
    }

    #[cold]
    fn unknown_field(&mut self, parent: Type<'a>, name: &str) {
        const REMOVE: &str = "Remove the field, or check its indentation.";
        let (severity, predicate, advice) = if !parent.is(flag::CLOSED) {
            (
                Severity::Warning,
                "is not in the built-in schema, so it is compared as it stands",
                "If the field is newer than this release, give the cluster's OpenAPI v3 as a \
                 schema.",
            )
        } else if self.apply == Apply::Server && !self.in_preserving_map {
            (
                Severity::Error,
                "is not in the schema, so the server will refuse the apply",
                REMOVE,
            )
        } else {
            (
                Severity::Warning,
                "is not in the schema, so the server drops it, or refuses it under strict \
                 validation",
                REMOVE,
            )
        };
        let help = match nearest(name, parent.fields().iter().map(|field| &*field.name)) {
            Some(meant) => format!("Did you mean {meant}? {advice}"),
            None => advice.to_owned(),
        };
        let finding = Finding::at(Code::UnknownField, &self.path, predicate, help);
        self.found.push(finding.with_severity(severity));
    }

    #[cold]
    fn wrong_type(&mut self, shape: Shape, value: Value<'a>) {
        let (wanted, help) = expectation(shape);
        let predicate = if value.describe() == wanted {
            "is not a whole number".to_owned()
        } else if fits(shape, value) {
            format!("is not {wanted}")
        } else {
            format!("is {}, not {wanted}", value.describe())
        };
        self.found
            .push(Finding::at(Code::InvalidType, &self.path, predicate, help));
    }

    /// The keys by which this apply tells a list's items apart, if it does.
    fn keys(&self, ty: Type<'a>, items: &'a [Value<'a>]) -> Option<&'a [Value<'a>]> {
        if self.apply == Apply::Client {
            if let Some(merge_key) = ty.merge_key()
                && ty.is(flag::PATCH_MERGE)
            {
                let key_of = |item: &Value<'a>| {
                    Value::EMPTY_MAP.with(self.arena, merge_key, item.field(merge_key))
                };
                return Some(self.arena.alloc_slice_fill_iter(items.iter().map(key_of)));
            }
            // `ValidateListSetsAndMaps` is only for custom resources.
            if !ty.is(flag::CUSTOM) {
                return None;
            }
        }
        ty.is_associative().then(|| ty.keys(self.arena, items))
    }

    /// Reports the first item of a list whose key came before.
    fn duplicate_key(&mut self, ty: Type<'a>, items: &'a [Value<'a>]) {
        if items.len() > 1
            && let Some(keys) = self.keys(ty, items)
            && let Some(index) = KeyIndex::new(self.arena, keys).first_repeat()
            && let Some(&key) = keys.get(index)
        {
            let id = if ty.is(flag::SET) {
                Id::Member(key)
            } else {
                Id::Key(key)
            };
            self.path.push(Step::item(id, index));
            self.report_duplicate(ty);
            self.path.pop();
        }
    }

    #[cold]
    fn report_duplicate(&mut self, list: Type<'a>) {
        let is_refused = self.version == Version::Manifest
            && (self.apply == Apply::Server || list.is(flag::CUSTOM));
        let (severity, effect, help) = match self.apply {
            _ if is_refused => (
                Severity::Error,
                "the server will refuse the apply",
                "Keep one item for each key.",
            ),
            Apply::Server => (
                Severity::Warning,
                "the manifest's item replaces them all",
                "Check that the prediction has the item that you mean.",
            ),
            Apply::Client => (
                Severity::Warning,
                "client-side apply may lose or mix up these items",
                "Keep one item for each key. For one port on two protocols, apply server-side.",
            ),
        };
        let version = match self.version {
            Version::Manifest => "the manifest",
            Version::Earlier(name) => name,
        };
        let predicate = format!("comes more than once in {version}, so {effect}");
        let finding = Finding::at(Code::DuplicateKey, &self.path, predicate, help);
        self.found.push(finding.with_severity(severity));
    }
}

/// What a value of a shape is called, and how to write one.
fn expectation(shape: Shape) -> (&'static str, &'static str) {
    match shape {
        Shape::Str => (
            "a string",
            "Put the value in quotes: YAML reads 8080, true and no as other types.",
        ),
        Shape::Bool => ("a boolean", "Write true or false, without quotes."),
        Shape::Int | Shape::Float => (
            "a number",
            "Write the number without quotes, and whole where it counts things.",
        ),
        Shape::Bytes => (
            "base64",
            "Encode the value, or move it to a Secret's stringData or a ConfigMap's data.",
        ),
        Shape::Quantity => (
            "a quantity",
            "Write a number with a suffix such as m, Mi, Gi or G.",
        ),
        Shape::Duration => ("a duration", "Write it as 90s or 1h30m."),
        Shape::Time | Shape::MicroTime => ("a time", "Write it as 2030-01-31T12:00:00Z."),
        Shape::IntOrStr => (
            "a whole number or a string",
            "Put the value in quotes if it is text.",
        ),
        Shape::List => (
            "a list",
            "Start each item with a dash, and check the indentation.",
        ),
        Shape::Map | Shape::Any => (
            "a map",
            "Check the indentation, and that no dash is in the way.",
        ),
    }
}

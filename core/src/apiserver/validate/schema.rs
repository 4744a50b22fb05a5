//! Where a manifest and its schema disagree.

use crate::apiserver::ApiServer;
use crate::apiserver::decode::{canonicalize, fits};
use crate::model::path::{Id, Path, Step};
use crate::model::schema::{Shape, Type, flag};
use crate::model::value::{Arena, KeyIndex, Value};
use crate::model::{Finding, nearest};
use crate::{Apply, Code, Severity};

pub fn check_manifest<'a>(
    server: &ApiServer<'a>,
    apply: Apply,
    manifest: Value<'a>,
) -> Vec<Finding<'a>> {
    let mut found = Vec::new();
    Checker {
        arena: server.arena,
        apply,
        elsewhere: None,
        lenient: false,
        path: Vec::with_capacity(12),
        out: &mut found,
    }
    .node(server.ty, manifest);
    found
}

pub fn check_duplicates<'a>(
    server: &ApiServer<'a>,
    apply: Apply,
    version: Value<'a>,
    name: &'static str,
) -> Vec<Finding<'a>> {
    let mut found = Vec::new();
    Checker {
        arena: server.arena,
        apply,
        elsewhere: Some(name),
        lenient: false,
        path: Vec::new(),
        out: &mut found,
    }
    .node(server.ty, version);
    found.retain(|finding| finding.diagnostic.code == Code::DuplicateKey);
    found
}

struct Checker<'o, 'a> {
    arena: &'a Arena,
    apply: Apply,
    /// What is being checked, if not the manifest.
    elsewhere: Option<&'static str>,
    /// Below a node that preserves unknown fields, server-side apply lets them pass at any depth, to be pruned.
    lenient: bool,
    path: Path<'a>,
    out: &'o mut Vec<Finding<'a>>,
}

impl<'a> Checker<'_, 'a> {
    fn node(&mut self, ty: Type<'a>, value: Value<'a>) {
        match (ty.shape(), value) {
            (Shape::Any, _) | (_, Value::Null) => {}
            (Shape::Map, Value::Map(entries)) => {
                let preserves =
                    ty.is(flag::CUSTOM) && ty.element().is_some_and(|it| !it.is(flag::CUSTOM));
                let outside = self.lenient;
                self.lenient |= preserves;
                for &(key, child) in entries {
                    let known = ty.known(key);
                    if known.is_some_and(|known| known.shape() == Shape::Str)
                        && child.as_str().is_some()
                    {
                        continue;
                    }
                    self.path.push(Step::Field(key));
                    match known {
                        Some(known) => self.node(known, child),
                        None => self.unknown_field(ty, key),
                    }
                    self.path.pop();
                }
                self.lenient = outside;
            }
            (Shape::List, Value::List(items)) => {
                self.duplicates(ty, items);
                for (step, item) in ty.children(self.arena, value) {
                    self.path.push(step);
                    self.node(ty.item(), item);
                    self.path.pop();
                }
            }
            (shape, _)
                if !fits(shape, value) || canonicalize(self.arena, shape, value).is_none() =>
            {
                self.invalid(shape, value)
            }
            _ => {}
        }
    }

    fn unknown_field(&mut self, parent: Type<'a>, key: &str) {
        let guess = nearest(key, parent.fields().iter().map(|field| &*field.name));
        let guess = guess
            .map(|name| format!("Did you mean {name}? "))
            .unwrap_or_default();
        let finding = |predicate, help: &str| {
            Finding::at(Code::UnknownField, &self.path, predicate, guess + help)
        };
        self.out.push(match (parent.is(flag::CLOSED), if self.lenient { Apply::Client } else { self.apply }) {
            (false, _) => finding(
                "is not in the built-in schema, so it is compared as it stands",
                "If the field is newer than this release, give the cluster's OpenAPI v3 as a schema.",
            ),
            (true, Apply::Client) => finding(
                "is not in the schema, so the server drops it, or refuses it under strict validation",
                "Remove the field, or check its indentation.",
            ),
            (true, Apply::Server) => finding(
                "is not in the schema, so the server will refuse the apply",
                "Remove the field, or check its indentation.",
            )
            .with_severity(Severity::Error),
        });
    }

    fn invalid(&mut self, shape: Shape, value: Value<'a>) {
        let (wanted, help) = match shape {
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
        };
        let found = if fits(shape, value) || value.describe() == wanted {
            "is not"
        } else {
            &format!("is {}, not", value.describe())
        };
        let wanted = if value.describe() == wanted {
            "a whole number"
        } else {
            wanted
        };
        self.out.push(Finding::at(
            Code::InvalidType,
            &self.path,
            format!("{found} {wanted}"),
            help,
        ));
    }

    fn duplicates(&mut self, ty: Type<'a>, items: &'a [Value<'a>]) {
        let keys = match (self.apply, ty.merge_key()) {
            _ if items.len() < 2 => return,
            (Apply::Client, Some(key)) if ty.is(flag::PATCH_MERGE) => {
                let key_of =
                    |item: &Value<'a>| Value::EMPTY_MAP.with(self.arena, key, item.field(key));
                self.arena.alloc_slice_fill_iter(items.iter().map(key_of))
            }
            (Apply::Client, _) if !ty.is(flag::CUSTOM) => return,
            _ if ty.is_associative() => ty.keys(self.arena, items),
            _ => return,
        };
        let Some((at, key)) = KeyIndex::new(self.arena, keys)
            .first_repeat()
            .and_then(|at| Some((at, *keys.get(at)?)))
        else {
            return;
        };
        let id = if ty.is(flag::SET) {
            Id::Member(key)
        } else {
            Id::Key(key)
        };
        let path = [self.path.as_slice(), &[Step::item(id, at)]].concat();
        let refused =
            self.elsewhere.is_none() && (self.apply == Apply::Server || ty.is(flag::CUSTOM));
        let (effect, help) = match self.apply {
            _ if refused => (
                "the server will refuse the apply",
                "Keep one item for each key.",
            ),
            Apply::Server => (
                "the manifest's item replaces them all",
                "Check that the prediction has the item that you mean.",
            ),
            Apply::Client => (
                "client-side apply may lose or mix up these items",
                "Keep one item for each key. For one port on two protocols, apply server-side.",
            ),
        };
        let predicate = format!(
            "comes more than once in {}, so {effect}",
            self.elsewhere.unwrap_or("the manifest")
        );
        let finding = Finding::at(Code::DuplicateKey, &path, predicate, help);
        self.out.push(if refused {
            finding.with_severity(Severity::Error)
        } else {
            finding
        });
    }
}

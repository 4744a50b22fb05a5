//! Where a manifest and its schema disagree.

use super::{Finding, nearest};
use crate::path::{Id, Path, Step};
use crate::predict::{Subject, fits, respell};
use crate::read::Identity;
use crate::schema::{Catalog, Shape, Type, builtin, flag};
use crate::value::{Arena, KeyIndex, Value};
use crate::{Apply, Code, Diagnostic, Severity};

/// Unknown fields, wrong types and duplicate keys. A dry run that the server accepted overrules the schema.
pub fn of_manifest<'a>(
    subject: &Subject<'a>,
    apply: Apply,
    dry_run: Option<Value<'a>>,
    out: &mut Vec<Finding<'a>>,
) {
    let Subject { arena, ty, .. } = *subject;
    let mut found = Vec::new();
    Checker {
        arena,
        apply,
        elsewhere: None,
        lenient: false,
        path: Vec::with_capacity(12),
        out: &mut found,
    }
    .node(ty, subject.desired);
    let Some(stored) = dry_run else {
        return out.append(&mut found);
    };
    for mut finding in found {
        if finding.diagnostic.code == Code::UnknownField {
            if ty
                .lookup(arena, stored, finding.path.as_deref().unwrap_or_default())
                .is_some()
            {
                continue;
            }
            finding.diagnostic.message = "is not in the schema, and the server drops it".into();
        }
        out.extend((!finding.diagnostic.is_error()).then_some(finding));
    }
}

/// Duplicate keys in what was there before the manifest, in lists that the manifest has too.
pub fn of_duplicates<'a>(subject: &Subject<'a>, apply: Apply, out: &mut Vec<Finding<'a>>) {
    let previous = subject.last_applied.filter(|_| apply == Apply::Client);
    for (version, name) in [
        (subject.live, "the live object"),
        (previous, "the last manifest"),
    ] {
        let mut found = Vec::new();
        let mut checker = Checker {
            arena: subject.arena,
            apply,
            elsewhere: Some(name),
            lenient: false,
            path: Vec::new(),
            out: &mut found,
        };
        checker.node(subject.ty, version.unwrap_or_default());
        let spelt = |finding: &Finding<'a>| {
            finding
                .path
                .as_deref()
                .map(|path| crate::path::spell(path, crate::path::Side::Next))
        };
        let known: Vec<_> = out
            .iter()
            .filter(|finding| finding.diagnostic.code == Code::DuplicateKey)
            .map(spelt)
            .collect();
        out.extend(found.into_iter().filter(|new| {
            new.diagnostic.code == Code::DuplicateKey && !known.contains(&spelt(new))
        }));
    }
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
            (shape, _) if !fits(shape, value) || respell(self.arena, shape, value).is_none() => {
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

/// A schema that is missing, or live in another version than the manifest.
pub fn of_schema<'a>(
    catalog: Catalog<'a>,
    id: &Identity<'a>,
    live_version: Option<&str>,
    offline: bool,
) -> Vec<Diagnostic> {
    let Identity {
        api_version, kind, ..
    } = *id;
    let mut found = Vec::new();
    if offline && catalog.type_of(api_version, kind).is_none() {
        let help = match catalog.siblings(id.group(), kind).next() {
            Some(known) => format!(
                "{} has a schema. Use that version if the cluster no longer serves this one.",
                known.api_version
            ),
            None => {
                let served = builtin::KINDS
                    .iter()
                    .filter(|known| known.api_version == api_version);
                let guess = nearest(kind, served.map(|known| &*known.kind))
                    .map(|kind| format!("Did you mean {kind}?"));
                guess.unwrap_or_else(|| {
                    "Give its CRD, or the cluster's OpenAPI v3, as a schema.".into()
                })
            }
        };
        let message = format!(
            "there is no schema for {api_version} {kind}, so a removal may only be a default"
        );
        found.push(Diagnostic::new(Code::MissingSchema, message, help));
    }
    if let Some(live_version) = live_version.filter(|version| *version != api_version) {
        let message = format!(
            "the live object is in {live_version} and the manifest in {api_version}, so fields may differ"
        );
        found.push(Diagnostic::new(
            Code::VersionMismatch,
            message,
            format!("Fetch the live object as {api_version}."),
        ));
    }
    found
}

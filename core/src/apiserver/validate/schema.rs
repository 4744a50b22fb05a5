//! Where a manifest and its schema disagree. The server finds these faults while it decodes a
//! request, before any rule of the kind runs.

use super::declared::INT64_FIELDS;
use super::variables::is_variable;
use super::{REFUSAL_SUFFIX, field_of, patch_order};
use crate::apiserver::decode::{fits, parses};
use crate::apiserver::patch::Dialect;
use crate::apiserver::{ApiServer, Operation, Request};
use crate::model::path::{Id, Path, Step};
use crate::model::schema::builtin::ANY;
use crate::model::schema::{Shape, Type, flag};
use crate::model::value::{KeyIndex, Value};
use crate::model::{Finding, nearest};
use crate::report::{Apply, Code, Severity};

const DROPPED_UNLESS_STRICT: &str =
    "is not in the schema, so the server drops it, or refuses it under strict validation";

/// Turns strict validation's refusal of an unknown field into what a request without it gets.
pub fn as_unknown_field_warning(finding: &mut Finding<'_>) {
    let diagnostic = &mut finding.diagnostic;
    if diagnostic.code == Code::UnknownField && diagnostic.is_error() {
        diagnostic.severity = Severity::Warning;
        diagnostic.message = DROPPED_UNLESS_STRICT.into();
        diagnostic.field = None;
    }
}

/// The version of an object that is checked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    Manifest,
    /// One that was there before, by the name that messages call it.
    Earlier(&'static str),
}

/// What is wrong with a manifest by itself: unknown fields, wrong types and duplicate keys.
pub fn manifest<'a>(server: &ApiServer<'a>, request: &Request<'a>) -> Vec<Finding<'a>> {
    SchemaCheck::new(server, request, Version::Manifest).run(request.manifest)
}

pub fn duplicates<'a>(
    server: &ApiServer<'a>,
    request: &Request<'a>,
    version: Value<'a>,
    name: &'static str,
) -> Vec<Finding<'a>> {
    let mut found = SchemaCheck::new(server, request, Version::Earlier(name)).run(version);
    found.retain(|finding| finding.diagnostic.code == Code::DuplicateKey);
    found
}

/// A walk like that of `TypedValue.Validate` in structured-merge-diff.
struct SchemaCheck<'s, 'a> {
    server: &'s ApiServer<'a>,
    request: &'s Request<'a>,
    version: Version,
    /// The walk is below a map that preserves unknown fields. From there on server-side apply lets
    /// them pass at any depth, and they are pruned later.
    in_preserving_map: bool,
    path: Path<'a>,
    found: Vec<Finding<'a>>,
}

impl<'s, 'a> SchemaCheck<'s, 'a> {
    fn new(server: &'s ApiServer<'a>, request: &'s Request<'a>, version: Version) -> Self {
        Self {
            server,
            request,
            version,
            in_preserving_map: false,
            path: Vec::with_capacity(12),
            found: Vec::new(),
        }
    }

    fn run(mut self, object: Value<'a>) -> Vec<Finding<'a>> {
        self.value(self.server.ty, object);
        self.found
    }

    /// Reports the value that the walk has come to.
    fn report(&mut self, code: Code, severity: Severity, predicate: &str, help: &str) {
        let mut finding = Finding::at(code, &self.path, predicate, help).with_severity(severity);
        if severity == Severity::Error {
            finding.diagnostic.field = Some(field_of(self.server.ty, &self.path));
        }
        self.found.push(finding);
    }

    fn value(&mut self, ty: Type<'a>, value: Value<'a>) {
        match (ty.shape(), value) {
            (Shape::Any, _) | (_, Value::Null | Value::Unknown) => {}
            (Shape::Map, Value::Map(_)) => self.map(ty, value),
            (Shape::List, Value::List(_)) => self.list(ty, value),
            (Shape::Int | Shape::IntOrStr, Value::Int(number)) => {
                if i32::try_from(number).is_err() {
                    self.large_number(ty);
                }
            }
            (shape, _) => {
                if !parses(self.server.arena, shape, value) {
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
                None => self.unknown_field(ty, key, child),
            }
            self.path.pop();
        }
        self.in_preserving_map = was_in_preserving_map;
    }

    fn list(&mut self, ty: Type<'a>, list: Value<'a>) {
        self.duplicate_key(ty, list.items());
        for (step, item) in ty.children(self.server.arena, list) {
            self.path.push(step);
            let has_no_key = match item {
                Value::Null => ty.is_associative(),
                Value::Map(_) => {
                    matches!(step, Step::Item { id: Id::Key(key), .. } if key.is_empty_map())
                }
                _ => false,
            };
            if has_no_key && self.request.apply() == Apply::Server && self.server.has_schema {
                self.item_without_key(ty, item);
            }
            self.value(ty.item(), item);
            self.path.pop();
        }
    }

    /// `listItemToPathElement`
    #[cold]
    fn item_without_key(&mut self, list: Type<'a>, item: Value<'a>) {
        let (predicate, help) = if item.is_null() {
            let help = "Remove the empty item from the list.";
            (format!("may not be null{REFUSAL_SUFFIX}"), help)
        } else if let Some(key) = list.fields().first() {
            let help = "Server-side apply tells this list's items apart by that field. Set it.";
            (format!("has no {}{REFUSAL_SUFFIX}", key.name), help)
        } else {
            return;
        };
        self.report(Code::InvalidValue, Severity::Error, &predicate, help);
    }

    #[cold]
    fn unknown_field(&mut self, parent: Type<'a>, name: &str, value: Value<'a>) {
        let kube_version = self.server.kube_version;
        let is_certain =
            parent.is(flag::CLOSED) || (kube_version.is_known() && self.server.has_schema);
        let is_refused = match self.request.apply() {
            // OpenAPI cannot tell a struct with no fields from a map that takes any.
            Apply::Server if parent.fields().is_empty() && !parent.is(flag::CUSTOM) => false,
            Apply::Server => !self.in_preserving_map,
            // A null only asks for the field's removal.
            Apply::Client => self.request.is_strict && !value.is_null(),
        };
        let mut advice = "Remove the field, or check its indentation.".to_owned();
        let (severity, predicate) = if !is_certain {
            advice = "If the field is newer than this Kubernetes version, give the cluster's \
                OpenAPI v3 as a \
                      schema."
                .to_owned();
            (
                Severity::Warning,
                "is not in the built-in schema, so it is compared without a schema",
            )
        } else if is_refused {
            (
                Severity::Error,
                "is not in the schema, so the server will refuse the apply",
            )
        } else {
            (Severity::Warning, DROPPED_UNLESS_STRICT)
        };
        let (help, meant) = match parent.releases_of(name).first() {
            Some(first) if first > kube_version.minor() => {
                let help =
                    format!("The field comes with Kubernetes 1.{first}. Leave it out until then.");
                (help, None)
            }
            _ => {
                let fields = parent.fields_around(name, 64).iter();
                match nearest(name, fields.map(|field| &*field.name)) {
                    Some(meant) => (format!("Did you mean {meant}? {advice}"), Some(meant)),
                    None => (advice, None),
                }
            }
        };
        self.report(Code::UnknownField, severity, predicate, &help);
        if let Some(reported) = self.found.last_mut() {
            reported.diagnostic.suggestion = meant.map(Into::into);
        }
    }

    /// Go's JSON decoder refuses a number that its field has no room for. It sees only a whole
    /// object: the merge of a patch or an apply is converted another way, which cuts the number.
    #[cold]
    fn large_number(&mut self, ty: Type<'a>) {
        let name = self.path.iter().rev().find_map(|step| match step {
            Step::Field(name) => Some(*name),
            Step::Item { .. } => None,
        });
        let is_go_type = !ty.is(flag::CUSTOM) && self.server.ty.origin() != ANY;
        let is_sent_whole = self.request.apply() == Apply::Client && self.server.live.is_none();
        if is_go_type && is_sent_whole && name.is_some_and(|name| !INT64_FIELDS.contains(&name)) {
            let help = "Use a number from -2147483648 to 2147483647.";
            self.report(
                Code::InvalidType,
                Severity::Error,
                "does not fit in 32 bits",
                help,
            );
        }
    }

    #[cold]
    fn wrong_type(&mut self, shape: Shape, value: Value<'a>) {
        if self.request.has_placeholders && is_variable(value) {
            return;
        }
        let (wanted, help) = expectation(shape);
        let predicate = if value.describe() == wanted {
            "is not a whole number".to_owned()
        } else if fits(shape, value) {
            format!("is not {wanted}")
        } else {
            format!("is {}, not {wanted}", value.describe())
        };
        self.report(Code::InvalidType, Severity::Error, &predicate, help);
    }

    /// The keys by which this apply tells a list's items apart, if it does.
    fn keys(&self, ty: Type<'a>, items: &'a [Value<'a>]) -> Option<&'a [Value<'a>]> {
        if self.request.apply() == Apply::Client {
            if let Some(merge_key) = ty.merge_key()
                && ty.is(flag::PATCH_MERGE)
            {
                let key_of = |item: &Value<'a>| {
                    Value::EMPTY_MAP.with(self.server.arena, merge_key, item.field(merge_key))
                };
                return Some(
                    self.server
                        .arena
                        .alloc_slice_fill_iter(items.iter().map(key_of)),
                );
            }
            // `ValidateListSetsAndMaps` is only for custom resources.
            if !ty.is(flag::CUSTOM) {
                return None;
            }
        }
        ty.is_associative()
            .then(|| ty.keys(self.server.arena, items))
    }

    /// Reports the first item of a list whose key came before.
    fn duplicate_key(&mut self, ty: Type<'a>, items: &'a [Value<'a>]) {
        if items.len() > 1
            && let Some(keys) = self.keys(ty, items)
            && let Some(index) = KeyIndex::new(self.server.arena, keys).first_repeat()
            && let Some(&key) = keys.get(index)
        {
            let id = if ty.is(flag::SET) {
                Id::Member(key)
            } else {
                Id::Key(key)
            };
            let breaks_patch = self.breaks_patch(ty, items);
            self.path.push(Step::item(id, index));
            self.report_duplicate(ty, breaks_patch);
            self.path.pop();
        }
    }

    /// Whether the order of a list's duplicates makes the client-side patch invalid.
    #[cold]
    fn breaks_patch(&self, list: Type<'a>, items: &'a [Value<'a>]) -> bool {
        let ApiServer {
            arena, ty, live, ..
        } = *self.server;
        let live_list = live.and_then(|live| ty.lookup(arena, live, &self.path));
        match (list.merge_key(), live_list, self.request.operation) {
            (Some(merge_key), Some(live_list), Operation::Patch(Dialect::Strategic, Some(_))) => {
                patch_order::is_refused(arena, merge_key, items, live_list.items())
            }
            _ => false,
        }
    }

    #[cold]
    fn report_duplicate(&mut self, list: Type<'a>, breaks_patch: bool) {
        let is_refused = self.version == Version::Manifest
            && (self.request.apply() == Apply::Server || list.is(flag::CUSTOM));
        let (severity, effect, help) = match self.request.apply() {
            _ if is_refused => (
                Severity::Error,
                "the server will refuse the apply",
                "Keep one item for each key.",
            ),
            _ if breaks_patch && self.version == Version::Manifest => (
                Severity::Error,
                "the patch will be refused",
                "Keep one item for each key, or at least put equal keys side by side.",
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
        let predicate = format!("appears more than once in {version}, so {effect}");
        self.report(Code::DuplicateKey, severity, &predicate, help);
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
            "Write the number without quotes. A count must be an integer.",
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
            "Check the indentation, and that there is no stray dash.",
        ),
    }
}

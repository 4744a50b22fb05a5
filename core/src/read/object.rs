//! A document as a Kubernetes object: what it is called, and its content apart from the server's bookkeeping.

use super::text::UNRENDERED;
use super::{Document, Origin, Problem};
use crate::ownership::{LAST_APPLIED, Manager};
use crate::schema::group_of;
use crate::value::{Arena, Value};

const DAEMON_SET_GENERATION: &str = "deprecated.daemonset.template.generation";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Identity<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    /// Empty where none is given.
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> Identity<'a> {
    /// `names` holds the name and namespace: an object's metadata, or a reply's `for`.
    pub fn of(value: Value<'a>, names: Value<'a>) -> Self {
        Self {
            api_version: value.field("apiVersion").text(),
            kind: value.field("kind").text(),
            namespace: names.field("namespace").text(),
            name: names.field("name").text(),
        }
    }

    pub fn group(&self) -> &'a str {
        group_of(self.api_version)
    }
}

impl std::fmt::Display for Identity<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} {}{}{}",
            self.kind,
            self.namespace,
            if self.namespace.is_empty() { "" } else { "/" },
            self.name
        )
    }
}

pub struct Object<'a> {
    pub id: Identity<'a>,
    /// As it was given.
    pub value: Value<'a>,
    pub origin: Origin<'a>,
}

impl<'a> Document<'a> {
    fn require(&self, field: &str, value: Value<'a>) -> Result<(), Problem> {
        let (what, help) = match value {
            Value::Str(text) if text.contains("{{") => {
                (format!("{field} holds a template"), UNRENDERED)
            }
            Value::Str(text) if !text.is_empty() => return Ok(()),
            Value::Null | Value::Str(_) if self.value.get("api_version").is_some() => (
                "the object's fields are in snake_case".into(),
                "Pass the client's model itself, or what sanitize_for_serialization gives, not its to_dict().",
            ),
            Value::Null | Value::Str(_) => (
                format!("the object has no {field}"),
                "Every object needs apiVersion, kind and metadata.name.",
            ),
            _ => (
                format!("{field} is {}, not a string", value.describe()),
                "Put the value in quotes.",
            ),
        };
        Err(self.origin.problem(&what, help))
    }

    /// Checks that the document says what it is, which is all that kubectl needs to read it.
    pub fn check_type(&self) -> Result<(), Problem> {
        ["kind", "apiVersion"]
            .iter()
            .try_for_each(|field| self.require(field, self.value.field(field)))
    }

    pub fn check_identity(&self) -> Result<(), Problem> {
        self.check_type()?;
        let metadata = self.value.field("metadata");
        self.require("metadata.name", metadata.field("name"))?;
        match metadata.field("namespace") {
            Value::Null | Value::Str("") => Ok(()),
            namespace => self.require("metadata.namespace", namespace),
        }
    }

    pub fn identify(self) -> Result<Object<'a>, Problem> {
        self.check_identity()?;
        let metadata = self.value.field("metadata");
        Ok(Object {
            id: Identity::of(self.value, metadata),
            value: self.value,
            origin: self.origin,
        })
    }
}

impl<'a> Object<'a> {
    pub fn metadata(&self) -> Value<'a> {
        self.value.field("metadata")
    }

    pub fn annotation(&self, key: &str) -> Option<&'a str> {
        self.metadata().field("annotations").field(key).as_str()
    }

    pub fn managers(&self, arena: &'a Arena) -> &'a [Manager<'a>] {
        Manager::read_all(arena, self.metadata().field("managedFields"))
    }

    /// The object less its status and bookkeeping, in the namespace that pairing gave it.
    pub fn content(&self, arena: &'a Arena) -> Value<'a> {
        self.strip(arena, self.value)
    }

    /// Does to another version of this object what `content` does.
    pub fn strip(&self, arena: &'a Arena, value: Value<'a>) -> Value<'a> {
        let metadata = value
            .field("metadata")
            .map_entries(arena, |key, value| match key {
                "managedFields" | "resourceVersion" | "generation" | "uid"
                | "creationTimestamp" | "selfLink" => None,
                "annotations" => Some(
                    value
                        .without(arena, LAST_APPLIED)
                        .without(arena, DAEMON_SET_GENERATION),
                )
                .filter(|rest| !matches!(rest, Value::Null | Value::Map([]))),
                _ => Some(value),
            });
        let namespace =
            Some(Value::Str(self.id.namespace)).filter(|namespace| !namespace.is_zero());
        let metadata = metadata.with_option(arena, "namespace", namespace);
        value.map_entries(arena, |key, value| match key {
            "status" => None,
            "metadata" => Some(metadata),
            _ => Some(value),
        })
    }
}

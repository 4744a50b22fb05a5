//! A document as a Kubernetes object, which has a kind and a name.

use super::text::UNRENDERED;
use super::{Document, Origin, Problem, Role};
use crate::model::Identity;
use crate::model::managed_fields::Manager;
use crate::model::value::{Arena, Value};

pub struct Object<'a> {
    pub id: Identity<'a>,
    /// The object as it was given, with its status and managedFields.
    pub value: Value<'a>,
    pub origin: Origin<'a>,
}

impl<'a> Document<'a> {
    /// Checks that a field holds a string that can name an object.
    fn require(&self, field: &str, value: Value<'a>) -> Result<(), Problem> {
        let (what, help) = match value {
            // A name is so short that `contains` would take longer to set up than to search.
            Value::Str(text) if text.as_bytes().windows(2).any(|it| matches!(it, b"{{")) => {
                (format!("{field} holds a template"), UNRENDERED)
            }
            Value::Str(text) if !text.is_empty() => return Ok(()),
            Value::Null | Value::Str(_) if self.value.get("api_version").is_some() => (
                "the object's fields are in snake_case".into(),
                "Pass the client's model itself, or what sanitize_for_serialization gives, \
                 not its to_dict().",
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
        self.require("kind", self.value.field("kind"))?;
        self.require("apiVersion", self.value.field("apiVersion"))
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
    /// An object that is not from the user's input, so that no message points into it.
    pub fn without_text(value: Value<'a>) -> Self {
        Self {
            id: Identity::of_object(value),
            value,
            origin: Origin::host(None, Role::Live, 0),
        }
    }

    pub fn metadata(&self) -> Value<'a> {
        self.value.field("metadata")
    }

    pub fn annotation(&self, key: &str) -> Option<&'a str> {
        self.metadata().field("annotations").field(key).as_str()
    }

    pub fn managers(&self, arena: &'a Arena) -> &'a [Manager<'a>] {
        Manager::read_all(arena, self.metadata().field("managedFields"))
    }
}

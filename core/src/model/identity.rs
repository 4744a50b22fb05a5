//! What an object is called.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use super::schema::group_of;
use super::value::{Value, key_order, same_text};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Identity<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    /// This is empty where none is given.
    pub namespace: &'a str,
    pub name: &'a str,
}

/// An identity without the version, since every version of a kind serves the same objects. Keys
/// are ordered by group, kind, namespace and name.
#[derive(Debug, Clone, Copy, Eq)]
pub struct ObjectKey<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> ObjectKey<'a> {
    pub const fn namespace(name: &'a str) -> Self {
        Self::core("Namespace", "", name)
    }

    pub const fn cluster_scoped((group, kind): (&'a str, &'a str), name: &'a str) -> Self {
        Self {
            group,
            ..Self::core(kind, "", name)
        }
    }

    /// The key of an object of the core group.
    pub const fn core(kind: &'a str, namespace: &'a str, name: &'a str) -> Self {
        Self {
            group: "",
            kind,
            namespace,
            name,
        }
    }
}

/// Most keys have an empty part, and `memcmp` can take a hundred times as long as usual for those.
impl PartialEq for ObjectKey<'_> {
    fn eq(&self, other: &Self) -> bool {
        same_text(self.name, other.name)
            && same_text(self.kind, other.kind)
            && same_text(self.namespace, other.namespace)
            && same_text(self.group, other.group)
    }
}

impl Hash for ObjectKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        [self.group, self.kind, self.namespace, self.name].hash(state);
    }
}

impl Ord for ObjectKey<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        key_order(self.group, other.group)
            .then_with(|| key_order(self.kind, other.kind))
            .then_with(|| key_order(self.namespace, other.namespace))
            .then_with(|| key_order(self.name, other.name))
    }
}

impl PartialOrd for ObjectKey<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<'a> Identity<'a> {
    /// `names` holds the name and namespace: an object's metadata, or a response's `for`.
    pub fn of(value: Value<'a>, names: Value<'a>) -> Self {
        Self {
            api_version: value.field("apiVersion").text(),
            kind: value.field("kind").text(),
            namespace: names.field("namespace").text(),
            name: names.field("name").text(),
        }
    }

    pub fn of_object(object: Value<'a>) -> Self {
        Self::of(object, object.field("metadata"))
    }

    pub fn group(&self) -> &'a str {
        group_of(self.api_version)
    }

    pub fn version(&self) -> &'a str {
        self.api_version.rsplit('/').next().unwrap_or_default()
    }

    pub fn key(&self) -> ObjectKey<'a> {
        ObjectKey {
            group: self.group(),
            kind: self.kind,
            namespace: self.namespace,
            name: self.name,
        }
    }

    /// This identity in the default namespace, if it names none of its own.
    pub fn or_namespace(self, default: &'a str) -> Self {
        if self.namespace.is_empty() {
            return Self {
                namespace: default,
                ..self
            };
        }
        self
    }
}

impl std::fmt::Display for Identity<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.namespace.is_empty() {
            write!(f, "{} {}", self.kind, self.name)
        } else {
            write!(f, "{} {}/{}", self.kind, self.namespace, self.name)
        }
    }
}

//! Finding a kind's type among all the sources of schemas.

use super::builtin::KINDS;
use super::constraints::Constraints;
use super::rows::builtin_table;
use super::table::EMPTY_TABLE;
use super::{Kind, Type, TypeTable, flag};

/// Every source of schemas, the best first.
#[derive(Clone, Copy)]
pub struct Catalog<'a> {
    /// From CRDs among the manifests, which will be in force after the apply.
    pub manifests: &'a TypeTable,
    /// From a cluster, for kinds that no other source has.
    pub fetched: &'a TypeTable,
    /// From the option `schemas`.
    pub host: &'a TypeTable,
    /// The Kubernetes minor version whose built-in kinds come last.
    pub minor: u8,
}

impl<'a> Catalog<'a> {
    pub fn new(manifests: &'a TypeTable, host: &'a TypeTable, minor: u8) -> Self {
        Self {
            manifests,
            fetched: &EMPTY_TABLE,
            host,
            minor,
        }
    }

    fn tables(self) -> [&'a TypeTable; 4] {
        [
            self.manifests,
            self.fetched,
            self.host,
            builtin_table(self.minor),
        ]
    }

    /// Whether a kind is built in, and no CRD among the manifests has a kind of that name.
    pub fn is_built_in(self, api_version: &str, kind: &str) -> bool {
        let mut built_in = builtin_table(self.minor).kinds_named(kind);
        built_in.any(|known| known.api_version == api_version)
            && self.manifests.kinds_named(kind).next().is_none()
    }

    pub fn type_of(self, api_version: &str, kind: &str) -> Option<Type<'a>> {
        for table in self.tables() {
            for known in table.kinds_named(kind) {
                if known.api_version == api_version {
                    return Some(Type::new(table, known.type_id));
                }
            }
        }
        None
    }

    /// What the schema of a custom resource asks of its values.
    pub fn constraints_of(self, api_version: &str, kind: &str) -> Option<&'a Constraints> {
        let mut versions = self.siblings(group_of(api_version), kind);
        versions
            .find(|known| known.api_version == api_version)?
            .constraints
            .as_deref()
    }

    /// This is false where it is known that the server cannot convert a kind between two versions.
    pub fn may_convert(self, kind: &str, from: &str, to: &str) -> bool {
        if group_of(from) != group_of(to) {
            return false;
        }
        if self.type_of(to, kind).is_some() {
            return true;
        }
        // The built-in table and a CRD name every version of a kind. OpenAPI names only one.
        let knows_every_version = |ty: Type<'_>| !ty.is(flag::CUSTOM) || ty.is(flag::FROM_CRD);
        !self.type_of(from, kind).is_some_and(knows_every_version)
    }

    /// The known versions of a kind. They share their scope and their name in URLs.
    pub fn siblings(self, group: &str, kind: &str) -> impl Iterator<Item = &'a Kind> {
        self.tables()
            .into_iter()
            .flat_map(move |table| table.kinds_named(kind))
            .filter(move |known| group_of(&known.api_version) == group)
    }

    pub fn is_namespaced(self, group: &str, kind: &str) -> Option<bool> {
        if let Some(known) = self
            .siblings(group, kind)
            .find_map(|known| known.namespaced)
        {
            return Some(known);
        }
        // A kind that is still in beta has the scope that it has in later Kubernetes versions.
        KINDS
            .iter()
            .filter(|row| row.kind == kind && group_of(row.api_version) == group)
            .find_map(|row| Some(row.resource.as_ref()?.namespaced))
    }
}

/// The part of an `apiVersion` before the slash, which is empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    let slash = api_version.bytes().rposition(|byte| byte == b'/');
    api_version.split_at(slash.unwrap_or(0)).0
}

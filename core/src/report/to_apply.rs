//! The manifests to apply, with the real values that the report itself never shows.

use serde_json::Value;

use super::{Report, Resource, Status};
use crate::Error;

/// A `toApply` that holds a masked value. It is never saved, printed or compared.
#[derive(Clone, Default)]
pub(crate) struct Withheld(Option<Box<Value>>);

impl Withheld {
    pub fn new(manifest: Value) -> Self {
        Self(Some(Box::new(manifest)))
    }

    pub fn manifest(&self) -> Option<&Value> {
        self.0.as_deref()
    }
}

impl PartialEq for Withheld {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::fmt::Debug for Withheld {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("..")
    }
}

impl Report {
    /// Each resource's `toApply`, Secrets and other credentials included, in the order of the
    /// manifests. With `changed_only` the unchanged resources are left out.
    ///
    /// It fails unless it can give them all: the report must be `ok`, be made with the option
    /// `objects`, and not be a saved one that lacks a masked manifest.
    pub fn manifests_to_apply(&self, changed_only: bool) -> Result<Vec<&Value>, Error> {
        if !self.ok {
            return Err(Error::Report(
                "it has errors, so its manifests must not be applied".into(),
            ));
        }
        let is_wanted = |resource: &&Resource| match resource.status {
            Status::Pruned => false,
            Status::Unchanged => !changed_only,
            _ => true,
        };
        let mut manifests = Vec::new();
        for resource in self.resources.iter().filter(is_wanted) {
            let manifest = resource.to_apply.as_ref().or(resource.withheld.manifest());
            manifests.push(manifest.ok_or_else(|| {
                Error::Report(format!(
                    "it lacks the manifest of {} {}; diff with the option `objects`, and ask before \
                     the report is saved or copied",
                    resource.kind, resource.name
                ))
            })?);
        }
        Ok(manifests)
    }
}

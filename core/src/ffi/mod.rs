//! What only the bindings and the command use. None of it is part of the documented interface, and
//! any release may change it.

pub use crate::cluster::{Attempt, Driver, NextStep};
pub use crate::differ::ClusterDiff;
pub use crate::pipeline::{helm_failure, program_message};

use crate::{Deploy, Resource};

/// For the command: says which inputs are the output of a renderer that succeeded. Such an input
/// may be empty without the option `allowEmpty`.
pub fn mark_as_rendered(deploy: &mut Deploy<'_>, desired: bool, previous: bool) {
    deploy.may_be_empty = crate::input::MayBeEmpty { desired, previous };
}

/// The `toApply` that a resource lacks because it holds a masked value.
pub fn withheld_manifest(resource: &Resource) -> Option<&serde_json::Value> {
    resource.withheld.manifest()
}

/// A resource that was saved apart from its report, with the fields that its release lacked.
pub fn upgrade_resource(mut resource: Resource) -> Resource {
    resource.upgrade();
    resource
}

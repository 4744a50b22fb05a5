//! `PersistentVolumeClaimResize`: a claim grows only if its class allows that.

use super::default_storage_class::{STORAGE_CLASS, class_of};
use super::plugin::Plugin;
use crate::model::quantity::nanos;
use crate::model::value::Value;
use crate::model::{Lookup, ObjectKey};

const SIZE: &str = "spec.resources.requests.storage";

pub fn validate<'a>(plugin: &mut Plugin<'_, 'a>, claim: Value<'a>) {
    let old = plugin.server.live.unwrap_or(claim);
    let grows = nanos(old.at(SIZE)).is_some_and(|old| nanos(claim.at(SIZE)) > Some(old));
    // A claim that shows no class may have been given the default.
    let Some(name) = class_of(claim).filter(|_| grows) else {
        return;
    };
    let key = ObjectKey::cluster_scoped(STORAGE_CLASS, name);
    let reason = match plugin.find(key, "the StorageClasses") {
        Lookup::Unknown => return,
        Lookup::Absent if name.is_empty() => "the claim has no StorageClass".to_owned(),
        Lookup::Absent => format!("the StorageClass {name} does not exist"),
        Lookup::Live(class) | Lookup::Deployed(class) => {
            if class.field("allowVolumeExpansion").is_true() {
                return;
            }
            format!("the StorageClass {name} does not allow volume expansion")
        }
    };
    plugin.deny(
        key,
        plugin.root(claim).at(SIZE),
        format!("cannot grow, because {reason}"),
        "Set allowVolumeExpansion in the class if its driver can resize, or move the data to a \
         new claim.",
    );
}

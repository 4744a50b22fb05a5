//! Argo CD prunes nothing that has an owner, and infers one for some objects that name none. Their
//! controllers copy the tracking label to them. See `resolveResourceReferences`.

use foldhash::HashSet;

use super::MANAGER;
use super::tracking::TRACKING_ID;
use crate::deployer::kubectl::was_applied;
use crate::deployer::tracking::annotation;
use crate::model::Identity;
use crate::model::value::Value;

/// The longest name that the server stores.
const MAX_NAME_LENGTH: usize = 253;

/// The names of StatefulSets' claims, each with its namespace and without its ordinal.
#[derive(Default)]
pub struct StatefulSetClaims(HashSet<String>);

impl StatefulSetClaims {
    /// Does nothing for an object of any other kind.
    pub fn add(&mut self, id: &Identity<'_>, object: Value<'_>) {
        if (id.group(), id.kind) != ("apps", "StatefulSet") {
            return;
        }
        for template in object.at("spec.volumeClaimTemplates").items() {
            let volume = template.at("metadata.name").text();
            self.0
                .insert(format!("{}/{volume}-{}", id.namespace, id.name));
        }
    }

    /// Argo CD's pattern is not anchored at its start. See `isStatefulSetChild`.
    fn contains(&self, claim: &Identity<'_>) -> bool {
        let Some((stem, ordinal)) = claim.name.rsplit_once('-') else {
            return false;
        };
        let is_number = !ordinal.is_empty() && ordinal.bytes().all(|it| it.is_ascii_digit());
        let mut endings = (0..stem.len().min(MAX_NAME_LENGTH)).filter_map(|at| stem.get(at..));
        is_number && endings.any(|it| self.0.contains(&format!("{}/{it}", claim.namespace)))
    }
}

/// The kind of the object that Argo CD takes to own this one.
pub fn owner_kind<'a>(
    id: &Identity<'_>,
    object: Value<'a>,
    claims: &StatefulSetClaims,
) -> Option<&'a str> {
    if let Some(owner) = object.at("metadata.ownerReferences").items().first() {
        return Some(owner.field("kind").text());
    }
    let has = |key| annotation(object, key).is_some_and(|value| !value.is_empty());
    match (id.group(), id.kind) {
        // Argo CD's cache hides all Endpoints, but its sync prunes those that reach it. So Endpoints
        // that had a manifest are taken to be deleted.
        ("", "Endpoints") if !was_applied(object, Some(MANAGER)) && !has(TRACKING_ID) => {
            Some("Service")
        }
        ("", "PersistentVolumeClaim") if claims.contains(id) => Some("StatefulSet"),
        ("", "Secret")
            if object.field("type").text() == "kubernetes.io/service-account-token"
                && has("kubernetes.io/service-account.name")
                && has("kubernetes.io/service-account.uid") =>
        {
            Some("ServiceAccount")
        }
        ("operators.coreos.com", "ClusterServiceVersion") if has("olm.operatorGroup") => {
            Some("OperatorGroup")
        }
        _ => None,
    }
}

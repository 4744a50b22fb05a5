//! Changes that the server refuses on an update. Where that is in doubt, nothing is claimed.

use crate::path::{Id, Path, Step};
use crate::schema::builtin::*;
use crate::schema::{Type, TypeId, flag};
use crate::value::quantity::Quantity;
use crate::value::{Arena, Value, zip};

/// The paths of the immutable fields that differ.
pub fn immutable_changes<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    (live, status): (Value<'a>, Value<'a>),
    next: Value<'a>,
) -> Vec<Path<'a>> {
    if live.same(next) {
        return Vec::new();
    }
    let mut check = Check { arena, ty, live, status, next, found: Vec::new() };
    if ty.is(flag::CUSTOM) {
        check.by_schema(ty, live, next, &mut Vec::new());
    } else {
        check.by_kind(ty.origin());
    }
    check.found
}

struct Check<'a> {
    arena: &'a Arena,
    ty: Type<'a>,
    live: Value<'a>,
    status: Value<'a>,
    next: Value<'a>,
    found: Vec<Path<'a>>,
}

impl<'a> Check<'a> {
    fn by_kind(&mut self, kind: TypeId) {
        let live = self.live;
        match kind {
            APPS_V1_DEPLOYMENT | APPS_V1_DAEMON_SET | APPS_V1_REPLICA_SET => self.fixed(&["spec.selector"]),
            APPS_V1_STATEFUL_SET => {
                self.fixed(&[
                    "spec.selector",
                    "spec.serviceName",
                    "spec.volumeClaimTemplates",
                    "spec.podManagementPolicy",
                ]);
            }
            BATCH_V1_JOB => {
                self.fixed(&["spec.selector", "spec.completionMode", "spec.podFailurePolicy", "spec.successPolicy"]);
                if !live.at("spec.suspend").is_true() {
                    self.fixed(&["spec.template"]);
                }
                if live.at("spec.completionMode").text() != "Indexed" {
                    self.fixed(&["spec.completions"]);
                }
            }
            CORE_V1_SECRET | CORE_V1_CONFIG_MAP => {
                self.fixed(&["type"]);
                if live.field("immutable").is_true() {
                    self.fixed(&["immutable", "data", "binaryData"]);
                }
            }
            CORE_V1_SERVICE if [live, self.next].iter().all(|service| !service.at("spec.clusterIP").is_zero()) => {
                self.fixed(&["spec.clusterIP"]);
            }
            CORE_V1_PERSISTENT_VOLUME_CLAIM => {
                self.fixed(&["spec.accessModes", "spec.selector", "spec.volumeMode", "spec.dataSource"]);
                self.fixed_once_set(&["spec.storageClassName", "spec.volumeName"]);
                // Only a bound claim can be resized.
                if self.status.field("phase").text() == "Pending" {
                    self.fixed(&["spec.resources"]);
                }
            }
            RBAC_V1_ROLE_BINDING | RBAC_V1_CLUSTER_ROLE_BINDING => self.fixed(&["roleRef"]),
            STORAGE_V1_STORAGE_CLASS => {
                self.fixed(&["parameters", "provisioner", "reclaimPolicy", "volumeBindingMode"])
            }
            _ => {}
        }
    }

    fn fixed(&mut self, paths: &[&'a str]) {
        for path in paths {
            let ty = path.split('.').fold(self.ty, Type::field);
            if !equivalent(ty, self.live.at(path), self.next.at(path)) {
                self.found.push(path.split('.').map(Step::Field).collect());
            }
        }
    }

    fn fixed_once_set(&mut self, paths: &[&'a str]) {
        let live = self.live;
        paths.iter().filter(|path| !live.at(path).is_null()).for_each(|path| self.fixed(&[path]));
    }

    /// `self == oldSelf` is only checked where both exist, and in a list only for items that have a key.
    fn by_schema(&mut self, ty: Type<'a>, live: Value<'a>, next: Value<'a>, path: &mut Path<'a>) {
        if live.same(next) || live.is_null() || next.is_null() {
            return;
        }
        if ty.is(flag::IMMUTABLE) && !equivalent(ty, live, next) {
            return self.found.push(path.clone());
        }
        let arena = self.arena;
        let correlated = |(step, _): &(Step<'a>, _)| matches!(step, Step::Field(_) | Step::Item { id: Id::Key(_), .. });
        for (step, child) in ty.children(arena, next).filter(correlated) {
            path.push(step);
            self.by_schema(ty.child(step), ty.find(arena, live, step).unwrap_or_default(), child, path);
            path.pop();
        }
    }
}

/// Equality as validation sees it: quantities by amount, and in CEL, sets and keyed lists in any order.
fn equivalent(ty: Type<'_>, a: Value<'_>, b: Value<'_>) -> bool {
    match (a, b) {
        _ if a.same(b) => true,
        (Value::Map(_), Value::Map(_)) => {
            zip(a, b).all(|(key, a, b)| a.zip(b).is_some_and(|(a, b)| equivalent(ty.field(key), a, b)))
        }
        (Value::List(a), Value::List(b)) if a.len() == b.len() => {
            let (mut a, mut b) = (a.to_vec(), b.to_vec());
            if ty.is(flag::CUSTOM) && ty.is_associative() {
                a.sort_unstable();
                b.sort_unstable();
            }
            a.into_iter().zip(b).all(|(a, b)| equivalent(ty.item(), a, b))
        }
        _ if ty.shape() == crate::schema::Shape::Quantity => {
            Quantity::of(a).zip(Quantity::of(b)).is_some_and(|(a, b)| a.nanos() == b.nanos())
        }
        _ => false,
    }
}

//! Changes that the server refuses on an update. Where that is in doubt, nothing is claimed.

mod advice;
mod kinds;

pub use self::advice::way_out;
use super::{field_of, refusal};
use crate::apiserver::{ApiServer, KubernetesVersion};
use crate::model::Finding;
use crate::model::path::{Path, Step};
use crate::model::quantity::Quantity;
use crate::model::schema::{Shape, Type, flag};
use crate::model::value::{Arena, Value, zip};
use crate::report::Code;

/// The changes from `live` to `next` that the server does not allow.
pub fn check<'a>(server: &ApiServer<'a>, live: Value<'a>, next: Value<'a>) -> Vec<Finding<'a>> {
    let kind = server.ty.origin();
    let mut update = Update {
        arena: server.arena,
        kube_version: server.kube_version,
        ty: server.ty,
        live,
        live_status: server.live_status(),
        next,
        refused: Vec::new(),
        found: Vec::new(),
    };
    update.finalizers();
    update.rules_of_kind(kind);
    for path in &update.refused {
        let field = match advice::blamed_field(kind, server.kube_version.minor(), path) {
            Some(field) => field.to_owned(),
            None => field_of(server.ty, path),
        };
        let help = format!("Undo the change, or {}", way_out(server.ty));
        update.found.push(refusal(
            Code::ImmutableField,
            path,
            field,
            "cannot change",
            &help,
        ));
    }
    update.found
}

/// One update under validation. Its methods take paths with dots between the fields.
struct Update<'a> {
    arena: &'a Arena,
    kube_version: &'a KubernetesVersion,
    ty: Type<'a>,
    live: Value<'a>,
    live_status: Value<'a>,
    /// The new object, with live's values put back wherever a change has been allowed.
    next: Value<'a>,
    /// The immutable fields that differ.
    refused: Vec<Path<'a>>,
    /// Changes to fields that may change, but not in this way.
    found: Vec<Finding<'a>>,
}

fn steps(path: &str) -> Path<'_> {
    path.split('.').map(Step::Field).collect()
}

impl<'a> Update<'a> {
    fn type_at(&self, path: &str) -> Type<'a> {
        path.split('.').fold(self.ty, Type::field)
    }

    /// What live and the new object have at a path, in that order.
    fn both(&self, path: &str) -> [Value<'a>; 2] {
        [self.live.at(path), self.next.at(path)]
    }

    fn refuse(&mut self, path: &'a str) {
        self.refused.push(steps(path));
    }

    /// Refuses a change under a key that may have dots of its own.
    fn refuse_entry(&mut self, path: &'a str, key: &'a str) {
        let mut path = steps(path);
        path.push(Step::Field(key));
        self.refused.push(path);
    }

    /// Refuses the way in which a mutable field changes.
    fn refuse_change(&mut self, path: &'a str, predicate: &str, help: &str) {
        self.found.push(refusal(
            Code::InvalidValue,
            &steps(path),
            path.to_owned(),
            predicate,
            help,
        ));
    }

    /// `ValidateNoNewFinalizers`
    fn finalizers(&mut self) {
        let [live, next] = self.both("metadata.finalizers");
        if !self.live.at("metadata.deletionTimestamp").is_null() && !is_subset(next, live) {
            let help = "Wait until the object is gone, and apply again.";
            self.refuse_change(
                "metadata.finalizers",
                "cannot grow while the object is being deleted",
                help,
            );
        }
    }

    /// `ValidateImmutableField`
    fn immutable(&mut self, paths: &[&'a str]) {
        for path in paths {
            let [live, next] = self.both(path);
            if !equivalent(self.type_at(path), live, next) {
                self.refuse(path);
            }
        }
    }

    fn immutable_once_set(&mut self, paths: &[&'a str]) {
        for path in paths {
            if !self.live.at(path).is_null() {
                self.immutable(&[path]);
            }
        }
    }

    /// Every field of the struct at a path is immutable, but for some.
    fn immutable_except(&mut self, path: &'a str, mutable: &[&str]) {
        let struct_type = self.type_at(path);
        for (name, live, next) in zip(self.live.at(path), self.next.at(path)) {
            // A field that the schema lacks may be a typo, which the server drops.
            if let Some(ty) = struct_type.known(name)
                && !mutable.contains(&name)
                && !equivalent(ty, live.unwrap_or(Value::Null), next.unwrap_or(Value::Null))
            {
                self.refuse_entry(path, name);
            }
        }
    }

    /// Lets the checks that follow pass over a path.
    fn allow(&mut self, path: &'a str) {
        let old = self.live.at(path);
        self.next = self
            .next
            .with_path(self.arena, path, (!old.is_null()).then_some(old));
    }
}

/// `Semantic.DeepEqual`, which compares quantities by amount. For a custom resource it is CEL's
/// `==`, which takes sets and keyed lists in any order.
pub fn equivalent(ty: Type<'_>, left: Value<'_>, right: Value<'_>) -> bool {
    if left.same(right) {
        return true;
    }
    match (left, right) {
        (Value::Map(_), Value::Map(_)) => {
            let same_size = left.entries().len() == right.entries().len();
            zip(left, right).all(|(key, left, right)| match (ty.known(key), left, right) {
                (None, _, _) => true,
                (Some(ty), Some(left), Some(right)) => equivalent(ty, left, right),
                // CEL counts the unknown fields that are preserved, but compares only those that
                // both sides have.
                (Some(child), _, _) => ty.is(flag::CUSTOM) && !child.is(flag::CUSTOM) && same_size,
            })
        }
        (Value::List(left), Value::List(right)) if left.len() == right.len() => {
            let equal = |left: &Value<'_>, right: &Value<'_>| equivalent(ty.item(), *left, *right);
            if ty.is(flag::CUSTOM) && ty.is_associative() {
                left.iter()
                    .all(|item| right.iter().any(|other| equal(item, other)))
            } else {
                left.iter()
                    .zip(right)
                    .all(|(item, other)| equal(item, other))
            }
        }
        _ if ty.shape() == Shape::Quantity => match (Quantity::of(left), Quantity::of(right)) {
            (Some(left), Some(right)) => left.nanos() == right.nanos(),
            _ => false,
        },
        _ => false,
    }
}

/// Whether every item of one list is in another.
fn is_subset(list: Value<'_>, other: Value<'_>) -> bool {
    list.items().iter().all(|item| other.items().contains(item))
}

//! Changes that the server refuses on an update. Where that is in doubt, nothing is claimed.

mod kinds;

use crate::apiserver::quantity::Quantity;
use crate::model::path::{Id, Path, Step};
use crate::model::schema::{Shape, Type, flag};
use crate::model::value::{Arena, Value, zip};

/// The paths of the immutable fields that differ. `status` is the live object's.
pub fn immutable_changes<'a>(
    arena: &'a Arena,
    ty: Type<'a>,
    (live, status): (Value<'a>, Value<'a>),
    next: Value<'a>,
) -> Vec<Path<'a>> {
    let mut check = Check {
        arena,
        ty,
        live,
        status,
        next,
        found: Vec::new(),
    };
    if ty.is(flag::CUSTOM) {
        check.by_schema(ty, live, next, &mut Vec::new());
    } else if !live.same(next) {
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
    fn refuse(&mut self, path: &'a str) {
        self.found.push(path.split('.').map(Step::Field).collect());
    }

    fn differs(&self, path: &str) -> bool {
        !equivalent(
            path.split('.').fold(self.ty, Type::field),
            self.live.at(path),
            self.next.at(path),
        )
    }

    /// `paths` are separated by spaces, here and below.
    fn fixed(&mut self, paths: &'a str) {
        for path in paths.split(' ') {
            if self.differs(path) {
                self.refuse(path);
            }
        }
    }

    fn fixed_once_set(&mut self, paths: &'a str) {
        let live = self.live;
        paths
            .split(' ')
            .filter(|path| !live.at(path).is_null())
            .for_each(|path| self.fixed(path));
    }

    /// Every field of the struct at a path is fixed, but for some.
    fn fixed_except(&mut self, path: &'a str, mutable: &str) {
        let ty = path.split('.').fold(self.ty, Type::field);
        for (key, live, next) in zip(self.live.at(path), self.next.at(path)) {
            // A field that the schema lacks may be a typo, which the server drops.
            let Some(ty) = ty
                .known(key)
                .filter(|_| !mutable.split(' ').any(|name| name == key))
            else {
                continue;
            };
            if !equivalent(ty, live.unwrap_or_default(), next.unwrap_or_default()) {
                self.found
                    .push(path.split('.').chain([key]).map(Step::Field).collect());
            }
        }
    }

    /// Lets the checks that follow pass over a path.
    fn allow(&mut self, path: &'a str) {
        self.next = self.next.with_path(
            self.arena,
            path,
            Some(self.live.at(path)).filter(|old| !old.is_null()),
        );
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
        let correlated = |(step, _): &(Step<'a>, _)| {
            matches!(step, Step::Field(_) | Step::Item { id: Id::Key(_), .. })
        };
        for (step, child) in ty.children(arena, next).filter(correlated) {
            path.push(step);
            self.by_schema(
                ty.child(step),
                ty.find(arena, live, step).unwrap_or_default(),
                child,
                path,
            );
            path.pop();
        }
    }
}

/// Equality as validation sees it: quantities by amount, and in CEL, sets and keyed lists in any order.
fn equivalent(ty: Type<'_>, a: Value<'_>, b: Value<'_>) -> bool {
    match (a, b) {
        _ if a.same(b) => true,
        (Value::Map(_), Value::Map(_)) => zip(a, b).all(|(key, a, b)| {
            ty.known(key)
                .is_none_or(|ty| a.zip(b).is_some_and(|(a, b)| equivalent(ty, a, b)))
        }),
        (Value::List(a), Value::List(b)) if a.len() == b.len() => {
            if ty.is(flag::CUSTOM) && ty.is_associative() {
                return a
                    .iter()
                    .all(|a| b.iter().any(|b| equivalent(ty.item(), *a, *b)));
            }
            a.iter().zip(b).all(|(a, b)| equivalent(ty.item(), *a, *b))
        }
        _ if ty.shape() == Shape::Quantity => Quantity::of(a)
            .zip(Quantity::of(b))
            .is_some_and(|(a, b)| a.nanos() == b.nanos()),
        _ => false,
    }
}

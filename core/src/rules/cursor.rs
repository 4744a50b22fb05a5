//! Selectors on their way down an object.

use super::{Cover, Failure, Selector, SelectorKind, Versions, pattern};
use crate::model::managed_fields::{Manager, Ownership};
use crate::model::path::{Side, Step};
use crate::model::value::{Arena, ArenaVec, Value};

/// How much an index selects where an item has another index in each version.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// One item, because ignoring too much hides a change: live's, or a new one at an index that live lacks.
    Narrow,
    /// Both, because masking too little leaks.
    Wide,
}

#[derive(Clone, Copy)]
enum Cursor<'a> {
    Pointer(&'a [String]),
    /// A report's path runs into live for a removal and else into the prediction, so there is one for each.
    Pattern(&'a str, Side),
    /// jq's paths in one version, sorted, of which so many steps are behind.
    Paths(&'a [Value<'a>], usize, Side),
    Owned(Ownership<'a>),
}

/// The selectors that can still select this node or something in it.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    arena: &'a Arena,
    reach: Reach,
    cursors: &'a [(&'a Selector, Cursor<'a>)],
}

impl<'a> Selection<'a> {
    /// Starts selectors at the root of an object. jq's errors quote values only if `may_quote`.
    pub fn start(
        arena: &'a Arena,
        selectors: impl Iterator<Item = &'a Selector>,
        root: Versions<'a>,
        managers: &[Manager<'a>],
        (reach, may_quote): (Reach, bool),
        mut failed: impl FnMut(&'a Selector, Failure),
    ) -> Self {
        let mut cursors = ArenaVec::new_in(arena);
        for selector in selectors {
            let mut add = |cursor| cursors.push((selector, cursor));
            match &selector.kind {
                SelectorKind::Broken(failure) => failed(selector, failure.clone()),
                SelectorKind::Pointer(tokens) => add(Cursor::Pointer(tokens)),
                SelectorKind::Pattern(text) => [Side::Live, Side::Next]
                    .into_iter()
                    .for_each(|side| add(Cursor::Pattern(text, side))),
                SelectorKind::Manager(_) if managers.is_empty() => {
                    let help = "Fetch the live objects with kubectl get --show-managed-fields.";
                    failed(
                        selector,
                        Failure::new("needs managedFields, which the live object lacks", help),
                    );
                }
                SelectorKind::Manager(name) => {
                    let entries = managers
                        .iter()
                        .filter(|manager| manager.name == name && !manager.fields.is_leaf());
                    entries
                        .for_each(|manager| add(Cursor::Owned(Ownership::Listed(manager.fields))));
                }
                SelectorKind::Jq(program) => {
                    let run = |object: Option<Value<'a>>| {
                        program.paths(arena, object.unwrap_or_default(), may_quote)
                    };
                    let live = run(root.live);
                    let next = if root.is_shared() {
                        live.clone()
                    } else {
                        run(root.next)
                    };
                    // A list that one version lacks is an error to jq, but no fault of the rule.
                    match (live, next) {
                        (Err(failure), Err(_)) => failed(selector, failure),
                        (Err(failure), _) | (_, Err(failure)) if reach == Reach::Wide => {
                            failed(selector, failure)
                        }
                        (live, next) => {
                            add(Cursor::Paths(live.unwrap_or_default(), 0, Side::Live));
                            add(Cursor::Paths(next.unwrap_or_default(), 0, Side::Next));
                        }
                    }
                }
            }
        }
        Self {
            arena,
            reach,
            cursors: cursors.into_bump_slice(),
        }
    }

    /// Splits off the part that comes from a selector. Selectors must be taken in the order they were started in.
    pub fn take(&mut self, selector: &Selector) -> Self {
        let count = self
            .cursors
            .iter()
            .take_while(|(from, _)| std::ptr::eq(*from, selector))
            .count();
        let (taken, rest) = self.cursors.split_at(count);
        self.cursors = rest;
        Self {
            cursors: taken,
            ..*self
        }
    }

    fn token_matches(&self, token: &str, step: Step<'a>, parent: &Versions<'a>) -> bool {
        let (live, next) = match step {
            Step::Field(key) => return key == token,
            Step::Item { live, next, .. } => (live, next),
        };
        let Ok(index) = token.parse::<usize>() else {
            return false;
        };
        let is_new = live.is_none() && index >= parent.live.unwrap_or_default().items().len();
        live == Some(index) || (next == Some(index) && (is_new || self.reach == Reach::Wide))
    }
}

/// Those of jq's sorted paths that take a step at a depth.
fn through<'a>(
    paths: &'a [Value<'a>],
    depth: usize,
    step: Step<'a>,
    side: Side,
) -> &'a [Value<'a>] {
    let token = match step {
        Step::Field(key) => Value::Str(key),
        item => item
            .index(side)
            .map_or(Value::Null, |index| Value::Int(index as i64)),
    };
    let at = |path: &Value<'a>| path.items().get(depth).copied();
    let rest = paths
        .split_at(paths.partition_point(|path| at(path) < Some(token)))
        .1;
    rest.split_at(rest.partition_point(|path| at(path) == Some(token)))
        .0
}

impl<'a> Cover<'a> for Selection<'a> {
    type Why = &'a Selector;

    fn tells_apart(&self, step: Step<'a>, live: Value<'a>, next: Value<'a>) -> bool {
        self.cursors
            .chunk_by(|a, b| std::ptr::eq(a.0, b.0))
            .any(|cursors| {
                let selects = |version, value| {
                    cursors.iter().any(|(_, cursor)| match *cursor {
                        Cursor::Paths(paths, depth, side) => {
                            side == version && !through(paths, depth, step, side).is_empty()
                        }
                        Cursor::Pattern(text, side) => {
                            let mut matched = false;
                            pattern::advance(self.arena, text, step, side, value, |_| {
                                matched = true
                            });
                            matched
                        }
                        _ => false,
                    })
                };
                selects(Side::Live, live) != selects(Side::Next, next)
            })
    }

    fn step(&self, parent: &Versions<'a>, step: Step<'a>, child: &Versions<'a>) -> Option<Self> {
        let mut cursors = ArenaVec::new_in(self.arena);
        for &(selector, cursor) in self.cursors {
            let mut add = |cursor| cursors.push((selector, cursor));
            match cursor {
                Cursor::Pointer([token, rest @ ..]) if self.token_matches(token, step, parent) => {
                    add(Cursor::Pointer(rest))
                }
                Cursor::Pointer(_) => {}
                Cursor::Pattern(text, side) => {
                    let versions = [child.live, child.next].into_iter().flatten();
                    let is_item = matches!(step, Step::Item { .. });
                    for value in versions.take(if is_item && self.reach == Reach::Wide {
                        2
                    } else {
                        1
                    }) {
                        let mut stepped = false;
                        pattern::advance(self.arena, text, step, side, value, |rest| {
                            stepped = true;
                            add(Cursor::Pattern(rest, side));
                        });
                        if stepped {
                            break;
                        }
                    }
                }
                Cursor::Paths(paths, depth, side) => {
                    let run = through(paths, depth, step, side);
                    (!run.is_empty()).then(|| add(Cursor::Paths(run, depth + 1, side)));
                }
                Cursor::Owned(claim) => claim
                    .step(self.arena, parent.ty, step)
                    .map(Cursor::Owned)
                    .into_iter()
                    .for_each(add),
            }
        }
        (!cursors.is_empty()).then(|| Self {
            cursors: cursors.into_bump_slice(),
            ..*self
        })
    }

    fn covers(&self, node: &Versions<'a>) -> Option<&'a Selector> {
        let wide = self.reach == Reach::Wide;
        let covering = self.cursors.iter().find(|(_, cursor)| match *cursor {
            Cursor::Pointer(rest) => rest.is_empty(),
            Cursor::Pattern(rest, side) => {
                rest.is_empty() && (wide || (side == Side::Live) == node.next.is_none())
            }
            Cursor::Paths(paths, depth, side) => {
                let ends_here = paths
                    .first()
                    .is_some_and(|path| path.items().len() == depth);
                ends_here && (wide || side == Side::Live || node.live.is_none())
            }
            Cursor::Owned(claim) => [node.live, node.next]
                .into_iter()
                .flatten()
                .all(|value| claim.covers(self.arena, node.ty, value)),
        });
        covering.map(|(selector, _)| *selector)
    }
}

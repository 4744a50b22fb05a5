//! Follows selectors down an object, one step at a time, to tell which nodes they select.

use std::cell::RefCell;

use foldhash::HashSet;

use super::pattern::Pattern;
use super::{Cover, Failure, Selector, SelectorKind, Versions, inside_string, jq, rewrite};
use crate::model::managed_fields::{Manager, Ownership};
use crate::model::path::{Side, Step};
use crate::model::value::{Arena, ArenaVec, Value};
use crate::sort::Sort;

/// What will be done with the selected fields, which settles the doubtful cases. For example,
/// `/items/2` may name one item in the live object and another in the prediction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// Ignoring too much hides a change, so an index selects one item: the live object's, or a new
    /// one at an index that the live object lacks. jq's errors quote values only if `may_quote`.
    Ignore { may_quote: bool },
    /// Masking too little leaks a secret, so an index selects the item in both versions.
    Mask,
}

/// How far one selector has come: what it has yet to match below the current node.
#[derive(Clone, Copy)]
enum Cursor<'a> {
    /// The tokens that are left of a JSON pointer.
    Pointer(&'a [String]),
    /// What is left of a path pattern. A report's path runs into the live object for a removal and
    /// into the prediction otherwise, so a pattern has a cursor for each side.
    Pattern(Pattern<'a>, Side),
    Jq(JqPaths<'a>),
    /// What a field manager owns of the current node.
    Owned(Ownership<'a>),
}

impl<'a> Cursor<'a> {
    /// The start of the only keys that it can go on through, if there is one.
    fn next_key(self) -> Option<&'a str> {
        let key = match self {
            Self::Pointer(tokens) => tokens.first()?,
            Self::Pattern(pattern, _) => pattern.next_key()?,
            Self::Jq(JqPaths { paths, depth, .. }) => {
                let key_of = |path: &Value<'a>| path.items().get(depth)?.as_str();
                let first = key_of(paths.first()?)?;
                key_of(paths.last()?).filter(|last| *last == first)?
            }
            Self::Owned(_) => return None,
        };
        Some(start_of(key))
    }
}

/// A pattern does not say whether a `.` or a `[` is part of a key, so only what is before counts.
fn start_of(key: &str) -> &str {
    key.split(['.', '[']).next().unwrap_or(key)
}

/// Up to this many cursors, trying each on a key is quicker than an index.
const MAX_TRIED_CURSORS: usize = 32;

/// Those results of a jq expression on one version of an object that lead through the current node.
#[derive(Clone, Copy)]
struct JqPaths<'a> {
    /// Each path is a list of keys and indices. They are sorted.
    paths: &'a [Value<'a>],
    /// The number of steps from the root to the current node.
    depth: usize,
    side: Side,
}

impl<'a> JqPaths<'a> {
    /// The paths that go on through a step, if any do.
    fn through(self, step: Step<'a>) -> Option<Self> {
        let token = match step {
            Step::Field(key) => Value::Str(key),
            Step::Item { .. } => match step.index(self.side) {
                Some(index) => Value::Int(index as i64),
                None => Value::Null,
            },
        };
        let token_of = |path: &Value<'a>| path.items().get(self.depth).copied();
        let start = self
            .paths
            .partition_point(|path| token_of(path) < Some(token));
        let (_, rest) = self.paths.split_at(start);
        let count = rest.partition_point(|path| token_of(path) == Some(token));
        if count == 0 {
            return None;
        }
        Some(Self {
            paths: rest.split_at(count).0,
            depth: self.depth + 1,
            side: self.side,
        })
    }

    /// Whether a path ends at the current node. Being the shortest, it would sort first.
    fn end_here(self) -> bool {
        self.paths
            .first()
            .is_some_and(|path| path.items().len() == self.depth)
    }
}

/// The selectors that can still select the current node or something in it.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    arena: &'a Arena,
    intent: Intent,
    /// The cursors of one selector are next to each other.
    cursors: &'a [(&'a Selector, Cursor<'a>)],
    /// Where there are many cursors, the position of each with its next key, sorted by that.
    by_next_key: &'a [(Option<&'a str>, usize)],
}

impl<'a> Selection<'a> {
    /// Starts selectors at the root of an object. `failed` is called for each selector that cannot
    /// be used.
    pub fn start(
        arena: &'a Arena,
        selectors: impl Iterator<Item = &'a Selector>,
        root: Versions<'a>,
        managers: &[Manager<'a>],
        intent: Intent,
        mut failed: impl FnMut(&'a Selector, Failure),
    ) -> Self {
        let mut cursors = ArenaVec::new_in(arena);
        for selector in selectors {
            let mut add = |cursor| cursors.push((selector, cursor));
            match &selector.kind {
                SelectorKind::Broken(failure) => failed(selector, failure.clone()),
                SelectorKind::Pointer(tokens) => add(Cursor::Pointer(tokens)),
                SelectorKind::Pattern(pattern) => {
                    add(Cursor::Pattern(pattern.start(), Side::Live));
                    add(Cursor::Pattern(pattern.start(), Side::Next));
                }
                SelectorKind::Manager(_) if managers.is_empty() => {
                    let what = "needs managedFields, which the live object lacks";
                    let help = "Fetch the live objects with kubectl get --show-managed-fields.";
                    failed(selector, Failure::new(what, help));
                }
                SelectorKind::Manager(name) => {
                    for manager in managers {
                        if manager.name == name && !manager.fields.is_leaf() {
                            add(Cursor::Owned(Ownership::Listed(manager.fields)));
                        }
                    }
                }
                SelectorKind::Jq(program) => match run_jq(arena, program, root, intent) {
                    Ok([live, next]) => {
                        add(Cursor::Jq(live));
                        add(Cursor::Jq(next));
                    }
                    Err(failure) => failed(selector, failure),
                },
            }
        }
        Self::new(arena, intent, cursors.into_bump_slice())
    }

    fn new(arena: &'a Arena, intent: Intent, cursors: &'a [(&'a Selector, Cursor<'a>)]) -> Self {
        let mut by_next_key: &mut [_] = &mut [];
        if cursors.len() > MAX_TRIED_CURSORS {
            let keys = cursors.iter().map(|(_, cursor)| cursor.next_key());
            by_next_key = arena.alloc_slice_fill_iter(keys.enumerate().map(|(at, key)| (key, at)));
            by_next_key.order();
        }
        Self {
            arena,
            intent,
            cursors,
            by_next_key,
        }
    }

    /// The cursors that may go on through a step, in order.
    fn cursors_for(&self, step: Step<'a>) -> &'a [(&'a Selector, Cursor<'a>)] {
        let (Step::Field(key), [_, ..]) = (step, self.by_next_key) else {
            return self.cursors;
        };
        let mut positions = Vec::new();
        for wanted in [None, Some(start_of(key))] {
            let start = self.by_next_key.partition_point(|(key, _)| *key < wanted);
            let from_there = self.by_next_key.iter().skip(start);
            positions.extend(
                from_there
                    .take_while(|(key, _)| *key == wanted)
                    .map(|(_, at)| *at),
            );
        }
        positions.sort_unstable();
        let cursors = positions
            .iter()
            .filter_map(|at| self.cursors.get(*at).copied());
        ArenaVec::from_iter_in(cursors, self.arena).into_bump_slice()
    }

    /// Those of the `wanted` selectors that select something in either version of an object.
    pub fn in_use(&self, root: Versions<'a>, wanted: &Selectors) -> Selectors {
        if wanted.is_empty() {
            return Selectors::default();
        }
        let cursors = self.cursors.iter().copied();
        let cursors =
            cursors.filter(|(selector, _)| wanted.contains(&std::ptr::from_ref(*selector)));
        let cursors = ArenaVec::from_iter_in(cursors, self.arena).into_bump_slice();
        let found = RefCell::new(Selectors::default());
        let probe = UsageProbe {
            selection: Self::new(self.arena, self.intent, cursors),
            found: &found,
        };
        let live_alone = Versions {
            next: root.live,
            ..root
        };
        for versions in [root, live_alone] {
            if found.borrow().len() == wanted.len() {
                break;
            }
            rewrite(
                self.arena,
                &probe,
                versions,
                &mut Vec::new(),
                &mut |_, node| node.next,
            );
        }
        found.into_inner()
    }

    fn is_mask(&self) -> bool {
        self.intent == Intent::Mask
    }

    /// Whether a token of a JSON pointer names this step.
    fn token_matches(&self, token: &str, step: Step<'a>, parent: &Versions<'a>) -> bool {
        let (live, next) = match step {
            Step::Field(key) => return key == token,
            Step::Item { live, next, .. } => (live, next),
        };
        let Ok(index) = token.parse::<usize>() else {
            return false;
        };
        let is_new = live.is_none() && index >= parent.on(Side::Live).items().len();
        live == Some(index) || (next == Some(index) && (is_new || self.is_mask()))
    }

    /// Gives `found` each rest of a pattern after a step. A test such as `[name="app"]` is made on
    /// the live item where there is one. A mask also tries the predicted item if that fails.
    fn advance_pattern(
        &self,
        pattern: Pattern<'a>,
        side: Side,
        step: Step<'a>,
        child: &Versions<'a>,
        mut found: impl FnMut(Pattern<'a>),
    ) {
        let tries_both = self.is_mask() && matches!(step, Step::Item { .. });
        for value in [child.live, child.next].into_iter().flatten() {
            let mut matched = false;
            pattern.advance(step, side, value, |rest| {
                matched = true;
                found(rest);
            });
            if matched || !tries_both {
                return;
            }
        }
    }

    fn selects(&self, cursor: Cursor<'a>, node: &Versions<'a>) -> bool {
        match cursor {
            Cursor::Pointer(rest) => rest.is_empty(),
            Cursor::Pattern(rest, side) => {
                let side_in_report = if node.next.is_none() {
                    Side::Live
                } else {
                    Side::Next
                };
                rest.is_finished() && (self.is_mask() || side == side_in_report)
            }
            // What jq selects in the prediction is ignored only where it is an addition.
            Cursor::Jq(paths) => {
                paths.end_here()
                    && (self.is_mask() || paths.side == Side::Live || node.live.is_none())
            }
            Cursor::Owned(ownership) => [node.live, node.next]
                .into_iter()
                .flatten()
                .all(|value| ownership.covers(self.arena, node.ty, value)),
        }
    }
}

/// Some selectors, each known by its address.
pub type Selectors = HashSet<*const Selector>;

/// Walks a selection without covering any node, and collects the selectors that select something.
struct UsageProbe<'c, 'a> {
    selection: Selection<'a>,
    found: &'c RefCell<Selectors>,
}

impl<'a> Cover<'a> for UsageProbe<'_, 'a> {
    type Why = ();

    fn step(&self, parent: &Versions<'a>, step: Step<'a>, child: &Versions<'a>) -> Option<Self> {
        Some(Self {
            selection: self.selection.step(parent, step, child)?,
            found: self.found,
        })
    }

    fn covers(&self, node: &Versions<'a>) -> Option<()> {
        let arena = self.selection.arena;
        if node.on(Side::Next).as_str().is_some()
            && self.selection.covers(node).is_none()
            && let Some(selection) = self.selection.inside_string()
            && let Some(documents) = inside_string::documents(arena, node)
        {
            let probe = Self { selection, ..*self };
            rewrite(arena, &probe, documents, &mut Vec::new(), &mut |_, it| {
                it.next
            });
        }
        let mut found = self.found.borrow_mut();
        for &(selector, cursor) in self.selection.cursors {
            if !found.contains(&std::ptr::from_ref(selector))
                && self.selection.selects(cursor, node)
            {
                found.insert(selector);
            }
        }
        None
    }
}

/// Runs a jq expression on the live object and on the next version of it.
fn run_jq<'a>(
    arena: &'a Arena,
    program: &jq::Program,
    root: Versions<'a>,
    intent: Intent,
) -> Result<[JqPaths<'a>; 2], Failure> {
    let may_quote = intent == Intent::Ignore { may_quote: true };
    let live = program.paths(arena, root.on(Side::Live), may_quote);
    let next = if root.is_shared() {
        live.clone()
    } else {
        program.paths(arena, root.on(Side::Next), may_quote)
    };
    let (live, next): (&[_], &[_]) = match (live, next) {
        (Ok(live), Ok(next)) => (live, next),
        (Err(failure), _) | (_, Err(failure)) if failure.is_over_limit => return Err(failure),
        (Err(failure), Err(_)) => return Err(failure),
        (Err(failure), _) | (_, Err(failure)) if intent == Intent::Mask => return Err(failure),
        // A list that one version lacks is an error to jq, but it is no fault of the rule.
        (Ok(live), Err(_)) => (live, &[]),
        (Err(_), Ok(next)) => (&[], next),
    };
    let at_root = |paths, side| JqPaths {
        paths,
        depth: 0,
        side,
    };
    Ok([at_root(live, Side::Live), at_root(next, Side::Next)])
}

/// Whether a selector already has a cursor at this offset. Wildcards over dotted keys can reach the
/// same offset in very many ways.
fn has_cursor_at(
    cursors: &[(&Selector, Cursor<'_>)],
    selector: &Selector,
    rest: Pattern<'_>,
    side: Side,
) -> bool {
    let latest = cursors.iter().rev();
    let mut own = latest.take_while(|(of, _)| std::ptr::eq(*of, selector));
    own.any(|(_, cursor)| {
        matches!(*cursor, Cursor::Pattern(other, on) if on == side && other.offset() == rest.offset())
    })
}

/// Whether a cursor that tests the content of items goes on into one version of an item.
fn enters_item<'a>(cursor: Cursor<'a>, step: Step<'a>, version: Side, item: Value<'a>) -> bool {
    match cursor {
        Cursor::Jq(paths) => paths.side == version && paths.through(step).is_some(),
        Cursor::Pattern(pattern, side) => {
            let mut matched = false;
            pattern.advance(step, side, item, |_| matched = true);
            matched
        }
        Cursor::Pointer(_) | Cursor::Owned(_) => false,
    }
}

impl<'a> Cover<'a> for Selection<'a> {
    type Why = &'a Selector;

    fn step(&self, parent: &Versions<'a>, step: Step<'a>, child: &Versions<'a>) -> Option<Self> {
        let mut cursors = ArenaVec::new_in(self.arena);
        for &(selector, cursor) in self.cursors_for(step) {
            let mut add = |cursor| cursors.push((selector, cursor));
            match cursor {
                Cursor::Pointer([token, rest @ ..]) if self.token_matches(token, step, parent) => {
                    add(Cursor::Pointer(rest));
                }
                Cursor::Pointer(_) => {}
                Cursor::Pattern(pattern, side) => {
                    self.advance_pattern(pattern, side, step, child, |rest| {
                        if !has_cursor_at(&cursors, selector, rest, side) {
                            cursors.push((selector, Cursor::Pattern(rest, side)));
                        }
                    });
                }
                Cursor::Jq(paths) => {
                    if let Some(paths) = paths.through(step) {
                        add(Cursor::Jq(paths));
                    }
                }
                Cursor::Owned(ownership) => {
                    if let Some(ownership) = ownership.step(self.arena, parent.ty, step) {
                        add(Cursor::Owned(ownership));
                    }
                }
            }
        }
        if cursors.is_empty() {
            return None;
        }
        Some(Self::new(
            self.arena,
            self.intent,
            cursors.into_bump_slice(),
        ))
    }

    fn covers(&self, node: &Versions<'a>) -> Option<&'a Selector> {
        let (selector, _) = self
            .cursors
            .iter()
            .find(|(_, cursor)| self.selects(*cursor, node))?;
        Some(selector)
    }

    /// Only a path reaches into a string. Pointers and jq mean what they mean to the deployers. A
    /// mask hides nothing there, so one that goes on into a string must count as a near miss.
    fn inside_string(&self) -> Option<Self> {
        if self.is_mask() {
            return None;
        }
        let cursors = self.cursors.iter().copied();
        let paths = cursors.filter(|(_, cursor)| matches!(cursor, Cursor::Pattern(..)));
        let paths = ArenaVec::from_iter_in(paths, self.arena).into_bump_slice();
        (!paths.is_empty()).then(|| Self::new(self.arena, self.intent, paths))
    }

    fn tells_apart(&self, step: Step<'a>, live: Value<'a>, next: Value<'a>) -> bool {
        for of_one_selector in self.cursors.chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
            let enters = |version, item| {
                of_one_selector
                    .iter()
                    .any(|(_, cursor)| enters_item(*cursor, step, version, item))
            };
            if enters(Side::Live, live) != enters(Side::Next, next) {
                return true;
            }
        }
        false
    }
}

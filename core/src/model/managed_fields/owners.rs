//! Finds the few managers that may own a field, so that an object with many managers and many
//! changes does not cost their product.

use std::borrow::Cow;

use foldhash::HashMap;

use super::{Manager, Ownership};
use crate::model::path::{Id, Step};
use crate::model::schema::{Type, flag};
use crate::model::value::Arena;

/// Up to this many managers, asking each is quicker than an index.
const MAX_ASKED: usize = 16;

/// Which of the owners of one node list each of its children.
pub struct ChildOwners<'a> {
    /// Under the name of a field, or the JSON of an item's key.
    by_child: HashMap<Cow<'a, str>, Vec<usize>>,
    /// Those that list no child, and so may own the node whole.
    of_the_whole: Vec<usize>,
}

impl<'a> ChildOwners<'a> {
    /// Each ownership comes with its owner's position. There is no index of a few.
    pub fn new(
        arena: &'a Arena,
        count: usize,
        ownerships: impl Iterator<Item = (usize, Ownership<'a>)>,
    ) -> Option<Self> {
        if count <= MAX_ASKED {
            return None;
        }
        let mut index = Self {
            by_child: HashMap::default(),
            of_the_whole: Vec::new(),
        };
        for (position, ownership) in ownerships {
            match ownership {
                Ownership::Listed(set) if !set.is_leaf() => {
                    let fields = set.fields().map(|(name, _)| Step::Field(name));
                    let items = set.items(arena).map(|(id, _)| Step::item(id, 0));
                    for child in fields.chain(items).filter_map(name_of) {
                        index.by_child.entry(child).or_default().push(position);
                    }
                }
                _ => index.of_the_whole.push(position),
            }
        }
        Some(index)
    }

    /// Those of `owners` that may own some of a child, in order. `ty` is the type of the node.
    pub fn narrow<'o, T: Clone>(
        index: Option<&Self>,
        owners: &'o [T],
        ty: Type<'a>,
        step: Step<'a>,
    ) -> Cow<'o, [T]> {
        let Some(index) = index.filter(|_| !ty.is(flag::ATOMIC)) else {
            return Cow::Borrowed(owners);
        };
        let Some(child) = name_of(step) else {
            return Cow::Borrowed(owners);
        };
        let mut positions = index.of_the_whole.clone();
        positions.extend(index.by_child.get(&child).into_iter().flatten());
        positions.sort_unstable();
        positions.dedup();
        positions
            .iter()
            .filter_map(|at| owners.get(*at))
            .cloned()
            .collect()
    }
}

/// An item of an atomic list has no name, since whoever owns the list owns it.
fn name_of(step: Step<'_>) -> Option<Cow<'_, str>> {
    match step {
        Step::Field(name) => Some(name.into()),
        Step::Item { id, .. } => match id {
            Id::Key(key) | Id::Member(key) => Some(key.to_text().into()),
            Id::Position => None,
        },
    }
}

/// The managers of an object, to be asked about one path after another.
pub struct Owners<'a> {
    arena: &'a Arena,
    ty: Type<'a>,
    managers: &'a [Manager<'a>],
    /// The last path that was asked about. The next one is usually beside it.
    path: Vec<Step<'a>>,
    /// The owners of the root and of each node on that path.
    levels: Vec<Level<'a>>,
}

struct Level<'a> {
    ty: Type<'a>,
    owners: Vec<(&'a Manager<'a>, Ownership<'a>)>,
    index: Option<ChildOwners<'a>>,
}

impl<'a> Level<'a> {
    fn new(arena: &'a Arena, ty: Type<'a>, owners: Vec<(&'a Manager<'a>, Ownership<'a>)>) -> Self {
        let ownerships = owners.iter().map(|(_, owned)| *owned).enumerate();
        let index = ChildOwners::new(arena, owners.len(), ownerships);
        Self { ty, owners, index }
    }

    fn child(&self, arena: &'a Arena, step: Step<'a>) -> Self {
        let mut owners = Vec::new();
        for &(manager, owned) in
            &*ChildOwners::narrow(self.index.as_ref(), &self.owners, self.ty, step)
        {
            owners.extend(
                owned
                    .step(arena, self.ty, step)
                    .map(|owned| (manager, owned)),
            );
        }
        Self::new(arena, self.ty.child(step), owners)
    }
}

impl<'a> Owners<'a> {
    pub fn new(arena: &'a Arena, ty: Type<'a>, managers: &'a [Manager<'a>]) -> Self {
        Self {
            arena,
            ty,
            managers,
            path: Vec::new(),
            levels: Vec::new(),
        }
    }

    /// The managers that may touch a path. The caller must still ask each of them.
    pub fn near(&mut self, path: &[Step<'a>]) -> Cow<'a, [Manager<'a>]> {
        if self.managers.len() <= MAX_ASKED {
            return Cow::Borrowed(self.managers);
        }
        if self.levels.is_empty() {
            let owners = self.managers.iter().filter(|it| !it.fields.is_leaf());
            let owners = owners.map(|it| (it, Ownership::Listed(it.fields)));
            self.levels
                .push(Level::new(self.arena, self.ty, owners.collect()));
        }
        let shared = self
            .path
            .iter()
            .zip(path)
            .take_while(|(a, b)| a == b)
            .count();
        self.path = path.to_vec();
        self.levels.truncate(shared + 1);
        for &step in path.iter().skip(shared) {
            let child = self
                .levels
                .last()
                .map(|level| level.child(self.arena, step));
            self.levels.extend(child);
        }
        let owners = self
            .levels
            .last()
            .into_iter()
            .flat_map(|level| &level.owners);
        owners.map(|(manager, _)| **manager).collect()
    }

    /// The managers that own the node at a path, something inside it, or an atomic value around it.
    pub fn touching(&mut self, path: &[Step<'a>]) -> Vec<Manager<'a>> {
        let mut owners = self.near(path).into_owned();
        owners.retain(|manager| manager.touches(self.arena, self.ty, path));
        owners
    }
}

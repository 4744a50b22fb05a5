//! The manifest laid over live, by list and map type.

use crate::model::schema::Type;
use crate::model::value::{Arena, KeyIndex, Rebuild, Value, zip};

pub struct Merger<'a> {
    pub arena: &'a Arena,
    pub met_duplicates: bool,
}

impl<'a> Merger<'a> {
    pub fn merge(&mut self, ty: Type<'a>, live: Value<'a>, wanted: Value<'a>) -> Value<'a> {
        // A null over a container that merges is an empty container.
        let merges = !ty.is_atomic(live) && !live.is_zero();
        match (live, wanted) {
            (Value::Map(_), Value::Map(_)) if merges => self.map(ty, live, wanted),
            (Value::List(live), Value::List(wanted)) if merges => {
                Value::List(self.list(ty, live, wanted))
            }
            (_, Value::Null) if merges && ty.shape() != crate::model::schema::Shape::Any => live,
            _ if live == wanted => live,
            _ => wanted,
        }
    }

    fn map(&mut self, ty: Type<'a>, live: Value<'a>, wanted: Value<'a>) -> Value<'a> {
        let mut map = Rebuild::new(self.arena, live.entries());
        for (key, live, wanted) in zip(live, wanted) {
            let value = match (live, wanted) {
                (Some(live @ (Value::Map(_) | Value::List(_))), Some(wanted)) => {
                    self.merge(ty.field(key), live, wanted)
                }
                _ => wanted.or(live).unwrap_or_default(),
            };
            map.push((key, value));
        }
        Value::Map(map.finish())
    }

    /// The manifest's items come in its order, and the others keep their places between those that stay in order.
    /// Where live has a key twice, the manifest's item replaces both.
    fn list(
        &mut self,
        ty: Type<'a>,
        live: &'a [Value<'a>],
        wanted: &'a [Value<'a>],
    ) -> &'a [Value<'a>] {
        let arena = self.arena;
        let [live_keys, wanted_keys] =
            [live, wanted].map(|items| KeyIndex::new(arena, ty.keys(arena, items)));
        self.met_duplicates |= live_keys.first_repeat().is_some();

        let mut list = Rebuild::new(arena, live);
        let mut shared = wanted_keys
            .keys()
            .iter()
            .filter(|key| live_keys.first(**key).is_some())
            .peekable();
        let (mut at_live, mut at_wanted) = (0, 0);
        while at_live < live.len() || at_wanted < wanted.len() {
            let (live_key, wanted_key) = (
                live_keys.keys().get(at_live),
                wanted_keys.keys().get(at_wanted),
            );
            if let Some(key) = live_key {
                let wanted_at = wanted_keys.first(*key);
                let out_of_turn =
                    wanted_key.is_some() && shared.peek().is_some_and(|next| *next != key);
                if wanted_at.is_none() || (out_of_turn && live_key != wanted_key) {
                    live.get(at_live)
                        .filter(|_| wanted_at.is_none())
                        .into_iter()
                        .for_each(|item| list.push(*item));
                    at_live += 1;
                    continue;
                }
                if live_key == wanted_key || wanted_at.is_some_and(|at| at < at_wanted) {
                    at_live += 1;
                }
            }
            if let (Some(key), Some(item)) = (wanted_key, wanted.get(at_wanted)) {
                let mut matches = live_keys.all(*key);
                let only = matches
                    .next()
                    .filter(|_| matches.next().is_none())
                    .and_then(|at| live.get(at));
                list.push(only.map_or(*item, |live| self.merge(ty.item(), *live, *item)));
                shared.next_if(|next| *next == key);
                at_wanted += 1;
            }
        }
        list.finish()
    }
}

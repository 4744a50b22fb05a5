//! The replies that a session holds, with their bodies parsed once.

use self_cell::self_cell;

use super::Reply;
use crate::input::held::Stamp;
use crate::model::value::{Arena, Value, json};

pub struct HeldReplies {
    pub stamp: Stamp,
    parsed: Parsed,
}

type Bodies<'a> = Vec<Value<'a>>;

self_cell!(
    struct Parsed {
        owner: (Vec<Reply>, Arena),
        #[covariant]
        dependent: Bodies,
    }
);

impl HeldReplies {
    pub fn new(replies: Vec<Reply>) -> Self {
        Self {
            stamp: Stamp::new(),
            parsed: Parsed::new((replies, Arena::new()), |(replies, arena)| {
                replies.iter().map(|it| parse_body(arena, it)).collect()
            }),
        }
    }

    pub fn replies(&self) -> &[Reply] {
        &self.parsed.borrow_owner().0
    }

    /// They are in the order of the replies.
    pub fn bodies(&self) -> &[Value<'_>] {
        self.parsed.borrow_dependent()
    }
}

/// A reply's body, or null if that is not JSON.
pub(super) fn parse_body<'a>(arena: &'a Arena, reply: &'a Reply) -> Value<'a> {
    json::parse(arena, &reply.body).unwrap_or(Value::Null)
}

//! Replies with their parsed bodies, and the cache that has them from one round to the next.

use self_cell::self_cell;

use super::Reply;
use crate::input::cache::Stamp;
use crate::model::value::{Arena, Place, Value, json};

#[derive(Clone, Copy)]
pub struct ParsedReply<'a> {
    pub raw: &'a Reply,
    /// This is null if the body is not JSON, and for a dry run, whose body only the diff reads.
    pub body: Value<'a>,
    /// Identifies a cached reply.
    pub stamp: Option<Stamp>,
}

impl<'a> ParsedReply<'a> {
    pub fn new(arena: &'a Arena, raw: &'a Reply, stamp: Option<Stamp>) -> Self {
        let body = match raw.method.as_str() {
            "GET" => json::parse_at(arena, &raw.body, Place::LiveObject).unwrap_or_default(),
            _ => Value::Null,
        };
        Self { raw, body, stamp }
    }

    /// The body of a reply that succeeded, or else a few words on the failure.
    pub(super) fn body_or_error(self) -> Result<Value<'a>, String> {
        let Self { raw, body, .. } = self;
        if raw.succeeded() && body.is_map() {
            return Ok(body);
        }
        if raw.succeeded() {
            return Err("the reply is not a JSON object".into());
        }
        let message = body.field("message").as_str();
        let message = message.or(raw.body.trim().lines().next());
        Err(match (raw.status, message) {
            (0, Some(message)) => message.to_owned(),
            (status, Some(message)) => format!("status {status}: {message}"),
            (status, None) => format!("status {status}"),
        })
    }
}

self_cell!(
    struct CachedReply {
        owner: (Reply, Arena),
        #[covariant]
        dependent: ParsedReply,
    }
);

pub struct ReplyCache {
    /// Changes whenever the replies do.
    pub stamp: Stamp,
    replies: Vec<CachedReply>,
}

impl Default for ReplyCache {
    fn default() -> Self {
        Self {
            stamp: Stamp::new(),
            replies: Vec::new(),
        }
    }
}

impl ReplyCache {
    pub fn push(&mut self, reply: Reply) {
        self.stamp = Stamp::new();
        let cached = CachedReply::new((reply, Arena::new()), |(reply, arena)| {
            ParsedReply::new(arena, reply, Some(self.stamp))
        });
        self.replies.push(cached);
    }

    /// Replaces the replies. Those at the start that are the same as before are not parsed again.
    pub fn replace(&mut self, replies: Vec<Reply>) {
        let pairs = self.iter().zip(&replies);
        let unchanged = pairs.take_while(|(old, new)| old.raw == *new).count();
        if unchanged < self.replies.len() {
            self.replies.truncate(unchanged);
            self.stamp = Stamp::new();
        }
        for reply in replies.into_iter().skip(unchanged) {
            self.push(reply);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = ParsedReply<'_>> {
        self.replies.iter().map(|cached| *cached.borrow_dependent())
    }
}

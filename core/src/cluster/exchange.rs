//! The replies so far, and the requests that still need one.

use foldhash::{HashMap, HashSet};

use super::{ParsedReply, Purpose, Request};
use crate::model::value::Arena;

/// What tells one request from another. Creations are all posted to their collection's path, and
/// the pages of a list differ only in their query.
#[derive(PartialEq, Eq, Hash)]
struct RequestKey<'t> {
    method: &'t str,
    path: &'t str,
    /// The name of the object that is posted, or the URL of a GET. A host may leave it out.
    detail: Option<&'t str>,
}

pub struct Exchange<'a> {
    pub(super) arena: &'a Arena,
    replies: Vec<ParsedReply<'a>>,
    positions: HashMap<RequestKey<'a>, usize>,
    unanswered: Vec<Request>,
    unanswered_urls: HashSet<String>,
}

impl<'a> Exchange<'a> {
    pub fn new(arena: &'a Arena, replies: Vec<ParsedReply<'a>>) -> Self {
        let mut positions = HashMap::default();
        // Where a host has tried a request again, the later reply counts.
        for (position, reply) in replies.iter().map(|it| it.raw).enumerate() {
            let detail = match reply.method.as_str() {
                "POST" => reply.target.as_ref().map(|target| target.name.as_str()),
                "GET" => reply.url.as_deref().filter(|url| url.contains('?')),
                _ => None,
            };
            let key = RequestKey {
                method: &reply.method,
                path: &reply.path,
                detail,
            };
            positions.insert(key, position);
        }
        Self {
            arena,
            replies,
            positions,
            unanswered: Vec::new(),
            unanswered_urls: HashSet::default(),
        }
    }

    pub(super) fn reply_to(&self, request: &Request) -> Option<ParsedReply<'a>> {
        let detail = match request.method.as_str() {
            "POST" => request.target.as_ref().map(|target| target.name.as_str()),
            _ => Some(request.url.as_str()),
        };
        let position_with = |detail| {
            let key = RequestKey {
                method: &request.method,
                path: &request.path,
                detail,
            };
            self.positions.get(&key).copied()
        };
        let position = position_with(detail).or(position_with(None))?;
        self.replies.get(position).copied()
    }

    /// The reply to a GET, which becomes one of the next round's requests if there is none yet.
    pub(super) fn ask(&mut self, request: Request) -> Option<ParsedReply<'a>> {
        let reply = self.reply_to(&request);
        if reply.is_none() && self.unanswered_urls.insert(request.url.clone()) {
            self.unanswered.push(request);
        }
        reply
    }

    /// Whether all has been answered that further reads depend on.
    pub(super) fn is_settled(&self) -> bool {
        let mut purposes = self.unanswered.iter().map(|request| request.purpose);
        purposes.all(|purpose| purpose == Purpose::Version)
    }

    pub(super) fn unanswered(&self) -> &[Request] {
        &self.unanswered
    }
}

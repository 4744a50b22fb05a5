//! The replies so far, and the requests that still need one.

use foldhash::{HashMap, HashSet};

use super::held::parse_body;
use super::{Purpose, Reply, Request};
use crate::model::value::{Arena, Value};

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
    replies: &'a [Reply],
    positions: HashMap<RequestKey<'a>, usize>,
    /// The bodies that a session has parsed already, by the addresses of their replies.
    bodies: HashMap<*const Reply, Value<'a>>,
    unanswered: Vec<Request>,
    unanswered_urls: HashSet<String>,
}

impl<'a> Exchange<'a> {
    /// `bodies` are those of the replies, or else empty.
    pub fn new(arena: &'a Arena, replies: &'a [Reply], bodies: &[Value<'a>]) -> Self {
        let mut positions = HashMap::default();
        // Where a host has tried a request again, the later reply counts.
        for (position, reply) in replies.iter().enumerate() {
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
            bodies: replies
                .iter()
                .map(std::ptr::from_ref)
                .zip(bodies.iter().copied())
                .collect(),
            unanswered: Vec::new(),
            unanswered_urls: HashSet::default(),
        }
    }

    pub(super) fn reply_to(&self, request: &Request) -> Option<&'a Reply> {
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
        self.replies
            .get(position_with(detail).or(position_with(None))?)
    }

    /// The reply to a GET, which becomes one of the next round's requests if there is none yet.
    pub(super) fn ask(&mut self, request: Request) -> Option<&'a Reply> {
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

    /// A reply's body, or null if that is not JSON.
    pub(super) fn body_of(&self, reply: &'a Reply) -> Value<'a> {
        match self.bodies.get(&std::ptr::from_ref(reply)) {
            Some(body) => *body,
            None => parse_body(self.arena, reply),
        }
    }

    /// The body of a reply that succeeded, or else a few words on the failure.
    pub(super) fn outcome(&self, reply: &'a Reply) -> Result<Value<'a>, String> {
        let body = self.body_of(reply);
        if reply.succeeded() && body.is_map() {
            return Ok(body);
        }
        if reply.succeeded() {
            return Err("the reply is not a JSON object".into());
        }
        let said = body.field("message").as_str();
        Err(
            match (reply.status, said.or(reply.body.trim().lines().next())) {
                (0, Some(said)) => said.to_owned(),
                (status, Some(said)) => format!("status {status}: {said}"),
                (status, None) => format!("status {status}"),
            },
        )
    }
}

//! What a built-in plugin works with.

use super::Review;
use super::lookup::Found;
use crate::apiserver::{ApiServer, Request};
use crate::model::schema::node::Node;
use crate::model::value::Value;
use crate::model::{Finding, Lookup, ObjectKey};
use crate::report::Code;

pub struct Plugin<'r, 'a> {
    pub server: &'r ApiServer<'a>,
    pub request: &'r Request<'a>,
    pub review: &'r mut Review<'a>,
}

impl<'a> Plugin<'_, 'a> {
    pub fn is_creation(&self) -> bool {
        self.server.live.is_none()
    }

    /// A version of the request's object, from which to reach the fields that a denial names.
    pub fn root(&self, object: Value<'a>) -> Node<'a> {
        Node::root(self.server.arena, self.server.ty, object)
    }

    /// The review ends unknown on `what` if the state does not say.
    pub fn find(&mut self, key: ObjectKey<'a>, what: &'static str) -> Lookup<'a> {
        let found = self.server.find(self.request, key);
        if found == Lookup::Unknown {
            self.review.ends_unknown(what);
        }
        found
    }

    /// The review ends unknown on `what` if there may be more.
    pub fn find_all(
        &mut self,
        (group, kind): (&'a str, &'a str),
        namespace: &'a str,
        what: &'static str,
    ) -> Found<'a> {
        let found = self.server.find_all(self.request, group, kind, namespace);
        if !found.is_whole {
            self.review.ends_unknown(what);
        }
        found
    }

    /// Notes a policy or a webhook that may deny the request, or warn of it.
    pub fn cannot_decide(&mut self, kind: &str, name: &str) {
        let what = format!("what the {kind} {name} does");
        self.review.ends_unknown(self.server.arena.alloc_str(&what));
        self.review.is_undecided = true;
    }

    /// Notes one that may also change the object.
    pub fn may_be_mutated_by(&mut self, kind: &str, name: &str) {
        self.cannot_decide(kind, name);
        let mutator = self.server.arena.alloc_str(&format!("the {kind} {name}"));
        self.review.unknown_mutator.get_or_insert(mutator);
    }

    /// `predicate` follows the field's path. `by` is the object that has the rule.
    pub fn deny(&mut self, by: ObjectKey<'a>, field: Node<'a>, predicate: String, help: &str) {
        let denial = Finding::at(Code::AdmissionDenied, &field.steps(), predicate, help);
        self.review.add(denial);
        self.review.denied_by.get_or_insert(by);
    }
}

/// A pod spec's containers, and then its init containers.
pub fn containers(spec: Node<'_>) -> Vec<Node<'_>> {
    [spec.each("containers"), spec.each("initContainers")].concat()
}

/// The class that an object gets if it names none: the newest of those that one of `annotations`
/// marks as the default, and of equally new ones the first by name. See `GetDefaultClass`.
pub fn default_class<'a>(classes: &Found<'a>, annotations: &[&str]) -> Option<&'a str> {
    let is_default = |class: Value<'_>| {
        let given = class.at("metadata.annotations");
        annotations
            .iter()
            .any(|it| given.field(it).text() == "true")
    };
    let mut newest = None;
    for &(key, class) in classes.objects.iter().filter(|it| is_default(it.1)) {
        // One that the deploy creates has no time yet.
        let created = class.at("metadata.creationTimestamp").as_str();
        let recency = (created.is_none(), created);
        if newest.is_none_or(|(best, _)| recency > best) {
            newest = Some((recency, key.name));
        }
    }
    newest.filter(|_| !classes.has_race).map(|(_, name)| name)
}

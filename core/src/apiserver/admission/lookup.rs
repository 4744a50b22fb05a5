//! The other objects as one request finds them.

use crate::apiserver::{ApiServer, Moment, Request};
use crate::model::value::Value;
use crate::model::{Lookup, ObjectKey};

/// The objects of one kind, sorted by name.
#[derive(Default)]
pub struct Found<'a> {
    pub objects: Vec<(ObjectKey<'a>, Value<'a>)>,
    /// There is proof that the request finds no others.
    pub is_whole: bool,
    /// One is left out, because the deploy may write it before the request or after it.
    pub has_race: bool,
}

impl<'a> ApiServer<'a> {
    pub fn find(&self, request: &Request<'a>, key: ObjectKey<'a>) -> Lookup<'a> {
        match request.moment {
            Moment::BeforeDeploy => self.state.before(key),
            Moment::AfterDeploy => self.state.after(key),
            Moment::OwnWrite => match self.state.get(key) {
                Lookup::Deployed(new) if self.state.before(key) == Lookup::Live(new) => {
                    Lookup::Live(new)
                }
                Lookup::Deployed(_) => self.state.at_write_of(key, request.ordered_as()),
                other => other,
            },
        }
    }

    /// The empty namespace is the cluster scope.
    pub fn find_all(
        &self,
        request: &Request<'a>,
        group: &'a str,
        kind: &'a str,
        namespace: &'a str,
    ) -> Found<'a> {
        let listing = self.state.list(group, kind, namespace);
        let mut found = Found::default();
        for known in listing.objects {
            match self.find(request, known.key) {
                Lookup::Live(object) | Lookup::Deployed(object) => {
                    found.objects.push((known.key, object));
                }
                Lookup::Absent => {}
                Lookup::Unknown => found.has_race = true,
            }
        }
        // A namespace that the deploy creates holds nothing but what the deploy brings.
        let is_new = || self.state.before(ObjectKey::namespace(namespace)) == Lookup::Absent;
        found.is_whole =
            !found.has_race && (listing.is_whole || (!namespace.is_empty() && is_new()));
        found
    }

    /// The namespace of the request's object.
    pub fn find_namespace(&self, request: &Request<'a>) -> Lookup<'a> {
        if request.id.namespace.is_empty() {
            return Lookup::Unknown;
        }
        let key = ObjectKey::namespace(request.id.namespace);
        match self.find(request, key) {
            // If the write succeeds at all, it comes after the namespace's creation.
            Lookup::Unknown if self.state.before(key) == Lookup::Absent => self.state.get(key),
            found => found,
        }
    }
}

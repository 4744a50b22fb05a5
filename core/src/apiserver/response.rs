//! What the server answers to a request.

use std::cell::OnceCell;

use super::admission::{self, Review};
use super::validate::{self, Verdict};
use super::{ApiServer, DroppedField, FieldConflict, Request};
use crate::model::Finding;
use crate::model::path::Path;
use crate::model::value::Value;

/// Validation changes nothing, so it runs when its result is first read, and then only once. Many
/// responses are needed only for their object.
pub struct Response<'a> {
    /// The object that is stored, or would be if nothing refused it. It is null after a deletion.
    pub object: Value<'a>,
    pub merged: Merged<'a>,
    /// Fields that the server drops because their feature is off.
    pub gated: Vec<DroppedField>,
    /// What admission said before validation. [`Self::admission`] has both phases.
    pub mutating_phase: Review<'a>,
    pub request: Request<'a>,
    /// The server as the request found it.
    pub server: ApiServer<'a>,
    schema_findings: OnceCell<Vec<Finding<'a>>>,
    verdict: OnceCell<Verdict<'a>>,
    admission: OnceCell<Review<'a>>,
}

/// The result of the first step, which merges a request with the live object.
#[derive(Default)]
pub struct Merged<'a> {
    pub object: Value<'a>,
    /// What the same server-side apply would be refused for without force.
    pub conflicts: Vec<FieldConflict<'a>>,
    /// Fields that a server-side applier gives up, but that another manager keeps alive.
    pub kept_by_others: Vec<Path<'a>>,
    /// A server-side applier still sends every field that it owned.
    pub gives_up_nothing: bool,
    /// The merge met live list items with equal keys.
    pub met_duplicates: bool,
}

impl<'a> Response<'a> {
    /// The response before any step has changed the merged object.
    pub(super) fn new(server: ApiServer<'a>, request: Request<'a>, merged: Merged<'a>) -> Self {
        Self {
            object: merged.object,
            merged,
            gated: Vec::new(),
            mutating_phase: Review::default(),
            request,
            server,
            schema_findings: OnceCell::new(),
            verdict: OnceCell::new(),
            admission: OnceCell::new(),
        }
    }

    /// What decoding refuses or warns of: unknown fields, wrong types and duplicate keys.
    pub fn schema_findings(&self) -> &[Finding<'a>] {
        self.schema_findings
            .get_or_init(|| validate::manifest(&self.server, &self.request))
    }

    /// The duplicate keys in an earlier version of the object, which messages call by `name`.
    pub fn duplicates_in(&self, version: Value<'a>, name: &'static str) -> Vec<Finding<'a>> {
        validate::duplicates(&self.server, &self.request, version, name)
    }

    /// Why the merge itself fails, where managedFields name another version of a custom resource.
    pub fn conversion_refusal(&self) -> Option<Finding<'a>> {
        validate::other_versions(self)
    }

    /// What validation makes of the object.
    pub fn verdict(&self) -> &Verdict<'a> {
        self.verdict
            .get_or_init(|| validate::object(&self.server, self, self.object))
    }

    /// Whether validation refuses the object.
    pub fn is_invalid(&self) -> bool {
        self.verdict().first_error().is_some()
    }

    /// What both phases of admission say of the request.
    pub fn admission(&self) -> &Review<'a> {
        self.admission.get_or_init(|| {
            let is_invalid = !self.object.is_null() && self.is_invalid();
            self.review(self.object, is_invalid)
        })
    }

    /// What admission would say if the request had led to `object`, which validation passes.
    pub fn admission_if(&self, object: Value<'a>) -> Review<'a> {
        self.review(object, false)
    }

    /// The server never shows an invalid object to the validating phase.
    fn review(&self, object: Value<'a>, is_invalid: bool) -> Review<'a> {
        let mut review = self.mutating_phase.clone();
        if !is_invalid && self.request.is_sent(&self.server) {
            admission::validate(&self.server, &self.request, object, &mut review);
        }
        review
    }

    /// Makes this the response to an earlier request too, such as the deletion before a creation.
    pub fn follow(&mut self, earlier: &Self) {
        self.mutating_phase.extend(earlier.admission());
    }

    /// The verdict if the request had found `server` and led to `object`.
    pub fn verdict_if(&self, server: &ApiServer<'a>, object: Value<'a>) -> Verdict<'a> {
        let own = &self.server;
        let is_same = object.same(self.object)
            && (server.live.unwrap_or_default()).same(own.live.unwrap_or_default())
            && server.stored.same(own.stored);
        if is_same {
            return self.verdict().clone();
        }
        validate::object(server, self, object)
    }
}

//! A request that changes one object.

use super::ApiServer;
use super::patch::{Dialect, Patch};
use crate::model::value::Value;
use crate::model::{Identity, ObjectKey};
use crate::report::Apply;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub operation: Operation<'a>,
    pub id: Identity<'a>,
    pub user: &'a UserInfo<'a>,
    pub field_manager: &'a str,
    /// The manifest that the request was made from. It is null for a deletion.
    pub manifest: Value<'a>,
    /// The request has `fieldValidation=Strict`.
    pub is_strict: bool,
    /// The request also has the manifest in the last-applied annotation.
    pub writes_last_applied: bool,
    /// The real request has other values in place of some, so values cannot be validated.
    pub has_placeholders: bool,
    pub moment: Moment,
    /// For a pod that the deployer waits for, the manifest whose write it follows.
    pub follows: Option<&'a ObjectKey<'a>>,
}

/// When a request is made, which decides how it finds the deploy's other objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    BeforeDeploy,
    /// When the deployer writes or deletes the request's object.
    OwnWrite,
    /// A controller tries again until it succeeds, so it meets the cluster as the deploy leaves it.
    AfterDeploy,
}

#[derive(Clone, Copy)]
pub enum Operation<'a> {
    /// A POST of a new object, or a PUT over the live one.
    Store(Value<'a>),
    /// A strategic or a JSON merge patch. `None` is the empty patch.
    Patch(Dialect, Option<Patch<'a>>),
    /// A server-side apply of the manifest, with force.
    Apply,
    Delete,
}

/// Who makes a request.
pub struct UserInfo<'a> {
    pub username: Value<'a>,
    pub uid: Value<'a>,
    pub groups: Value<'a>,
}

/// No input says which user deploys.
const UNKNOWN_USER: UserInfo<'static> = UserInfo {
    username: Value::Unknown,
    uid: Value::Unknown,
    groups: Value::Unknown,
};

impl<'a> Request<'a> {
    pub fn new(operation: Operation<'a>, id: Identity<'a>) -> Self {
        Self {
            operation,
            id,
            user: &UNKNOWN_USER,
            field_manager: "",
            manifest: Value::Null,
            is_strict: false,
            writes_last_applied: false,
            has_placeholders: false,
            moment: Moment::OwnWrite,
            follows: None,
        }
    }

    /// No client sends an empty patch. With kubectl's annotation, a patch is empty only if the
    /// manifest is the one that was last applied.
    pub(super) fn is_sent(&self, server: &ApiServer<'a>) -> bool {
        !matches!(self.operation, Operation::Patch(_, None))
            || (self.writes_last_applied && server.last_applied != Some(self.manifest))
    }

    /// The object by which the request has its place in the deployer's order.
    pub(super) fn ordered_as(&self) -> ObjectKey<'a> {
        self.follows.copied().unwrap_or(self.id.key())
    }

    /// On which side the manifest is merged with the live object.
    pub fn apply(&self) -> Apply {
        match self.operation {
            Operation::Apply => Apply::Server,
            _ => Apply::Client,
        }
    }
}

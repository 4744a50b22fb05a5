//! An action as the HTTP request that the deployer would make.

use super::kubectl::client_side::with_last_applied;
use super::{Action, Applier, Plan};
use crate::model::value::{Arena, Value};

pub struct WriteRequest<'a> {
    pub method: &'static str,
    pub content_type: &'static str,
    pub body: Value<'a>,
    pub field_manager: &'a str,
    pub force: bool,
    pub is_strict: bool,
}

impl<'a> Plan<'a> {
    /// This is `None` where there is nothing that a dry run could try.
    pub fn request(
        &self,
        arena: &'a Arena,
        applier: &Applier<'a>,
        resource_version: Option<Value<'a>>,
    ) -> Option<WriteRequest<'a>> {
        const JSON: &str = "application/json";
        let (method, content_type, mut body) = match self.action {
            Action::LeaveOut | Action::Skip | Action::Recreate(_) => return None,
            Action::Create(object) => ("POST", JSON, object),
            Action::Replace(object) => {
                let object = object.with_path(arena, "metadata.resourceVersion", resource_version);
                ("PUT", JSON, object)
            }
            Action::Patch(dialect, None) => ("PATCH", dialect.content_type(), Value::EMPTY_MAP),
            Action::Patch(dialect, Some(patch)) => {
                ("PATCH", dialect.content_type(), patch.to_value(arena))
            }
            Action::Apply(_) => ("PATCH", "application/apply-patch+yaml", self.sent),
        };
        if self.writes_last_applied {
            body = with_last_applied(arena, body, self.sent);
        }
        Some(WriteRequest {
            method,
            content_type,
            body,
            field_manager: applier.name,
            // Conflicts are found offline, and a forced dry run still shows the result.
            force: matches!(self.action, Action::Apply(_)),
            is_strict: self.is_strict,
        })
    }
}

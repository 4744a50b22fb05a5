//! Sends a plan's requests to the model of the server.

use std::rc::Rc;

use super::kubectl::client_side;
use super::plan::ServerSide;
use super::{Action, Applier, DeployTarget, Plan};
use crate::apiserver::{ApiServer, Operation, Request, Response};
use crate::model::value::Value;
use crate::report::{Apply, Code, Diagnostic};

impl<'a> Plan<'a> {
    /// The server's response to the plan, or `None` if the plan sends nothing.
    pub fn response(
        &self,
        applier: &Applier<'a>,
        target: &DeployTarget<'a>,
    ) -> Option<&Rc<Response<'a>>> {
        if let Some(response) = self.response.get() {
            return Some(response);
        }
        let mut response = self.send(self.action, applier, target)?;
        if matches!(self.action, Action::Apply(apply) if apply.applies_first)
            && let Some(first) = self.response_before_takeover(applier, target)
        {
            response.merged.conflicts = first.merged.conflicts.clone();
        }
        Some(self.response.get_or_init(|| Rc::new(response)))
    }

    /// The object that the plan leaves in the cluster, or null.
    pub fn object(&self, applier: &Applier<'a>, target: &DeployTarget<'a>) -> Value<'a> {
        match self.response(applier, target) {
            Some(response) => response.object,
            None => target.server.live.unwrap_or_default(),
        }
    }

    /// Whether the server would refuse this write over the live object as invalid.
    pub(super) fn is_invalid_update(
        &self,
        applier: &Applier<'a>,
        target: &DeployTarget<'a>,
    ) -> bool {
        target.server.live.is_some()
            && (self.response(applier, target)).is_some_and(|response| response.is_invalid())
    }

    /// kubectl applies, and Flux makes its dry run, before they take fields over. This is `None` if
    /// nothing is taken over.
    pub(super) fn response_before_takeover(
        &self,
        applier: &Applier<'a>,
        target: &DeployTarget<'a>,
    ) -> Option<&Rc<Response<'a>>> {
        if let Some(response) = self.response_before_takeover.get() {
            return Some(response);
        }
        let takes_over = matches!(self.action, Action::Apply(it) if it.after_takeover.is_some());
        if !takes_over || target.server.managers.is_empty() {
            return None;
        }
        let response = self.send(Action::Apply(ServerSide::default()), applier, target)?;
        Some(
            self.response_before_takeover
                .get_or_init(|| Rc::new(response)),
        )
    }

    /// Before the takeover, a field that is still another manager's stays, and may clash with the
    /// field that takes its place.
    pub(super) fn refusal_before_takeover(
        &self,
        applier: &Applier<'a>,
        target: &DeployTarget<'a>,
    ) -> Option<Diagnostic> {
        let first = self.response_before_takeover(applier, target)?;
        let cause = first.verdict().first_error()?;
        if self.is_invalid_update(applier, target) {
            return None; // The predicted object has a refusal of its own.
        }
        let field = cause.field.as_deref().unwrap_or("the object");
        Some(Diagnostic::new(
            Code::DeployRefused,
            format!(
                "the apply is tried before kubectl's fields are taken over, and with those still \
                 in place the server refuses {field}"
            ),
            "Deploy once without this change, or remove the old field from the live object.",
        ))
    }

    /// What a dry run that knows nothing of the deployer's previous manifest or its takeover would
    /// store, where that differs. It keeps fields that the real deploy removes.
    pub fn without_removals(
        &self,
        applier: &Applier<'a>,
        target: &DeployTarget<'a>,
    ) -> Option<Value<'a>> {
        let server = &target.server;
        let plain = match self.action {
            Action::Apply(apply) if apply.after_takeover.is_some() || apply.cleaned.is_some() => {
                if let Some(first) = self.response_before_takeover(applier, target) {
                    return Some(first.object);
                }
                Action::Apply(ServerSide::default())
            }
            Action::Patch(..) | Action::Replace(_) if !self.writes_last_applied => {
                client_side::three_way(server, None, self.sent, server.live?).action
            }
            _ => return None,
        };
        Some(self.send(plain, applier, target)?.object)
    }

    /// The object that [`Self::repair`] would store.
    pub fn repaired(&self, applier: &Applier<'a>, target: &DeployTarget<'a>) -> Option<Value<'a>> {
        Some(self.send(self.repair?, applier, target)?.object)
    }

    /// Makes the requests of an action with this plan's manifest, and returns the last response.
    fn send(
        &self,
        action: Action<'a>,
        applier: &Applier<'a>,
        target: &DeployTarget<'a>,
    ) -> Option<Response<'a>> {
        let server = &target.server;
        let request = |operation| Request {
            field_manager: applier.name,
            manifest: self.sent,
            is_strict: self.is_strict,
            writes_last_applied: self.writes_last_applied,
            has_placeholders: self.has_placeholders,
            ..Request::new(operation, target.id)
        };
        Some(match action {
            Action::LeaveOut | Action::Skip => return None,
            Action::Create(object) | Action::Replace(object) => {
                server.handle(request(Operation::Store(object)))
            }
            Action::Patch(dialect, patch) => {
                server.handle(request(Operation::Patch(dialect, patch)))
            }
            Action::Apply(apply) => {
                let prepared = ApiServer {
                    managers: apply.after_takeover.unwrap_or(server.managers),
                    live: apply.cleaned.or(server.live),
                    ..*server
                };
                prepared.handle(request(Operation::Apply))
            }
            Action::Recreate(object) => {
                let deletion = server.handle(Request::new(Operation::Delete, target.id));
                let operation = match applier.apply {
                    Apply::Server => Operation::Apply,
                    Apply::Client => Operation::Store(object),
                };
                let mut creation = server.without_object().handle(request(operation));
                creation.follow(&deletion);
                creation
            }
        })
    }
}

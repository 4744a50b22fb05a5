//! What the deployer sends, and what the server makes of it. This runs beside a dry run too, as
//! evidence for the later stages.

use std::rc::Rc;

use super::resource_input::ResourceInput;
use crate::apiserver::Response;
use crate::deployer::{Action, Plan};
use crate::model::carry::carry_over;
use crate::model::value::Value;
use crate::report::Method;

/// Each object here is in the canonical form in which it is compared.
#[derive(Clone)]
pub struct Predicted<'a> {
    pub plan: Plan<'a>,
    /// What the model of the server answers, if the plan sends anything.
    pub response: Option<Rc<Response<'a>>>,
    /// The object that the plan leaves, before it is made canonical.
    pub stored: Value<'a>,
    pub live: Option<Value<'a>>,
    /// The object that the model predicts.
    pub offline: Value<'a>,
    /// The object that the dry run shows, or else `offline`.
    pub next: Value<'a>,
    /// Where `next` came from.
    pub method: Method,
}

pub fn predict<'a>(input: &ResourceInput<'a>) -> Predicted<'a> {
    let server = input.server();
    let (applier, target) = (&input.applier, &input.target);
    let plan = applier.plan(target);
    let response = plan.response(applier, target).cloned();
    let stored = plan.object(applier, target);
    let offline = input.canonical(stored);
    let (next, method) = match input.dry_run {
        Some(dry_run) if plan.action.can_be_tried() => {
            let whole = match plan.without_removals(applier, target) {
                Some(plain) => carry_over(server.arena, server.ty, dry_run, plain, stored),
                None => dry_run,
            };
            (input.canonical(whole), Method::DryRun)
        }
        _ => (offline, Method::Offline),
    };
    Predicted {
        plan,
        response,
        stored,
        live: server.live.map(|live| input.canonical(live)),
        offline,
        next,
        method,
    }
}

impl<'a> Predicted<'a> {
    /// `object` with each change that the offline prediction makes to live.
    pub fn with_offline_changes(&self, input: &ResourceInput<'a>, object: Value<'a>) -> Value<'a> {
        let server = input.server();
        match self.live {
            Some(live) => carry_over(server.arena, server.ty, object, live, self.offline),
            None => self.offline,
        }
    }

    pub fn is_recreation(&self) -> bool {
        matches!(self.plan.action, Action::Recreate(_))
    }
}

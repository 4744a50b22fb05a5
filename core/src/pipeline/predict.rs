//! What the deployer sends, and what the server makes of it. This runs beside a dry run too, as
//! evidence for the later stages.

use super::resource_input::ResourceInput;
use crate::apiserver::Written;
use crate::deployer::{Action, Plan};
use crate::model::carry::carry_over;
use crate::model::value::Value;
use crate::report::Method;

/// Each object here is spelt as it is compared.
#[derive(Clone)]
pub struct Predicted<'a> {
    pub plan: Plan<'a>,
    /// All that the model of the server says of the plan.
    pub written: Written<'a>,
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
    let plan = input.applier.plan(&input.target);
    let written = plan.action.carry_out(server);
    let offline = input.canonical(written.object);
    let (next, method) = match input.dry_run {
        Some(dry_run) if plan.action.can_be_tried() => {
            let whole = match plan.without_removals(server) {
                Some(plain) => carry_over(server.arena, server.ty, dry_run, plain, written.object),
                None => dry_run,
            };
            (input.canonical(whole), Method::DryRun)
        }
        _ => (offline, Method::Offline),
    };
    Predicted {
        plan,
        written,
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

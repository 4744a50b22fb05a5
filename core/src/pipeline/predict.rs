//! What the deployer sends, and what the server makes of it. This runs beside a dry run too, as
//! evidence for the later stages.

use super::case::Case;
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

pub fn predict<'a>(case: &Case<'a>) -> Predicted<'a> {
    let server = case.server();
    let plan = case.applier.plan(&case.subject);
    let written = plan.action.carry_out(server);
    let offline = case.canonical(written.object);
    let (next, method) = match case.dry_run {
        Some(dry_run) if plan.action.can_be_tried() => {
            let whole = match plan.without_removals(server) {
                Some(plain) => carry_over(server.arena, server.ty, dry_run, plain, written.object),
                None => dry_run,
            };
            (case.canonical(whole), Method::DryRun)
        }
        _ => (offline, Method::Offline),
    };
    Predicted {
        plan,
        written,
        live: server.live.map(|live| case.canonical(live)),
        offline,
        next,
        method,
    }
}

impl<'a> Predicted<'a> {
    /// `object` with each change that the offline prediction makes to live.
    pub fn with_offline_changes(&self, case: &Case<'a>, object: Value<'a>) -> Value<'a> {
        let server = case.server();
        match self.live {
            Some(live) => carry_over(server.arena, server.ty, object, live, self.offline),
            None => self.offline,
        }
    }

    pub fn is_recreation(&self) -> bool {
        matches!(self.plan.action, Action::Recreate(_))
    }
}

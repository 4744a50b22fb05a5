//! What the deployer sends, and what the server makes of it. This runs beside a dry run too, as
//! evidence for the later stages.

use super::case::Case;
use crate::apiserver::Written;
use crate::deployer::Plan;
use crate::model::carry::carry_over;
use crate::model::value::Value;

/// Each object here is spelt as it is compared.
pub struct Predicted<'a> {
    pub plan: Plan<'a>,
    /// All that the model of the server says of the plan.
    pub written: Written<'a>,
    pub live: Option<Value<'a>>,
    /// The object that the model predicts.
    pub offline: Value<'a>,
    /// The object that the dry run shows, or else `offline`.
    pub next: Value<'a>,
}

pub fn predict<'a>(case: &Case<'a>) -> Predicted<'a> {
    let server = case.server();
    let plan = case.applier.plan(&case.subject);
    let outcome = plan.carry_out(server);
    let offline = case.canonical(outcome.written.object);
    let next = match (case.dry_run, outcome.without_takeover) {
        (None, _) => offline,
        (Some(dry_run), None) => case.canonical(dry_run),
        // A dry run cannot take fields over first, so it keeps some that the real apply deletes.
        (Some(dry_run), Some(without_takeover)) => case.canonical(carry_over(
            server.arena,
            server.ty,
            dry_run,
            without_takeover,
            outcome.written.object,
        )),
    };
    Predicted {
        plan,
        written: outcome.written,
        live: server.live.map(|live| case.canonical(live)),
        offline,
        next,
    }
}

//! The tools that deploy manifests: what each sends to the API server for an object.

mod applier;
pub mod argocd;
mod flux;
mod hand_tools;
mod kubectl;
mod plan;
mod tracking;

pub use self::applier::Applier;
pub use self::hand_tools::HandTools;
pub use self::plan::{Action, Plan, WriteRequest};
use crate::apiserver::ApiServer;
use crate::model::value::Value;

/// One manifest, without status and bookkeeping, and the server that it goes to.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub server: ApiServer<'a>,
    pub desired: Value<'a>,
}

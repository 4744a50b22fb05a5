//! What applying Kubernetes manifests will change in a cluster, and why.
//!
//! Start with [`Differ`]. `docs/architecture.md` describes the modules.

// Each module uses only those that are named above it.

mod error;
pub mod limits;
mod parallel;
mod sort;

#[macro_use]
mod report;

mod model;

mod gate;
pub mod render;

mod cel;

mod apiserver;
mod input;

mod rules;

mod deployer;

mod options;

mod cluster;
mod pipeline;

mod differ;

#[doc(hidden)]
pub mod ffi;

pub use cluster::{Purpose, Reply, Request, Target};
pub use differ::{Differ, Session, Slot, load};
pub use error::{Error, OptionsError};
pub use gate::Match;
pub use input::{Deploy, Input};
pub use options::{ApplyMode, DeployerMode, Options};
pub use report::{
    ALLOCATED, AnyCode, Apply, Cause, Change, Code, Conflict, Deployer, Diagnostic, Effect,
    EffectCode, FORMAT_VERSION, InnerChange, Method, Op, Position, Range, Report, Resource,
    Severity, SourceChange, SourceField, SourceUser, Status, Topic, Unchecked,
};
pub use rules::{KnownTypeField, Rule};

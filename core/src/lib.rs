//! What applying Kubernetes manifests will change in a cluster, and why.
#![allow(dead_code, unused_imports)]

#[macro_use]
mod words;

mod code;
mod error;
mod input;
pub mod limits;
mod options;
pub mod render;
mod report;

pub use code::Code;
pub use error::Error;
pub use input::Input;
#[doc(hidden)]
pub use input::Tape;
pub use options::{ApplyMode, KnownTypeField, Options, Rule};
pub use report::{
    ALLOCATED, Apply, Cause, Change, Conflict, Diagnostic, FORMAT_VERSION, Method, Op, Position, Range, Report,
    Resource, Severity, Status,
};

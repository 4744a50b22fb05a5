//! What applying Kubernetes manifests will change in a cluster, and why.

#[macro_use]
mod words;

mod align;
mod cluster;
mod code;
mod compare;
mod config;
mod differ;
mod error;
mod explain;
mod input;
mod keep;
pub mod limits;
mod mask;
mod options;
mod ownership;
mod pair;
mod path;
mod pipeline;
mod predict;
mod read;
pub mod render;
mod report;
mod schema;
mod select;
mod sort;
mod stored;
mod value;

pub use cluster::{Purpose, Reply, Request, Target};
pub use code::Code;
pub use differ::{Differ, load};
#[doc(hidden)]
pub use differ::{model_type, read_values};
pub use error::Error;
pub use input::Input;
#[doc(hidden)]
pub use input::{Tape, decode};
pub use options::{ApplyMode, KnownTypeField, Options, Rule};
pub use report::{
    ALLOCATED, Apply, Cause, Change, Conflict, Diagnostic, FORMAT_VERSION, Method, Op, Position,
    Range, Report, Resource, Severity, Status,
};
#[doc(hidden)]
pub use stored::diff_stored;

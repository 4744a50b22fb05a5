//! What only the bindings and the command use. None of it is part of the documented interface, and
//! any release may change it.

pub use crate::cluster::{Attempt, Driver, NextStep};
pub use crate::differ::ClusterDiff;

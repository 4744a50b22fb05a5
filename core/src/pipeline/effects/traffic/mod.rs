//! Who can reach the pods: `unreachable`, `exposes` and `isolates`.

pub mod endpoints;
pub mod exposure;
mod flows;
pub mod namespaces;
mod pod_sets;
pub mod policies;
mod routes;
mod spans;

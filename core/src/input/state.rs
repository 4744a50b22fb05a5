//! The cluster state, read but not yet laid under the deploy.

use super::Deploy;
use super::read::{Contents, Role, read};
use crate::model::value::Arena;

/// The state as the user gave it, or as it was read from a cluster.
#[derive(Default)]
pub struct StateInput<'a> {
    pub contents: Contents<'a>,
    /// The lists that the cluster did not give, such as `secrets in shop`.
    pub unread: Vec<&'a str>,
}

impl<'a> StateInput<'a> {
    pub fn given(arena: &'a Arena, deploy: &'a Deploy<'a>) -> Option<Self> {
        Some(Self {
            contents: read(arena, deploy.cluster_state.as_ref()?, Role::ClusterState),
            unread: Vec::new(),
        })
    }
}

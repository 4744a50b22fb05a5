//! The methods of a policy's `authorizer`. They are declared, but only a cluster can answer them.

use super::Library;
use crate::cel::Failure;

pub const LIBRARY: Library = Library {
    since: 0,
    functions: ".path .group .serviceAccount .resource .subresource .namespace .name .fieldSelector \
                .labelSelector .check .allowed .reason .errored .error",
    call: |_, _, _| Err(Failure::Unknown),
};

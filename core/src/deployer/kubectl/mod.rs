//! kubectl, and the client-side apply that other tools take from it.

pub mod client_side;
mod go_sort;
mod three_way;

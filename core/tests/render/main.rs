//! Renderings of reports that are written out here, so that each test shows its whole input.
#![allow(clippy::unwrap_used, clippy::indexing_slicing)]

mod details;
mod plan;
mod support;
mod unified;
mod view;

//! What the tests, the benchmark and the fuzz targets share.

pub mod edits;
pub mod fixtures;
pub mod fuzz;
pub mod limits;

//! The module of `kubedelta/element`. It exports only the functions of a report, so the linker leaves
//! the engine out.

mod output;
mod render;

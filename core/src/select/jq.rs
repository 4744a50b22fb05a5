//! jq path expressions.

use super::Failure;
use crate::value::{Arena, Value};

pub struct Program;

impl Program {
    pub fn new(_: &str) -> Result<Self, Failure> {
        Err(Failure::new("needs jq, which this build lacks", "Use jsonPointers or paths."))
    }

    pub fn paths<'a>(&self, _: &'a Arena, _: Value<'a>, _: bool) -> Result<&'a [Value<'a>], Failure> {
        Ok(&[])
    }
}

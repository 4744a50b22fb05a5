//! A session, whose other half is `npm/src/session.ts`.

use kubedelta::ffi;
use wasm_bindgen::prelude::*;

use crate::input::Input;
use crate::memory::make_room;
use crate::output::{ThrownError, to_json};
use crate::{Differ, read_replies};

#[wasm_bindgen]
pub struct Session(kubedelta::Session);

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    pub fn new(differ: &Differ, default_namespace: Option<String>) -> Self {
        let session = differ.0.session();
        Self(match default_namespace {
            Some(namespace) => session.with_default_namespace(namespace),
            None => session,
        })
    }

    pub fn set(&mut self, slot: &str, name: &str, input: Input) -> Result<(), ThrownError> {
        make_room(input.bytes);
        Ok(self.0.set(slot.parse()?, name, input.parts)?)
    }

    pub fn splice(
        &mut self,
        slot: &str,
        name: &str,
        start: usize,
        end: usize,
        text: &str,
    ) -> Result<bool, ThrownError> {
        Ok(ffi::splice(
            &mut self.0,
            slot.parse()?,
            name,
            start..end,
            text,
        ))
    }

    pub fn delete(&mut self, slot: &str, name: &str) -> Result<bool, ThrownError> {
        Ok(self.0.delete(slot.parse()?, name))
    }

    #[wasm_bindgen(js_name = setReplies)]
    pub fn set_replies(&mut self, replies: JsValue) -> Result<(), ThrownError> {
        let replies = (!replies.is_null()).then(|| read_replies(replies));
        self.0.set_replies(replies.transpose()?);
        Ok(())
    }

    pub fn requests(&mut self, dry_run: bool) -> Result<String, ThrownError> {
        to_json(&self.0.requests(dry_run))
    }

    /// The report and its withheld manifests, less the objects that JavaScript has from the last
    /// report, and where those are.
    pub fn diff(&mut self) -> Result<String, ThrownError> {
        self.0.diff();
        let reused = self.0.reused().to_vec();
        ffi::without_reused_objects(&mut self.0, |report| {
            let resources = report.resources.iter();
            let withheld: Vec<_> = resources.map(ffi::withheld_manifest).collect();
            to_json(&(report, withheld, reused))
        })
    }
}

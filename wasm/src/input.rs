//! The arguments of a call, as JavaScript builds them up.

use kubedelta::ffi::{self, Tape};
use wasm_bindgen::prelude::*;

use crate::memory::make_room;

/// The inputs of one diff. An input that is absent differs from one that is empty.
#[wasm_bindgen]
pub struct Deploy(pub(crate) kubedelta::Deploy<'static>);

#[wasm_bindgen]
impl Deploy {
    #[wasm_bindgen(constructor)]
    pub fn new(
        desired: Input,
        live: Option<Input>,
        dry_run: Option<Input>,
        previous: Option<Input>,
        cluster_state: Option<Input>,
        default_namespace: Option<String>,
    ) -> Self {
        let others = [&live, &dry_run, &previous, &cluster_state]
            .into_iter()
            .flatten();
        make_room(others.fold(desired.bytes, |sum, it| sum.saturating_add(it.bytes)));
        let mut deploy = kubedelta::Deploy::new(desired.parts);
        if let Some(live) = live {
            deploy = deploy.with_live(live.parts);
        }
        if let Some(dry_run) = dry_run {
            deploy = deploy.with_dry_run(dry_run.parts);
        }
        if let Some(previous) = previous {
            deploy = deploy.with_previous(previous.parts);
        }
        if let Some(state) = cluster_state {
            deploy = deploy.with_cluster_state(state.parts);
        }
        if let Some(namespace) = default_namespace {
            deploy = deploy.with_default_namespace(namespace);
        }
        Self(deploy)
    }
}

/// One input, to which JavaScript adds its texts and objects in order.
#[wasm_bindgen]
#[derive(Default)]
pub struct Input {
    pub(crate) parts: kubedelta::Input<'static>,
    pub(crate) bytes: usize,
}

#[wasm_bindgen]
impl Input {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// The text comes encoded, since wasm-bindgen would copy a string one character at a time.
    pub fn text(&mut self, source: Option<String>, utf8: Vec<u8>) {
        self.bytes += utf8.len();
        match String::from_utf8(utf8) {
            Ok(text) => self.parts.push_text(source.as_deref(), text),
            Err(error) => self.unreadable(source, error.to_string()),
        }
    }

    pub fn unreadable(&mut self, source: Option<String>, problem: String) {
        self.parts.push_unreadable(source.as_deref(), problem);
    }

    /// Adds a value as its tokens, and the text of its strings and numbers end to end.
    pub fn value(&mut self, tokens: Vec<u32>, utf8: Vec<u8>) {
        self.bytes += utf8.len();
        match String::from_utf8(utf8) {
            Ok(text) => ffi::push_tape(&mut self.parts, Tape::from_parts(tokens, text)),
            Err(error) => self.unreadable(None, error.to_string()),
        }
    }
}

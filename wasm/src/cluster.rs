//! The core's cluster driver, whose requests `npm/src/cluster.ts` sends. All times are in
//! milliseconds, and `receive` returns how long to sleep if the request is to be sent again.

use std::time::Duration;

use js_sys::Function;
use kubedelta::ffi::{self, Attempt, NextStep};
use kubedelta::{Error, Reply, Request};
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use crate::input::Deploy;
use crate::output::{ThrownError, to_json};
use crate::{Differ, report_to_json};

#[wasm_bindgen]
pub struct ClusterDiff(ffi::ClusterDiff);

#[wasm_bindgen]
impl ClusterDiff {
    #[wasm_bindgen(constructor)]
    pub fn new(differ: &Differ, deploy: Deploy, dry_run: bool, retry_timeout: f64) -> Self {
        let timeout = duration(retry_timeout);
        Self(ffi::ClusterDiff::new(
            &differ.0, &deploy.0, dry_run, timeout,
        ))
    }

    #[wasm_bindgen(js_name = nextRound)]
    pub fn next_round(&mut self) -> Result<String, ThrownError> {
        to_json(&self.0.next_round()?)
    }

    pub fn receive(
        &mut self,
        position: usize,
        attempt: JsValue,
        elapsed: f64,
    ) -> Result<Option<f64>, ThrownError> {
        let delay = self
            .0
            .receive(position, read_attempt(attempt)?, duration(elapsed))?;
        Ok(delay.map(milliseconds))
    }

    pub fn report(&mut self, take_batch: &Function) -> Result<String, JsValue> {
        report_to_json(self.0.report(), take_batch)
    }
}

/// Drives one round of a host that has its own loop, and so keeps the replies itself.
#[wasm_bindgen]
pub struct Driver(ffi::Driver);

#[wasm_bindgen]
impl Driver {
    #[wasm_bindgen(constructor)]
    pub fn new(requests: JsValue, retry_timeout: f64) -> Result<Self, ThrownError> {
        let requests: Vec<Request> =
            read(requests, "each request must be one that `requests` gave")?;
        let mut driver = ffi::Driver::new(duration(retry_timeout));
        driver.start_round(&requests)?;
        Ok(Self(driver))
    }

    pub fn receive(
        &mut self,
        position: usize,
        attempt: JsValue,
        elapsed: f64,
    ) -> Result<Option<f64>, ThrownError> {
        match self
            .0
            .receive(position, read_attempt(attempt)?, duration(elapsed))?
        {
            NextStep::Retry(delay) => Ok(Some(milliseconds(delay))),
            NextStep::Done(_) => Ok(None),
        }
    }
}

fn duration(milliseconds: f64) -> Duration {
    Duration::from_millis(milliseconds as u64)
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

pub fn read_replies(replies: JsValue) -> Result<Vec<Reply>, Error> {
    read(
        replies,
        "each reply must be its request with a status, a text body and warnings",
    )
}

fn read_attempt(attempt: JsValue) -> Result<Attempt, Error> {
    read(
        attempt,
        "`send` must give a status, a text body and warnings",
    )
}

/// These cross as JavaScript objects. Their bodies are JSON already, and sending them as JSON would
/// escape each a second time.
fn read<T: DeserializeOwned>(value: JsValue, rule: &str) -> Result<T, Error> {
    serde_wasm_bindgen::from_value(value).map_err(|error| {
        // serde quotes a value of the wrong type, and a body may be a Secret.
        let error = error.to_string();
        Error::Input(match error.rsplit_once(", expected ") {
            Some((_, expected)) => format!("{rule}: expected {expected}"),
            None => format!("{rule}: {error}"),
        })
    })
}

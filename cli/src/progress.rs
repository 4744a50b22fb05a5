//! A sign of life on standard error. Short work shows nothing.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

enum Event {
    /// A task with so many steps, or 0 where they cannot be counted.
    Begin(&'static str, usize),
    Advance(usize),
    Stop,
}

/// Clears its line when dropped.
pub struct Progress {
    events: Sender<Event>,
    display: Option<JoinHandle<()>>,
}

impl Progress {
    pub fn start() -> Self {
        let (events, received) = mpsc::channel();
        Self {
            events,
            display: Some(thread::spawn(move || display(&received))),
        }
    }

    pub fn begin(&self, task: &'static str, steps: usize) {
        let _ = self.events.send(Event::Begin(task, steps));
    }

    pub fn advance(&self, steps: usize) {
        let _ = self.events.send(Event::Advance(steps));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let _ = self.events.send(Event::Stop);
        let _ = self.display.take().map(JoinHandle::join);
    }
}

/// A terminal gets one line that is rewritten. A log gets a new line now and then.
fn display(events: &mpsc::Receiver<Event>) {
    let is_terminal = io::stderr().is_terminal();
    let interval = Duration::from_secs(if is_terminal { 1 } else { 5 });
    let started = Instant::now();
    let (mut task, mut done, mut steps) = ("starting", 0, 0);
    let (mut due, mut width) = (started + interval, 0);
    loop {
        match events.recv_timeout(due.saturating_duration_since(Instant::now())) {
            Ok(Event::Begin(next, count)) => (task, done, steps) = (next, 0, count),
            Ok(Event::Advance(count)) => done += count,
            Ok(Event::Stop) | Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {
                due = Instant::now() + interval;
                let count = if steps > 0 {
                    format!(", {done} of {steps}")
                } else {
                    String::new()
                };
                let line = format!(
                    "kubedelta: {task}{count} ({} s)",
                    started.elapsed().as_secs()
                );
                let _ = if is_terminal {
                    write!(io::stderr(), "\r{line:width$}")
                } else {
                    writeln!(io::stderr(), "{line}")
                };
                width = width.max(line.len());
            }
        }
    }
    if is_terminal && width > 0 {
        let _ = write!(io::stderr(), "\r{:width$}\r", "");
    }
}

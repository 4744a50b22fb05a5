//! Progress messages on standard error. Short work shows nothing.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const TERMINAL_INTERVAL: Duration = Duration::from_secs(1);
const LOG_INTERVAL: Duration = Duration::from_secs(5);

struct Task {
    name: &'static str,
    done: usize,
    /// `None` where the steps cannot be counted.
    steps: Option<usize>,
}

impl Task {
    fn new(name: &'static str, steps: Option<usize>) -> Self {
        Self {
            name,
            done: 0,
            steps,
        }
    }

    fn line(&self, elapsed: Duration) -> String {
        let Self { name, done, steps } = self;
        let seconds = elapsed.as_secs();
        match steps {
            Some(steps) => format!("kubedelta: {name}, {done} of {steps} ({seconds} s)"),
            None => format!("kubedelta: {name} ({seconds} s)"),
        }
    }
}

enum Event {
    Begin(Task),
    Advance,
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

    pub fn begin(&self, task: &'static str) {
        self.tell(Event::Begin(Task::new(task, None)));
    }

    pub fn begin_counting(&self, task: &'static str, steps: usize) {
        self.tell(Event::Begin(Task::new(task, Some(steps))));
    }

    pub fn advance(&self) {
        self.tell(Event::Advance);
    }

    /// The work goes on even if its display has stopped.
    fn tell(&self, event: Event) {
        let _ = self.events.send(event);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.tell(Event::Stop);
        if let Some(display) = self.display.take() {
            let _ = display.join();
        }
    }
}

/// A terminal gets one line that is rewritten. A log gets a new line now and then.
fn display(events: &Receiver<Event>) {
    let is_terminal = io::stderr().is_terminal();
    let interval = if is_terminal {
        TERMINAL_INTERVAL
    } else {
        LOG_INTERVAL
    };
    let started = Instant::now();
    let mut task = Task::new("starting", None);
    let mut next_line_due = started + interval;
    let mut width = 0;
    loop {
        match events.recv_timeout(next_line_due.saturating_duration_since(Instant::now())) {
            Ok(Event::Begin(next)) => task = next,
            Ok(Event::Advance) => task.done += 1,
            Ok(Event::Stop) | Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {
                next_line_due = Instant::now() + interval;
                let line = task.line(started.elapsed());
                width = width.max(line.len());
                let _ = if is_terminal {
                    write!(io::stderr(), "\r{line:width$}")
                } else {
                    writeln!(io::stderr(), "{line}")
                };
            }
        }
    }
    if is_terminal && width > 0 {
        let _ = write!(io::stderr(), "\r{:width$}\r", "");
    }
}

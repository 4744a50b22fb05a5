//! Passes on what Helm and kustomize write to standard error, less any secret values in it.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::thread;

use kubedelta::MessageFilter;

use crate::process;

/// A short line that has not ended may be a login prompt, which must not wait for more.
const LONGEST_PROMPT: usize = 512;

/// Runs a program to its end. Warnings and prompts are passed on as they come. Its account of a
/// failure is kept as the output's `stderr`, so that the caller can learn more before it is shown.
pub fn run(
    command: &mut Command,
    folder: Option<&Path>,
    filter: Option<&MessageFilter>,
) -> io::Result<Output> {
    let Some(filter) = filter else {
        return process::run(command, folder);
    };
    let (reader, writer) = io::pipe()?;
    thread::scope(|scope| {
        let relay = scope.spawn(|| pass_on(reader, filter));
        let output = process::run(command.stderr(writer), folder);
        // The command holds the pipe open for as long as it has it.
        command.stderr(Stdio::null());
        let stderr = relay
            .join()
            .map_err(|_| io::Error::other("a message was lost"))??;
        Ok(Output { stderr, ..output? })
    })
}

/// Gives all from the first line that reports an error.
fn pass_on(mut reader: impl Read, filter: &MessageFilter) -> io::Result<Vec<u8>> {
    let mut pending = Vec::new();
    let mut buffer = vec![0; 64 << 10];
    loop {
        let count = reader.read(&mut buffer)?;
        if count == 0 {
            return Ok(pending);
        }
        pending.extend(buffer.iter().take(count));
        let lines = pending.split_inclusive(|byte| *byte == b'\n');
        let warnings = lines.take_while(|line| !is_error(line));
        let length: usize = warnings.map(<[u8]>::len).sum();
        if length < pending.len() {
            let mut failure = pending.split_off(length);
            show(&pending, filter);
            reader.read_to_end(&mut failure)?;
            return Ok(failure);
        }
        if pending.ends_with(b"\n") || pending.len() <= LONGEST_PROMPT {
            show(&std::mem::take(&mut pending), filter);
        }
    }
}

fn is_error(line: &[u8]) -> bool {
    line.starts_with(b"Error: ") || line.starts_with(b"error: ")
}

pub fn show(message: &[u8], filter: &MessageFilter) {
    let scrubbed = filter.scrub(&String::from_utf8_lossy(message));
    // There is nowhere else to say that standard error is closed.
    let _ = io::stderr().write_all(scrubbed.as_bytes());
}

//! Passes on what Helm, kustomize and other renderers write to standard error, less any secret values in it.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::thread;

use kubedelta::ffi::escape_controls;
use kubedelta::ffi::program_message;

use crate::process;

/// A short line that has not ended may be a login prompt, which must not wait for more.
const LONGEST_PROMPT: usize = 512;

/// Runs a program to its end. Warnings and prompts are passed on as they come. Its error message is
/// returned as the output's `stderr`, for the caller to show. If it `reveals_secrets`, all is
/// passed on as it is.
pub fn run(
    command: &mut Command,
    folder: Option<&Path>,
    reveals_secrets: bool,
) -> io::Result<Output> {
    if reveals_secrets {
        return process::run(command, folder);
    }
    let (reader, writer) = io::pipe()?;
    thread::scope(|scope| {
        let relay = scope.spawn(|| pass_on(reader));
        let output = process::run(command.stderr(writer), folder);
        // The command holds the pipe open for as long as it has it.
        command.stderr(Stdio::null());
        let stderr = relay
            .join()
            .map_err(|_| io::Error::other("a message was lost"))??;
        Ok(Output { stderr, ..output? })
    })
}

/// Forwards warnings, and returns everything from the first line that reports an error.
fn pass_on(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut pending = Vec::new();
    let mut buffer = vec![0; 64 << 10];
    loop {
        let count = reader.read(&mut buffer)?;
        if count == 0 {
            // Nothing here was an error, so it is the end of a warning.
            show(&pending, program_message);
            return Ok(Vec::new());
        }
        pending.extend(buffer.iter().take(count));
        let lines = pending.split_inclusive(|byte| *byte == b'\n');
        let warnings = lines.take_while(|line| !is_error(line));
        let length: usize = warnings.map(<[u8]>::len).sum();
        if length < pending.len() {
            let mut failure = pending.split_off(length);
            show(&pending, program_message);
            reader.read_to_end(&mut failure)?;
            return Ok(failure);
        }
        if pending.ends_with(b"\n") || pending.len() <= LONGEST_PROMPT {
            show(&std::mem::take(&mut pending), program_message);
        }
    }
}

fn is_error(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line);
    // helmfile and others quote Helm's error within a message of their own.
    line.contains("Error: ") || line.starts_with("error: ") || line.contains("execution error at ")
}

/// `clean` takes the secret values out of a message.
pub fn show(message: &[u8], clean: fn(&str) -> String) {
    let cleaned = clean(&String::from_utf8_lossy(message));
    let lines: Vec<_> = cleaned.split('\n').map(escape_controls).collect();
    // There is nowhere else to say that standard error is closed.
    let _ = io::stderr().write_all(lines.join("\n").as_bytes());
}

//! Files, folders and standard input.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use kubedelta::Input;
use kubedelta::limits::MAX_TEXT_BYTES;
use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};

use crate::Trouble;

/// A name for messages, and the bytes or why there are none.
type File = (String, io::Result<Vec<u8>>);

#[derive(Default)]
pub struct Files {
    has_read_stdin: bool,
}

impl Files {
    /// A file that cannot be read becomes an error in the report, beside the results of the others.
    pub fn input(&mut self, paths: &[PathBuf]) -> Result<Input<'static>, Trouble> {
        Ok(input_of(self.read(paths)?))
    }

    /// Files as the options `schemas` and `config` take them.
    pub fn documents(&mut self, paths: &[PathBuf]) -> Result<Vec<Value>, Trouble> {
        let document = |(source, bytes): File| {
            let bytes = bytes.map_err(|error| format!("{source}: {}", unreadable(&error)))?;
            let text = kubedelta::decode(&bytes).map_err(|error| format!("{source}: {error}"))?;
            Ok(json!({"source": source, "text": text}))
        };
        self.read(paths)?.map(document).collect()
    }

    fn read<'a>(
        &mut self,
        paths: &'a [PathBuf],
    ) -> Result<impl Iterator<Item = File> + use<'a>, Trouble> {
        for _ in paths.iter().filter(|path| is_stdin(path)) {
            if std::mem::replace(&mut self.has_read_stdin, true) {
                return Err(
                    "standard input (-) can be read only once; save one of the inputs to a file"
                        .into(),
                );
            }
        }
        Ok(paths.iter().flat_map(|path| {
            let stdin = is_stdin(path).then(|| ("<stdin>".into(), read_bounded(io::stdin())));
            let files = (!is_stdin(path)).then(|| walk(path, is_manifest));
            stdin.into_iter().chain(files.into_iter().flatten())
        }))
    }
}

/// For the folders of `kubectl diff`, whose files have no extension.
pub fn every_file(folder: &Path) -> Input<'static> {
    input_of(walk(folder, |_| true))
}

fn input_of(files: impl Iterator<Item = File>) -> Input<'static> {
    let mut input = Input::new();
    for (source, bytes) in files {
        match bytes {
            Ok(bytes) => input.push_bytes(Some(&source), &bytes),
            Err(error) => input.push_unreadable(Some(&source), unreadable(&error)),
        }
    }
    input
}

fn unreadable(error: &io::Error) -> String {
    format!("cannot be read: {error}")
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|found| {
        ["yaml", "yml", "json"]
            .iter()
            .any(|known| found.eq_ignore_ascii_case(known))
    })
}

/// The path itself if it is no folder. Else the wanted files at every depth, in order of name, less what is hidden.
fn walk(root: &Path, wanted: fn(&Path) -> bool) -> impl Iterator<Item = File> {
    let is_visible = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = WalkDir::new(root)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible);
    entries.filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_dir() || (entry.depth() > 0 && !wanted(entry.path())) => {
            None
        }
        Ok(entry) => Some((
            entry.path().display().to_string(),
            std::fs::File::open(entry.path()).and_then(read_bounded),
        )),
        Err(error) => {
            let source = error.path().unwrap_or(root).display().to_string();
            let looped = || io::Error::other("it links to a folder that contains it");
            Some((source, Err(error.into_io_error().unwrap_or_else(looped))))
        }
    })
}

/// One byte past the limit is enough for the core to refuse the text.
fn read_bounded(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take(MAX_TEXT_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

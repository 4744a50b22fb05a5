//! Files, folders and standard input.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use kubedelta::Input;
use kubedelta::ffi::{decode, push_file, too_long};
use kubedelta::limits::MAX_TEXT_BYTES;
use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};

use crate::Trouble;

const FIRST_READ_BYTES: usize = 64 << 10;
const MANIFEST_EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
pub const KUSTOMIZATION_NAMES: [&str; 3] =
    ["kustomization.yaml", "kustomization.yml", "Kustomization"];

struct File {
    /// Its name in messages.
    source: String,
    /// Its bytes, or why there are none.
    content: io::Result<Vec<u8>>,
}

impl File {
    fn new(path: &Path, content: io::Result<Vec<u8>>) -> Self {
        let source = path.display().to_string();
        Self { source, content }
    }

    fn is_blank(&self) -> bool {
        let content = self.content.as_ref();
        content.is_ok_and(|bytes| bytes.trim_ascii().is_empty())
    }

    /// A file that cannot be read becomes an error in the report, beside the others' results.
    fn add_to(self, input: &mut Input) {
        let source = Some(self.source.as_str());
        match self.content {
            Ok(bytes) => push_file(input, source, bytes),
            Err(error) => input.push_unreadable(source, format!("cannot be read: {error}")),
        }
    }
}

/// Reads the paths on a command line, of which only one may be standard input.
#[derive(Default)]
pub struct Files {
    has_read_stdin: bool,
}

impl Files {
    pub fn input(&mut self, paths: &[PathBuf]) -> Result<Input<'static>, Trouble> {
        let mut input = Input::new();
        for path in paths {
            self.add(path, &mut input)?;
        }
        Ok(input)
    }

    pub fn add(&mut self, path: &Path, input: &mut Input) -> Result<(), Trouble> {
        for file in self.read(path)? {
            file.add_to(input);
        }
        Ok(())
    }

    /// As [`Self::add`], but a path that holds no object becomes an error in the report. The core
    /// sees only whether all paths together are empty.
    pub fn add_unless_empty(&mut self, path: &Path, input: &mut Input) -> Result<(), Trouble> {
        let mut is_empty = true;
        for file in self.read(path)? {
            let mut alone = Input::new();
            if let (true, Ok(bytes)) = (is_empty, &file.content) {
                alone.push_bytes(None, bytes);
                is_empty = kubedelta::load(alone).is_ok_and(|objects| objects.is_empty());
            }
            is_empty &= file.content.is_ok();
            file.add_to(input);
        }
        if is_empty {
            let problem = "it is empty; if that is intended, add --allow-empty";
            input.push_unreadable(Some(&path.display().to_string()), problem);
        }
        Ok(())
    }

    /// Files as the options `schemas` and `config` take them.
    pub fn documents(&mut self, paths: &[PathBuf]) -> Result<Vec<Value>, Trouble> {
        let mut documents = Vec::new();
        for path in paths {
            let count_before = documents.len();
            for File { source, content } in self.read(path)? {
                let bytes = content.map_err(|why| format!("{source}: cannot be read: {why}"))?;
                let text = decode(&bytes).map_err(|why| format!("{source}: {why}"))?;
                documents.push(json!({"source": source, "text": text}));
            }
            // A folder with no files counts as an empty file.
            if documents.len() == count_before {
                documents.push(json!({"source": path.display().to_string(), "text": ""}));
            }
        }
        Ok(documents)
    }

    fn read(&mut self, path: &Path) -> Result<Box<dyn Iterator<Item = File>>, Trouble> {
        if path.as_os_str() != "-" {
            // An empty file in a folder is no sign that a command has failed.
            let is_folder = path.is_dir();
            let files = walk(path, is_manifest);
            return Ok(Box::new(
                files.filter(move |file| !is_folder || !file.is_blank()),
            ));
        }
        if self.has_read_stdin {
            return Err(
                "standard input (-) can be read only once; save one of the inputs to a file".into(),
            );
        }
        self.has_read_stdin = true;
        let stdin = File::new(Path::new("<stdin>"), read_bounded(io::stdin()));
        Ok(Box::new(std::iter::once(stdin)))
    }
}

/// The manifests in a file or folder of the base revision, each under the name that `name` gives.
pub fn add_renamed(path: &Path, name: impl Fn(&Path) -> String, input: &mut Input) {
    for mut file in walk(path, is_manifest).filter(|file| !file.is_blank()) {
        file.source = name(Path::new(&file.source));
        file.add_to(input);
    }
}

/// The files that a path gives as manifests.
pub fn manifests_in(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let files = walk(path, is_manifest).filter(|file| !file.is_blank());
    files.map(|file| file.source.into())
}

/// Whether a path is missing, or is a folder without manifests. Git keeps no empty folder, but a
/// checkout may.
pub fn is_absent(path: &Path) -> bool {
    let is_empty_folder = || path.is_dir() && walk(path, is_manifest).next().is_none();
    is_missing(path) || (is_empty_folder() && !is_kustomization(path))
}

/// A link that leads nowhere is not missing: reading it must fail.
pub fn is_missing(path: &Path) -> bool {
    // Without a trailing slash, which would follow the link.
    let path: PathBuf = path.components().collect();
    let metadata = path.symlink_metadata();
    metadata.is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

/// For the folders of `kubectl diff`, whose files have no extension.
pub fn every_file(folder: &Path) -> Input<'static> {
    let mut input = Input::new();
    for file in walk(folder, |_| true) {
        file.add_to(&mut input);
    }
    input
}

pub fn is_kustomization(folder: &Path) -> bool {
    let mut names = KUSTOMIZATION_NAMES.iter();
    names.any(|name| folder.join(name).is_file())
}

pub fn is_manifest(path: &Path) -> bool {
    let Some(extension) = path.extension() else {
        return false;
    };
    let mut known = MANIFEST_EXTENSIONS.iter();
    known.any(|known| extension.eq_ignore_ascii_case(known))
}

fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// The path itself if it is no folder. Else the wanted files at every depth, in order of name and
/// less what is hidden. Each is read when its turn comes.
fn walk(root: &Path, is_wanted: fn(&Path) -> bool) -> impl Iterator<Item = File> + use<> {
    let root = root.to_owned();
    let entries = WalkDir::new(&root).follow_links(true).sort_by_file_name();
    let visible = entries.into_iter().filter_entry(|entry| !is_hidden(entry));
    visible.filter_map(move |entry| match entry {
        Ok(entry) => read_entry(&entry, is_wanted),
        Err(error) => Some(unreachable_entry(error, &root)),
    })
}

fn read_entry(entry: &DirEntry, is_wanted: fn(&Path) -> bool) -> Option<File> {
    let path = entry.path();
    let is_in_folder = entry.depth() > 0;
    if entry.file_type().is_dir() || (is_in_folder && !is_wanted(path)) {
        return None;
    }
    // A pipe that the user names, such as `<(command)`, has a writer. One that lies in a folder
    // may never get one.
    if is_in_folder && !entry.file_type().is_file() {
        let why = io::Error::other("it is not a regular file");
        return Some(File::new(path, Err(why)));
    }
    Some(File::new(path, read_file(path)))
}

fn unreachable_entry(error: walkdir::Error, root: &Path) -> File {
    let path = error.path().unwrap_or(root).to_owned();
    let why = match error.into_io_error() {
        Some(why) => why,
        None => io::Error::other("it links to a folder that contains it"),
    };
    File::new(&path, Err(why))
}

/// A file that is past the limit is not read at all.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    if file.metadata()?.len() > MAX_TEXT_BYTES as u64 {
        return Err(past_the_limit());
    }
    read_bounded(file)
}

/// A pipe tells no size, so it is read only as far as the limit. `read_to_end` would ask for twice
/// that memory to learn that there is more.
fn read_bounded(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut room = FIRST_READ_BYTES;
    while room > 0 {
        bytes.try_reserve_exact(room)?;
        if reader.by_ref().take(room as u64).read_to_end(&mut bytes)? < room {
            return Ok(bytes);
        }
        room = bytes.len().min(MAX_TEXT_BYTES - bytes.len());
    }
    if io::copy(&mut reader.take(1), &mut io::sink())? > 0 {
        return Err(past_the_limit());
    }
    Ok(bytes)
}

fn past_the_limit() -> io::Error {
    io::Error::other(format!("it is {}", too_long()))
}

//! Input that is no manifest but belongs to a tool: a kustomization, a chart, values, or what Helm
//! prints around its manifests. Each cause gets one problem, however many files have it.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Contents, Document, Problem};
use crate::model::value::Value;

const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub const DROP_HELM_NOTES: &str = "Give the output of `helm template`, which has no notes, or run \
    `kubedelta helm RELEASE CHART`.";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ToolFile {
    Kustomization,
    Chart,
    Values,
    /// The lines with which Helm reports a download from a registry.
    HelmDownload,
    /// The status and notes around the manifests of `helm install --dry-run` or `helm get all`.
    HelmNotes,
    /// A file of some other tool, such as `renovate.json`.
    Other,
}

impl ToolFile {
    const ALL: [Self; 6] = [
        Self::Kustomization,
        Self::Chart,
        Self::Values,
        Self::HelmDownload,
        Self::HelmNotes,
        Self::Other,
    ];

    fn of(document: &Document<'_>) -> Option<Self> {
        let value = document.value;
        let has = |key| value.get(key).is_some();
        let api_version = value.field("apiVersion").text();
        if api_version.starts_with("kustomize.config.k8s.io/") {
            return Some(Self::Kustomization);
        }
        if has("NOTES") {
            return Some(Self::HelmNotes);
        }
        // A file of this name may also hold Flux's Kustomization, which is a manifest.
        if has("kind") && !api_version.is_empty() {
            return None;
        }
        let (_, name) = split_path(document.origin.source_name().unwrap_or_default());
        let is_like_an_object = has("kind") || has("apiVersion") || has("metadata");
        if KUSTOMIZATION_NAMES.contains(&name) {
            Some(Self::Kustomization)
        } else if name == "Chart.yaml" || is_chart_metadata(value) {
            Some(Self::Chart)
        } else if has("Pulled") || has("Digest") {
            Some(Self::HelmDownload)
        } else if has("LAST DEPLOYED") {
            Some(Self::HelmNotes)
        } else if is_like_an_object || name.is_empty() {
            None
        } else if name.contains("values") {
            Some(Self::Values)
        } else {
            Some(Self::Other)
        }
    }

    /// Whether a file of this name makes its whole folder the tool's input.
    fn owns_its_folder(self, name: &str) -> bool {
        match self {
            Self::Kustomization => KUSTOMIZATION_NAMES.contains(&name),
            Self::Chart => name == "Chart.yaml",
            _ => false,
        }
    }

    fn cause(self) -> &'static str {
        match self {
            Self::Kustomization => "this is a kustomization, which kustomize must build first",
            Self::Chart => "this is a Helm chart, which Helm must render first",
            Self::Values => "this looks like a chart's values, since it has no kind or apiVersion",
            Self::HelmDownload => "Helm's Pulled: and Digest: lines stand among the manifests",
            Self::HelmNotes => "Helm's status or NOTES stand among the manifests",
            Self::Other => "this is no manifest, since it has no kind or apiVersion",
        }
    }

    fn help(self) -> &'static str {
        match self {
            Self::Kustomization => {
                "Run `kubedelta diff -k FOLDER`, or give the output of `kubectl kustomize FOLDER`. \
                 For Flux, run `kubedelta diff --render 'flux build kustomization …'`."
            }
            Self::Chart => {
                "Run `kubedelta helm RELEASE CHART`, or give the output of `helm template`."
            }
            Self::Values => {
                "Run `kubedelta helm RELEASE CHART -f VALUES`, or give the output of `helm template`."
            }
            Self::HelmDownload => {
                "Drop the lines before the first `---`, or run `kubedelta helm RELEASE CHART`."
            }
            Self::HelmNotes => DROP_HELM_NOTES,
            Self::Other => {
                "Give only the files and folders that hold manifests. Every object needs \
                 apiVersion, kind and metadata.name."
            }
        }
    }
}

fn is_chart_metadata(value: Value<'_>) -> bool {
    matches!(value.field("apiVersion").text(), "v1" | "v2")
        && value.get("name").is_some()
        && value.get("version").is_some()
}

/// A file's folder and name. The folder is empty for the working folder.
fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once(['/', '\\']).unwrap_or(("", path))
}

/// The folders that hold a kustomization or a chart.
#[derive(Default)]
struct ToolFolders<'a>(HashMap<&'a str, ToolFile>);

impl ToolFolders<'_> {
    /// The tool whose input a file is. Of nested folders the outermost counts.
    fn owner(&self, path: &str) -> Option<ToolFile> {
        let is_in_working_folder = !path.starts_with(['/', '\\', '<']) && !path.starts_with("..");
        let working_folder = is_in_working_folder.then_some("");
        let separators = path.match_indices(['/', '\\']).filter(|(at, _)| *at > 0);
        let parents = separators.filter_map(|(at, _)| path.get(..at));
        let mut folders = working_folder.into_iter().chain(parents);
        folders.find_map(|folder| self.0.get(folder).copied())
    }
}

/// Replaces the documents of tools by problems. The other files in the folder of a kustomization or
/// a chart go with them: a patch or a template is no object, and a resource is not yet what will be
/// deployed.
pub fn set_aside(contents: &mut Contents<'_>) {
    let mut folders = ToolFolders::default();
    let mut has_tool_files = false;
    for document in &contents.documents {
        let Some(tool) = ToolFile::of(document) else {
            continue;
        };
        has_tool_files = true;
        let (folder, name) = split_path(document.origin.source_name().unwrap_or_default());
        if tool.owns_its_folder(name) {
            folders.0.entry(folder).or_insert(tool);
        }
    }
    if !has_tool_files {
        return;
    }

    // The first problem of each cause, and the number of further documents with that cause.
    let mut causes: BTreeMap<ToolFile, (Problem, usize)> = BTreeMap::new();
    contents.documents.retain(|document| {
        let origin = &document.origin;
        let owner = origin.source_name().and_then(|path| folders.owner(path));
        let tool = ToolFile::of(document);
        if let Some(tool) = tool.filter(|tool| owner.is_none_or(|owner| owner == *tool)) {
            causes
                .entry(tool)
                .and_modify(|(_, more)| *more += 1)
                .or_insert_with(|| (origin.problem(tool.cause(), tool.help()), 0));
        }
        tool.is_none() && owner.is_none()
    });
    contents.problems.retain(|problem| {
        let path = problem.range.as_ref().and_then(|it| it.source.as_deref());
        path.is_none_or(|path| folders.owner(path).is_none())
    });
    for (mut problem, more) in causes.into_values() {
        if more > 0 {
            problem.message += &format!(" (and {more} more like it)");
        }
        contents.problems.push(problem);
    }
}

/// Whether this is the help of a problem from [`set_aside`].
pub fn is_about_tool_files(help: &str) -> bool {
    ToolFile::ALL.iter().any(|tool| tool.help() == help)
}

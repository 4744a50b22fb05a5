// Opening files, each in the pane that it belongs in.

import { byId } from "./dom.js";
import type { Notice } from "./notices.js";
import type { Pane } from "./panes.js";
import { Buffer, type Workspace } from "./workspace.js";

const MANIFEST_NAME = /\.(ya?ml|json)$/i;

export function onFilesGiven(open: (files: File[]) => void): void {
  for (const picker of [byId<HTMLInputElement>("files"), byId<HTMLInputElement>("folder")]) {
    picker.onchange = () => {
      const files = Array.from(picker.files ?? []);
      picker.value = "";
      open(picker.webkitdirectory ? files.filter(({ name }) => MANIFEST_NAME.test(name)) : files);
    };
  }
  document.ondragover = (event) => event.preventDefault();
  const onDrop = (event: DragEvent) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    // CodeMirror would paste the file into the text that it shows.
    event.stopPropagation();
    open(Array.from(event.dataTransfer.files));
  };
  document.addEventListener("drop", onDrop, { capture: true });
}

export interface Opening {
  workspace: Workspace;
  /** The pane that the files were given to. */
  pane: Pane;
  /** Where a text belongs if it was exported from a cluster. */
  paneOfExport(text: string): Promise<Pane | undefined>;
}

/** Adds the files to the workspace, and returns what the user should know of it. */
export async function openFiles(files: File[], { workspace, pane, paneOfExport }: Opening): Promise<Notice[]> {
  const notices: Notice[] = [];
  const read: { name: string; text: string; exportPane: Pane | undefined }[] = [];
  for (const file of files) {
    const name = file.webkitRelativePath || file.name;
    try {
      const text = await file.text();
      read.push({
        name,
        text,
        exportPane: ["Manifests", "Live"].includes(pane) ? await paneOfExport(text) : undefined,
      });
    } catch {
      notices.push({ tone: "error", text: `${name} could not be read. If it is a folder, use “Open a folder”.` });
    }
  }
  if (files.length === 0) notices.push({ tone: "warning", text: "That folder has no YAML or JSON file." });
  if (read.length === 0) return notices;

  // In Live, a file that does not look exported is taken at its word, unless it came with one that does.
  const paneOfOthers = read.some(({ exportPane }) => exportPane) ? "Manifests" : pane;
  read.sort((a, b) => a.name.localeCompare(b.name));
  const buffers = read.map(({ name, text, exportPane }) => new Buffer(exportPane ?? paneOfOthers, name, text));

  const replaced = buffers.flatMap(({ source }) => workspace.find(source) ?? []);
  const losesEdits = replaced.some(({ isEdited }) => isEdited);
  if (losesEdits && !confirm(`Your edits to ${namesOf(replaced)} will be lost. Open it anew?`)) return notices;
  if (replaced.length > 0) notices.push({ tone: "info", text: `Replaced ${namesOf(replaced)}.` });

  if (workspace.isSample) workspace.reset({});
  workspace.add(buffers);
  for (const other of new Set(buffers.map((buffer) => buffer.pane))) {
    const there = buffers.filter((buffer) => buffer.pane === other);
    if (other !== pane) notices.push(sortedNotice(there, other, pane, workspace));
  }
  return notices;
}

function sortedNotice(buffers: Buffer[], sortedInto: Pane, givenTo: Pane, workspace: Workspace): Notice {
  const why = sortedInto === "Manifests" ? "did not come from a cluster" : "came from a cluster";
  const move = () => {
    const present = buffers.flatMap(({ source }) => workspace.find(source) ?? []);
    workspace.remove(present);
    workspace.add(present.map(({ fileName, text }) => new Buffer(givenTo, fileName, text.toString())));
  };
  const text = `${namesOf(buffers)} ${why}, and went to ${sortedInto}.`;
  return { tone: "info", text, action: { label: `Move to ${givenTo}`, run: move } };
}

function namesOf(buffers: readonly Buffer[]): string {
  return buffers.length > 3 ? `${buffers.length} files` : buffers.map(({ fileName }) => fileName).join(", ");
}

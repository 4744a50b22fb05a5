// Opening files, each in the pane that it belongs in, and in place of its own earlier version.

import { Buffer, type Folder } from "./buffer.js";
import type { Comparer } from "./comparer.js";
import type { Notice } from "./notices.js";
import type { Pane } from "./panes.js";
import type { Workspace } from "./workspace.js";

export interface Opening {
  workspace: Workspace;
  comparer: Comparer;
  /** The pane that the files were given to. */
  pane: Pane;
  /** The name of the folder that the files are the whole of. */
  folderName: string | undefined;
  /** Takes away what is left of a sample, and returns what the user should know of that. */
  leaveSample(): Notice[];
}

/** Adds the files to the workspace, and returns what the user should know of it. */
export async function openFiles(files: File[], opening: Opening): Promise<Notice[]> {
  const { workspace, pane, folderName } = opening;
  const folder = folderName === undefined ? undefined : { name: folderName, givenTo: pane };
  const { buffers, notices } = await read(files, folder, opening);
  if (files.length === 0) notices.push({ tone: "warning", text: "That folder has no YAML or JSON file." });

  const replaced = folder ? filesOf(folder, workspace) : await earlierVersions(buffers, opening);
  const edited = replaced.filter(({ isEdited }) => isEdited);
  if (edited.length > 0 && !confirm(`Your edits to ${namesOf(edited)} will be lost. Open it anew?`)) return notices;

  if (buffers.length > 0) notices.push(...opening.leaveSample());
  workspace.remove(replaced);
  if (buffers.length > 0) workspace.add(buffers);

  if (replaced.length > 0) notices.push(replacedNotice(replaced, buffers, folder, workspace));
  notices.push(...buffers.flatMap((buffer) => namesakeNotices(buffer, workspace)));
  for (const other of new Set(buffers.map((buffer) => buffer.pane))) {
    const there = buffers.filter((buffer) => buffer.pane === other);
    if (other !== pane) notices.push(sortedNotice(there, other, pane, workspace));
  }
  return notices;
}

async function read(files: File[], folder: Folder | undefined, { pane, comparer }: Opening) {
  const notices: Notice[] = [];
  const texts: { name: string; text: string; exportPane: Pane | undefined }[] = [];
  for (const file of files) {
    const name = file.webkitRelativePath || file.name;
    try {
      const text = await file.text();
      const exportPane = ["Manifests", "Live"].includes(pane) ? await comparer.paneOfExport(text) : undefined;
      texts.push({ name, text, exportPane });
    } catch {
      notices.push({ tone: "error", text: `${name} could not be read. If it is a folder, use “Open a folder”.` });
    }
  }
  // In Live, a file that does not look exported is taken at its word, unless it came with one that does.
  const paneOfOthers = texts.some(({ exportPane }) => exportPane) ? "Manifests" : pane;
  texts.sort((a, b) => a.name.localeCompare(b.name));
  const buffers = texts.map(({ name, text, exportPane }) => new Buffer(exportPane ?? paneOfOthers, name, text, folder));
  return { buffers, notices };
}

function filesOf({ name, givenTo }: Folder, workspace: Workspace): Buffer[] {
  return workspace.all.filter(({ folder }) => folder?.name === name && folder.givenTo === givenTo);
}

/** A browser does not say where a file is from, so `api/deployment.yaml` is told from `web/`'s by its objects. */
async function earlierVersions(buffers: readonly Buffer[], { workspace, comparer }: Opening): Promise<Buffer[]> {
  const found = new Set<Buffer>();
  for (const { pane, fileName, text } of buffers) {
    for (const open of workspace.in(pane).filter((it) => it.fileName === fileName && !found.has(it))) {
      if (!(await comparer.areVersions(open.text.toString(), text.toString()))) continue;
      found.add(open);
      break;
    }
  }
  return Array.from(found);
}

function replacedNotice(old: Buffer[], added: Buffer[], folder: Folder | undefined, workspace: Workspace): Notice {
  const names = new Set(added.map(({ fileName }) => fileName));
  const gone = old.filter(({ fileName }) => !names.has(fileName));
  const what = folder ? `the folder ${folder.name}` : namesOf(old);
  const text = gone.length > 0 ? `Replaced ${what}, which no longer has ${namesOf(gone)}.` : `Replaced ${what}.`;
  // An old dry run would come back as a new one.
  if (old.some(({ pane }) => pane === "Dry run")) return { tone: "info", text };
  return { tone: "info", text, action: { label: "Keep both", run: () => workspace.add(old) } };
}

/** A file whose objects were renamed looks like another file, and its earlier version would hide their deletion. */
function namesakeNotices(added: Buffer, workspace: Workspace): Notice[] {
  const inPane = workspace.in(added.pane);
  const earlier = inPane.slice(0, inPane.indexOf(added)).filter(({ fileName }) => fileName === added.fileName);
  return earlier.map((old) => {
    const text = `${old.label} was open already, and both count. If this is its new version, the old one hides what is deleted.`;
    const run = () => {
      if (!old.isEdited || confirm(`Your edits to ${old.label} will be lost. Replace it?`)) workspace.remove([old]);
    };
    return { tone: "warning", text, action: { label: `Replace ${old.label}`, run } };
  });
}

function sortedNotice(buffers: Buffer[], sortedInto: Pane, givenTo: Pane, workspace: Workspace): Notice {
  const why = sortedInto === "Manifests" ? "did not come from a cluster" : "came from a cluster";
  const move = () => {
    const present = buffers.filter((buffer) => workspace.all.includes(buffer));
    workspace.remove(present);
    workspace.add(present.map(({ fileName, text, folder }) => new Buffer(givenTo, fileName, text.toString(), folder)));
  };
  const text = `${namesOf(buffers)} ${why}, and went to ${sortedInto}.`;
  return { tone: "info", text, action: { label: `Move to ${givenTo}`, run: move } };
}

function namesOf(buffers: readonly Buffer[]): string {
  return buffers.length > 3 ? `${buffers.length} files` : buffers.map(({ fileName }) => fileName).join(", ");
}

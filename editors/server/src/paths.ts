import * as path from "node:path";
import { fileURLToPath } from "node:url";

/** It is `undefined` for a document that is no file, such as one that was never saved. */
export function pathOf(uri: string): string | undefined {
  return uri.startsWith("file:") ? fileURLToPath(uri) : undefined;
}

export function isWithin(folder: string, file: string): boolean {
  const steps = path.relative(folder, file);
  return steps.split(path.sep)[0] !== ".." && !path.isAbsolute(steps);
}

/** With forward slashes, as an Application or a chart writes a path. */
export function relative(folder: string, file: string): string {
  return path.relative(folder, file).split(path.sep).join("/");
}

/** A path as it is shown: from the workspace folder if it is in there. */
export function shownPath(root: string, file: string): string {
  return isWithin(root, file) ? relative(root, file) || path.basename(file) : file;
}

/** The folders around a file, the nearest first. */
export function ancestors(file: string): string[] {
  const parent = path.dirname(file);
  return parent === file ? [] : [parent, ...ancestors(parent)];
}

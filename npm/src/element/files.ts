// What a reader can copy or download.

import { render, toJson, toYaml } from "kubedelta-main";
import type { Report } from "../report.js";
import type { Item } from "./items.js";

export interface TextFile {
  fileName: string;
  text: string;
  /** What the reader must know before using it. */
  caveat?: string;
}

/** By their names in the menu. */
export function filesOf(report: Report, items: readonly Item[]): Map<string, () => TextFile> {
  const files = new Map<string, () => TextFile>([
    ["Report as Markdown", () => ({ fileName: "kubedelta.md", text: render(report, "markdown") })],
    ["Report as text", () => ({ fileName: "kubedelta.txt", text: render(report, "text") })],
    ["Report as JSON", () => ({ fileName: "kubedelta.json", text: `${toJson(report, 2)}\n` })],
  ]);
  if (report.resources.some(({ toApply }) => toApply)) {
    files.set("Manifests to apply", () => manifestsToApply(report, items));
  }
  return files;
}

export function manifestToApply({ resource }: Item): TextFile {
  return { fileName: `${resource.name}.yaml`, text: toYaml(resource.toApply) };
}

/** They keep the manifests' order. An apply that prunes would delete what is left out, so the file names it. */
function manifestsToApply(report: Report, items: readonly Item[]): TextFile {
  const missing = items.filter(({ resource }) => !resource.toApply && resource.status !== "pruned");
  const comments = missing.map(({ card }) => `# Left out: ${card.title.text}\n`);
  const isPartlyUnread = report.diagnostics.some(({ severity }) => severity === "error");
  if (isPartlyUnread) comments.push("# Left out: any manifest that could not be read\n");

  const manifests = report.resources.filter(({ toApply }) => toApply).map(({ toApply }) => toYaml(toApply));
  const file = { fileName: "to-apply.yaml", text: comments.join("") + manifests.join("---\n") };
  if (comments.length === 0) return file;
  return { ...file, caveat: "Some manifests are left out, such as masked Secrets. The first lines say which." };
}

// What a reader can copy or download.

import { render, toJson, toYaml } from "../render.js";
import type { Report } from "../report.js";
import type { Item } from "./items.js";

export interface TextFile {
  fileName: string;
  text: string;
  /** What the reader must know before using it. */
  caveats: string[];
}

/** By their names in the menu. `leftOut` names the manifests that have no resource in the report. */
export function filesOf(
  report: Report,
  items: readonly Item[],
  leftOut: readonly string[],
): Map<string, () => TextFile> {
  const file = (fileName: string, text: string): TextFile => ({ fileName, text, caveats: caveatsOf(report) });
  const files = new Map<string, () => TextFile>([
    ["Report as Markdown", () => file("kubedelta.md", render(report, "markdown"))],
    ["Report as text", () => file("kubedelta.txt", render(report, "text"))],
    ["Report as JSON", () => file("kubedelta.json", `${toJson(report, 2)}\n`)],
  ]);
  if (report.resources.some(({ toApply }) => toApply)) {
    files.set("Manifests to apply", () => manifestsToApply(report, items, leftOut));
  }
  return files;
}

export function manifestToApply({ resource }: Item, report: Report | null | undefined): TextFile {
  return { fileName: `${resource.name}.yaml`, text: toYaml(resource.toApply), caveats: caveatsOf(report) };
}

function caveatsOf(report: Report | null | undefined): string[] {
  return report?.secretsRevealed ? ["Secrets are revealed in it, so take care where it goes."] : [];
}

/** They keep the manifests' order. An apply that prunes would delete what is left out, so the file names it. */
function manifestsToApply(report: Report, items: readonly Item[], leftOut: readonly string[]): TextFile {
  const withoutManifest = items.filter(({ resource }) => !resource.toApply && resource.status !== "pruned");
  const missing = [...withoutManifest.map(({ card }) => card.title.text), ...leftOut];
  if (report.diagnostics.some(({ severity }) => severity === "error"))
    missing.push("any manifest that could not be read");

  const comments = missing.map((what) => `# Left out: ${what}\n`);
  const manifests = report.resources.filter(({ toApply }) => toApply).map(({ toApply }) => toYaml(toApply));
  const caveats = caveatsOf(report);
  if (missing.length > 0) caveats.push("Some manifests are left out. The first lines say which.");
  return { fileName: "to-apply.yaml", text: comments.join("") + manifests.join("---\n"), caveats };
}

import { shownPath } from "../paths.js";
import { CannotRun, type Output, run } from "../programs.js";
import type { Settings } from "../settings.js";
import type { Overlay } from "../targets/target.js";
import { errorIn, RenderError, type Rendering } from "./rendering.js";

const DEFAULT_COMMANDS = [
  ["kustomize", "build"],
  ["kubectl", "kustomize"],
];

export async function renderOverlay(overlay: Overlay, settings: Settings, signal: AbortSignal): Promise<Rendering> {
  const commands = settings.kustomize.length > 0 ? [settings.kustomize] : DEFAULT_COMMANDS;
  const reasons = [];
  for (const [program = "", ...args] of commands) {
    let output: Output;
    try {
      output = await run(program, [...args, overlay.folder], { signal });
    } catch (error) {
      if (!(error instanceof CannotRun)) throw error;
      reasons.push(error.message);
      continue;
    }
    if (output.ok) return { text: output.stdout, options: {} };
    throw new RenderError(
      `kustomize could not build ${overlay.name}: ${innermost(errorIn(output.stderr), settings.root)}`,
    );
  }
  throw new Error(`${reasons.join(", and ")}; install kustomize, or set kubedelta.kustomize`);
}

/** kustomize wraps an error once for each kustomization on the way to it. Only the last one's folder helps. */
function innermost(error: string, root: string): string {
  return error
    .replace(/^.*recursed accumulation of path '([^']*)'/s, (_, folder) => `in ${shownPath(root, folder)}`)
    .replace(/accumulating resources(: | from )|accumulation err=/g, "");
}

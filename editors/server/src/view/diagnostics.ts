import * as path from "node:path";
import type { Range } from "kubedelta";
import * as lsp from "vscode-languageserver";
import { type Failed, RETRY } from "../diff/state.js";
import { messageOf } from "../errors.js";
import { RenderError } from "../render/rendering.js";
import type { Settings } from "../settings.js";
import type { Problem } from "./marks.js";

const SOURCE = "kubedelta";

const SEVERITIES = {
  error: lsp.DiagnosticSeverity.Error,
  warning: lsp.DiagnosticSeverity.Warning,
  info: lsp.DiagnosticSeverity.Information,
};

export function diagnosticOf({ code, severity, message, help, range }: Problem, lines: string[]): lsp.Diagnostic {
  const text = help ? `${message}\n${help}` : message;
  return { range: toEditor(range, lines), message: text, severity: SEVERITIES[severity], source: SOURCE, code };
}

/** The one problem of a target that could not be compared, or of one that nobody asked about and could not be checked. */
export function failure({ error }: Failed, isFollowed: boolean, file: string, lines: string[]): lsp.Diagnostic {
  const place = error instanceof RenderError ? error.place : undefined;
  const isHere = place && file.endsWith(path.normalize(`/${place.template}`));
  const range = wholeLine(isHere ? place.line : 1, lines);
  if (isFollowed) {
    return {
      range,
      message: `Changes unknown: ${messageOf(error)}\n${RETRY}`,
      severity: SEVERITIES.error,
      source: SOURCE,
    };
  }
  const severity = error instanceof RenderError ? SEVERITIES.warning : SEVERITIES.info;
  return { range, message: `Not checked: ${messageOf(error)}`, severity, source: SOURCE };
}

export function ignoredKubeconfig({ kubeconfigs }: Settings, lines: string[]): lsp.Diagnostic {
  const message =
    `The workspace's kubedelta.kubeconfig is not in force. The kubeconfig in use is ${kubeconfigs.join(path.delimiter)}.\n` +
    "A kubeconfig can run programs, so set it in your own settings. A workspace may set kubedelta.context.";
  return { range: wholeLine(1, lines), message, severity: SEVERITIES.warning, source: SOURCE, code: "setting-ignored" };
}

/** kubedelta counts from 1 and the protocol from 0. Of a whole block, the first line is enough to mark. */
function toEditor(range: Range | undefined, lines: string[]): lsp.Range {
  if (!range) return wholeLine(1, lines);
  const { start, end } = range;
  const endColumn = start.line === end.line ? end.column - 1 : (lines[start.line - 1]?.length ?? 0);
  return lsp.Range.create(start.line - 1, start.column - 1, start.line - 1, endColumn);
}

export function wholeLine(line: number, lines: string[]): lsp.Range {
  return lsp.Range.create(line - 1, 0, line - 1, lines[line - 1]?.length ?? 0);
}

// The Problems panel.

import type { Diagnostic, Range } from "kubedelta";
import * as vscode from "vscode";
import { RETRY } from "../state.js";

const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  info: vscode.DiagnosticSeverity.Information,
};

/** The editor clips a column to its line. */
const END_OF_LINE = Number.MAX_SAFE_INTEGER;

export function problem({ code, severity, message, help, range }: Diagnostic): vscode.Diagnostic {
  const found = new vscode.Diagnostic(toEditor(range), help ? `${message}\n${help}` : message, SEVERITIES[severity]);
  return Object.assign(found, { source: "kubedelta", code });
}

/** The one problem of a manifest that could not be compared at all. */
export function failure(reason: string): vscode.Diagnostic {
  const found = new vscode.Diagnostic(toEditor(undefined), `Changes unknown: ${reason}\n${RETRY}`, SEVERITIES.error);
  return Object.assign(found, { source: "kubedelta" });
}

/** kubedelta counts from 1 and VS Code from 0. Of a whole block, the first line is enough to mark. */
function toEditor(range: Range | undefined): vscode.Range {
  if (!range) return new vscode.Range(0, 0, 0, END_OF_LINE);
  const { start, end } = range;
  const endColumn = start.line === end.line ? end.column - 1 : END_OF_LINE;
  return new vscode.Range(start.line - 1, start.column - 1, start.line - 1, endColumn);
}

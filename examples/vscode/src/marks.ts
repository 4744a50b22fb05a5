// Shows a report in the source: changed lines, and diagnostics in the Problems panel.

import {
  type Change,
  type Diagnostic,
  explainChanges,
  type Range,
  type Report,
  type Resource,
  toJson,
  toYaml,
} from "kubedelta";
import * as vscode from "vscode";
import { sourceName } from "./session.js";

const MAX_NOTE_LENGTH = 90;

const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  info: vscode.DiagnosticSeverity.Information,
};

export class Marks implements vscode.Disposable {
  readonly #problems = vscode.languages.createDiagnosticCollection("kubedelta");
  readonly #style = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("diffEditor.insertedLineBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.modifiedForeground"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
    after: { color: new vscode.ThemeColor("editorCodeLens.foreground"), fontStyle: "italic", margin: "0 0 0 2em" },
  });
  readonly #lines = new WeakMap<vscode.TextDocument, vscode.DecorationOptions[]>();

  show(document: vscode.TextDocument, report: Report): void {
    const own = (range: Range | undefined) => (range?.source === sourceName(document) ? range : undefined);
    this.#problems.set(document.uri, [
      ...report.diagnostics.map((diagnostic) => problem(diagnostic, own(diagnostic.range))),
      ...report.resources.flatMap(({ diagnostics, range }) =>
        diagnostics.map((diagnostic) => problem(diagnostic, own(diagnostic.range) ?? range)),
      ),
    ]);
    this.#lines.set(document, report.resources.flatMap(changedLines));
    this.paint();
  }

  clear(document: vscode.TextDocument): void {
    this.#problems.delete(document.uri);
    this.#lines.delete(document);
    this.paint();
  }

  /** Decorations belong to an editor, not a document, so each newly visible editor needs them again. */
  paint(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      editor.setDecorations(this.#style, this.#lines.get(editor.document) ?? []);
    }
  }

  dispose(): void {
    this.#problems.dispose();
    this.#style.dispose();
  }
}

/** kubedelta counts from 1 and VS Code from 0. Of a whole block, the first line is enough to mark. */
function toEditor(range: Range | undefined): vscode.Range {
  if (!range) return new vscode.Range(0, 0, 0, 0);
  const { start, end } = range;
  const endColumn = start.line === end.line ? end.column - 1 : Number.MAX_SAFE_INTEGER; // The editor clips it.
  return new vscode.Range(start.line - 1, start.column - 1, start.line - 1, endColumn);
}

function problem({ code, severity, message, help }: Diagnostic, range: Range | undefined): vscode.Diagnostic {
  // Nearly every resource has this one, so it stays out of the Problems panel.
  const level = code === "assumed-manager" ? vscode.DiagnosticSeverity.Hint : SEVERITIES[severity];
  const found = new vscode.Diagnostic(toEditor(range), help ? `${message}\n${help}` : message, level);
  return Object.assign(found, { source: "kubedelta", code });
}

function changedLines(resource: Resource): vscode.DecorationOptions[] {
  const { kind, name, status, changes, range } = resource;
  const causes = explainChanges(resource);
  const marks = changes.map((change, index) => mark(change.range ?? range, note(change), hover(change, causes[index])));
  switch (status) {
    case "created":
      return [mark(range, "will be created")];
    case "replaced":
      return [mark(range, "will be deleted and created anew"), ...marks];
    case "pruned":
      // It has no manifest, so the mark goes on the first line.
      return [mark(undefined, `${kind} ${name} will be deleted`)];
    default:
      return marks;
  }
}

function mark(range: Range | undefined, text: string, hoverMessage?: vscode.MarkdownString): vscode.DecorationOptions {
  const contentText = text.length > MAX_NOTE_LENGTH ? `${text.slice(0, MAX_NOTE_LENGTH)}…` : text;
  return { range: toEditor(range), hoverMessage, renderOptions: { after: { contentText } } };
}

function note({ op, path, before, cause }: Change): string {
  // The last key of the path, with any list items after it.
  const field = path.slice(path.search(/\.[^.[]*(\[[^\]]*\])*$/) + 1);
  switch (op) {
    case "add":
      return `adds ${field} (${cause})`;
    case "remove":
      return `removes ${field} (${cause})`;
    case "move":
      return `moves ${field} (${cause})`;
    case "replace":
      return `${field} was ${toJson(before)} (${cause})`;
  }
}

function hover({ path, before, after }: Change, cause = ""): vscode.MarkdownString {
  let values = "";
  if (before !== undefined) values += toYaml({ before });
  if (after !== undefined) values += toYaml({ after });
  return new vscode.MarkdownString().appendText(`${path}\n${cause}`).appendCodeblock(values, "yaml");
}

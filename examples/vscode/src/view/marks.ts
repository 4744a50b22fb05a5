// Shows a report in the source: changed lines with their notes and hovers, and diagnostics.

import { annotate, type Note, type NoteKind, type Report } from "kubedelta";
import * as vscode from "vscode";
import type { State } from "../state.js";
import { code, codeBlock, plain } from "./markdown.js";
import { failure, problem } from "./problems.js";

const MAX_DETAILS = 20;

/** The theme's colours for a line's background, and for its mark on the scroll bar. */
const COLOURS: Record<NoteKind, { line?: string; ruler?: string }> = {
  error: { line: "diffEditor.removedLineBackground", ruler: "editorOverviewRuler.errorForeground" },
  changed: { line: "diffEditor.insertedLineBackground", ruler: "editorOverviewRuler.modifiedForeground" },
  added: { line: "diffEditor.insertedLineBackground", ruler: "editorOverviewRuler.addedForeground" },
  removed: { line: "diffEditor.removedLineBackground", ruler: "editorOverviewRuler.deletedForeground" },
  quiet: {},
};

export class Marks implements vscode.Disposable {
  readonly #problems = vscode.languages.createDiagnosticCollection("kubedelta");
  readonly #lineStyles = Object.entries(COLOURS).map(([kind, colours]) => ({ kind, style: lineStyle(colours) }));
  readonly #noteStyle = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("descriptionForeground"), fontStyle: "italic", margin: "0 0 0 2em" },
  });
  readonly #shown = new Map<string, { notes: Note[]; staleness: string | undefined }>();

  /** While the cluster is read, the last marks stay, so that saving does not make them blink. */
  show(uri: vscode.Uri, source: string, state: State): void {
    if (state.phase === "loading") return;
    if (state.phase === "known") {
      const { notes, diagnostics } = annotate(withoutObjects(state.report), { source, text: state.text });
      this.#shown.set(uri.toString(), { notes, staleness: state.staleness });
      this.#problems.set(uri, diagnostics.map(problem));
    } else {
      this.#shown.delete(uri.toString());
      this.#problems.set(uri, state.phase === "failed" ? [failure(state.reason)] : []);
    }
    this.paint();
  }

  /** Decorations belong to an editor, not a document, so each newly visible editor needs them again. */
  paint(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { notes = [], staleness } = this.#shown.get(editor.document.uri.toString()) ?? {};
      for (const { kind, style } of this.#lineStyles) {
        editor.setDecorations(style, notes.filter((note) => note.kind === kind).map(linesOf));
      }
      editor.setDecorations(
        this.#noteStyle,
        notes.flatMap((note) => decorations(note, staleness)),
      );
    }
  }

  dispose(): void {
    this.#problems.dispose();
    this.#noteStyle.dispose();
    for (const { style } of this.#lineStyles) style.dispose();
  }
}

function lineStyle({ line, ruler }: (typeof COLOURS)[NoteKind]): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: line && new vscode.ThemeColor(line),
    overviewRulerColor: ruler && new vscode.ThemeColor(ruler),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
}

function linesOf({ line, lastLine }: Pick<Note, "line" | "lastLine">): vscode.Range {
  return new vscode.Range(line - 1, 0, lastLine - 1, Number.MAX_SAFE_INTEGER);
}

/** The words follow the first line, and the hover is on all of them. */
function decorations(note: Note, staleness: string | undefined): vscode.DecorationOptions[] {
  return [
    { range: linesOf({ ...note, lastLine: note.line }), renderOptions: { after: { contentText: note.text } } },
    { range: linesOf(note), hoverMessage: hover(note, staleness) },
  ];
}

function hover({ details, effects }: Note, staleness: string | undefined): vscode.MarkdownString {
  const paragraphs = staleness ? [`**Stale:** ${plain(staleness)}.`] : [];
  for (const { title, remark, diff } of details.slice(0, MAX_DETAILS)) {
    paragraphs.push(`${code(title)}  \n${plain(remark)}`);
    if (diff) paragraphs.push(codeBlock(diff, "diff"));
  }
  if (details.length > MAX_DETAILS) paragraphs.push(`And ${details.length - MAX_DETAILS} more.`);
  if (effects.length > 0) paragraphs.push("**Effects**", effects.map((effect) => `- ${plain(effect)}`).join("\n"));
  return new vscode.MarkdownString(paragraphs.join("\n\n"));
}

/** The objects are most of a report's size, and annotations do not need them. */
function withoutObjects(report: Report): Report {
  return { ...report, resources: report.resources.map(({ live, predicted, toApply, ...rest }) => rest) };
}

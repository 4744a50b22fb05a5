// Colours the changed lines, and puts each note after its line.

import * as vscode from "vscode";
import type { Status } from "../../server/src/protocol.js";

type Note = Status["notes"][number];

/** The theme's colours for a line's background, and for its mark on the scroll bar. */
const COLOURS: Record<Note["kind"], { line?: string; ruler?: string }> = {
  error: { line: "diffEditor.removedLineBackground", ruler: "editorOverviewRuler.errorForeground" },
  changed: { line: "diffEditor.insertedLineBackground", ruler: "editorOverviewRuler.modifiedForeground" },
  added: { line: "diffEditor.insertedLineBackground", ruler: "editorOverviewRuler.addedForeground" },
  removed: { line: "diffEditor.removedLineBackground", ruler: "editorOverviewRuler.deletedForeground" },
  quiet: {},
};

export class Marks implements vscode.Disposable {
  readonly #lineStyles = Object.entries(COLOURS).map(([kind, colours]) => ({ kind, style: lineStyle(colours) }));
  readonly #noteStyle = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("descriptionForeground"), fontStyle: "italic", margin: "0 0 0 2em" },
  });

  /** Decorations belong to an editor, not a document, so each newly visible editor needs them again. */
  paint(statuses: Map<string, Status>): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const notes = statuses.get(editor.document.uri.toString())?.notes ?? [];
      for (const { kind, style } of this.#lineStyles) {
        editor.setDecorations(style, notes.filter((note) => note.kind === kind).map(linesOf));
      }
      editor.setDecorations(this.#noteStyle, notes.map(afterFirstLine));
    }
  }

  dispose(): void {
    this.#noteStyle.dispose();
    for (const { style } of this.#lineStyles) style.dispose();
  }
}

function lineStyle({ line, ruler }: (typeof COLOURS)[Note["kind"]]): vscode.TextEditorDecorationType {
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

function afterFirstLine({ line, text }: Note): vscode.DecorationOptions {
  return { range: linesOf({ line, lastLine: line }), renderOptions: { after: { contentText: text } } };
}

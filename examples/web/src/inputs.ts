// The tabs, the list of a pane's files and the editor, which show one buffer of the workspace.

import { setDiagnostics } from "@codemirror/lint";
import { EditorSelection, type Text } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import type { Range } from "kubedelta";
import type { Buffer } from "./buffer.js";
import { byId, element } from "./dom.js";
import { offsetsOf } from "./editor.js";
import { type Finding, marksOf } from "./marks.js";
import { PANES, type Pane } from "./panes.js";
import type { Workspace } from "./workspace.js";

export class Inputs {
  readonly #workspace: Workspace;
  readonly #onEdit: () => void;
  readonly #tabs = new Map(PANES.map((pane, index) => [pane, this.#newTab(pane, index)]));
  readonly #fileList = byId<HTMLSelectElement>("file");
  readonly #view: EditorView;
  readonly #lastShown = new Map<Pane, Buffer>();
  #shown: Buffer | undefined;
  #findings: readonly Finding[] = [];
  /** By their sources, the texts that the findings are about. */
  #compared: ReadonlyMap<string, Text> = new Map();

  /** `onEdit` is given the pane whose whole text an edit replaced, if there is one. */
  constructor(workspace: Workspace, onEdit: (replacedPane?: Pane) => void) {
    this.#workspace = workspace;
    this.#onEdit = onEdit;
    this.#view = new EditorView({
      // In a shadow root CodeMirror needs no <style>, which the page's Content-Security-Policy forbids.
      parent: byId("editor").attachShadow({ mode: "open" }),
      dispatchTransactions: (transactions, view) => {
        view.update(transactions);
        if (!this.#shown) return;
        this.#shown.state = view.state;
        for (const edit of transactions.filter(({ docChanged }) => docChanged)) {
          onEdit(workspace.noteEdit(this.#shown, edit) ? this.#shown.pane : undefined);
        }
      },
    });
    byId("tabs").append(...this.#tabs.values());
    this.#fileList.onchange = () => this.#show(workspace.find(this.#fileList.value));
    byId("close").onclick = () => this.#close(this.#shown ? [this.#shown] : []);
    byId("close-all").onclick = () => this.#close(workspace.in(this.pane));
  }

  get pane(): Pane {
    return this.#shown?.pane ?? "Manifests";
  }

  showPane(pane: Pane): void {
    const buffers = this.#workspace.in(pane);
    this.#show(buffers.find((buffer) => buffer === this.#lastShown.get(pane)) ?? buffers[0]);
  }

  select(range: Range): void {
    const buffer = this.#workspace.find(range.source);
    if (!buffer) return;
    this.#show(buffer);
    const { from, to } = offsetsOf(range, buffer.text);
    // The cursor is at the start, which is the end that comes into view.
    const effects = EditorView.scrollIntoView(from, { y: "center" });
    this.#view.dispatch({ selection: EditorSelection.single(to, from), effects });
    this.#view.focus();
  }

  mark(findings: readonly Finding[], compared: ReadonlyMap<string, Text>): void {
    this.#findings = findings;
    this.#compared = compared;
    this.#drawTabs();
    this.#drawMarks();
  }

  #show(buffer: Buffer | undefined): void {
    if (!buffer) return;
    if (buffer !== this.#shown) {
      this.#shown = buffer;
      this.#lastShown.set(buffer.pane, buffer);
      this.#view.setState(buffer.state);
      this.#view.dispatch({ effects: EditorView.scrollIntoView(buffer.state.selection.main.head, { y: "center" }) });
      this.#drawMarks();
    }
    this.#drawTabs();
    this.#drawFileBar(buffer);
  }

  #close(buffers: Buffer[]): void {
    const hasEdits = buffers.some(({ isEdited }) => isEdited);
    if (hasEdits && !confirm("What you typed there will be lost. Close it?")) return;
    this.#workspace.remove(buffers);
    this.showPane(this.pane);
    this.#view.focus();
    this.#onEdit();
  }

  /** In a text that was edited since, the marks that it has are better, since they moved with the edits. */
  #drawMarks(): void {
    if (!this.#shown) return;
    const { source, text } = this.#shown;
    const compared = this.#compared.get(source);
    if (compared && compared !== text) return;
    const findings = this.#findings.filter(({ range }) => range.source === source);
    this.#view.dispatch(setDiagnostics(this.#view.state, marksOf(findings, text)));
  }

  #drawTabs(): void {
    const errors = this.#findings.filter(({ severity }) => severity === "error");
    const panesWithErrors = new Set(errors.map(({ range }) => this.#workspace.find(range.source)?.pane));
    for (const [pane, tab] of this.#tabs) {
      tab.ariaSelected = String(pane === this.pane);
      tab.tabIndex = pane === this.pane ? 0 : -1;
      tab.classList.toggle("filled", this.#workspace.isFilled(pane));
      tab.classList.toggle("failed", panesWithErrors.has(pane));
      tab.title = panesWithErrors.has(pane) ? "It has an error" : "";
    }
    byId("pane").ariaLabel = `${this.pane} pane`;
  }

  #drawFileBar(shown: Buffer): void {
    const buffers = this.#workspace.in(shown.pane);
    const option = ({ source, label }: Buffer) => element("option", { value: source }, label || "Typed text");
    this.#fileList.replaceChildren(...buffers.map(option));
    this.#fileList.value = shown.source;
    this.#fileList.hidden = byId("close").hidden = buffers.every(({ fileName }) => !fileName);
    byId("close-all").hidden = buffers.length < 2;
  }

  #newTab(pane: Pane, index: number): HTMLButtonElement {
    const show = () => this.showPane(pane);
    const onkeydown = ({ key }: KeyboardEvent) => {
      const next = { ArrowLeft: index - 1, ArrowRight: (index + 1) % PANES.length, Home: 0, End: -1 }[key];
      const neighbour = next === undefined ? undefined : PANES.at(next);
      if (!neighbour) return;
      this.showPane(neighbour);
      this.#tabs.get(neighbour)?.focus();
    };
    return element("button", { role: "tab", onclick: show, ondragenter: show, onkeydown }, pane);
  }
}

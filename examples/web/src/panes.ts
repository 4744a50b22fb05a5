// The tabs that input is typed, pasted or dropped into.

import type { NamedText, Position, Range } from "kubedelta";
import { byId, element } from "./dom.js";

const HINTS = {
  Manifests: "Paste or drop what you are about to apply, as YAML or JSON.",
  Live: "Paste or drop the output of\n\nkubectl get -f manifests.yaml -o yaml --show-managed-fields",
  Previous:
    "Optional. The manifests that were deployed last, or Helm's release Secrets. " +
    "With Live left empty, the two revisions are compared.",
  "Dry run":
    "Optional. Paste or drop the output, warnings included, of\n\n" +
    "kubectl apply --server-side --dry-run=server -f manifests.yaml -o yaml --show-managed-fields",
  Rules:
    "Optional. An Argo CD Application, argocd-cm, a Flux HelmRelease or Kustomization, or options:\n\n" +
    "ignoreDifferences:\n  - group: apps\n    kind: Deployment\n    jsonPointers: [/spec/replicas]",
  CRDs: "Optional. The definitions of your custom resources:\n\nkubectl get crd NAME -o yaml",
};

export type PaneName = keyof typeof HINTS;
export type Texts = Partial<Record<PaneName, string>>;

interface Pane {
  name: PaneName;
  tab: HTMLButtonElement;
  editor: HTMLTextAreaElement;
}

export class Panes {
  readonly #panes: Pane[];
  readonly #onEdit: () => void;

  constructor(onEdit: () => void) {
    this.#onEdit = onEdit;
    this.#panes = (Object.keys(HINTS) as PaneName[]).map((name) => this.#create(name));
    const picker = byId<HTMLInputElement>("files");
    picker.onchange = async () => {
      await this.#open(picker.files);
      picker.value = "";
    };
    document.ondragover = (event) => event.preventDefault();
    document.ondrop = (event) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      void this.#open(event.dataTransfer.files);
    };
  }

  /** A pane's text, named after the pane so that a range in the report leads back to it. */
  read(name: PaneName): NamedText | undefined {
    const text = this.#panes.find((pane) => pane.name === name)?.editor.value;
    return text?.trim() ? { source: name, text } : undefined;
  }

  fill(texts: Texts): void {
    for (const { name, editor } of this.#panes) editor.value = texts[name] ?? "";
    this.#markFilled();
    this.#show("Manifests");
  }

  select({ source, start, end }: Range): void {
    const pane = this.#panes.find(({ name }) => name === source);
    if (!pane) return;
    const { editor } = pane;
    const lines = editor.value.split("\n");
    const offset = ({ line, column }: Position) =>
      lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, column - 1);
    this.#show(pane.name);
    editor.focus();
    editor.setSelectionRange(offset(start), offset(end));
    editor.scrollTop = (editor.scrollHeight * start.line) / lines.length - editor.clientHeight / 2;
  }

  #create(name: PaneName): Pane {
    const tab = element("button", { role: "tab", onclick: () => this.#show(name) }, name);
    // A browser's spelling service may send text away.
    const editor = element("textarea", { ariaLabel: name, placeholder: HINTS[name], spellcheck: false });
    editor.oninput = () => this.#edited();
    tab.ondragenter = () => this.#show(name);
    byId("tabs").append(tab);
    byId("editors").append(editor);
    return { name, tab, editor };
  }

  #show(shown: PaneName): void {
    for (const { name, tab, editor } of this.#panes) {
      tab.ariaSelected = String(name === shown);
      editor.hidden = name !== shown;
    }
  }

  async #open(files: FileList | null): Promise<void> {
    const editor = this.#panes.find((pane) => !pane.editor.hidden)?.editor;
    if (!editor || !files?.length) return;
    const texts = await Promise.all(Array.from(files, (file) => file.text()));
    editor.value = texts.join("\n---\n");
    this.#edited();
  }

  #edited(): void {
    this.#markFilled();
    this.#onEdit();
  }

  #markFilled(): void {
    for (const { tab, editor } of this.#panes) tab.classList.toggle("filled", editor.value.trim() !== "");
  }
}

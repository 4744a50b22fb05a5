// The user's texts. Each pane has one or more buffers: the files that were opened, or what was typed.

import { undoDepth } from "@codemirror/commands";
import type { EditorState, Text } from "@codemirror/state";
import { newState } from "./editor.js";
import { PANES, type Pane, type Texts } from "./panes.js";

export class Buffer {
  readonly pane: Pane;
  /** It is empty for what was typed or pasted. */
  readonly fileName: string;
  state: EditorState;

  constructor(pane: Pane, fileName: string, text: string) {
    this.pane = pane;
    this.fileName = fileName;
    this.state = newState(pane, text);
  }

  /** Its name in the report, by which a range leads back to it. */
  get source(): string {
    return this.fileName ? `${this.pane}/${this.fileName}` : this.pane;
  }

  get text(): Text {
    return this.state.doc;
  }

  get isEdited(): boolean {
    return undoDepth(this.state) > 0;
  }

  get isBlank(): boolean {
    for (const line of this.text.iterLines()) if (line.trim()) return false;
    return true;
  }
}

export class Workspace {
  #buffers: Buffer[] = [];
  /** The manifests that the dry run was given with. */
  #dryRunBasis: Text[] = [];
  #isSample = true;

  /** Replaces everything by a sample. */
  reset(texts: Texts): void {
    this.#buffers = PANES.map((pane) => new Buffer(pane, "", texts[pane] ?? ""));
    this.#isSample = true;
    this.trustDryRun();
  }

  get isSample(): boolean {
    return this.#isSample;
  }

  get hasOwnWork(): boolean {
    return !this.#isSample && PANES.some((pane) => this.isFilled(pane));
  }

  /** A dry run is the server's answer to certain manifests. With others it would hide what was edited. */
  get isDryRunStale(): boolean {
    const [now, then] = [this.#manifests(), this.#dryRunBasis];
    return this.isFilled("Dry run") && (now.length !== then.length || now.some((text, at) => !then[at]?.eq(text)));
  }

  trustDryRun(): void {
    this.#dryRunBasis = this.#manifests();
  }

  in(pane: Pane): Buffer[] {
    return this.#buffers.filter((buffer) => buffer.pane === pane);
  }

  isFilled(pane: Pane): boolean {
    return this.in(pane).some(({ isBlank }) => !isBlank);
  }

  find(source: string | null): Buffer | undefined {
    return this.#buffers.find((buffer) => buffer.source === source);
  }

  /** What a diff is given. */
  toCompare(): Buffer[] {
    const { isDryRunStale } = this;
    return this.#buffers.filter(({ pane, isBlank }) => !isBlank && !(pane === "Dry run" && isDryRunStale));
  }

  /** A file takes the place of one that has its name, and of a blank text. */
  add(added: Buffer[]): void {
    const sources = new Set(added.map(({ source }) => source));
    const panes = new Set(added.map(({ pane }) => pane));
    const stays = ({ pane, source, isBlank }: Buffer) => !sources.has(source) && !(isBlank && panes.has(pane));
    this.#buffers = [...this.#buffers.filter(stays), ...added];
    for (const pane of panes) this.noteEdit(pane);
  }

  remove(removed: Buffer[]): void {
    this.#buffers = this.#buffers.filter((buffer) => !removed.includes(buffer));
    for (const { pane } of removed) {
      if (this.in(pane).length === 0) this.#buffers.push(new Buffer(pane, "", ""));
      this.noteEdit(pane);
    }
  }

  noteEdit(pane: Pane): void {
    this.#isSample = false;
    // The dry run may be given before its manifests.
    if (pane === "Dry run" || this.#dryRunBasis.length === 0) this.trustDryRun();
  }

  #manifests(): Text[] {
    const filled = this.in("Manifests").filter(({ isBlank }) => !isBlank);
    return filled.map(({ text }) => text);
  }
}

// The user's texts. Each pane has one or more buffers: the files that were opened, or what was typed.

import type { Text, Transaction } from "@codemirror/state";
import { Buffer, isBlank } from "./buffer.js";
import { PANES, type Pane, type Texts } from "./panes.js";

export class Workspace {
  #buffers: Buffer[] = [];
  /** The texts that a sample came with. */
  #sample: Texts = {};
  #isSample = true;
  /** For each dry run, the manifests that it was given with. It is `undefined` where those are not known. */
  readonly #dryRunBases = new WeakMap<Buffer, Text[] | undefined>();
  /** The same by text, for those that were replaced or closed. One that comes back is no newer than it was. */
  readonly #formerDryRuns = new Map<string, Text[] | undefined>();
  /** The user means there to be no manifests, and wants to see what removing them all does. */
  removesEverything = false;

  /** Replaces everything by a sample. */
  reset(texts: Texts): void {
    this.#buffers = PANES.map((pane) => new Buffer(pane, "", texts[pane] ?? ""));
    this.#sample = { ...texts };
    this.#formerDryRuns.clear();
    this.#isSample = true;
    this.removesEverything = false;
    this.trustDryRuns();
  }

  /** Nothing has changed since the last `reset`. */
  get isSample(): boolean {
    return this.#isSample;
  }

  get hasOwnWork(): boolean {
    return !this.#isSample && PANES.some((pane) => this.isFilled(pane));
  }

  holdsSample(pane: Pane): boolean {
    return this.in(pane).some((buffer) => this.#isOfSample(buffer));
  }

  /** Takes away what is left of a sample in some panes, and says whether there was any. */
  dropSample(panes: readonly Pane[]): boolean {
    const dropped = this.#buffers.filter((buffer) => panes.includes(buffer.pane) && this.#isOfSample(buffer));
    this.remove(dropped);
    // The same text is the user's own if they give it again.
    for (const pane of panes) delete this.#sample[pane];
    return dropped.length > 0;
  }

  get hasStaleDryRun(): boolean {
    return this.in("Dry run").some((buffer) => !buffer.isBlank && this.#isStale(buffer));
  }

  trustDryRuns(): void {
    for (const buffer of this.in("Dry run")) this.#dryRunBases.set(buffer, this.#manifests());
  }

  get all(): readonly Buffer[] {
    return this.#buffers;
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
    return this.#buffers.filter((buffer) => !buffer.isBlank && !this.#isStale(buffer));
  }

  /** A file takes the place of a blank text. Where its name is taken, it gets a number. */
  add(added: readonly Buffer[]): void {
    const panes = new Set(added.map(({ pane }) => pane));
    this.#buffers = this.#buffers.filter(({ pane, isBlank }) => !(isBlank && panes.has(pane)));
    const sources = new Set(this.#buffers.map(({ source }) => source));
    for (const buffer of added) {
      buffer.copy = 1;
      while (sources.has(buffer.source)) buffer.copy++;
      sources.add(buffer.source);
      this.#buffers.push(buffer);
    }
    for (const buffer of added) if (buffer.pane === "Dry run") this.#dateDryRun(buffer, this.#manifests());
    this.#noteChange();
  }

  remove(removed: readonly Buffer[]): void {
    const gone = new Set(removed);
    this.#buffers = this.#buffers.filter((buffer) => !gone.has(buffer));
    for (const buffer of removed) {
      if (buffer.pane === "Dry run") this.#retireDryRun(buffer, buffer.text);
      if (this.in(buffer.pane).length === 0) this.#buffers.push(new Buffer(buffer.pane, "", ""));
      this.#noteChange();
    }
  }

  /** Returns whether the edit put another text, or none, in place of the buffer's whole text. */
  noteEdit(buffer: Buffer, edit: Transaction): boolean {
    const isReplacement = replacesAll(edit);
    // A sample's rule can hide a change, so it stays the sample's even when it is cut and pasted back.
    if (isReplacement && buffer.pane !== "Rules") delete this.#sample[buffer.pane];
    if (buffer.pane === "Dry run" && isReplacement) {
      this.#retireDryRun(buffer, edit.startState.doc);
      // What undo brings back is never a new dry run.
      this.#dateDryRun(buffer, edit.isUserEvent("undo") || edit.isUserEvent("redo") ? undefined : this.#manifests());
    }
    this.#noteChange();
    return isReplacement;
  }

  #isOfSample({ pane, fileName, text, isBlank }: Buffer): boolean {
    return !fileName && !isBlank && trimmed(text) === this.#sample[pane]?.trim();
  }

  #retireDryRun(buffer: Buffer, text: Text): void {
    if (!isBlank(text)) this.#formerDryRuns.set(trimmed(text), this.#dryRunBases.get(buffer));
  }

  #dateDryRun(buffer: Buffer, ifNew: Text[] | undefined): void {
    const text = trimmed(buffer.text);
    this.#dryRunBases.set(buffer, this.#formerDryRuns.has(text) ? this.#formerDryRuns.get(text) : ifNew);
  }

  #noteChange(): void {
    this.#isSample = false;
    if (this.isFilled("Manifests")) this.removesEverything = false;
    // A dry run may be given before its manifests.
    for (const buffer of this.in("Dry run")) {
      if (this.#dryRunBases.get(buffer)?.length === 0) this.#dryRunBases.set(buffer, this.#manifests());
    }
  }

  /** A dry run is the server's answer to certain manifests. With others it would hide what was edited. */
  #isStale(buffer: Buffer): boolean {
    if (buffer.pane !== "Dry run") return false;
    const [now, then] = [this.#manifests(), this.#dryRunBases.get(buffer)];
    return now.length !== then?.length || !now.every((text) => then.some((other) => other.eq(text)));
  }

  #manifests(): Text[] {
    const filled = this.in("Manifests").filter(({ isBlank }) => !isBlank);
    return filled.map(({ text }) => text);
  }
}

function trimmed(text: Text): string {
  return text.toString().trim();
}

/** Whether an edit keeps nothing of the text but white space. */
function replacesAll({ changes, startState: { doc } }: Transaction): boolean {
  let keepsText = false;
  changes.iterGaps((from, _, length) => {
    keepsText ||= !isBlank(doc.slice(from, from + length));
  });
  return !keepsText;
}

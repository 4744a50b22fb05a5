// A session that follows the page's texts, so that an edit costs only the documents that it touched.

import { Differ, type Options, type Report, type Session } from "kubedelta";
import type { Pane } from "../panes.js";

export interface Part {
  pane: Pane;
  source: string;
  text: string;
}

/** Rules have none, since they are options. */
const SLOTS: Partial<Record<Pane, Parameters<Session["set"]>[0]>> = {
  Manifests: "desired",
  Live: "live",
  Previous: "previous",
  "Dry run": "dryRun",
  Snapshot: "clusterState",
  CRDs: "schemas",
};

export class KeptDiff {
  #session: Session | undefined;
  #options = "";
  /** By their sources, the parts that the session holds. */
  #held = new Map<string, Part>();

  diff(parts: ReadonlyMap<string, Part>, options: Options): Report {
    if (JSON.stringify(options) !== this.#options) this.#close();
    try {
      this.#session ??= new Differ(options).session();
      this.#options = JSON.stringify(options);
      this.#update(this.#session, parts);
      return this.#session.diff();
    } catch (error) {
      // The session may be lost, or hold only some of the edits.
      this.#close();
      throw error;
    }
  }

  #update(session: Session, parts: ReadonlyMap<string, Part>): void {
    for (const { pane, source } of this.#held.values()) {
      const slot = SLOTS[pane];
      if (slot && !parts.has(source)) session.delete(slot, source);
    }
    for (const part of parts.values()) {
      const { pane, source, text } = part;
      const slot = SLOTS[pane];
      if (slot && this.#held.get(source) !== part) session.set(slot, { source, text }, source);
    }
    this.#held = new Map(parts);
  }

  #close(): void {
    this.#session?.close();
    this.#session = undefined;
    this.#held.clear();
  }
}

// Where in one source file the lines of a rendering come from.

import type { Resource } from "kubedelta";
import type { Result } from "../diff/state.js";
import type { Overlay, Release } from "../targets/target.js";
import { templateOrigins } from "./template-lines.js";
import { overlayOrigins } from "./yaml-lines.js";

/** One resource's document in a rendering. */
export interface Piece {
  resource: Resource;
  lines: string[];
}

/** Where a resource is in a source file. Lines count from 1. */
export interface Origin {
  line: number;
  /** The line that one of the piece's lines comes from, if that is certain. */
  lineOf(line: number): number | undefined;
}

export interface Place {
  /** `line`: it is certain. `resource`: it is the start of the resource. `file`: the resource is not in this file. */
  precision: "line" | "resource" | "file";
  line: number;
  resource: Resource | undefined;
}

export class Origins {
  /** The file has a part in no resource that can be told, as is so for values and for a kustomization itself. */
  readonly isIndirect: boolean;
  readonly #pieces: { first: number; last: number; resource: Resource; origin: Origin | undefined }[] = [];

  constructor(target: Overlay | Release, { report, manifests }: Result, file: string, text: string) {
    const originOf = target.kind === "overlay" ? overlayOrigins(target, text) : templateOrigins(target, file, text);
    const lines = manifests.text.split("\n");
    for (const resource of report.resources) {
      if (resource.range?.source !== manifests.source) continue;
      const first = resource.range.start.line;
      let last = first;
      while (last < lines.length && !lines[last]?.startsWith("---")) last++;
      this.#pieces.push({ first, last, resource, origin: originOf({ resource, lines: lines.slice(first - 1, last) }) });
    }
    this.isIndirect = this.#pieces.every(({ origin }) => !origin);
  }

  /** `line` is of the rendering. */
  place(line: number | undefined): Place {
    const piece = this.#pieces.findLast(({ first, last }) => line !== undefined && first <= line && line <= last);
    if (!piece?.origin || line === undefined) return { precision: "file", line: 1, resource: piece?.resource };
    const { resource, origin, first } = piece;
    const certain = line === first ? origin.line : origin.lineOf(line - first + 1);
    return { precision: certain ? "line" : "resource", line: certain ?? origin.line, resource };
  }
}

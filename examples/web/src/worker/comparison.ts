// The texts that the page has sent, and their diff.

import { Differ, type Options } from "kubedelta";
import type { Pane } from "../panes.js";
import { type PackedReport, Packer } from "../shared-objects.js";
import { type LikelyNamespace, likelyNamespace } from "./hints.js";
import { KeptDiff, type Part } from "./kept-diff.js";
import { type Problem, problemOf } from "./problem.js";

export interface Request {
  /** Those that are new or have changed. */
  parts: Part[];
  /** The sources of those that are gone. */
  removed: string[];
  options: Options;
  /** There are no manifests on purpose. */
  removesEverything: boolean;
}

export interface Outcome {
  report?: PackedReport | undefined;
  /** Beside a report it is in the rules, and the report has the last ones that worked. */
  problem?: Problem | undefined;
  likelyNamespace?: LikelyNamespace | undefined;
}

export class Comparison {
  readonly #parts = new Map<string, Part>();
  readonly #keptDiff = new KeptDiff();
  readonly #packer = new Packer();
  #workingRules: Part[] = [];

  compare({ parts, removed, options, removesEverything }: Request): Outcome {
    for (const source of removed) this.#parts.delete(source);
    for (const part of parts) this.#parts.set(part.source, part);
    try {
      const problem = this.#checkRules(options);
      if (this.#in("Manifests").length === 0 && !removesEverything) return { problem };
      const removal = removesEverything && { allowEmpty: true, prune: true };
      const config = texts(this.#workingRules);
      const report = this.#keptDiff.diff(this.#parts, { ...options, ...removal, config, objects: true });
      const namespace = likelyNamespace(report, this.#in("Manifests"), [...this.#in("Live"), ...this.#in("Previous")]);
      return { problem, likelyNamespace: namespace, report: this.#packer.pack(report) };
    } catch (error) {
      return { problem: problemOf(error) };
    }
  }

  /** While the rules have a typo, the last ones that worked stay in force, unless their file was closed. */
  #checkRules(options: Options): Problem | undefined {
    const rules = this.#in("Rules");
    try {
      new Differ({ ...options, config: texts(rules) });
      this.#workingRules = rules;
      return undefined;
    } catch (error) {
      this.#workingRules = this.#workingRules.filter(({ source }) => this.#parts.has(source));
      return problemOf(error);
    }
  }

  #in(pane: Pane): Part[] {
    return Array.from(this.#parts.values()).filter((part) => part.pane === pane);
  }
}

function texts(parts: readonly Part[]): { source: string; text: string }[] {
  return parts.map(({ source, text }) => ({ source, text }));
}

import * as native from "kubedelta-native";
import { parse, stringify } from "./json.js";
import type { Defaults } from "./options.js";
import type { Change, Report, Resource } from "./report.js";
import { call } from "./runtime.js";

export type Format = "text" | "unified" | "markdown" | "html";

export type RenderOptions = Defaults<{
  /** Colour `text` and `unified` for a terminal. */
  color: boolean;
  /** Unchanged lines around a change. 3 by default. */
  context: number;
  /** For `markdown`: leave out whole sections to fit, and say so. */
  maxLength: number;
}>;

/** A resource as YAML, for a side-by-side view. The side on which it does not exist is empty. */
export interface Sides {
  before: string;
  after: string;
}

/** A report for people to read. `unified` needs a report made with the option `objects`. */
export function render(report: Report, format: Format = "text", options?: RenderOptions | null): string {
  return call(() => native.render(stringify(report, "report"), String(format), stringify(options, "options")));
}

/** Needs a report made with the option `objects`. */
export function sides(resource: Resource): Sides {
  return call(() => parse(native.sides(stringify(resource, "report"))));
}

/** Why a field changes, in a few words: "drift: kubectl-edit changed this". */
export function explain(change: Change): string {
  return call(() => native.explain(stringify(change, "report")));
}

/** The cause of each of a resource's `changes` in words. Unlike `explain`, it also says what is in doubt. */
export function explainChanges(resource: Resource): string[] {
  return call(() => parse(native.explainChanges(stringify(resource, "report"))));
}

/** YAML that kubectl reads back unchanged, for `toApply` or any other value. */
export function toYaml(value: unknown): string {
  return call(() => native.yaml(stringify(value, "input")));
}

/** Like `JSON.stringify`, but it also writes the `bigint`s that a report may hold. */
export function toJson(value: unknown, indent?: number): string {
  return stringify(value, "input", indent);
}

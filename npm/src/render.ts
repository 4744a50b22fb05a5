import * as native from "kubedelta-native";
import { KubedeltaError } from "./error.js";
import { parse, stringify } from "./json.js";
import type { Defaults } from "./options.js";
import type { Change, Report, Resource } from "./report.js";
import { call } from "./runtime.js";

export type Format = "text" | "unified" | "markdown" | "html" | "summary";

export type RenderOptions = Defaults<{
  /** Colour `text` and `unified` for a terminal. */
  color: boolean;
  /** Unchanged lines around a change. 3 by default. */
  context: number;
  /** Cut `markdown` to at most so many bytes, the least dangerous details first. */
  maxLength: number;
  /** Show what is otherwise folded into a count, such as each ignored change. */
  verbose: boolean;
  /** How help names the options of a diff. `camelCase` by default. */
  spelling: "camelCase" | "snake_case" | "flags";
}>;

/** A resource as YAML, for a side-by-side view. The side on which it does not exist is empty. */
export interface Sides {
  before: string;
  after: string;
}

/** A report for people to read. `summary` is the plan alone, and `unified` needs a report made with the option `objects`. */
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

/** YAML that kubectl reads back unchanged. `null` and `undefined` throw, since kubectl would apply nothing. */
export function toYaml(value: unknown): string {
  if (value === undefined || value === null) {
    const advice = "`toApply` is absent where it would hold a masked value, so use manifestsToApply(report)";
    throw new KubedeltaError("input", `toYaml was given ${value}; ${advice}`);
  }
  return call(() => native.yaml(stringify(value, "input")));
}

/** Opens a report that any release saved, in any language, and fills in the fields that its release lacked. */
export function fromJson(text: string): Report {
  if (typeof text !== "string") throw new KubedeltaError("report", "fromJson takes the report's text");
  return call(() => parse(native.openReport(text)));
}

/** What cannot be seen, passes for a space or acts on a terminal, and `JSON.stringify` lets through. */
const INVISIBLE = /[\x7f-\xa0\u2000-\u200a\u2028\u2029\u202f\u205f\ufff9-\ufffb\p{Default_Ignorable_Code_Point}]/gu;
/** The first character of what a CI runner takes for a command, such as `##[error]` or `##vso[task.complete]`. */
const RUNNER_COMMAND = /#(?=#[A-Za-z]*\[)/g;

/**
 * Like `JSON.stringify`, but it writes the `bigint`s that a report may hold, and escapes invisible characters and
 * commands to a CI runner.
 */
export function toJson(value: unknown, indent?: number): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const json = stringify(value, "input", indent).replace(RUNNER_COMMAND, escaped);
  return json.replace(INVISIBLE, (found) => found.split("").map(escaped).join(""));
}

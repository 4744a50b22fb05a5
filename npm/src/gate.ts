import * as native from "kubedelta-native";
import { KubedeltaError } from "./error.js";
import { parse, stringify } from "./json.js";
import type { Change, Code, EffectCode, Report, Topic } from "./report.js";
import { call } from "./runtime.js";

/** An effect or a diagnostic whose code was asked for, or the reason why the report could not have found one. */
export interface Match {
  code: EffectCode | Code;
  message: string;
  /** Such as `Deployment shop/web`. A diagnostic that belongs to no single resource has none. */
  resource?: string;
  /** Set where nothing was found, but the code may be missing because this topic was not checked. */
  unchecked?: Topic;
}

/**
 * The effects and diagnostics that have any of these codes. If there are none, it returns each unchecked topic that
 * could hide one, so a gate closes then too. An unknown code throws.
 *
 * A gate should also ask for `report.ok`, since a refused resource has no effects.
 */
export function matching(report: Report, codes: readonly (EffectCode | Code)[]): Match[] {
  return call(() => parse(native.matching(stringify(report, "report"), stringify(codes, "options"))));
}

/**
 * Whether a change is at or under a path as a report or any rendering gives it, or a JSON pointer. `*` stands for any key
 * or item. A path that cannot be read throws.
 */
export function isUnder(change: Change, path: string): boolean {
  if (typeof path !== "string") throw new KubedeltaError("options", "path must be a string");
  return call(() => native.isUnder(stringify(change, "report"), path));
}

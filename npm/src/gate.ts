import * as native from "kubedelta-native";
import { parse, stringify } from "./json.js";
import type { Code, EffectCode, Report } from "./report.js";
import { call } from "./runtime.js";

/** An effect or a diagnostic whose code was asked for. */
export interface Match {
  code: EffectCode | Code;
  message: string;
  /** Such as `Deployment shop/web`. A diagnostic that belongs to no single resource has none. */
  resource?: string;
}

/**
 * The effects and diagnostics that have any of these codes. An unknown code throws.
 *
 * A gate should also ask for `report.ok`, since a resource with an error has no effects.
 */
export function matching(report: Report, codes: readonly (EffectCode | Code)[]): Match[] {
  return call(() => parse(native.matching(stringify(report, "report"), stringify(codes, "options"))));
}

// An error in the rules or the settings, at its line if it has one.

import { KubedeltaError, type Range } from "kubedelta";

export interface Problem {
  message: string;
  /** The options that the message has in backticks. */
  options: readonly string[];
  range?: Range;
}

export function problemOf(error: unknown): Problem {
  if (!(error instanceof KubedeltaError)) throw error;
  const { reason: message, options, place } = error;
  if (!place) return { message, options };
  const { source, line } = place;
  return { message, options, range: { source, start: { line, column: 1 }, end: { line: line + 1, column: 1 } } };
}

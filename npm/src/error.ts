/**
 * - `options`: an option or argument is unknown, or its value cannot be used.
 * - `input`: input to `load`, `normalize` or a writer cannot be read. Bad input to a diff is a diagnostic instead.
 * - `report`: a report cannot be read, or lacks what a rendering needs.
 * - `runtime`: the WebAssembly module could not start, or ran out of memory or stack.
 */
export type ErrorKind = "options" | "input" | "report" | "runtime";

/** The one error that this package throws. */
export class KubedeltaError extends Error {
  override readonly name = "KubedeltaError";
  readonly kind: ErrorKind;
  /** The options that the message names. Each starts the reason, or stands in it in backticks. */
  readonly options: readonly string[];
  /** The file and the line of the fault, if it is in a named text of `config` or `schemas`. */
  readonly place: { source: string; line: number } | undefined;
  /** The message, without the start that says what `kind` and `place` say. */
  readonly reason: string;

  constructor(kind: ErrorKind, message: string, details: ErrorDetails = {}) {
    super(message, details);
    this.kind = kind;
    this.options = details.options ?? [];
    this.place = details.place;
    this.reason = details.reason ?? message;
  }
}

type ErrorDetails = { cause?: unknown } & Partial<Pick<KubedeltaError, "options" | "place" | "reason">>;

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** Refuses a misspelt argument, which would otherwise read as one left out. */
export function checkArguments(given: unknown, known: readonly string[]): void {
  if (typeof given !== "object" || given === null || Array.isArray(given)) {
    throw new KubedeltaError("options", expectation(known));
  }
  for (const name of Object.keys(given)) {
    if (!known.includes(name)) {
      const message = `unknown argument ${JSON.stringify(name)}: ${expectation(known)}; options are a separate argument`;
      throw new KubedeltaError("options", message);
    }
  }
}

function expectation(known: readonly string[]): string {
  return `expected one object, { ${known.join(", ")} }`;
}

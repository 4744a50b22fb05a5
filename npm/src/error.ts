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

  constructor(kind: ErrorKind, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.kind = kind;
  }
}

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

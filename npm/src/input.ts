// Hands an input to the core item by item, so that one that cannot be converted loses no other.

import * as native from "kubedelta-native";
import { messageOf } from "./error.js";
import { parse } from "./json.js";
import { Tape } from "./tape.js";
import { decode, type Fields, isBytes, isFields, modelClass, wireForm } from "./wire.js";

/** YAML or JSON with a name, usually its file, for messages and ranges. */
export interface NamedText {
  source?: string | undefined;
  text: string | Uint8Array;
}

/** An object, a Kubernetes `List`, YAML or JSON as text or bytes, a named text, a server's reply, or a list of these. */
export type Input = string | Uint8Array | NamedText | object | readonly (Input | null | undefined)[];

/** Arrays around documents are never deep; the bound keeps the recursion off the end of the stack. */
const MAX_ARRAY_DEPTH = 64;

// A getter in the user's object may itself call this package, so a tape in use is never the spare one.
let spareTape: Tape | undefined;

/** @internal */
export function toNative(input: unknown): native.Input {
  const target = new native.Input();
  add(target, input, []);
  return target;
}

function add(target: native.Input, input: unknown, arrays: readonly unknown[]): void {
  if (input === undefined || input === null) return;
  if (typeof input === "string" || isBytes(input)) {
    addText(target, { text: input });
  } else if (!Array.isArray(input)) {
    addObject(target, input);
  } else if (arrays.includes(input) || arrays.length > MAX_ARRAY_DEPTH) {
    target.unreadable(undefined, `an array contains itself, or is nested past the limit of ${MAX_ARRAY_DEPTH} levels`);
  } else {
    const around = [...arrays, input];
    for (const item of input) add(target, item, around);
  }
}

function addText(target: native.Input, { source, text }: NamedText): void {
  let checked: string;
  try {
    checked = typeof text === "string" ? wellFormed(text) : decode(text);
  } catch (error) {
    target.unreadable(source, messageOf(error));
    return;
  }
  target.text(source, checked);
}

function wellFormed(text: string): string {
  if (text.isWellFormed()) return text;
  const line = text.slice(0, text.search(/\p{Surrogate}/u)).split("\n").length;
  throw new Error(`line ${line} holds a lone surrogate, which is not Unicode`);
}

function addObject(target: native.Input, value: unknown, mayBeSplit = true): void {
  const tape = spareTape ?? new Tape();
  spareTape = undefined;
  const outcome = record(tape, value);
  if (outcome === undefined) target.value(tape.tokens, tape.text);
  if (!tape.isLarge) spareTape = tape;
  if (outcome === undefined) return;

  if ("text" in outcome) addText(target, outcome);
  else if (mayBeSplit && outcome.lists) for (const list of outcome.lists) addObject(target, list, false);
  else target.unreadable(outcome.name, outcome.problem);
}

interface Failure {
  problem: string;
  name?: string;
  /** For a `List`, one `List` for each item, to try apart. */
  lists?: Fields[];
}

/** Everything that can run the user's getters happens here, away from calls that can trap. */
function record(tape: Tape, value: unknown): NamedText | Failure | undefined {
  try {
    if (isNamedText(value)) return { source: value.source, text: value.text };
    tape.record(withType(value));
    return undefined;
  } catch (error) {
    return { problem: messageOf(error), ...describe(value) };
  }
}

function isNamedText(value: unknown): value is NamedText {
  return (
    isFields(value) &&
    (typeof value.text === "string" || isBytes(value.text)) &&
    (typeof value.source === "string" || value.source === undefined) &&
    Object.keys(value).every((key) => key === "source" || key === "text")
  );
}

/** Items of a typed client's list have no `apiVersion` or `kind`, but their class is named after both. */
function withType(value: unknown): unknown {
  if (!isFields(value) || (value.apiVersion && value.kind)) return value;
  const model = modelClass(value);
  const type = model && parse<[string, string] | null>(native.modelType(model.name));
  if (!type) return value;
  return { ...(wireForm(value) as Fields), apiVersion: value.apiVersion || type[0], kind: value.kind || type[1] };
}

/** What can still be learnt from a value that could not be recorded. */
function describe(value: unknown): Omit<Failure, "problem"> {
  try {
    const { apiVersion, kind, metadata, items } = value as Fields;
    const isList = typeof kind === "string" && kind.endsWith("List") && Array.isArray(items) && items.length > 0;
    const subject = isList ? items[0] : { kind, metadata };
    const name = [subject?.kind, subject?.metadata?.name].filter((part) => typeof part === "string").join(" ");
    return {
      ...(name && { name }),
      ...(isList && { lists: items.map((item) => ({ apiVersion, kind, items: [item] })) }),
    };
  } catch {
    return {}; // The same getter has thrown again.
  }
}

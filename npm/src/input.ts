// Hands an input to the core item by item, so that one that cannot be converted loses no other.

import * as native from "kubedelta-native";
import { messageOf } from "./error.js";
import { parse } from "./json.js";
import { Budget, Tape } from "./tape.js";
import { checkLength, decode, type Fields, isBytes, isFields, modelClass, wireForm } from "./wire.js";

/** YAML or JSON with a name, usually its file, for messages and ranges. */
export interface NamedText {
  source?: string | undefined;
  text: string | Uint8Array;
}

/** An object, a Kubernetes `List`, YAML or JSON as text or bytes, a named text, a server's reply, or a list of these. */
export type Input = string | Uint8Array | NamedText | object | readonly (Input | null | undefined)[];

/** Arrays around documents are never deep; the bound keeps the recursion off the end of the stack. */
const MAX_ARRAY_DEPTH = 64;
/** Arrays that each hold the next one twice unfold without end. */
const MAX_REPEATED_ITEMS = 100_000;

const encoder = new TextEncoder();

// A getter in the user's object may itself call this package, so a tape in use is never the spare one.
let spareTape: Tape | undefined;

/** @internal */
export function toNative(input: unknown): native.Input {
  const target = { input: new native.Input(), budget: new Budget(), arrays: new Set(), repeatedItems: 0 };
  add(target, input, []);
  return target.input;
}

interface Target {
  input: native.Input;
  budget: Budget;
  /** The arrays that were entered so far, and how many items came from entering one again. */
  arrays: Set<unknown>;
  repeatedItems: number;
}

/** `arrays` are those around the input, outermost first. */
function add(target: Target, input: unknown, arrays: readonly unknown[]): void {
  if (input === undefined || input === null) return;
  if (typeof input === "string" || isBytes(input)) {
    addText(target, { text: input });
  } else if (!Array.isArray(input)) {
    addObject(target, input);
  } else if (arrays.includes(input) || arrays.length > MAX_ARRAY_DEPTH) {
    const problem = `an array contains itself, or is nested past the limit of ${MAX_ARRAY_DEPTH} levels`;
    target.input.unreadable(undefined, problem);
  } else if (mayEnter(target, input)) {
    const around = [...arrays, input];
    for (const item of input) add(target, item, around);
  }
}

function mayEnter(target: Target, array: readonly unknown[]): boolean {
  if (!target.arrays.has(array)) {
    target.arrays.add(array);
    return true;
  }
  if (target.repeatedItems > MAX_REPEATED_ITEMS) return false;
  target.repeatedItems += array.length;
  if (target.repeatedItems <= MAX_REPEATED_ITEMS) return true;
  const problem = `arrays that are given more than once repeat past the limit of ${MAX_REPEATED_ITEMS} items`;
  target.input.unreadable(undefined, problem);
  return false;
}

function addText(target: Target, { source, text }: NamedText): void {
  let checked: string;
  try {
    checked = typeof text === "string" ? wellFormed(text) : decode(text);
  } catch (error) {
    target.input.unreadable(source, messageOf(error));
    return;
  }
  target.input.text(source, encoder.encode(checked));
}

function wellFormed(text: string): string {
  checkLength(text);
  if (text.isWellFormed()) return text;
  const line = text.slice(0, text.search(/\p{Surrogate}/u)).split("\n").length;
  throw new Error(`line ${line} holds a lone surrogate, which is not Unicode`);
}

/** `maySplit` is false for the pieces of a `List` that has been split already. */
function addObject(target: Target, value: unknown, maySplit = true): void {
  const tape = spareTape ?? new Tape();
  spareTape = undefined;
  const recording = record(tape, value, target.budget);
  if (recording.outcome === "recorded") target.input.value(tape.tokens, tape.text);
  if (!tape.isLarge) spareTape = tape;

  if (recording.outcome === "text") {
    addText(target, recording.text);
  } else if (recording.outcome === "failed") {
    const { title, pieces } = salvage(value);
    if (maySplit && pieces.length > 0) {
      for (const piece of pieces) addObject(target, piece, false);
    } else {
      target.input.unreadable(title, recording.problem);
    }
  }
}

type Recording =
  { outcome: "recorded" } | { outcome: "text"; text: NamedText } | { outcome: "failed"; problem: string };

/** The user's getters run here, so what one of them throws is not taken for a trap of the module. */
function record(tape: Tape, value: unknown, budget: Budget): Recording {
  try {
    if (isNamedText(value)) return { outcome: "text", text: { source: value.source, text: value.text } };
    tape.record(withType(value), budget);
    return { outcome: "recorded" };
  } catch (error) {
    return { outcome: "failed", problem: messageOf(error) };
  }
}

/** @internal */
export function isNamedText(value: unknown): value is NamedText {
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
  if (!model) return value;
  const type = parse<[string, string] | null>(native.modelType(model.name));
  if (!type) return value;
  const [apiVersion, kind] = type;
  return { ...(wireForm(value) as Fields), apiVersion: value.apiVersion || apiVersion, kind: value.kind || kind };
}

/** What can still be learnt from a value that could not be recorded. */
interface Salvage {
  /** Its kind and name, for the message. */
  title: string | undefined;
  /** For a `List`, one `List` for each item, so that they can be tried apart. */
  pieces: Fields[];
}

function salvage(value: unknown): Salvage {
  try {
    const { apiVersion, kind, items } = value as Fields;
    if (typeof kind === "string" && kind.endsWith("List") && Array.isArray(items) && items.length > 0) {
      return { title: titleOf(items[0]), pieces: items.map((item) => ({ apiVersion, kind, items: [item] })) };
    }
    return { title: titleOf(value), pieces: [] };
  } catch {
    // The getter that failed the recording has thrown again.
    return { title: undefined, pieces: [] };
  }
}

function titleOf(object: unknown): string | undefined {
  if (!isFields(object)) return undefined;
  const name = isFields(object.metadata) ? object.metadata.name : undefined;
  return [object.kind, name].filter((word) => typeof word === "string").join(" ") || undefined;
}

// JSON that keeps integers beyond 2^53 exact. While JSON.parse or JSON.stringify handles such an integer, it is a
// string that starts with a lone surrogate, which no text that the core accepts can hold. `wasm/src/output.rs` writes
// the same mark.

import { type ErrorKind, KubedeltaError, messageOf } from "./error.js";
import { Fault } from "./fault.js";
import { decode, type Fields, isBytes, isFields, wireForm } from "./wire.js";

const MARK = "\ud800";
const MARK_IN_JSON = '"\\ud800';
const MARKED_INTEGERS = /"\\ud800(-?\d+)"/g;

export function parse<T>(json: string): T {
  return json.includes(MARK_IN_JSON) ? JSON.parse(json, reviveInteger) : JSON.parse(json);
}

function reviveInteger(_key: string, value: unknown): unknown {
  return typeof value === "string" && value.startsWith(MARK) ? BigInt(value.slice(1)) : value;
}

/** Refuses, as an error of the given kind, what `JSON.stringify` would quietly turn into something else. */
export function stringify(value: unknown, kind: ErrorKind, indent?: number): string {
  try {
    return JSON.stringify(value ?? null, replace, indent).replace(MARKED_INTEGERS, "$1");
  } catch (cause) {
    throw new KubedeltaError(kind, `cannot use the ${kind}: ${messageOf(cause)}`, { cause });
  }
}

function replace(this: Fields, key: string): unknown {
  try {
    // The replacer's own argument has been through toJSON already.
    return faithful(this[key]);
  } catch (error) {
    throw error instanceof Fault ? new Error(`${key ? JSON.stringify(key) : "it"} ${error.message}`) : error;
  }
}

/** The value as JSON can hold it without loss. Throws a `Fault` where there is no such form. */
function faithful(value: unknown): unknown {
  switch (typeof value) {
    case "bigint":
      return `${MARK}${value}`;
    case "number":
      if (!Number.isFinite(value)) throw new Fault(`is ${value}, which JSON cannot hold`);
      return value;
    case "string":
      if (!value.isWellFormed()) throw new Fault("holds a lone surrogate, which is not Unicode");
      return value;
    case "function":
    case "symbol":
      throw new Fault(`is a ${typeof value}, which JSON cannot hold`);
    default:
      if (isBytes(value)) return decode(value);
      return isFields(value) ? wireForm(value) : value;
  }
}

// Records a value for the core in one walk. `JSON.stringify` is slower, needs parsing on the other side, and would
// still need this walk to find what it misreads: NaN, a Map, a rounded integer.

import { Fault } from "./fault.js";
import { type Fields, isFields, MAX_BYTES_PER_UNIT, wireForm, wireKey } from "./wire.js";

// A token is a tag in its low bits and a size above them. `core/src/input/tape.rs` describes them.
const TAG_BITS = 3;
const NULL = 0;
const BOOLEAN = 1;
const INTEGER = 2;
const FLOAT = 3;
const STRING = 4;
const LIST = 5;
const MAP = 6;

/** The core's limit on nesting. */
const MAX_DEPTH = 200;
/**
 * Objects that share references can unfold without end, as YAML aliases can. So the objects of one input share a
 * limit. `python/src/walk.rs` has the same.
 */
const SHARED_VALUES = 1 << 24;
const SHARED_BYTES = 1 << 28;
/** Once that is used up, each may still be as large as any that a server holds. */
const OWN_VALUES = 1 << 19;
const OWN_BYTES = 1 << 23;

const FIRST_TOKENS = 1 << 12;
const FIRST_BYTES = 1 << 16;
/** Up to this length, copying a string by hand is quicker than a call to the encoder. */
const SHORT_STRING = 64;
/** The depth of an item of a `List`, which is below the `List` itself and its array of items. */
const LIST_ITEM_DEPTH = 3;
const INT64_END = 2 ** 63;
/** Bounds in a CRD's schema are floats on the server too, and are often the largest int64. */
const FLOAT_FIELDS: readonly string[] = ["minimum", "maximum"];

const encoder = new TextEncoder();
// V8 optimises this away inside for-in, which it does not do for Object.hasOwn.
const isOwn = Object.prototype.hasOwnProperty;

/** What the objects of one input may still hold between them. */
export class Budget {
  values = SHARED_VALUES;
  bytes = SHARED_BYTES;
}

export class Tape {
  #tokens = new Uint32Array(FIRST_TOKENS);
  #tokenCount = 0;
  #bytes = new Uint8Array(FIRST_BYTES);
  #byteCount = 0;
  /** The bytes that spell numbers, which do not count against the limit on strings. */
  #digitCount = 0;
  #maxTokens = 0;
  #maxBytes = 0;
  /** The resource being written: the value itself, or an item of a `List`. */
  #resource: Fields | undefined;

  get tokens(): Uint32Array {
    return this.#tokens.subarray(0, this.#tokenCount);
  }

  get text(): Uint8Array {
    return this.#bytes.subarray(0, this.#byteCount);
  }

  /** Whether it holds more memory than is worth keeping between calls. */
  get isLarge(): boolean {
    return this.#tokens.length > 16 * FIRST_TOKENS || this.#bytes.length > 16 * FIRST_BYTES;
  }

  /** Replaces what the tape holds. Throws an error that names the field at fault. */
  record(value: unknown, budget: Budget): void {
    this.#tokenCount = 0;
    this.#byteCount = 0;
    this.#digitCount = 0;
    this.#maxTokens = Math.max(budget.values, OWN_VALUES);
    this.#maxBytes = Math.max(budget.bytes, OWN_BYTES);
    try {
      this.#value(value, 0, "");
      // On the way, the limits are checked only when the tape grows.
      this.#checkLimits(0, 0);
    } catch (error) {
      throw error instanceof Fault ? new Error(error.describe()) : error;
    } finally {
      this.#resource = undefined;
      budget.values -= this.#tokenCount;
      budget.bytes -= this.#byteCount - this.#digitCount;
    }
  }

  #value(value: unknown, depth: number, key: string): void {
    if (typeof value === "string") this.#text(STRING, value);
    else if (value === null) this.#token(NULL, 0);
    else if (typeof value === "object") this.#object(value, depth + 1);
    else if (typeof value === "number") this.#number(value, key);
    else if (typeof value === "boolean") this.#token(BOOLEAN, value ? 1 : 0);
    else if (typeof value === "bigint") this.#bigint(value);
    else throw new Fault(`is ${value === undefined ? value : `a ${typeof value}`}, which JSON cannot hold`);
  }

  #object(value: object, depth: number): void {
    // A Date stands for a string, which is no level.
    if (depth > MAX_DEPTH && !(value instanceof Date)) throw Fault.pastLimit(`${MAX_DEPTH} levels`);
    if (Array.isArray(value)) {
      this.#list(value, depth);
    } else if (Object.getPrototypeOf(value) === Object.prototype) {
      this.#map(value as Fields, value, depth);
    } else {
      const plain = wireForm(value);
      if (isFields(plain)) this.#map(plain, value, depth);
      else this.#value(plain, depth, "");
    }
  }

  #list(items: readonly unknown[], depth: number): void {
    const { length } = items;
    let index = 0;
    this.#token(LIST, length);
    try {
      for (; index < length; index++) this.#value(items[index], depth, "");
    } catch (error) {
      throw Fault.within(error, items, `[${index}]`);
    }
  }

  /** `original` is the user's own object, by which a cycle is recognised. `fields` may be a copy of it. */
  #map(fields: Fields, original: object, depth: number): void {
    // The size is known only after the walk, which skips undefined values, so this token is written again below.
    const head = this.#tokenCount;
    let size = 0;
    if (depth === 1 || (depth === LIST_ITEM_DEPTH && "kind" in fields && "metadata" in fields)) this.#resource = fields;
    this.#token(MAP, 0);
    for (const key in fields) {
      if (!isOwn.call(fields, key)) continue;
      try {
        const value = fields[key];
        if (value === undefined) continue;
        this.#text(STRING, key === "_from" || key === "_default" ? wireKey(key, this.#resource) : key);
        if (typeof value === "string") this.#text(STRING, value);
        else this.#value(value, depth, key);
      } catch (error) {
        throw Fault.within(error, original, `.${key}`);
      }
      size++;
    }
    this.#tokens[head] = (size << TAG_BITS) | MAP;
  }

  #number(value: number, key: string): void {
    if (Number.isSafeInteger(value)) {
      this.#digits(INTEGER, String(value));
      return;
    }
    if (!Number.isFinite(value)) throw new Fault(`is ${value}, which JSON cannot hold`);
    if (Number.isInteger(value) && Math.abs(value) <= INT64_END && !FLOAT_FIELDS.includes(key)) {
      throw new Fault("is a number beyond 2^53, which may have been rounded; pass a BigInt, or the text");
    }
    this.#digits(FLOAT, String(value));
  }

  /** As on the server, an integer that does not fit 64 bits is a float. */
  #bigint(value: bigint): void {
    this.#digits(BigInt.asIntN(64, value) === value ? INTEGER : FLOAT, String(value));
  }

  #digits(tag: number, digits: string): void {
    this.#digitCount += digits.length;
    this.#text(tag, digits);
  }

  #text(tag: number, text: string): void {
    const start = this.#byteCount;
    const { length } = text;
    if (start + length * MAX_BYTES_PER_UNIT > this.#bytes.length) this.#growBytes(length);
    const size = length <= SHORT_STRING && copyAscii(text, this.#bytes, start) ? length : this.#encode(text);
    this.#byteCount = start + size;
    this.#token(tag, size);
  }

  #encode(text: string): number {
    if (!text.isWellFormed()) throw new Fault("holds a lone surrogate, which is not Unicode");
    return encoder.encodeInto(text, this.#bytes.subarray(this.#byteCount)).written;
  }

  #token(tag: number, size: number): void {
    if (this.#tokenCount === this.#tokens.length) this.#growTokens();
    this.#tokens[this.#tokenCount++] = (size << TAG_BITS) | tag;
  }

  /** Throws if the tape has no room for so many more tokens and bytes. */
  #checkLimits(tokens: number, bytes: number): void {
    if (this.#tokenCount + tokens > this.#maxTokens) throw Fault.pastLimit(`${SHARED_VALUES} keys and values`);
    if (this.#byteCount + bytes - this.#digitCount > this.#maxBytes) throw Fault.pastLimit(`${SHARED_BYTES} bytes`);
  }

  #growTokens(): void {
    this.#checkLimits(1, 0);
    const grown = new Uint32Array(2 * this.#tokenCount);
    grown.set(this.#tokens);
    this.#tokens = grown;
  }

  #growBytes(units: number): void {
    this.#checkLimits(0, units);
    const doubled = Math.min(2 * this.#bytes.length, SHARED_BYTES + 2 * this.#digitCount + FIRST_BYTES);
    const grown = new Uint8Array(Math.max(doubled, this.#byteCount + units * MAX_BYTES_PER_UNIT));
    grown.set(this.text);
    this.#bytes = grown;
  }
}

/** Returns false if the text is not all ASCII, and the bytes that were written are then of no use. */
function copyAscii(text: string, bytes: Uint8Array, start: number): boolean {
  let seen = 0;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    seen |= unit;
    bytes[start + index] = unit;
  }
  return seen < 0x80;
}

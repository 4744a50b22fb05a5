// Records a value for the core in one walk. `JSON.stringify` is slower, needs parsing on the other side, and would
// still need this walk to find what it misreads: NaN, a Map, a rounded integer.

import { type Fields, isFields, Unconvertible, wireForm, wireKey } from "./wire.js";

// A token is a tag in its low bits and a size above them. `wasm/src/input.rs` reads them.
const TAG_BITS = 3;
const NULL = 0;
const BOOLEAN = 1;
const INTEGER = 2;
const FLOAT = 3;
const STRING = 4;
const LIST = 5;
const MAP = 6;

/** Past the core's own limit on nesting, so that only cycles and absurd depths stop here. */
const MAX_DEPTH = 256;
/** Objects that share references can unfold without end, as YAML aliases can. */
const MAX_VALUES = 1 << 24;
const MAX_BYTES = 1 << 28;

const FIRST_TOKENS = 1 << 12;
const FIRST_BYTES = 1 << 16;
/** Up to this length, copying a string by hand is quicker than a call to the encoder. */
const SHORT_STRING = 64;
const MAX_BYTES_PER_UNIT = 3;
const UNDERSCORE = 0x5f;
const INT64_END = 2 ** 63;
/** Bounds in a CRD's schema are floats on the server too, and are often the largest int64. */
const FLOAT_FIELDS: readonly unknown[] = ["minimum", "maximum"];

const encoder = new TextEncoder();
const { hasOwnProperty: isOwn } = Object.prototype;

export class Tape {
  #tokens = new Uint32Array(FIRST_TOKENS);
  #tokenCount = 0;
  #bytes = new Uint8Array(FIRST_BYTES);
  #byteCount = 0;
  /** The containers around the value being written, and the key or index taken in each. */
  readonly #ancestors: object[] = [];
  readonly #path: (string | number)[] = [];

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
  record(value: unknown): void {
    this.#tokenCount = 0;
    this.#byteCount = 0;
    try {
      this.#value(value);
    } catch (error) {
      const problem = error instanceof Unconvertible ? `${this.#where()} ${error.message}` : undefined;
      this.#ancestors.length = 0;
      this.#path.length = 0;
      throw problem ? new Error(problem) : error;
    }
  }

  #where(): string {
    const steps = this.#path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step.toWellFormed()}`));
    return steps.join("") || "the value";
  }

  #value(value: unknown): void {
    if (typeof value === "string") this.#text(STRING, value);
    else if (value === null) this.#token(NULL, 0);
    else if (typeof value === "object") this.#object(value);
    else if (typeof value === "number") this.#number(value);
    else if (typeof value === "boolean") this.#token(BOOLEAN, value ? 1 : 0);
    else if (typeof value === "bigint") this.#bigint(value);
    else throw new Unconvertible(`is ${value === undefined ? value : `a ${typeof value}`}, which JSON cannot hold`);
  }

  #object(value: object): void {
    if (this.#ancestors.length > MAX_DEPTH) throw this.#tooDeep();
    this.#ancestors.push(value);
    if (Array.isArray(value)) {
      this.#list(value);
    } else if (Object.getPrototypeOf(value) === Object.prototype) {
      this.#map(value as Fields);
    } else {
      const plain = wireForm(value);
      if (isFields(plain)) this.#map(plain);
      else this.#value(plain);
    }
    this.#ancestors.pop();
  }

  #list(items: readonly unknown[]): void {
    const { length } = items;
    const level = this.#path.push(0) - 1;
    this.#token(LIST, length);
    for (let index = 0; index < length; index++) {
      this.#path[level] = index;
      this.#value(items[index]);
    }
    this.#path.pop();
  }

  #map(fields: Fields): void {
    const head = this.#tokenCount;
    const level = this.#path.push("") - 1;
    let size = 0;
    this.#token(MAP, 0);
    for (const key in fields) {
      const value = fields[key];
      if (value === undefined || !isOwn.call(fields, key)) continue;
      this.#path[level] = key;
      this.#text(STRING, key.charCodeAt(0) === UNDERSCORE ? wireKey(key, this.#ancestors) : key);
      this.#value(value);
      size++;
    }
    this.#tokens[head] = (size << TAG_BITS) | MAP;
    this.#path.pop();
  }

  #number(value: number): void {
    if (Number.isSafeInteger(value)) {
      this.#text(INTEGER, String(value));
      return;
    }
    if (!Number.isFinite(value)) throw new Unconvertible(`is ${value}, which JSON cannot hold`);
    if (Number.isInteger(value) && Math.abs(value) <= INT64_END && !FLOAT_FIELDS.includes(this.#path.at(-1))) {
      throw new Unconvertible("is a number beyond 2^53, which may have been rounded; pass a BigInt, or the text");
    }
    this.#text(FLOAT, String(value));
  }

  /** As on the server, an integer that does not fit 64 bits is a float. */
  #bigint(value: bigint): void {
    this.#text(BigInt.asIntN(64, value) === value ? INTEGER : FLOAT, String(value));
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
    if (!text.isWellFormed()) throw new Unconvertible("holds a lone surrogate, which is not Unicode");
    return encoder.encodeInto(text, this.#bytes.subarray(this.#byteCount)).written;
  }

  #token(tag: number, size: number): void {
    if (this.#tokenCount === this.#tokens.length) this.#growTokens();
    this.#tokens[this.#tokenCount++] = (size << TAG_BITS) | tag;
  }

  #growTokens(): void {
    if (this.#tokenCount >= MAX_VALUES) throw this.#tooLarge(`${MAX_VALUES} keys and values`);
    const grown = new Uint32Array(2 * this.#tokenCount);
    grown.set(this.#tokens);
    this.#tokens = grown;
  }

  #growBytes(units: number): void {
    if (this.#byteCount + units > MAX_BYTES) throw this.#tooLarge(`${MAX_BYTES} bytes of text`);
    const doubled = Math.min(2 * this.#bytes.length, MAX_BYTES);
    const grown = new Uint8Array(Math.max(doubled, this.#byteCount + units * MAX_BYTES_PER_UNIT));
    grown.set(this.text);
    this.#bytes = grown;
  }

  #tooLarge(limit: string): Error {
    return this.#cycle() ?? new Error(`the object is past the limit of ${limit}`);
  }

  #tooDeep(): Error {
    return this.#cycle() ?? new Error(`the object is nested past the limit of ${MAX_DEPTH} levels`);
  }

  /** A cycle always runs into a limit, so it is looked for only then. */
  #cycle(): Unconvertible | undefined {
    const again = this.#ancestors.findIndex((ancestor, level) => this.#ancestors.indexOf(ancestor) < level);
    if (again < 0) return undefined;
    this.#path.length = Math.min(again, this.#path.length);
    return new Unconvertible("refers to an object that contains it, and JSON cannot hold a cycle");
  }
}

function copyAscii(text: string, bytes: Uint8Array, start: number): boolean {
  let seen = 0;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    seen |= unit;
    bytes[start + index] = unit;
  }
  return seen < 0x80;
}

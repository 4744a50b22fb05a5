// What JavaScript objects other than plain ones stand for in JSON.

import { Fault } from "./fault.js";

export type Fields = Record<string, unknown>;

/** How `@kubernetes/client-node` describes a model's fields: `_from` is sent as `from`. */
interface ModelClass {
  readonly name: string;
  readonly attributeTypeMap: readonly { name: string; baseName: string }[];
}

/** The core's limit on one text. */
const MAX_TEXT_BYTES = 2 ** 30;
/** Bytes are decoded to a string, and V8 has no longer ones. */
const MAX_DECODED_BYTES = 2 ** 29 - 24;
/** The most UTF-8 bytes that one UTF-16 code unit can need. */
export const MAX_BYTES_PER_UNIT = 3;

const wireNames = new WeakMap<ModelClass, Map<string, string>>();

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Unlike `instanceof`, this also knows objects from another frame or `vm` context. */
function typeTag(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export function isBytes(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && typeTag(value) === "Uint8Array";
}

/** A file's text: UTF-8, or UTF-16 with a byte order mark, as kubectl takes them. */
export function decode(bytes: Uint8Array): string {
  if (bytes.length > MAX_DECODED_BYTES) throw tooLong(MAX_DECODED_BYTES);
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw new Error("the text is not valid UTF-8; save it as UTF-8");
  }
}

/** Refuses a text that the core would refuse, before it is copied there. */
export function checkLength(text: string): void {
  if (text.length * MAX_BYTES_PER_UNIT <= MAX_TEXT_BYTES) return;
  let bytes = text.length;
  for (let index = 0; index < text.length && bytes <= MAX_TEXT_BYTES; index++) {
    const unit = text.charCodeAt(index);
    const isSurrogate = unit >= 0xd800 && unit <= 0xdfff;
    if (unit >= 0x80) bytes += unit < 0x800 || isSurrogate ? 1 : 2;
  }
  if (bytes > MAX_TEXT_BYTES) throw tooLong(MAX_TEXT_BYTES);
}

function tooLong(limit: number): Error {
  return new Error(`longer than the limit of ${limit} bytes`);
}

function encodingOf(bytes: Uint8Array): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  return "utf-8";
}

export function modelClass(value: object): ModelClass | undefined {
  const type = Object.getPrototypeOf(value)?.constructor;
  return Array.isArray(type?.attributeTypeMap) ? type : undefined;
}

/** One level of an object, as it would be sent to a server. */
export function wireForm(value: object): unknown {
  const tag = typeTag(value);
  if (tag === "Date") return timestamp(value as Date);
  const model = modelClass(value);
  if (model) return modelFields(value, model);
  if (!ArrayBuffer.isView(value) && "toJSON" in value && typeof value.toJSON === "function") return value.toJSON();
  if (tag === "Object" || tag === "Module") return value;
  // JSON.stringify would write these as {}, which reads as "remove everything".
  throw new Fault(tag === "Promise" ? "is a Promise; await it first" : `is a ${tag}, which JSON cannot hold`);
}

/** The server writes whole seconds. A `V1MicroTime` spells its own six digits, which are kept. */
function timestamp(date: Date): string {
  if (Number.isNaN(date.getTime())) throw new Fault("is an invalid Date");
  return date.toISOString().replace(".000Z", "Z");
}

function modelFields(value: object, model: ModelClass): Fields {
  let names = wireNames.get(model);
  if (!names) {
    names = new Map(model.attributeTypeMap.map(({ name, baseName }) => [name, baseName]));
    wireNames.set(model, names);
  }
  const given = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(given.map(([name, field]) => [names.get(name) ?? name, field]));
}

/** The keys that `@kubernetes/client-node` spells with an underscore, and the one kind that has each. */
const RENAMED_KEYS = {
  _from: { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy" },
  _default: { apiVersion: "v1", kind: "LimitRange" },
};

/**
 * The server's spelling of a key in an object literal or a copy of a model. Those have the client's spelling, but no
 * class to say so. No real key starts with an underscore in these kinds.
 */
export function wireKey(key: keyof typeof RENAMED_KEYS, resource: Fields | undefined): string {
  const { apiVersion, kind } = RENAMED_KEYS[key];
  const isThatKind = resource?.apiVersion === apiVersion && (resource.kind === kind || resource.kind === `${kind}List`);
  return isThatKind ? key.slice(1) : key;
}

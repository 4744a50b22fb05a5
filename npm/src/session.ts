// Diffs that follow one another. The core keeps what has not changed; this file only avoids copying it in and out again.

import * as native from "kubedelta-native";
import type { ClusterRequest, Reply } from "./cluster.js";
import { compiled } from "./compiled.js";
import { checkArguments } from "./error.js";
import { type Input, isNamedText, toNative } from "./input.js";
import { parse } from "./json.js";
import type { Report, Resource } from "./report.js";
import { call, Handle } from "./runtime.js";
import { changedStretch } from "./stretch.js";
import { keepWithheld, type Withheld } from "./to-apply.js";

/** One of the inputs that a session holds. `schemas` add to those of the options. */
export type Slot = "desired" | "live" | "previous" | "dryRun" | "schemas" | "clusterState";

interface WholeText {
  source: string | undefined;
  text: string;
}

const OBJECT_FIELDS = ["live", "predicted", "toApply"] as const;
type Objects = Pick<Resource, (typeof OBJECT_FIELDS)[number]>;

/**
 * Holds the inputs of a diff between calls. Each diff reads and compares again only the documents that changed, and gives
 * the report that a fresh diff would. Get one from `differ.session()`, and `close` it to free its memory at once.
 */
export class Session {
  readonly #native: Handle<native.Session>;
  /** The parts that are one text, by slot and name. */
  readonly #texts = new Map<string, WholeText>();
  /** The objects of each resource of the last report. */
  #objects: Objects[] = [];
  #withheld: Withheld = [];

  /** @internal */
  constructor(options: string, defaultNamespace: string | undefined) {
    this.#native = new Handle("session", () => new native.Session(compiled(options), defaultNamespace));
  }

  /**
   * Adds a part to an input, or replaces the part of that name. An input is its parts in the order in which they were first
   * set, and is absent while it has none. The name is only a key: for ranges, give a text its own `source`.
   */
  set(slot: Slot, input: Input, name = ""): void {
    const key = JSON.stringify([slot, name]);
    const [old, next] = [this.#texts.get(key), wholeText(input)];
    this.#texts.delete(key);
    if (!(old && next && this.#splice(slot, name, old, next))) {
      // A getter in the input may close this session, so the input comes first.
      const converted = call(() => toNative(input));
      this.#native.call((session) => session.set(String(slot), String(name), converted));
    }
    if (next) this.#texts.set(key, next);
  }

  /** Removes a part, and says whether it was there. */
  delete(slot: Slot, name = ""): boolean {
    this.#texts.delete(JSON.stringify([slot, name]));
    return this.#native.call((session) => session.delete(String(slot), String(name)));
  }

  /** The replies to every round of `requests` so far, which take the place of `live` and `dryRun` until `null` is set. */
  setReplies(replies: readonly Reply[] | null): void {
    this.#native.call((session) => session.setReplies(replies ?? null));
  }

  /** As `Differ.requests`, for what the session holds. */
  requests(given: { serverDryRun?: boolean | undefined } = {}): ClusterRequest[] {
    checkArguments(given, ["serverDryRun"]);
    return this.#native.call((session) => parse(session.requests(given.serverDryRun === true)));
  }

  /**
   * What the deploy will change, as the inputs stand now. A resource that was not diffed again has the very same `live`,
   * `predicted` and `toApply` as in the last report, so those are frozen.
   */
  diff(): Report {
    const json = this.#native.call((session) => session.diff());
    const [report, withheld, reused] = parse<[Report, Withheld, (number | null)[]]>(json);
    this.#withheld = withheld.map((manifest, position) => manifest ?? this.#withheld[reused[position] ?? -1]);
    keepWithheld(report, this.#withheld);
    this.#objects = report.resources.map((resource, position) => {
      const objects = this.#objects[reused[position] ?? -1] ?? frozenObjects(resource);
      Object.assign(resource, objects);
      return objects;
    });
    return report;
  }

  /** Frees all that the session holds. A session that is never closed is freed some time after it is unreachable. */
  close(): void {
    this.#native.close();
    this.#texts.clear();
    this.#objects = [];
    this.#withheld = [];
  }

  /** Sends only what differs, since copying a release into the module takes longer than diffing one edit. */
  #splice(slot: Slot, name: string, old: WholeText, next: WholeText): boolean {
    if (old.source !== next.source) return false;
    const { start, end, text } = changedStretch(old.text, next.text);
    if (text.length > next.text.length / 2 || !text.isWellFormed()) return false;
    return this.#native.call((session) => session.splice(slot, name, start, end, text));
  }
}

function wholeText(input: Input): WholeText | undefined {
  if (typeof input === "string") return { source: undefined, text: input };
  try {
    if (isNamedText(input) && typeof input.text === "string") return { source: input.source, text: input.text };
  } catch {
    // A getter has thrown. It will again when the input is converted, which reports it.
  }
  return undefined;
}

function frozenObjects(resource: Resource): Objects {
  const objects: Objects = {};
  for (const field of OBJECT_FIELDS) {
    const object = resource[field];
    if (object !== undefined) objects[field] = object;
  }
  const pending: unknown[] = Object.values(objects);
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value !== "object" || value === null) continue;
    for (const child of Object.values(Object.freeze(value))) pending.push(child);
  }
  return objects;
}

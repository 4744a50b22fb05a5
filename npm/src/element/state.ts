// What the reader has chosen, which outlasts any one report, and what the core has already said of this one.

import type { JsonObject, Range, Report, Resource } from "../report.js";
import type { Block, Hunk, Overview, ViewOptions } from "../view.js";
import * as view from "../view.js";
import * as inside from "./details.js";

export interface Host {
  root: ShadowRoot;
  redraw(): void;
  select(range: Range): void;
}

/** The last answer for each object, which stands until one of its other inputs changes. */
class Memo<T> {
  readonly #answers = new WeakMap<object, { inputs: unknown[]; answer: T }>();

  get(subject: object, inputs: unknown[], compute: () => T): T {
    const known = this.#answers.get(subject);
    if (known?.inputs.every((input, index) => input === inputs[index])) return known.answer;
    const answer = compute();
    this.#answers.set(subject, { inputs, answer });
    return answer;
  }
}

export class State {
  readonly host: Host;
  report: Report | null | undefined;
  optionLabels: Readonly<Record<string, string>> = {};
  filter = "";
  verbose = false;

  readonly #open = new Map<string, boolean>();
  readonly #overviews = new Memo<Overview>();
  readonly #details = new Memo<Block[]>();
  readonly #sides = new Memo<Hunk[]>();

  constructor(host: Host) {
    this.host = host;
  }

  /** What has once opened by default stays open, though a later report would not open it. */
  isOpen(key: string, byDefault = false): boolean {
    if (byDefault && !this.#open.has(key)) this.#open.set(key, true);
    return this.#open.get(key) ?? false;
  }

  setOpen(key: string, isOpen: boolean): void {
    this.#open.set(key, isOpen);
    this.host.redraw();
  }

  reset(): void {
    this.#open.clear();
    this.update({ filter: "", verbose: false });
  }

  update(changes: Partial<Pick<State, "filter" | "verbose">>): void {
    Object.assign(this, changes);
    this.host.redraw();
  }

  get #options(): ViewOptions {
    return { verbose: this.verbose, optionLabels: { toApply: "the “Manifest to apply”", ...this.optionLabels } };
  }

  overview(report: Report): Overview {
    return this.#overviews.get(report, [this.verbose, this.optionLabels], () => view.overview(report, this.#options));
  }

  details(resource: Resource): Block[] {
    return this.#details.get(resource, [this.verbose, this.optionLabels], () =>
      inside.details(resource, this.#options),
    );
  }

  /** A session's reports share the objects that have not changed, so these are not compared again. */
  sides(resource: Resource, live: JsonObject | undefined, isWhole: boolean): Hunk[] {
    const subject = resource.predicted ?? live ?? resource;
    return this.#sides.get(subject, [live, isWhole], () =>
      inside.sides({ ...resource, ...(live && { live }) }, isWhole),
    );
  }
}

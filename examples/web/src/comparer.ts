// The page's end of the worker. Only the texts that have changed go there, and only such objects come back.

import type { Text } from "@codemirror/state";
import { wrap } from "comlink";
import type { Options, Report } from "kubedelta";
import type { Buffer } from "./buffer.js";
import type { Pane } from "./panes.js";
import { Unpacker } from "./shared-objects.js";
import type { Outcome } from "./worker/comparison.js";
import type { Api } from "./worker/index.js";
import type { Part } from "./worker/kept-diff.js";

export interface Result extends Omit<Outcome, "report"> {
  report?: Report | undefined;
  /** By their sources, the texts that it is about. */
  compared: ReadonlyMap<string, Text>;
}

declare const trustedTypes: { createPolicy<Rules>(name: string, rules: Rules): Rules } | undefined;

/** A worker that starts from a blob is under the page's Content-Security-Policy. One with a URL of its own is not. */
function startWorker(): Worker {
  const script = `import ${JSON.stringify(new URL("worker.js", import.meta.url))};`;
  const rules = {
    createScriptURL: (_: string) => URL.createObjectURL(new Blob([script], { type: "text/javascript" })),
  };
  const policy = typeof trustedTypes === "undefined" ? rules : trustedTypes.createPolicy("worker", rules);
  return new Worker(policy.createScriptURL(""), { type: "module" });
}

export class Comparer {
  readonly #worker = startWorker();
  readonly #api = wrap<Api>(this.#worker);
  /** A worker that did not start would never answer. */
  readonly #failure = new Promise<never>((_, reject) => {
    this.#worker.onerror = () => reject(new Error("its worker did not start; reload the page"));
  });
  readonly #unpacker = new Unpacker();
  #sent: ReadonlyMap<string, Text> = new Map();

  /** Each call must end before the next. */
  async compare(buffers: readonly Buffer[], options: Options, removesEverything: boolean): Promise<Result> {
    const compared = new Map(buffers.map(({ source, text }) => [source, text]));
    const changed = buffers.filter(({ source, text }) => this.#sent.get(source) !== text);
    const parts = changed.map(({ pane, source, text }): Part => ({ pane, source, text: text.toString() }));
    const removed = Array.from(this.#sent.keys()).filter((source) => !compared.has(source));
    this.#sent = compared;
    try {
      const outcome = await Promise.race([
        this.#api.compare({ parts, removed, options, removesEverything }),
        this.#failure,
      ]);
      return { ...outcome, report: outcome.report && this.#unpacker.unpack(outcome.report), compared };
    } catch (error) {
      return { problem: { message: `The page could not compare: ${(error as Error).message}`, options: [] }, compared };
    }
  }

  paneOfExport(text: string): Promise<Pane | undefined> {
    return Promise.race([this.#api.paneOfExport(text), this.#failure.catch(() => undefined)]);
  }

  areVersions(one: string, other: string): Promise<boolean> {
    return Promise.race([this.#api.areVersions(one, other), this.#failure.catch(() => true)]);
  }
}

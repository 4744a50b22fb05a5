import { type Stats, unwatchFile, watchFile } from "node:fs";
import { summarize } from "kubedelta";
import * as vscode from "vscode";
import { loadContext } from "./cluster/kubeconfig.js";
import { messageOf } from "./errors.js";
import { Reading } from "./reading.js";
import { readConfigFile, readSettings } from "./settings.js";
import type { State } from "./state.js";

const TYPING_PAUSE_MS = 250;
const FRESH_MINUTES = 10;
const FILE_POLL_MS = 1000;

/** Keeps the state of one manifest up to date as it is edited and saved. */
export class Follower {
  #state: State = { phase: "loading", context: undefined };
  /** What ends with the current reading. A reading whose signal is aborted has no more to say. */
  #current = new AbortController();
  #reading: Reading | undefined;
  #staleness: string | undefined;
  #isDiffing = false;
  /** It is set from a key until the report of that key. */
  #pause: NodeJS.Timeout | undefined;

  constructor(
    readonly uri: vscode.Uri,
    private readonly onChange: (follower: Follower) => void,
  ) {}

  get state(): State {
    return this.#state;
  }

  /** The manifest has been edited, and the state is still that of the text before. */
  get isBehind(): boolean {
    return this.#pause !== undefined;
  }

  get source(): string {
    return vscode.workspace.asRelativePath(this.uri);
  }

  /** Reads the settings, the kubeconfig and the cluster anew. A reading that is under way is given up. */
  async read(document: vscode.TextDocument): Promise<void> {
    const signal = this.#restart();
    let context: string | undefined;
    this.#show({ phase: "loading", context: this.#state.context });
    try {
      const settings = readSettings(this.uri);
      context = settings.context || undefined;
      this.#watch(settings.kubeconfigs, "the kubeconfig has changed", signal);
      this.#watch(settings.configFiles, "a file of kubedelta.config has changed", signal);
      const found = await loadContext(settings.kubeconfigs, settings.context);
      context = found.name;
      const config = await Promise.all(settings.configFiles.map(readConfigFile));
      signal.throwIfAborted();
      this.#reading = new Reading(found, settings, config);
    } catch (error) {
      if (!signal.aborted) this.#fail(context, error);
      return;
    }
    const expire = () => this.markStale(`the cluster was read more than ${FRESH_MINUTES} minutes ago`);
    const expiry = setTimeout(expire, FRESH_MINUTES * 60_000).unref();
    signal.addEventListener("abort", () => clearTimeout(expiry));
    await this.#diff(document);
  }

  typed(document: vscode.TextDocument): void {
    this.#endPause();
    if (this.#reading) this.#pause = setTimeout(() => this.#diff(document), TYPING_PAUSE_MS);
  }

  /** Says that the reading no longer holds. The cluster is not read unasked, since it may now be another. */
  markStale(why: string): void {
    this.#staleness = why;
    if (this.#state.phase === "known") this.#show({ ...this.#state, staleness: why });
  }

  stop(reason: string): void {
    this.#restart();
    this.#show({ phase: "stopped", context: this.#state.context, reason });
  }

  /** Diffs until the report is of the text as it now stands. */
  async #diff(document: vscode.TextDocument): Promise<void> {
    const reading = this.#reading;
    if (!reading || this.#isDiffing) return;
    const { signal } = this.#current;
    const context = reading.context.name;
    this.#isDiffing = true;
    try {
      for (;;) {
        const { version } = document;
        const text = document.getText();
        const result = await reading.diff(this.source, text, () => this.#show({ phase: "loading", context }));
        signal.throwIfAborted();
        if (document.version !== version) continue;
        this.#endPause();
        const { report, hasStaleRefusal } = result;
        const staleness = this.#staleness ?? (hasStaleRefusal ? "a refusal is from before the last edit" : undefined);
        const summary = summarize(report);
        this.#show({ phase: "known", context, readAt: reading.startedAt, report, text, summary, staleness });
        this.#isDiffing = false;
        return;
      }
    } catch (error) {
      if (!signal.aborted) this.#fail(context, error);
    }
  }

  /** The error lasts until the next reading. Were each key to try again, it would run a sign-in plugin each time. */
  #fail(context: string | undefined, error: unknown): void {
    this.#restart();
    this.#show({ phase: "failed", context, reason: messageOf(error) });
  }

  #restart(): AbortSignal {
    this.#endPause();
    this.#current.abort();
    this.#current = new AbortController();
    this.#reading?.close();
    this.#reading = undefined;
    this.#staleness = undefined;
    this.#isDiffing = false;
    return this.#current.signal;
  }

  #endPause(): void {
    clearTimeout(this.#pause);
    this.#pause = undefined;
  }

  /** Polling also sees a file that is replaced or yet to be made, as `kubectl config` and sign-in tools do. */
  #watch(files: string[], why: string, signal: AbortSignal): void {
    for (const file of files) {
      const listener = (now: Stats, before: Stats) => now.mtimeMs !== before.mtimeMs && this.markStale(why);
      watchFile(file, { interval: FILE_POLL_MS, persistent: false }, listener);
      signal.addEventListener("abort", () => unwatchFile(file, listener));
    }
  }

  #show(state: State): void {
    this.#state = state;
    this.onChange(this);
  }
}

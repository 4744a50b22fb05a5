import { readdirSync, statSync, unwatchFile, watchFile } from "node:fs";
import * as path from "node:path";
import { type Options, summarize } from "kubedelta";
import { type Context, loadContext } from "../cluster/kubeconfig.js";
import { Helm } from "../render/helm.js";
import { renderOverlay } from "../render/kustomize.js";
import { RenderError } from "../render/rendering.js";
import { readNamedFile, type Settings } from "../settings.js";
import { inputsOf, type Target } from "../targets/target.js";
import { Check } from "./check.js";
import { optionsFor } from "./options.js";
import { Reading } from "./reading.js";
import type { Failed, Manifests, State } from "./state.js";

const TYPING_PAUSE_MS = 250;
const FRESH_MINUTES = 10;
const FILE_POLL_MS = 1000;

export interface Host {
  isTrusted: boolean;
  /** The text of an open document. */
  textOf(uri: string): string;
  changed(follower: Follower): void;
}

/** Keeps the state of one target up to date as its files are edited and saved. */
export class Follower {
  /** It is diffed against the cluster, and not only checked. */
  isFollowed = false;
  #state: State = { phase: "idle" };
  /** What ends with the current reading. A reading whose signal is aborted has no more to say. */
  #current = new AbortController();
  #engine: Reading | Check | undefined;
  #rendered: Manifests | undefined;
  #keepsValues = false;
  /** Why a check stands in for the diff. It lasts until the next reading. */
  #failure: Omit<Failed, "result"> | undefined;
  #staleness: string | undefined;
  #isDiffing = false;
  /** It is set from a key until the report of that key. */
  #pause: NodeJS.Timeout | undefined;

  constructor(
    public target: Target,
    public settings: Settings,
    private readonly host: Host,
  ) {}

  get state(): State {
    return this.#state;
  }

  /** The manifest has been edited, and the state is still that of the text before. */
  get isBehind(): boolean {
    return this.#pause !== undefined;
  }

  get #context(): string | undefined {
    return "context" in this.#state ? this.#state.context : undefined;
  }

  /** Renders and reads anew. A reading that is under way is given up. `obstacle` is why the cluster cannot be read. */
  async read(obstacle?: unknown): Promise<void> {
    const signal = this.#restart();
    let context = this.settings.context || undefined;
    this.#showLoading(this.#context);
    try {
      if (this.isFollowed) {
        if (!this.host.isTrusted) throw new Error("the workspace is not trusted, so the cluster is not read");
        const found = await loadContext(this.settings.kubeconfigs, this.settings.context);
        context = found.name;
        if (obstacle) throw obstacle;
        return await this.#readCluster(found, signal);
      }
    } catch (error) {
      if (signal.aborted) return;
      this.#failure = { phase: "failed", context, error };
    }
    await this.#check(signal);
  }

  /** Shows as loading while the host finds out what to read. */
  wait(): void {
    this.#restart();
    this.isFollowed = true;
    this.#showLoading(this.#context);
  }

  typed(): void {
    this.#endPause();
    if (this.target.kind !== "manifest") {
      // Nothing is compared until the save. The marks are placed anew, which takes too long for each key in a large file.
      this.#pause = setTimeout(() => {
        this.#endPause();
        this.host.changed(this);
      }, TYPING_PAUSE_MS);
      return;
    }
    const { signal } = this.#current;
    const diff = () => this.#diff(signal).catch((error) => this.#fail(error, signal));
    if (this.#engine) this.#pause = setTimeout(diff, TYPING_PAUSE_MS);
    this.host.changed(this);
  }

  /** Says that the reading no longer holds. The cluster is not read unasked, since it may now be another. */
  markStale(why: string): void {
    this.#staleness = why;
    if (this.#state.phase === "known") this.#show({ ...this.#state, staleness: why });
  }

  stop(): void {
    this.#restart();
    this.isFollowed = false;
    this.#show({ phase: "idle" });
  }

  async #readCluster(context: Context, signal: AbortSignal): Promise<void> {
    const { target, settings } = this;
    signal.throwIfAborted();
    this.#watch(settings.kubeconfigs, "the kubeconfig has changed", signal);
    this.#watch(settings.configFiles, "a file of kubedelta.config has changed", signal);
    this.#watch(inputsOf(target), "a file that the diff used has changed", signal);
    const expire = () => this.markStale(`the cluster was read more than ${FRESH_MINUTES} minutes ago`);
    const expiry = setTimeout(expire, FRESH_MINUTES * 60_000).unref();
    signal.addEventListener("abort", () => clearTimeout(expiry));

    const options = await this.#prepare(context, signal);
    this.#engine = new Reading(context, settings, options);
    await this.#diff(signal);
  }

  async #check(signal: AbortSignal): Promise<void> {
    this.#closeEngine();
    try {
      if (this.#failure?.error instanceof RenderError) throw this.#failure.error;
      const { snapshot } = this.settings;
      const clusterState = snapshot ? await readNamedFile(snapshot, "snapshot", this.settings) : undefined;
      const options = await this.#prepare(undefined, signal);
      this.#engine = new Check(options, clusterState);
      await this.#diff(signal);
    } catch (error) {
      this.#fail(error, signal);
    }
  }

  /** Renders the target if it needs that, and gives the options of its diff. */
  async #prepare(context: Context | undefined, signal: AbortSignal): Promise<Options> {
    const { target, settings } = this;
    let ofRendering: Options = {};
    if (target.kind !== "manifest") {
      if (!this.host.isTrusted) throw new Error("the workspace is not trusted, so neither kustomize nor Helm is run");
      const rendering =
        target.kind === "overlay"
          ? await renderOverlay(target, settings, signal)
          : await new Helm(settings, context, signal).render(target);
      signal.throwIfAborted();
      // The first line is left free for the notes on what has no manifest. A program that succeeds may print nothing.
      this.#rendered = { source: `<${path.basename(target.folder)}>`, text: `\n---\n${rendering.text}` };
      this.#keepsValues = rendering.keepsValues === true;
      ofRendering = { ...rendering.options, allowEmpty: true };
    }
    const options = await optionsFor(target, this.#manifests().text, settings);
    signal.throwIfAborted();
    return { ...options, ...ofRendering };
  }

  #manifests(): Manifests {
    const { target } = this;
    if (target.kind === "manifest") return { source: target.source, text: this.host.textOf(target.uri) };
    return this.#rendered ?? { source: "", text: "" };
  }

  /** Diffs until the report is of the text as it now stands. */
  async #diff(signal: AbortSignal): Promise<void> {
    const engine = this.#engine;
    if (!engine || this.#isDiffing) return;
    if (engine instanceof Check) {
      const manifests = this.#manifests();
      const result = { report: engine.diff(manifests), manifests };
      this.#endPause();
      this.#show(this.#failure ? { ...this.#failure, result } : { phase: "checked", result });
      return;
    }
    const context = engine.context.name;
    const onRequest = () => this.#showLoading(context);
    this.#isDiffing = true;
    for (;;) {
      const manifests = this.#manifests();
      const { report, staleness } = await engine.diff(manifests, onRequest);
      signal.throwIfAborted();
      if (this.#manifests().text !== manifests.text) continue;
      this.#endPause();
      this.#isDiffing = false;
      this.#show({
        phase: "known",
        context,
        readAt: engine.startedAt,
        result: { report, manifests },
        summary: summarize(report),
        keepsValues: this.#keepsValues,
        staleness: this.#staleness ?? staleness,
      });
      return;
    }
  }

  #fail(error: unknown, signal: AbortSignal): void {
    if (signal.aborted) return;
    const failure = this.#failure ?? { phase: "failed", context: this.#context, error };
    this.#restart();
    this.#show({ ...failure, result: undefined });
  }

  #restart(): AbortSignal {
    this.#current.abort();
    this.#current = new AbortController();
    this.#closeEngine();
    this.#failure = undefined;
    this.#staleness = undefined;
    return this.#current.signal;
  }

  #closeEngine(): void {
    this.#endPause();
    this.#engine?.close();
    this.#engine = undefined;
    this.#isDiffing = false;
  }

  #endPause(): void {
    clearTimeout(this.#pause);
    this.#pause = undefined;
  }

  /** Polling also sees a file that is replaced or yet to be made, as `kubectl config` and sign-in tools do. */
  #watch(files: string[], why: string, signal: AbortSignal): void {
    for (const file of files) {
      // Node has one watcher for each file, which may yet report a change from before this reading.
      const asRead = stampOf(file);
      const listener = () => stampOf(file) !== asRead && this.markStale(why);
      watchFile(file, { interval: FILE_POLL_MS, persistent: false }, listener);
      signal.addEventListener("abort", () => unwatchFile(file, listener));
    }
  }

  #showLoading(context: string | undefined): void {
    const state = this.#state;
    this.#show({ phase: "loading", context, last: state.phase === "loading" ? state.last : state });
  }

  #show(state: State): void {
    this.#state = state;
    this.host.changed(this);
  }
}

/** A folder goes by its entries, since an editor's swap and backup files change its time too. */
function stampOf(file: string): string {
  try {
    const status = statSync(file);
    return String(status.isDirectory() ? readdirSync(file).filter((name) => !/^\.|~$/.test(name)) : status.mtimeMs);
  } catch {
    return "";
  }
}

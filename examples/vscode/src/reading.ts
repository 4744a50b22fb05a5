import { type ClusterRequest, type NamedText, type Reply, type Report, sendRequests } from "kubedelta";
import { Connection } from "./cluster/connection.js";
import type { Context } from "./cluster/kubeconfig.js";
import { DryRuns } from "./dry-runs.js";
import { Engine } from "./engine.js";
import { withoutIdleRules } from "./idle-rules.js";
import type { Settings } from "./settings.js";

const TOO_MANY_REQUESTS = 429;
const FIRST_SERVER_ERROR = 500;

export interface Result {
  report: Report;
  /** It holds a refusal of a manifest that has been edited since. */
  hasStaleRefusal: boolean;
}

/** One reading of the cluster, from a command or a save until the next. Typing asks only for what it lacks. */
export class Reading {
  readonly startedAt = new Date();
  readonly #engine: Engine;
  readonly #closed = new AbortController();
  #reads: Reply[] = [];
  #dryRuns: DryRuns | undefined;

  constructor(
    readonly context: Context,
    private readonly settings: Settings,
    config: NamedText[],
  ) {
    this.#engine = new Engine(config, context.namespace);
  }

  /**
   * Throws if nothing can be compared because the cluster is out of reach. Only the first diff makes dry runs, since
   * one for each key would load the server.
   */
  async diff(source: string, text: string, onRequest: () => void): Promise<Result> {
    const { signal } = this.#closed;
    const connection = new Connection(this.context, this.settings.timeoutSeconds, signal);
    const send = async (requests: ClusterRequest[]) => {
      if (requests.length === 0) return [];
      onRequest();
      const replies = await sendRequests(requests, { send: (request) => connection.send(request) });
      signal.throwIfAborted();
      return replies;
    };

    this.#engine.setManifest(source, text);
    await this.#readObjects(send);
    const writes = this.settings.serverDryRun ? this.#engine.requests({ serverDryRun: true }) : [];
    const dryRuns = this.#dryRuns ?? new DryRuns(writes, await send(writes));
    this.#dryRuns = dryRuns;
    const answered = writes.flatMap((request) => dryRuns.replyTo(request) ?? []);
    if (answered.length > 0) this.#engine.setReplies([...this.#reads, ...answered]);

    const report = withoutIdleRules(this.#engine.diff());
    if (connection.fault && report.resources.every(({ status }) => status === "error")) throw connection.fault;
    return { report, hasStaleRefusal: dryRuns.keepRefusals(report, writes) };
  }

  close(): void {
    this.#closed.abort();
    this.#engine.close();
  }

  async #readObjects(send: (requests: ClusterRequest[]) => Promise<Reply[]>): Promise<void> {
    this.#reads = this.#reads.filter(isWorthKeeping);
    for (;;) {
      this.#engine.setReplies(this.#reads);
      const requests = this.#engine.requests({ serverDryRun: false });
      if (requests.length === 0) return;
      this.#reads = this.#reads.concat(await send(requests));
    }
  }
}

/** A failure that may pass is tried again by the next diff. */
function isWorthKeeping({ status }: Reply): boolean {
  return status !== 0 && status !== TOO_MANY_REQUESTS && status < FIRST_SERVER_ERROR;
}

import {
  type ClusterRequest,
  Differ,
  type NamedText,
  type Reply,
  type Report,
  type Session,
  sendRequests,
} from "kubedelta";
import { Connection } from "./cluster/connection.js";
import type { Context } from "./cluster/kubeconfig.js";
import { DryRuns } from "./dry-runs.js";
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
  readonly #session: Session;
  readonly #closed = new AbortController();
  #reads: Reply[] = [];
  #dryRuns: DryRuns | undefined;
  /** The replies that the session has. */
  #cached: Reply[] | undefined;

  constructor(
    readonly context: Context,
    private readonly settings: Settings,
    config: NamedText[],
  ) {
    this.#session = new Differ({ config, objects: true }).session({ defaultNamespace: context.namespace });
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

    this.#session.set("desired", { source, text });
    await this.#readObjects(send);
    const writes = this.settings.serverDryRun ? this.#session.requests({ serverDryRun: true }) : [];
    const dryRuns = this.#dryRuns ?? new DryRuns(writes, await send(writes));
    this.#dryRuns = dryRuns;
    const answered = writes.flatMap((request) => dryRuns.replyTo(request) ?? []);
    this.#setReplies([...this.#reads, ...answered]);

    const report = withoutIdleRules(this.#session.diff());
    if (connection.fault && report.resources.every(({ status }) => status === "error")) throw connection.fault;
    return { report, hasStaleRefusal: dryRuns.keepRefusals(report, writes) };
  }

  close(): void {
    this.#closed.abort();
    this.#session.close();
  }

  async #readObjects(send: (requests: ClusterRequest[]) => Promise<Reply[]>): Promise<void> {
    this.#reads = this.#reads.filter(isWorthKeeping);
    for (;;) {
      this.#setReplies(this.#reads);
      const requests = this.#session.requests({ serverDryRun: false });
      if (requests.length === 0) return;
      this.#reads = this.#reads.concat(await send(requests));
    }
  }

  /** Most keys change no reply, and then none is copied into the session again. */
  #setReplies(replies: Reply[]): void {
    const cached = this.#cached;
    if (cached?.length === replies.length && replies.every((reply, index) => reply === cached[index])) return;
    this.#session.setReplies(replies);
    this.#cached = replies;
  }
}

/** A failure that may pass is tried again by the next diff. */
function isWorthKeeping({ status }: Reply): boolean {
  return status !== 0 && status !== TOO_MANY_REQUESTS && status < FIRST_SERVER_ERROR;
}

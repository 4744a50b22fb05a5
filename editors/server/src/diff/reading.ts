import {
  type ClusterRequest,
  type Diagnostic,
  Differ,
  type Options,
  type Reply,
  type Report,
  type Session,
  sendRequests,
} from "kubedelta";
import { Connection } from "../cluster/connection.js";
import type { Context } from "../cluster/kubeconfig.js";
import type { Settings } from "../settings.js";
import { withDiagnostics } from "./check.js";
import { DryRuns } from "./dry-runs.js";
import type { Manifests } from "./state.js";

const TOO_MANY_REQUESTS = 429;
const FIRST_SERVER_ERROR = 500;

/** One reading of the cluster, from a command or a save until the next. Typing asks only for what it lacks. */
export class Reading {
  readonly startedAt = new Date();
  readonly #session: Session;
  readonly #closed = new AbortController();
  #reads: Reply[] = [];
  #dryRuns: DryRuns | undefined;
  /** The replies that the session has. */
  #cached: Reply[] | undefined;
  /** Why the cluster stopped answering. Were each key to try again, it might run a sign-in plugin each time. */
  #fault: Error | undefined;

  constructor(
    readonly context: Context,
    private readonly settings: Settings,
    options: Options,
  ) {
    this.#session = new Differ({ ...options, objects: true }).session({ defaultNamespace: context.namespace });
  }

  /**
   * The first diff throws if nothing can be compared because the cluster is out of reach. Only it makes dry runs, since
   * one for each key would load the server.
   */
  async diff(manifests: Manifests, onRequest: () => void): Promise<{ report: Report; staleness: string | undefined }> {
    const { signal } = this.#closed;
    const isFirst = this.#dryRuns === undefined;
    const connection = new Connection(this.context, this.settings.timeoutSeconds, signal);
    const sendOne = (request: ClusterRequest) => (this.#fault ? Promise.reject(this.#fault) : connection.send(request));
    const send = async (requests: ClusterRequest[]) => {
      if (requests.length === 0) return [];
      onRequest();
      const replies = await sendRequests(requests, { send: sendOne });
      signal.throwIfAborted();
      return replies;
    };

    this.#session.set("desired", manifests);
    await this.#readObjects(send);
    const writes = this.settings.serverDryRun ? this.#session.requests({ serverDryRun: true }) : [];
    const dryRuns = this.#dryRuns ?? new DryRuns(writes, await send(writes));
    this.#dryRuns = dryRuns;
    const answered = writes.flatMap((request) => dryRuns.replyTo(request) ?? []);
    this.#setReplies([...this.#reads, ...answered]);

    const report = withDiagnostics(this.#session.diff(), isForEditor);
    if (isFirst && connection.fault && report.resources.every(({ status }) => status === "error"))
      throw connection.fault;
    if (!isFirst) this.#fault ??= connection.fault;
    explainUnservedKinds(report, manifests);
    const hasStaleRefusal = dryRuns.keepRefusals(report, writes);
    const staleRefusal = hasStaleRefusal ? "a refusal is from before the last edit" : undefined;
    return { report, staleness: this.#fault?.message ?? staleRefusal };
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

/**
 * An editor applies nothing, so `toApply` is not missed. Rules are written for a whole application, and a file is a part of
 * it, so a rule that matches nothing is shown only with a likely typo.
 */
function isForEditor({ code, suggestion }: Diagnostic): boolean {
  return code !== "to-apply-withheld" && (code !== "rule-unmatched" || suggestion !== undefined);
}

/** A cluster only says that it lacks a kind. The built-in schemas know a typo or a removed version, and its line. */
function explainUnservedKinds(report: Report, manifests: Manifests): void {
  const unread = report.resources.filter(({ status, range }) => status === "error" && range);
  if (unread.length === 0) return;
  const { resources } = new Differ({ kubernetesVersion: report.kubernetesVersion }).diff({ desired: manifests });
  const byLine = new Map(resources.map(({ range, diagnostics }) => [range?.start.line, diagnostics]));
  for (const resource of unread) {
    const unserved = byLine.get(resource.range?.start.line)?.filter(({ code }) => code === "unserved-kind") ?? [];
    if (unserved.length > 0) resource.diagnostics = unserved;
  }
}

import type { ClusterRequest, Diagnostic, Reply, Report, Target } from "kubedelta";

/** The server's dry runs of the manifests as they were saved. Each holds for as long as its request would be the same. */
export class DryRuns {
  readonly #replies = new Map<string, { sent: string | undefined; reply: Reply }>();
  /** These come from a report, where they are masked. The replies may quote a Secret's value of before the edit. */
  readonly #refusals = new Map<string, Diagnostic[]>();

  constructor(requests: ClusterRequest[], replies: Reply[]) {
    for (const [index, request] of requests.entries()) {
      const reply = replies[index];
      if (reply) this.#replies.set(keyOfRequest(request), { sent: request.body, reply });
    }
  }

  replyTo(request: ClusterRequest): Reply | undefined {
    const found = this.#replies.get(keyOfRequest(request));
    return found?.sent === request.body ? found?.reply : undefined;
  }

  /**
   * Notes the refusals in a report, and puts those of earlier reports back on the resources that have been edited since.
   * Only the server can say that an edit has mended one. Returns whether any was put back.
   */
  keepRefusals(report: Report, requests: ClusterRequest[]): boolean {
    const edited = new Set(requests.filter((request) => !this.replyTo(request)).map((request) => keyOf(request.for)));
    let isAnyStale = false;
    for (const resource of report.resources) {
      const key = keyOf(resource);
      const refusals = resource.refused ? resource.diagnostics.filter(isFromDryRun) : [];
      if (refusals.length > 0) this.#refusals.set(key, refusals);
      const earlier = edited.has(key) ? this.#refusals.get(key) : undefined;
      if (!earlier) continue;
      resource.diagnostics = [...resource.diagnostics, ...earlier.map(markedStale)];
      resource.refused = true;
      Object.assign(report, { ok: false, changed: true });
      isAnyStale = true;
    }
    return isAnyStale;
  }
}

/** A refusal that is predicted offline is predicted again after each edit. */
function isFromDryRun({ code, severity }: Diagnostic): boolean {
  return code === "dry-run-rejected" && severity === "error";
}

function markedStale({ code, severity, message }: Diagnostic): Diagnostic {
  return { code, severity, message: `stale: before this edit, ${message}`, help: "Save to ask the server again." };
}

function keyOf(target: Target | undefined): string {
  return JSON.stringify([target?.apiVersion, target?.kind, target?.namespace, target?.name]);
}

/** Creations are all posted to their collection, so the URL alone does not tell them apart. */
function keyOfRequest(request: ClusterRequest): string {
  return `${request.method} ${request.url} ${keyOf(request.for)}`;
}

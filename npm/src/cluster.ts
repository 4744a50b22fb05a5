// Carries the core's requests through the host's own way of reaching a cluster.

import { messageOf } from "./error.js";

/** One call to the API server. None of them changes the cluster. */
export interface ClusterRequest {
  purpose: Purpose;
  /** The object that it is about, if it is about one. */
  for?: Target;
  method: string;
  path: string;
  query: Record<string, string>;
  /** `path` and `query` together, encoded. A dry run sent without its query is a real write. */
  url: string;
  contentType?: string;
  /** Not masked: for a Secret it holds the real values. */
  body?: string;
}

export interface Target {
  apiVersion: string;
  kind: string;
  /** `null` for a cluster-scoped object. */
  namespace: string | null;
  name: string;
}

export type Purpose = "discovery" | "schema" | "live" | "dry-run";

/** What the server said, unparsed. */
export interface Answer {
  /** The HTTP status, or 0 if there was no answer, with the reason in `body`. */
  status: number;
  body: string;
  /** The values of the `Warning` headers. */
  warnings?: readonly string[] | undefined;
}

/** An answer with the request that it belongs to: `{ ...request, status, body, warnings }`. */
export interface Reply extends Answer {
  for?: Target | undefined;
  method: string;
  path: string;
}

/** As much of a `fetch` response as is read. */
export interface FetchResponse {
  status: number;
  headers: { get(name: string): string | null };
  text(): Promise<string>;
}

/** Sends one request. A rejection is reported on the resources that needed the answer. */
export type Send = (request: ClusterRequest) => Promise<Answer | FetchResponse> | Answer;

/** The replies in the order of their requests, with at most `concurrency` of them under way at once. */
export async function sendAll(requests: ClusterRequest[], send: Send, concurrency: number): Promise<Reply[]> {
  const replies: Reply[] = [];
  const queue = requests.entries();
  const work = async () => {
    for (const [index, request] of queue) {
      replies[index] = { ...request, ...(await ask(request, send)) };
    }
  };
  await Promise.all(Array.from({ length: Math.min(concurrency, requests.length) }, work));
  return replies;
}

async function ask(request: ClusterRequest, send: Send): Promise<Answer> {
  try {
    const answer = await send(request);
    if (!("text" in answer)) return { status: answer.status, body: answer.body, warnings: answer.warnings ?? [] };
    const warning = answer.headers.get("warning");
    return { status: answer.status, body: await answer.text(), warnings: warning ? [warning] : [] };
  } catch (error) {
    // Node's fetch says only "fetch failed", and keeps the reason as the cause.
    const cause = error instanceof Error && error.cause ? `: ${messageOf(error.cause)}` : "";
    return { status: 0, body: messageOf(error) + cause, warnings: [] };
  }
}

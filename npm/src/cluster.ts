// Carries the core's requests through the host's own way of reaching a cluster.

import * as native from "kubedelta-native";
import { checkArguments, KubedeltaError, messageOf } from "./error.js";
import { Handle } from "./runtime.js";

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

export type Purpose = "discovery" | "schema" | "live" | "dry-run" | "version" | "release" | "inventory" | "state";

/** What the server said, unparsed. */
export interface Answer {
  /** The HTTP status, or 0 if there was no answer, with the reason in `body`. */
  status: number;
  body: string;
  /** The values of the `Warning` headers. */
  warnings?: readonly string[] | undefined;
  /** The value of the `Retry-After` header, for `diffCluster` to know when to try again. */
  retryAfter?: string | null | undefined;
}

/** An answer with the request that it belongs to: `{ ...request, status, body, warnings }`. */
export interface Reply extends Omit<Answer, "retryAfter"> {
  for?: Target | undefined;
  method: string;
  path: string;
  /** Tells apart the pages of one list, which share a path. */
  url?: string | undefined;
}

/** As much of a `fetch` response as is read. */
export interface FetchResponse {
  status: number;
  headers: { get(name: string): string | null };
  text(): Promise<string>;
}

/** Sends one request. A rejection is reported on the resources that needed the answer. */
export type Send = (request: ClusterRequest) => Promise<Answer | FetchResponse> | Answer;

/** How requests reach the cluster. */
export interface SendArguments {
  send: Send;
  /** How many requests may be under way at once. 8 by default. */
  concurrency?: number | undefined;
  /** For how many milliseconds a request that the server throttles is tried again. 30,000 by default. */
  retryTimeout?: number | undefined;
}

/** @internal */
export interface Transport {
  send: Send;
  concurrency: number;
  retryTimeout: number;
}

/** Sends one round of `requests` as `diffCluster` would, and gives the replies in the same order. */
export async function sendRequests(requests: readonly ClusterRequest[], given: SendArguments): Promise<Reply[]> {
  checkArguments(given, ["send", "concurrency", "retryTimeout"]);
  const transport = transportOf(given);
  // The driver needs no bodies, so none is copied into the module.
  const heads = requests.map((request) => ({ ...request, body: undefined }));
  const driver = new Handle("round", () => new native.Driver(heads, transport.retryTimeout));
  const replies: Reply[] = [];
  try {
    await sendRound(requests, transport, (position, { status, body, warnings, retryAfter }, elapsed) => {
      replies[position] = { ...(requests[position] as ClusterRequest), status, body, warnings };
      return driver.call((it) => it.receive(position, { status, retryAfter }, elapsed));
    });
    return replies;
  } finally {
    driver.close();
  }
}

/** @internal */
export function transportOf({ send, concurrency = 8, retryTimeout = 30_000 }: SendArguments): Transport {
  if (typeof send !== "function") throw new KubedeltaError("options", "send must be a function");
  if (!(concurrency >= 1)) throw new KubedeltaError("options", "concurrency must be at least 1");
  if (!(retryTimeout >= 0)) throw new KubedeltaError("options", "retryTimeout must be at least 0");
  return { send, concurrency, retryTimeout };
}

/**
 * `receive` hands an answer to the core, which says how many milliseconds to sleep if the request is to be sent again.
 * @internal
 */
export async function sendRound(
  requests: readonly ClusterRequest[],
  { send, concurrency }: Transport,
  receive: (position: number, answer: Answer, elapsed: number) => number | undefined,
): Promise<void> {
  // The workers share one iterator, so each request goes to whichever of them is free first.
  const queue = requests.entries();
  const worker = async () => {
    for (const [position, request] of queue) {
      const started = Date.now();
      for (;;) {
        const { status, body, warnings, retryAfter } = await sendOnce(request, send);
        const answer = { status, body, warnings: warnings ?? [], retryAfter: retryAfter?.toString() };
        const delay = receive(position, answer, Date.now() - started);
        if (delay === undefined) break;
        await new Promise((resolve) => setTimeout(resolve, delay));
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(concurrency, requests.length) }, worker));
}

async function sendOnce(request: ClusterRequest, send: Send): Promise<Answer> {
  try {
    const answer = await send(request);
    return "text" in answer ? await readResponse(answer) : answer;
  } catch (error) {
    // Node's fetch says only "fetch failed", and keeps the reason as the cause.
    const cause = error instanceof Error && error.cause ? `: ${messageOf(error.cause)}` : "";
    return { status: 0, body: messageOf(error) + cause };
  }
}

async function readResponse(response: FetchResponse): Promise<Answer> {
  const warning = response.headers.get("warning");
  return {
    status: response.status,
    body: await response.text(),
    warnings: warning ? [warning] : [],
    retryAfter: response.headers.get("retry-after"),
  };
}

// Carries the core's requests through the host's own way of reaching a cluster.

import { checkArguments, KubedeltaError, messageOf } from "./error.js";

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

export type Purpose = "discovery" | "schema" | "live" | "dry-run" | "version" | "release" | "inventory";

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

const TOO_MANY_REQUESTS = 429;
const FIRST_SERVER_ERROR = 500;
/** As many as client-go makes. */
const MAX_RETRIES = 10;
/** What the API server asks for. A page on another origin cannot read the header. */
const DEFAULT_RETRY_AFTER_MS = 1000;

/** Sends one round of `requests` as `diffCluster` would, and gives the replies in the same order. */
export async function sendRequests(requests: readonly ClusterRequest[], given: SendArguments): Promise<Reply[]> {
  checkArguments(given, ["send", "concurrency", "retryTimeout"]);
  return sendAll(requests, transportOf(given));
}

/** @internal */
export function transportOf({ send, concurrency = 8, retryTimeout = 30_000 }: SendArguments): Transport {
  if (typeof send !== "function") throw new KubedeltaError("options", "send must be a function");
  if (!(concurrency >= 1)) throw new KubedeltaError("options", "concurrency must be at least 1");
  if (!(retryTimeout >= 0)) throw new KubedeltaError("options", "retryTimeout must be at least 0");
  return { send, concurrency, retryTimeout };
}

/**
 * The replies in the order of their requests.
 * @internal
 */
export async function sendAll(requests: readonly ClusterRequest[], transport: Transport): Promise<Reply[]> {
  const replies: Reply[] = [];
  // The workers share one iterator, so each request goes to whichever of them is free first.
  const queue = requests.entries();
  const worker = async () => {
    for (const [index, request] of queue) {
      const { status, body, warnings } = await sendWithRetries(request, transport);
      replies[index] = { ...request, status, body, warnings: warnings ?? [] };
    }
  };
  await Promise.all(Array.from({ length: Math.min(transport.concurrency, requests.length) }, worker));
  return replies;
}

/** No request changes the cluster, so any of them can be sent again. The last answer stands. */
async function sendWithRetries(request: ClusterRequest, { send, retryTimeout }: Transport): Promise<Answer> {
  const deadline = Date.now() + retryTimeout;
  for (let retries = 0; ; retries++) {
    const answer = await sendOnce(request, send);
    const delay = retryDelay(answer);
    if (delay === undefined || retries === MAX_RETRIES || Date.now() + delay >= deadline) return answer;
    await new Promise((resolve) => setTimeout(resolve, delay));
  }
}

/** The milliseconds to wait, if the server asks to be tried again. This follows client-go's `checkWait`. */
function retryDelay({ status, retryAfter }: Answer): number | undefined {
  if (status !== TOO_MANY_REQUESTS && status < FIRST_SERVER_ERROR) return undefined;
  if (/^\d+$/.test(retryAfter ?? "")) return Number(retryAfter) * 1000;
  return status === TOO_MANY_REQUESTS ? DEFAULT_RETRY_AFTER_MS : undefined;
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

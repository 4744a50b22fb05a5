// The client library is used for credentials only. Its models drop fields that they do not know, so requests and
// answers go as plain text.

import * as http from "node:http";
import * as https from "node:https";
import { text } from "node:stream/consumers";
import { KubeConfig } from "@kubernetes/client-node";
import type { Answer, ClusterRequest } from "kubedelta";

const TIMEOUT_MS = 15_000;
const TOO_MANY_REQUESTS = 429;

/** One view of a cluster: each question is asked once, so typing does not ask it again. */
export class Cluster {
  readonly #config = new KubeConfig();
  readonly #server: string;
  readonly #answers = new Map<string, Promise<Answer>>();

  constructor(kubeconfig: string | undefined, context: string | undefined) {
    if (kubeconfig) this.#config.loadFromFile(kubeconfig);
    else this.#config.loadFromDefault();
    // With no kubeconfig the library makes up a context for localhost:8080.
    if (this.context === "loaded-context") throw new Error("no kubeconfig was found; set kubedelta.kubeconfig");
    if (context) this.#config.setCurrentContext(context);
    const cluster = this.#config.getCurrentCluster();
    if (!cluster) throw new Error(`the kubeconfig has no context "${this.context ?? ""}"`);
    this.#server = cluster.server.replace(/\/$/, "");
  }

  get context(): string {
    return this.#config.getCurrentContext();
  }

  get namespace(): string | undefined {
    return this.#config.getContextObject(this.context)?.namespace;
  }

  async send(request: ClusterRequest): Promise<Answer> {
    const key = JSON.stringify([request.method, request.url, request.body]);
    const pending = this.#answers.get(key) ?? this.#ask(request);
    this.#answers.set(key, pending);
    const answer = await pending;
    // kubedelta sends a throttled request again, and that one must reach the server.
    if (answer.status === TOO_MANY_REQUESTS || answer.retryAfter) this.#answers.delete(key);
    return answer;
  }

  async #ask({ method, url, contentType, body }: ClusterRequest): Promise<Answer> {
    const headers = { Accept: "application/json", ...(contentType && { "Content-Type": contentType }) };
    const options: https.RequestOptions = { method, headers, signal: AbortSignal.timeout(TIMEOUT_MS) };
    await this.#config.applyToHTTPSOptions(options);
    const { request } = this.#server.startsWith("http:") ? http : https;
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      request(this.#server + url, options, resolve)
        .on("error", reject)
        .end(body);
    });
    return {
      status: response.statusCode ?? 0,
      body: await text(response),
      warnings: response.headersDistinct.warning,
      retryAfter: response.headers["retry-after"],
    };
  }
}

// The client library is used for credentials only. Its models drop fields that they do not know, so requests and
// answers go as plain text.

import * as http from "node:http";
import * as https from "node:https";
import { text } from "node:stream/consumers";
import type { Answer, ClusterRequest } from "kubedelta";
import { UNAUTHORIZED, whyNoAnswer, whyNoCredentials, whyUnreachable } from "./faults.js";
import type { Context } from "./kubeconfig.js";

type Request = Pick<ClusterRequest, "method" | "url" | "contentType" | "body"> & { accept?: string };

/** Sends the requests of one diff. It signs in once, and gives up on a server that has fallen silent. */
export class Connection {
  /** Why the first request that failed got no answer from the API server. */
  fault: Error | undefined;
  #options: Promise<https.RequestOptions> | undefined;
  #answers = 0;
  #silence: Error | undefined;

  constructor(
    private readonly context: Context,
    private readonly timeoutSeconds: number,
    private readonly signal: AbortSignal,
  ) {}

  async send(request: Request): Promise<Answer> {
    try {
      if (this.#silence) throw this.#silence;
      this.#options ??= this.#signIn();
      const [response, body] = await this.#exchange(request, await this.#options);
      this.#answers++;
      if (response.statusCode === UNAUTHORIZED) this.context.plugin?.forget();
      const why = whyNoAnswer(response, body);
      if (why) throw new Error(`${this.#host} ${why}`);
      const { statusCode: status = 0, headers, headersDistinct } = response;
      return { status, body, warnings: headersDistinct.warning, retryAfter: headers["retry-after"] };
    } catch (error) {
      this.fault ??= error as Error;
      throw error;
    }
  }

  /** Unlike the whole URL, this holds no password. */
  get #host(): string {
    return new URL(this.context.server).origin;
  }

  async #signIn(): Promise<https.RequestOptions> {
    const headers = { ...this.context.headers };
    const options: https.RequestOptions = { headers };
    try {
      const { token, cert, key } = (await this.context.plugin?.credential()) ?? {};
      if (token) headers.Authorization = `Bearer ${token}`;
      Object.assign(options, { cert, key });
      await this.context.credentials.applyToHTTPSOptions(options);
    } catch (error) {
      throw new Error(`the context's credentials could not be had: ${whyNoCredentials(error)}`);
    }
    return options;
  }

  async #exchange(request: Request, shared: https.RequestOptions): Promise<[http.IncomingMessage, string]> {
    const { method, url, contentType, body, accept = "application/json" } = request;
    const headers = { ...shared.headers, Accept: accept, ...(contentType && { "Content-Type": contentType }) };
    const timeout = AbortSignal.timeout(this.timeoutSeconds * 1000);
    const options = { ...shared, method, headers, signal: AbortSignal.any([timeout, this.signal]) };
    const { server } = this.context;
    const answersBefore = this.#answers;
    try {
      const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
        const client = server.startsWith("http:") ? http : https;
        client
          .request(server + url, options, resolve)
          .on("error", reject)
          .end(body);
      });
      return [response, await text(response)];
    } catch (error) {
      if (!timeout.aborted) throw new Error(`${this.#host} cannot be reached: ${whyUnreachable(error)}`);
      const silence = new Error(`${this.#host} did not answer within ${this.timeoutSeconds} s`);
      // Nothing else came in all that time, so the requests that are still to go would each wait as long.
      if (this.#answers === answersBefore) this.#silence = silence;
      throw silence;
    }
  }
}

// Why a request got no answer from the API server, in words that say what to fix.

import type { IncomingMessage } from "node:http";
import { codeOf, messageOf, whyUnreadable } from "../errors.js";

export const UNAUTHORIZED = 401;

const NETWORK_FAULTS: Record<string, string> = {
  ECONNREFUSED: "it refused the connection",
  ECONNRESET: "it broke off the connection",
  ENOTFOUND: "its name is not known; is a VPN down?",
  EAI_AGAIN: "its name could not be looked up; is the network down?",
  EHOSTUNREACH: "there is no route to it; is a VPN down?",
  ENETUNREACH: "there is no route to it; is a VPN down?",
  EPROTO: "it does not speak HTTPS",
};

export function whyUnreachable(error: unknown): string {
  const code = codeOf(error);
  if (/CERT|SIGNATURE/.test(code)) return `its certificate is not one that the kubeconfig trusts (${messageOf(error)})`;
  return NETWORK_FAULTS[code] ?? messageOf(error);
}

/** What is thrown while the client library reads certificates, or while a sign-in plugin runs. */
export function whyNoCredentials(error: unknown): string {
  // The message of a SyntaxError quotes the plugin's output, which may be a token.
  if (error instanceof SyntaxError || error instanceof TypeError) return "its plugin did not print an ExecCredential";
  if (error instanceof Error && "path" in error) {
    const isProgram = "spawnargs" in error;
    return `${error.path} cannot be ${isProgram ? "run" : "read"}: ${whyUnreadable(error)}`;
  }
  return messageOf(error).trim() || "its plugin failed";
}

/** It is `undefined` for an answer that may be the API server's word on the request. */
export function whyNoAnswer({ statusCode: status = 0, headers }: IncomingMessage, body: string): string | undefined {
  if (status === UNAUTHORIZED) return "did not accept the credentials (status 401); sign in again";
  if (status >= 300 && status < 400) {
    // The query of a sign-in address is long, and may hold a token.
    const [address] = (headers.location ?? "another address").split(/[?#]/);
    return `redirects to ${address}, as a proxy does that wants you to sign in`;
  }
  // A throttled request is sent again, whoever throttled it.
  if (headers["retry-after"] || !body.trimStart().startsWith("<")) return undefined;
  const likely = status >= 500 ? "a proxy that cannot reach the API server" : "a proxy's sign-in page";
  return `answered with a web page (status ${status}), which is likely ${likely}`;
}

// A kubeconfig's sign-in plugin, as client-go's `exec.Authenticator` runs it. The client library would run it again for each
// reading, and for each request if the credential has no expiry.

import { type Fields, fieldsOf, listOf, textOf } from "../fields.js";
import { run } from "../programs.js";

/** A credential that is about to expire would not last through a diff. */
const EXPIRY_MARGIN_MS = 10_000;

export interface Credential {
  token: string | undefined;
  cert: string | undefined;
  key: string | undefined;
  expiresAt: number;
}

export class Plugin {
  static readonly #known = new Map<string, Plugin>();
  #credential: Credential | undefined;
  #running: { result: Promise<Credential>; controller: AbortController } | undefined;

  /** The same settings give the same plugin, with the credential that it has. */
  static of(exec: Fields, cluster: Fields): Plugin {
    const key = JSON.stringify([exec, cluster]);
    const plugin = Plugin.#known.get(key) ?? new Plugin(exec, cluster);
    Plugin.#known.set(key, plugin);
    return plugin;
  }

  /** Ends the plugins that have yet to answer, such as one whose sign-in page was closed. */
  static giveUp(): void {
    for (const plugin of Plugin.#known.values()) {
      plugin.#running?.controller.abort(new Error("the sign-in was given up"));
      plugin.#running = undefined;
    }
  }

  private constructor(
    private readonly exec: Fields,
    private readonly cluster: Fields,
  ) {}

  /** Those who ask during a run share it, so that each save does not open another sign-in page. */
  async credential(): Promise<Credential> {
    if (this.#credential && this.#credential.expiresAt > Date.now() + EXPIRY_MARGIN_MS) return this.#credential;
    const controller = new AbortController();
    const running = this.#running ?? { result: this.#run(controller.signal), controller };
    this.#running = running;
    try {
      this.#credential = await running.result;
      return this.#credential;
    } finally {
      if (this.#running === running) this.#running = undefined;
    }
  }

  /** The server has refused the credential. */
  forget(): void {
    this.#credential = undefined;
  }

  async #run(signal: AbortSignal): Promise<Credential> {
    const { apiVersion, command, args, env: variables, provideClusterInfo } = this.exec;
    const spec = { interactive: false, cluster: provideClusterInfo ? this.cluster : undefined };
    const env: NodeJS.ProcessEnv = { ...process.env };
    for (const { name, value } of listOf(variables).map(fieldsOf)) env[textOf(name)] = textOf(value);
    env.KUBERNETES_EXEC_INFO = JSON.stringify({ apiVersion, kind: "ExecCredential", spec });

    const output = await run(textOf(command), Array.isArray(args) ? args.map(textOf) : [], { env, signal });
    if (!output.ok) throw new Error(output.stderr);
    const status = fieldsOf(JSON.parse(output.stdout).status);
    if (!status.token && !status.clientCertificateData) throw new TypeError("no credential");
    return {
      token: textOf(status.token) || undefined,
      cert: textOf(status.clientCertificateData) || undefined,
      key: textOf(status.clientKeyData) || undefined,
      expiresAt: status.expirationTimestamp ? Date.parse(textOf(status.expirationTimestamp)) : Number.POSITIVE_INFINITY,
    };
  }
}

// The runs of the user's Helm. None of them writes to the cluster.

import * as path from "node:path";
import { readCapabilities } from "../cluster/capabilities.js";
import { Connection } from "../cluster/connection.js";
import type { Context } from "../cluster/kubeconfig.js";
import { type Fields, fieldsOf, listOf, textOf } from "../fields.js";
import { CannotRun, type Output, run } from "../programs.js";
import type { Settings } from "../settings.js";
import type { Release } from "../targets/target.js";
import { errorIn, RenderError, type Rendering } from "./rendering.js";

const UPGRADE_HOOKS = ["pre-upgrade", "post-upgrade"];

export class Helm {
  /** With no `context`, Helm reaches no cluster. */
  constructor(
    private readonly settings: Settings,
    private readonly context: Context | undefined,
    private readonly signal: AbortSignal,
  ) {}

  /** The releases of a chart in all namespaces, or in the context's if the user may see no more. */
  async releasesOf(chart: string): Promise<{ release: string; namespace: string }[]> {
    await this.#capabilities();
    const listed = await this.#list("--all-namespaces").catch(() => this.#list(this.#namespaceFlag(undefined)));
    return listed
      .filter(
        (it) => textOf(it.chart).startsWith(`${chart}-`) && /^v?\d/.test(textOf(it.chart).slice(chart.length + 1)),
      )
      .map((it) => ({ release: textOf(it.name), namespace: textOf(it.namespace) }));
  }

  async render(target: Release): Promise<Rendering> {
    if (target.obstacle) throw new Error(`${target.obstacle}; give the release's values in kubedelta.releases`);
    const capabilities = await this.#capabilities();
    const template = ["template", "--skip-tests", "--include-crds", ...capabilities];
    // Argo CD and helm-controller have their own ways to deploy, which the core knows from their objects.
    if (target.application) return { text: await this.#render(template, target), options: {} };

    const isHelm3 = (await this.#run(["version", "--short"])).stdout.startsWith("v3.");
    const deployer = isHelm3 ? "helm3" : "helm4";
    const options = { deployer, release: target.release, namespace: this.#namespace(target.namespace) } as const;
    const listed = this.context ? await this.#list(this.#namespaceFlag(target.namespace)) : [];
    if (!listed.some(({ name }) => name === target.release))
      return { text: await this.#render(template, target), options };

    // Only Helm's own dry run looks objects up, and keeps the release's values if it is given none.
    const upgrade = jsonIn(await this.#render(["upgrade", "--dry-run=server", "--output=json"], target));
    const { manifest, hooks, apply_method } = fieldsOf(upgrade);
    const running = listOf(hooks)
      .map(fieldsOf)
      .filter(({ events }) => listOf(events).some((event) => UPGRADE_HOOKS.includes(textOf(event))));
    return {
      text: textOf(manifest) + running.map((hook) => `\n---\n# Source: ${hook.path}\n${hook.manifest}\n`).join(""),
      options: { ...options, apply: apply_method === "ssa" ? "server" : "client" },
      keepsValues: target.valuesFiles.length === 0,
    };
  }

  /** This goes before any run that reaches the cluster, since it has a timeout and says better why it fails. */
  async #capabilities(): Promise<string[]> {
    if (!this.context) return [];
    const connection = new Connection(this.context, this.settings.timeoutSeconds, this.signal);
    const { kubeVersion, apiVersions } = await readCapabilities(connection);
    return [`--kube-version=${kubeVersion}`, `--api-versions=${apiVersions.join(",")}`];
  }

  async #list(scope: string): Promise<Fields[]> {
    const output = await this.#run([
      "list",
      scope,
      "--deployed",
      "--failed",
      "--pending",
      "--max=100000",
      "--output=json",
    ]);
    if (!output.ok) throw new Error(`Helm could not list the releases: ${errorIn(output.stderr)}`);
    return listOf(jsonIn(output.stdout)).map(fieldsOf);
  }

  async #render(command: string[], target: Release): Promise<string> {
    const { ok, stdout, stderr } = await this.#runOn(command, target);
    if (ok) return stdout;

    const reason = command[0] === "upgrade" ? await this.#whyNoUpgrade(stderr, target) : reasonIn(stderr);
    const message = `Helm could not render ${target.name}: ${reason}`;
    // The templates did render, so a check can stand in, and it knows a misspelt kind and its line.
    if (command[0] === "upgrade" && stderr.includes("no matches for kind")) throw new Error(message);
    const [, template, line] = /[^\s(/]+\/((?:charts\/[^/\s]+\/)*templates\/[^\s:]+):(\d+)/.exec(reason) ?? [];
    const place = template ? { template, line: Number(line) } : undefined;
    throw new RenderError(message, place);
  }

  /**
   * A template's `fail` can print any value, and in an upgrade those come from the cluster's Secrets. So only the place is
   * shown, unless the workspace's own files fail there too.
   */
  async #whyNoUpgrade(stderr: string, target: Release): Promise<string> {
    const [place = ""] = reasonIn(stderr).split(/: |:?\n/);
    const alone = await this.#runOn(["template"], target);
    if (!alone.ok && reasonIn(alone.stderr).startsWith(place)) return reasonIn(alone.stderr);
    return `${place}. The rest may quote the release's values; helm upgrade --dry-run=server shows it`;
  }

  #runOn(command: string[], target: Release): Promise<Output> {
    const { release, namespace, folder, valuesFiles, inlineValues, flags = [] } = target;
    const values = [...valuesFiles, ...(inlineValues ? ["-"] : [])].map((file) => `--values=${file}`);
    const args = [...command, this.#namespaceFlag(namespace), ...values, ...flags, "--", release, folder];
    return this.#run(args, inlineValues);
  }

  #namespace(given: string | undefined): string {
    return given ?? this.context?.namespace ?? "default";
  }

  #namespaceFlag(given: string | undefined): string {
    return `--namespace=${this.#namespace(given)}`;
  }

  async #run(args: string[], input?: string): Promise<Output> {
    // These variables would send Helm to another cluster than the diff reads, or have it print more.
    const inherited = Object.entries(process.env).filter(([name]) => !/^HELM_(KUBE|DEBUG)/.test(name));
    const env = {
      ...Object.fromEntries(inherited),
      KUBECONFIG: this.settings.kubeconfigs.join(path.delimiter),
      HELM_KUBECONTEXT: this.context?.name,
      // With a token, Helm does not run the sign-in plugin again.
      HELM_KUBETOKEN: (await this.context?.plugin?.credential())?.token,
    };
    try {
      return await run(this.settings.helm, args, { env, input, signal: this.signal });
    } catch (error) {
      throw error instanceof CannotRun ? new Error(`${error.message}; install Helm, or set kubedelta.helm`) : error;
    }
  }
}

function reasonIn(stderr: string): string {
  return errorIn(stderr)
    .replace(/^(UPGRADE FAILED: )?(template: )?/, "")
    .replace(/\s*Use --debug flag.*/s, "");
}

/** Helm's JSON is its last line. The parser's own message would quote it, and it holds Secrets. */
function jsonIn(stdout: string): unknown {
  try {
    return JSON.parse(stdout.trimEnd().split("\n").at(-1) ?? "");
  } catch {
    throw new Error("Helm did not print the JSON that was asked for");
  }
}

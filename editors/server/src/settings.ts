import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import type { NamedText } from "kubedelta";
import { whyUnreadable } from "./errors.js";
import { fieldsOf, listOf, textOf } from "./fields.js";
import { shownPath } from "./paths.js";

const DEFAULT_TIMEOUT_SECONDS = 15;

/** The settings for one file, with absolute paths. */
export interface Settings {
  /** The file's workspace folder. */
  root: string;
  kubeconfigs: string[];
  /** The workspace names a kubeconfig, and the editor takes that setting only from the user. */
  ignoresWorkspaceKubeconfig: boolean;
  /** It is empty for the current one. */
  context: string;
  serverDryRun: boolean;
  configFiles: string[];
  timeoutSeconds: number;
  onOpen: "check" | "diff" | "nothing";
  snapshot: string | undefined;
  releases: { chart: string; name: string; namespace: string | undefined; values: string[] }[];
  /** A program and its arguments. It is empty for the default. */
  kustomize: string[];
  helm: string;
}

/** `section` is the client's `kubedelta`. An editor only warns of a wrong type, such as one file where a list belongs. */
export function parseSettings(section: unknown, root: string): Settings {
  const given = fieldsOf(section);
  const absolute = (written: unknown) => path.resolve(root, expanded(textOf(written), root));
  const program = (written: unknown) => (/[\\/]/.test(textOf(written)) ? absolute(written) : textOf(written));

  const kubeconfig = textOf(given.kubeconfig || process.env.KUBECONFIG || "~/.kube/config");
  const timeout = Number(given.timeout);
  return {
    root,
    kubeconfigs: kubeconfig.split(path.delimiter).filter(Boolean).map(absolute),
    ignoresWorkspaceKubeconfig: given.ignoresWorkspaceKubeconfig === true,
    context: textOf(given.context),
    serverDryRun: given.serverDryRun === true,
    configFiles: listOf(given.config).map(absolute),
    timeoutSeconds: timeout >= 1 ? Math.round(timeout) : DEFAULT_TIMEOUT_SECONDS,
    onOpen: given.onOpen === "diff" || given.onOpen === "nothing" ? given.onOpen : "check",
    snapshot: given.snapshot ? absolute(given.snapshot) : undefined,
    releases: listOf(given.releases)
      .map(fieldsOf)
      .map(({ chart, name, namespace, values }) => ({
        chart: absolute(chart),
        name: textOf(name),
        namespace: textOf(namespace) || undefined,
        values: listOf(values).map(absolute),
      })),
    kustomize: listOf(given.kustomize).map((word, index) => (index === 0 ? program(word) : textOf(word))),
    helm: program(given.helm || "helm"),
  };
}

/** VS Code leaves it to each extension to expand these. */
function expanded(written: string, folder: string): string {
  return written
    .trim()
    .replace(/^(~|\$\{userHome\})(?=$|[\\/])/, homedir)
    .replace(/^\$\{workspaceFolder\}/, () => folder);
}

export async function readNamedFile(file: string, setting: string, { root }: Settings): Promise<NamedText> {
  try {
    return { source: shownPath(root, file), text: await readFile(file) };
  } catch (error) {
    throw new Error(`${file}, which kubedelta.${setting} names, cannot be read: ${whyUnreadable(error)}`);
  }
}

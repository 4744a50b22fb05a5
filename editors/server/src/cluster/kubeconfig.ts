// Reads kubeconfig files as kubectl does (client-go's `ClientConfigLoadingRules.Load`). The client library's own merge
// takes the last file's context, and refuses a missing file or a name that two files share.

import { readFile } from "node:fs/promises";
import * as path from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { CORE_SCHEMA, load, YAMLException } from "js-yaml";
import { toJson } from "kubedelta";
import { codeOf, whyUnreadable } from "../errors.js";
import { type Fields, isFields, textOf } from "../fields.js";
import { Plugin } from "./plugin.js";

const SECTIONS = ["cluster", "context", "user"] as const;
const PATH_FIELDS = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];

interface Merged extends Record<(typeof SECTIONS)[number], Map<string, Fields>> {
  currentContext: string;
}

/** One context of a kubeconfig. */
export interface Context {
  name: string;
  namespace: string | undefined;
  server: string;
  /** It holds only this context's cluster and user. */
  credentials: KubeConfig;
  /** The user's sign-in plugin, which `credentials` lacks. */
  plugin: Plugin | undefined;
  /** The parts of an impersonation that the client library leaves out. */
  headers: Record<string, string | string[]>;
}

/** The context of that name, or else the current one. */
export async function loadContext(files: readonly string[], wanted: string): Promise<Context> {
  const merged = await merge(files);
  const name = wanted || merged.currentContext;
  const context = merged.context.get(name);
  if (!context) throw new Error(whyNoContext(name, [...merged.context.keys()], files));

  const lacking = (section: string) =>
    new Error(
      `the context ${toJson(name)} needs the ${section} ${toJson(textOf(context[section]))}, which the kubeconfig lacks`,
    );
  const cluster = merged.cluster.get(textOf(context.cluster));
  if (!cluster) throw lacking("cluster");
  const server = textOf(cluster.server).replace(/\/$/, "");
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw new Error(`the server of the context ${toJson(name)} is not a URL that starts with https:// or http://`);
  }
  const isPlain = server.startsWith("http:");
  const user = merged.user.get(textOf(context.user));
  if (!user && context.user && !isPlain) throw lacking("user");

  // kubectl sends no credentials in the clear. The library allows plain HTTP only where it is called insecure.
  const credentials = isPlain
    ? asKubeConfig({ ...cluster, "insecure-skip-tls-verify": true }, { as: user?.as })
    : asKubeConfig(cluster, await withToken({ ...user, exec: undefined }));
  const plugin = !isPlain && isFields(user?.exec) ? Plugin.of(user.exec, cluster) : undefined;
  const namespace = textOf(context.namespace) || undefined;
  return { name, namespace, server, credentials, plugin, headers: impersonation(user) };
}

/** The first file that has a name, or a current context, settles it. */
async function merge(files: readonly string[]): Promise<Merged> {
  const merged: Merged = { currentContext: "", cluster: new Map(), context: new Map(), user: new Map() };
  let isFound = false;
  for (const file of files) {
    const config = await readKubeconfig(file);
    if (!config) continue;
    isFound = true;
    merged.currentContext ||= textOf(config["current-context"]);
    for (const section of SECTIONS) {
      for (const [name, fields] of entries(config, section, file)) {
        if (!merged[section].has(name)) merged[section].set(name, withAbsolutePaths(fields, file));
      }
    }
  }
  if (!isFound) throw new Error(`there is no kubeconfig at ${files.join(" or ")}; set kubedelta.kubeconfig`);
  return merged;
}

/** It is `undefined` for a file that does not exist. */
async function readKubeconfig(file: string): Promise<Fields | undefined> {
  let config: unknown;
  try {
    config = load(await readFile(file, "utf8"), { schema: CORE_SCHEMA, json: true }) ?? {};
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    // The parser's own message quotes the lines around the fault, which may hold a token.
    const why =
      error instanceof YAMLException
        ? `it is not valid YAML near line ${(error.mark?.line ?? 0) + 1}`
        : whyUnreadable(error);
    throw new Error(`the kubeconfig ${file} cannot be read: ${why}`);
  }
  if (!isFields(config) || (config.kind ?? "Config") !== "Config") throw new Error(`${file} is not a kubeconfig`);
  return config;
}

function entries(config: Fields, section: string, file: string): Map<string, Fields> {
  const list = config[`${section}s`] ?? [];
  if (!Array.isArray(list) || !list.every(isFields)) {
    throw new Error(`the ${section}s of the kubeconfig ${file} are not a list of named entries`);
  }
  const byName = new Map<string, Fields>();
  for (const entry of list) {
    const [name, fields] = [textOf(entry.name), entry[section]];
    if (byName.has(name)) throw new Error(`the kubeconfig ${file} has the ${section} ${toJson(name)} twice`);
    byName.set(name, isFields(fields) ? fields : {});
  }
  return byName;
}

/** A path is relative to the file that has it. A command with no folder in it is looked for on PATH. */
function withAbsolutePaths(fields: Fields, file: string): Fields {
  const absolute = (relative: unknown) => path.resolve(path.dirname(file), textOf(relative));
  const resolved = { ...fields };
  for (const name of PATH_FIELDS) {
    if (fields[name]) resolved[name] = absolute(fields[name]);
  }
  const { exec } = fields;
  if (isFields(exec) && textOf(exec.command).includes(path.sep)) {
    resolved.exec = { ...exec, command: absolute(exec.command) };
  }
  return resolved;
}

/** The client library does not know `tokenFile`. */
async function withToken(user: Fields): Promise<Fields> {
  if (!user.tokenFile) return user;
  try {
    return { ...user, token: (await readFile(textOf(user.tokenFile), "utf8")).trim() };
  } catch (error) {
    if (user.token) return user;
    throw new Error(`the token file ${user.tokenFile} cannot be read: ${whyUnreadable(error)}`);
  }
}

function impersonation(user: Fields = {}): Context["headers"] {
  const headers: Context["headers"] = {};
  if (Array.isArray(user["as-groups"])) headers["Impersonate-Group"] = user["as-groups"].map(textOf);
  if (user["as-uid"]) headers["Impersonate-Uid"] = textOf(user["as-uid"]);
  return headers;
}

function asKubeConfig(cluster: Fields, user: Fields): KubeConfig {
  const name = "chosen";
  const config = new KubeConfig();
  config.loadFromString(
    JSON.stringify({
      "current-context": name,
      contexts: [{ name, context: { cluster: name, user: name } }],
      clusters: [{ name, cluster }],
      users: [{ name, user }],
    }),
  );
  return config;
}

function whyNoContext(name: string, known: string[], files: readonly string[]): string {
  const kubeconfig = `the kubeconfig ${files.join(path.delimiter)}`;
  if (known.length === 0) return `${kubeconfig} is empty: it has no contexts`;
  const choices = known.map((context) => toJson(context)).join(", ");
  if (!name) return `${kubeconfig} has no current context; set kubedelta.context to one of ${choices}`;
  return `${kubeconfig} has no context ${toJson(name)}; it has ${choices}`;
}

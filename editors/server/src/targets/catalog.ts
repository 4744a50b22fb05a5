// The kustomizations and GitOps objects of a workspace folder, as they are on disk.

import { readdir, readFile, stat } from "node:fs/promises";
import * as path from "node:path";
import type { JsonObject } from "kubedelta";
import { ancestors, isWithin } from "../paths.js";
import type { Settings } from "../settings.js";
import { type Application, applicationsOf, objectsIn } from "./applications.js";
import { KUSTOMIZATION_NAMES, type Kustomization, parseKustomization } from "./kustomizations.js";
import { Repository } from "./repository.js";

/** A home folder that is opened as a workspace must not be walked to its end. */
const MAX_FOLDERS = 20_000;
const MAX_FILE_BYTES = 4 << 20;
const GITOPS_KIND = /^kind: *["']?(Application|Kustomization|HelmRelease|GitRepository)\b/m;

export interface Catalog {
  /** By folder. */
  kustomizations: Map<string, Kustomization>;
  applications: Application[];
  /** Folders are among them. */
  files: string[];
}

interface Parsed {
  stamp: string;
  kustomization?: Kustomization;
  objects: JsonObject[];
}

/** Reads a file again only if it has changed. */
export class Catalogs {
  readonly #parsed = new Map<string, Parsed>();
  readonly #listings = new Map<string, Promise<{ files: string[]; parsed: Map<string, Parsed> }>>();

  /** The next catalog looks at the disk again. */
  refresh(): void {
    this.#listings.clear();
  }

  /** `file` may be outside the workspace folder, and the kustomizations around it count too. */
  async of(file: string, { root, configFiles }: Settings): Promise<Catalog> {
    const listing = this.#listings.get(root) ?? this.#list(root);
    this.#listings.set(root, listing);
    const { files, parsed } = await listing;
    const outside = ancestors(file).filter((folder) => !isWithin(root, folder));
    const nearby = await this.#parseAll(
      outside.flatMap((it) => KUSTOMIZATION_NAMES.map((name) => path.join(it, name))),
    );
    const configured = await this.#parseAll(configFiles);

    const kustomizations = new Map<string, Kustomization>();
    for (const [name, { kustomization }] of [...parsed, ...nearby]) {
      if (kustomization) kustomizations.set(path.dirname(name), kustomization);
    }
    const repository = await Repository.around(root);
    // The user has named these, so they count whatever URL they have.
    const anyRemote = new Repository(repository.root);
    const declared = [...new Map([...parsed, ...configured])];
    const all = declared.flatMap(([, { objects }]) => objects);
    const applications = declared.flatMap(([name, { objects }]) =>
      objects.flatMap((object) => applicationsOf(object, name, configured.has(name) ? anyRemote : repository, all)),
    );
    return { kustomizations, applications, files };
  }

  async #list(root: string): Promise<{ files: string[]; parsed: Map<string, Parsed> }> {
    const files: string[] = [];
    const yaml: string[] = [];
    // A chart's templates may look like Applications, and are none until they are rendered.
    const folders = [{ folder: root, isTemplates: false }];
    for (const { folder, isTemplates } of folders) {
      const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
      const isChart = entries.some(({ name }) => name === "Chart.yaml");
      for (const entry of entries) {
        const { name } = entry;
        const child = path.join(folder, name);
        if (!entry.isDirectory()) {
          files.push(child);
          if (!isTemplates && (/\.ya?ml$/.test(name) || KUSTOMIZATION_NAMES.includes(name))) yaml.push(child);
        } else if (name !== ".git" && name !== "node_modules" && folders.length < MAX_FOLDERS) {
          folders.push({ folder: child, isTemplates: isTemplates || (isChart && name === "templates") });
        }
      }
    }
    return { files: [...files, ...folders.map(({ folder }) => folder)], parsed: await this.#parseAll(yaml) };
  }

  async #parseAll(files: string[]): Promise<Map<string, Parsed>> {
    const stats = await Promise.all(files.map((file) => stat(file).catch(() => undefined)));
    const found = new Map<string, Parsed>();
    for (const [index, file] of files.entries()) {
      const status = stats[index];
      if (!status?.isFile() || status.size > MAX_FILE_BYTES) continue;
      const stamp = `${status.mtimeMs} ${status.size}`;
      const known = this.#parsed.get(file);
      const parsed = known?.stamp === stamp ? known : parse(file, await readFile(file, "utf8").catch(() => ""), stamp);
      this.#parsed.set(file, parsed);
      found.set(file, parsed);
    }
    return found;
  }
}

function parse(file: string, text: string, stamp: string): Parsed {
  // Flux's Kustomization is often in a file of that name too.
  const isFlux = /^apiVersion: *["']?kustomize\.toolkit\.fluxcd\.io/m.test(text);
  if (KUSTOMIZATION_NAMES.includes(path.basename(file)) && !isFlux) {
    return { stamp, kustomization: parseKustomization(file, text), objects: [] };
  }
  return { stamp, objects: GITOPS_KIND.test(text) ? objectsIn(text) : [] };
}

// The files in an Application's folder that override its source, as Argo CD Image Updater writes them.

import { existsSync, readFileSync } from "node:fs";
import * as path from "node:path";
import { CORE_SCHEMA, load } from "js-yaml";
import { type Fields, fieldsOf, isFields } from "../fields.js";

/** As Argo CD's `mergeSourceParameters`. Outside Argo CD's own namespace, an Application's name starts with its namespace. */
export function withOverrides(written: Fields, folder: string, { name, namespace }: Fields) {
  const overrideFiles = ["", `-${name}`, `-${namespace}_${name}`].map((it) =>
    path.join(folder, `.argocd-source${it}.yaml`),
  );
  let source = written;
  for (const file of overrideFiles.filter((it) => existsSync(it))) {
    try {
      const patch = load(readFileSync(file, "utf8"), { schema: CORE_SCHEMA, json: true }) ?? {};
      if (!isFields(patch)) throw new Error("it is no map");
      source = mergePatch(source, patch);
    } catch {
      return { source, overrideFiles, obstacle: `${file} cannot be read as a YAML map` };
    }
  }
  return { source: { ...source, path: written.path, repoURL: written.repoURL } as Fields, overrideFiles };
}

/** RFC 7386. */
function mergePatch(target: Fields, patch: Fields): Fields {
  const merged = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else merged[key] = isFields(value) ? mergePatch(fieldsOf(target[key]), value) : value;
  }
  return merged;
}

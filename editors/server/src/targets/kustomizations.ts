// Which files a kustomization is built from. Building it is left to kustomize.

import * as path from "node:path";
import { CORE_SCHEMA, load } from "js-yaml";
import { type Fields, fieldsOf, listOf, textOf } from "../fields.js";

export const KUSTOMIZATION_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

const PATH_LISTS = [
  ...["resources", "bases", "components", "crds", "configurations"],
  ...["generators", "transformers", "validators", "patchesStrategicMerge"],
];

export interface Kustomization {
  file: string;
  /** Files, and the folders of other kustomizations. */
  references: string[];
  namePrefix: string;
  nameSuffix: string;
}

export function parseKustomization(file: string, text: string): Kustomization {
  let fields: Fields = {};
  try {
    fields = fieldsOf(load(text, { schema: CORE_SCHEMA, json: true }));
  } catch {
    // kustomize will say what is wrong with it.
  }
  return {
    file,
    references: writtenPaths(fields).map((written) => path.resolve(path.dirname(file), written)),
    namePrefix: textOf(fields.namePrefix),
    nameSuffix: textOf(fields.nameSuffix),
  };
}

/** An inline patch or a URL among them names no file, and so does no harm. */
function writtenPaths(fields: Fields): string[] {
  const inEach = (lists: string[], names: string[]) =>
    lists
      .flatMap((list) => listOf(fields[list]))
      .flatMap((item) => names.flatMap((name) => listOf(fieldsOf(item)[name])));
  const generated = inEach(["configMapGenerator", "secretGenerator"], ["files", "envs", "env"]);
  return [
    ...PATH_LISTS.flatMap((list) => listOf(fields[list])),
    ...inEach(["patches", "patchesJson6902", "replacements", "openapi"], ["path"]),
    ...inEach(["helmCharts"], ["valuesFile", "additionalValuesFiles"]),
    ...generated.map((source) => textOf(source).replace(/^[^=]*=/, "")),
  ].filter((written) => typeof written === "string");
}

/** A kustomization with all that it includes. `known` goes by folder. */
export function included(start: Kustomization, known: Map<string, Kustomization>): Kustomization[] {
  const found = new Set([start]);
  for (const { references } of found) {
    for (const reference of references) {
      const next = known.get(reference);
      if (next) found.add(next);
    }
  }
  return [...found];
}

// Where Argo CD's and Flux's objects take their manifests from. What they do with them is the core's to say.

import { existsSync } from "node:fs";
import * as path from "node:path";
import { type Input, type JsonObject, load, toJson } from "kubedelta";
import { type Fields, fieldsOf, listOf, textOf } from "../fields.js";
import { withOverrides } from "./argocd-source.js";
import type { Repository } from "./repository.js";
import type { HelmArguments } from "./target.js";

const APPLICATION_KINDS = [
  "argoproj.io/Application",
  "kustomize.toolkit.fluxcd.io/Kustomization",
  "helm.toolkit.fluxcd.io/HelmRelease",
];

/** One folder of the repository, with the object that deploys it. */
export interface Application {
  /** Such as `Application shop`. */
  name: string;
  /** The file that declares it. */
  file: string;
  /** The files that go over its source if they exist. */
  overrideFiles?: string[];
  /** Why one of those cannot be used. */
  obstacle?: string | undefined;
  object: JsonObject;
  folder: string;
  /** It takes the plain manifests of subfolders too. */
  isRecursive: boolean;
  /** It deploys nothing but this folder, so what the folder lacks is pruned. */
  isWhole: boolean;
  helm: HelmArguments | undefined;
}

/** A text that is not manifests, such as a map of options or a template, has none. */
export function objectsIn(text: Input): JsonObject[] {
  try {
    return load(text);
  } catch {
    return [];
  }
}

export function isApplication({ apiVersion, kind }: JsonObject): boolean {
  return APPLICATION_KINDS.includes(`${textOf(apiVersion).split("/")[0]}/${kind}`);
}

export function destinationNamespace({ spec }: JsonObject): string {
  const { destination, targetNamespace } = fieldsOf(spec);
  return textOf(fieldsOf(destination).namespace ?? targetNamespace);
}

/** `others` may hold the GitRepository that a Flux object names. */
export function applicationsOf(
  object: JsonObject,
  file: string,
  repository: Repository,
  others: JsonObject[],
): Application[] {
  if (!isApplication(object)) return [];
  const [metadata, spec] = [fieldsOf(object.metadata), fieldsOf(object.spec)];
  const common = { name: `${object.kind} ${metadata.name}`, file, object };
  const inRepository = (written: unknown) => path.resolve(repository.root, `./${textOf(written)}`);

  if (object.kind === "Application") {
    const sources = listOf(spec.sources ?? spec.source).map(fieldsOf);
    const deployed = sources.filter((source) => source.path || source.chart);
    return deployed
      .filter((source) => source.path && !source.plugin && repository.mayBeAt(textOf(source.repoURL)))
      .map((written) => {
        const folder = inRepository(written.path);
        const { source, ...overrides } = withOverrides(written, folder, metadata);
        const merged = spec.sources ? { sources: sources.map((it) => (it === written ? source : it)) } : { source };
        return {
          ...common,
          ...overrides,
          object: { ...object, spec: { ...spec, ...merged } as Fields } as JsonObject,
          folder,
          isRecursive: fieldsOf(source.directory).recurse === true,
          isWhole: deployed.length === 1,
          helm: argoHelm(object, fieldsOf(source.helm), folder, inRepository),
        };
      });
  }

  const isChart = object.kind === "HelmRelease";
  const source = isChart ? fieldsOf(fieldsOf(spec.chart).spec) : spec;
  if (!mayNameRepository(fieldsOf(source.sourceRef), repository, others)) return [];
  const helm = isChart ? fluxHelm(object, listOf(source.valuesFiles).map(inRepository)) : undefined;
  // With no namespace it is a base, which an overlay completes.
  if (helm && !helm.namespace) return [];
  const folder = inRepository(isChart ? source.chart : source.path);
  return [{ ...common, folder, isRecursive: true, isWhole: true, helm }];
}

function mayNameRepository({ kind, name }: Fields, repository: Repository, others: JsonObject[]): boolean {
  if (kind !== "GitRepository") return false;
  const named = others.filter((other) => other.kind === kind && fieldsOf(other.metadata).name === name);
  return named.length === 0 || named.some(({ spec }) => repository.mayBeAt(textOf(fieldsOf(spec).url)));
}

/** As Argo CD's `helmTemplate`. */
function argoHelm(
  object: JsonObject,
  helm: Fields,
  chart: string,
  inRepository: (written: string) => string,
): HelmArguments {
  // A path that starts with a slash, or with another source's `$ref`, is from the root of the repository.
  const resolve = (written: unknown) =>
    /^[/$]/.test(textOf(written))
      ? inRepository(textOf(written).replace(/^\$[^/]*/, ""))
      : path.join(chart, textOf(written));
  const flags = helm.skipCrds === true ? ["--include-crds=false"] : [];
  for (const { name, value, forceString } of listOf(helm.parameters).map(fieldsOf)) {
    const text = /^\{.*\}$/.test(textOf(value)) ? value : textOf(value).replace(/(?<!\\),/g, "\\,");
    flags.push(`--${forceString ? "set-string" : "set"}=${name}=${text}`);
  }
  for (const parameter of listOf(helm.fileParameters).map(fieldsOf)) {
    flags.push(`--set-file=${parameter.name}=${resolve(parameter.path)}`);
  }
  return {
    release: textOf(helm.releaseName || fieldsOf(object.metadata).name),
    namespace: textOf(helm.namespace) || destinationNamespace(object) || undefined,
    valuesFiles: listOf(helm.valueFiles)
      .map(resolve)
      .filter((file) => helm.ignoreMissingValueFiles !== true || existsSync(file)),
    inlineValues: helm.valuesObject ? toJson(helm.valuesObject) : textOf(helm.values) || undefined,
    flags,
  };
}

/** As helm-controller's `GetReleaseName` and `GetReleaseNamespace`. */
function fluxHelm(object: JsonObject, valuesFiles: string[]): HelmArguments {
  const [{ name, namespace }, spec] = [fieldsOf(object.metadata), fieldsOf(object.spec)];
  return {
    release: textOf(spec.releaseName) || [spec.targetNamespace, name].filter(Boolean).join("-"),
    namespace: textOf(spec.targetNamespace ?? namespace) || undefined,
    valuesFiles,
    inlineValues: spec.values ? toJson(spec.values) : undefined,
    obstacle: listOf(spec.valuesFrom).length > 0 ? `the HelmRelease ${name} takes values from the cluster` : undefined,
  };
}

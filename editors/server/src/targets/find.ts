// The ways in which a file is deployed.

import { existsSync, readFileSync } from "node:fs";
import * as path from "node:path";
import { ancestors, isWithin, pathOf, relative, shownPath } from "../paths.js";
import type { Settings } from "../settings.js";
import type { Application } from "./applications.js";
import type { Catalog, Catalogs } from "./catalog.js";
import { included } from "./kustomizations.js";
import type { HelmArguments, Manifest, Overlay, Release, Target } from "./target.js";

/** `crds/` is not among them: an upgrade leaves it alone, so its files are diffed as plain manifests. */
const PART_OF_CHART = /^(charts\/[^/]+\/)*(templates\/.*|Chart\.yaml|values[^/]*\.(ya?ml|json))$/;
const OTHER_VALUES = /^values[^/]+\.ya?ml$/;

/** The releases that the cluster was last seen to have, by the folder of their chart. */
export type Installed = Map<string, { release: string; namespace: string }[]>;

/** There is always at least one. */
export async function findTargets(
  uri: string,
  settings: Settings,
  catalogs: Catalogs,
  installed: Installed,
): Promise<Target[]> {
  const file = pathOf(uri);
  if (!file) return [{ kind: "manifest", id: uri, name: uri, uri, source: uri, application: undefined }];
  const catalog = await catalogs.of(file, settings);
  const rendered = [...releases(file, settings, catalog, installed), ...overlays(file, settings, catalog)];
  return rendered.length > 0 ? rendered : manifests(uri, file, settings, catalog);
}

/** The outermost kustomizations that include the file, and any between that an application deploys. */
function overlays(file: string, { root }: Settings, catalog: Catalog): Overlay[] {
  const { kustomizations } = catalog;
  const users = [...kustomizations]
    .map(([folder, kustomization]) => ({ folder, parts: included(kustomization, kustomizations) }))
    .filter(({ parts }) => parts.some((part) => part.file === file || part.references.includes(file)));
  const inner = new Set(users.flatMap(({ parts }) => parts.slice(1).map((part) => path.dirname(part.file))));
  // Kustomizations that include each other have no outermost one, and kustomize will say so.
  if (users.every(({ folder }) => inner.has(folder))) inner.clear();

  return users.flatMap(({ folder, parts }) => {
    const owners = ownersOfOverlay(folder, catalog);
    if (owners.length === 0 && inner.has(folder)) return [];
    return orNone(owners).map((application) => ({
      kind: "overlay",
      ...identity(folder, shownPath(root, folder), application, owners, root),
      folder,
      files: parts.flatMap((part) => [part.file, ...part.references.filter((it) => !kustomizations.has(it))]),
      namePrefixes: parts.map((part) => part.namePrefix).filter(Boolean),
      nameSuffixes: parts.map((part) => part.nameSuffix).filter(Boolean),
    }));
  });
}

/** For a path with no kustomization, Flux generates one that includes the outermost ones below it (`scanManifests`). */
function ownersOfOverlay(folder: string, { kustomizations, applications }: Catalog): Application[] {
  const own = applications.filter((application) => application.folder === folder);
  if (own.length > 0) return own;
  for (const parent of ancestors(folder)) {
    if (kustomizations.has(parent)) break;
    const around = applications.filter((it) => it.folder === parent && it.object.kind === "Kustomization");
    if (around.length > 0) return around.map((application) => ({ ...application, isWhole: false }));
  }
  return [];
}

function releases(file: string, settings: Settings, catalog: Catalog, installed: Installed): Release[] {
  const { root } = settings;
  const chart = ancestors(file).findLast((folder) => isChart(folder) && PART_OF_CHART.test(relative(folder, file)));
  const release = (
    folder: string,
    helm: HelmArguments,
    application?: Application,
    owners: Application[] = [],
  ): Release => {
    const values = application ? [] : helm.valuesFiles.map((it) => shownPath(root, it));
    const title = [helm.namespace, helm.release].filter(Boolean).join("/");
    const name = `release ${title}${values.length > 0 ? ` with ${values.join(", ")}` : ""}`;
    // A template can read any file of its chart.
    const own = catalog.files.filter((it) => isWithin(folder, it) && !relative(folder, it).startsWith("."));
    return {
      kind: "release",
      ...identity(`${folder} ${name}`, name, application, owners, root),
      ...helm,
      folder,
      files: [...own, ...helm.valuesFiles],
      isGuessed: false,
    };
  };

  const isOtherValues = chart !== undefined && OTHER_VALUES.test(relative(chart, file));
  const uses = (folder: string, valuesFiles: string[]) =>
    valuesFiles.includes(file) || (folder === chart && !isOtherValues);
  const owners = catalog.applications.filter(
    ({ folder, helm }) => helm && uses(folder, helm.valuesFiles) && isChart(folder),
  );
  const declared = [
    ...settings.releases
      .filter((it) => uses(it.chart, it.values))
      .map((it) => release(it.chart, { release: it.name, namespace: it.namespace, valuesFiles: it.values })),
    ...owners.flatMap((owner) => (owner.helm ? [release(owner.folder, owner.helm, owner, owners)] : [])),
  ];
  if (declared.length > 0 || !chart) return declared;

  const found = installed.get(chart) ?? [];
  const candidates = found.length > 0 ? found : [{ release: chartName(chart), namespace: undefined }];
  const valuesFiles = isOtherValues ? [file] : [];
  return candidates.map((candidate) => ({ ...release(chart, { ...candidate, valuesFiles }), isGuessed: true }));
}

/** The applications whose folder is nearest, of those that take plain manifests from it. */
function manifests(
  uri: string,
  file: string,
  { root }: Settings,
  { applications, kustomizations }: Catalog,
): Manifest[] {
  const takers = applications.filter(
    ({ folder, isRecursive }) =>
      (isRecursive ? isWithin(folder, file) : folder === path.dirname(file)) &&
      !kustomizations.has(folder) &&
      !isChart(folder),
  );
  const nearest = Math.max(...takers.map(({ folder }) => folder.length));
  const owners = takers.filter(({ folder }) => folder.length === nearest);
  const source = shownPath(root, file);
  return orNone(owners).map((owner) => ({
    kind: "manifest",
    ...identity(file, source, owner, owners, root),
    uri,
    source,
    omittedBy: kustomizations.get(path.dirname(file))?.file,
  }));
}

/** Flux's objects for two clusters often have one name, and then their files tell them apart. */
function identity(id: string, name: string, application: Application | undefined, owners: Application[], root: string) {
  if (!application) return { id, name, application };
  const hasNamesake = owners.some((other) => other !== application && other.name === application.name);
  const owner = hasNamesake ? `${application.name} in ${shownPath(root, application.file)}` : application.name;
  return { id: `${id} ${application.file} ${application.name}`, name: `${name} (${owner})`, application };
}

function orNone(applications: Application[]): (Application | undefined)[] {
  return applications.length > 0 ? applications : [undefined];
}

function isChart(folder: string): boolean {
  return existsSync(path.join(folder, "Chart.yaml"));
}

export function chartName(folder: string): string {
  const name = /^name: *["']?([\w.-]+)/m.exec(readFileSync(path.join(folder, "Chart.yaml"), "utf8"));
  return name?.[1] ?? path.basename(folder);
}

// What the user probably meant.

import { KubedeltaError, load, type Report } from "kubedelta";
import type { Pane } from "../panes.js";

interface KubernetesObject {
  kind?: string;
  type?: string;
  metadata?: { name?: string; namespace?: string; uid?: string; resourceVersion?: string };
}

/** The report tells of a text that cannot be read. */
function objectsIn(text: string): KubernetesObject[] {
  try {
    return load(text);
  } catch (error) {
    if (error instanceof KubedeltaError) return [];
    throw error;
  }
}

/** Where a text belongs if it is a snapshot, or if all of its objects have been stored by a server. */
export function paneOfExport(text: string): Pane | undefined {
  // `kubedelta snapshot` prints typed lists, and gives each the path that it was read from.
  if (/^kind: \w+List\s*$/m.test(text) && /^metadata:\s+selfLink: \/api/m.test(text)) return "Snapshot";
  const objects = /\b(uid|resourceVersion)\b/.test(text) ? objectsIn(text) : [];
  const isStored = ({ metadata }: KubernetesObject) => metadata?.uid || metadata?.resourceVersion;
  if (objects.length === 0 || !objects.every(isStored)) return undefined;
  return objects.every(({ type }) => type === "helm.sh/release.v1") ? "Previous" : "Live";
}

/** Whether two texts of one name are versions of one file: most objects of the smaller one are in the other too. */
export function areVersions(one: string, other: string): boolean {
  const names = (text: string) => new Set(identitiesIn({ text }).map((identity) => JSON.stringify(identity)));
  const [first, second] = [names(one), names(other)];
  const fewest = Math.min(first.size, second.size);
  return fewest === 0 || Array.from(first).filter((name) => second.has(name)).length > fewest / 2;
}

export interface LikelyNamespace {
  name: string;
  /** How many manifests would have a match there. */
  matches: number;
}

interface HasText {
  readonly text: string;
}

interface Identity {
  kindAndName: string;
  namespace: string | undefined;
}

const identities = new WeakMap<HasText, Identity[]>();

function identitiesIn(part: HasText): Identity[] {
  const identify = ({ kind, metadata }: KubernetesObject) => ({
    kindAndName: `${kind}/${metadata?.name}`,
    namespace: metadata?.namespace,
  });
  const found = identities.get(part) ?? objectsIn(part.text).map(identify);
  identities.set(part, found);
  return found;
}

/** The namespace that has most of the objects which name none and count as created. */
export function likelyNamespace(report: Report, manifests: HasText[], others: HasText[]): LikelyNamespace | undefined {
  const created = new Map<string, string>();
  for (const { status, kind, name, namespace } of report.resources) {
    if (status === "created" && namespace) created.set(`${kind}/${name}`, namespace);
  }
  if (created.size === 0) return undefined;
  const elsewhere = others
    .flatMap(identitiesIn)
    .filter(({ kindAndName, namespace }) => created.has(kindAndName) && namespace !== created.get(kindAndName));
  if (elsewhere.length === 0) return undefined;

  const unplaced = manifests.flatMap(identitiesIn).filter(({ namespace }) => !namespace);
  const names = new Set(unplaced.map(({ kindAndName }) => kindAndName));
  const counts = new Map<string, number>();
  for (const { kindAndName, namespace } of elsewhere) {
    if (namespace && names.has(kindAndName)) counts.set(namespace, (counts.get(namespace) ?? 0) + 1);
  }
  return Array.from(counts, ([name, matches]) => ({ name, matches })).sort((a, b) => b.matches - a.matches)[0];
}

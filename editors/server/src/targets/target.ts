import type { Application } from "./applications.js";

/** One way in which a file is deployed: by itself, in an overlay, or in a release of a chart. */
export type Target = Manifest | Overlay | Release;

interface Common {
  /** It is the same from one run of the server to the next. */
  id: string;
  name: string;
  application: Application | undefined;
}

export interface Manifest extends Common {
  kind: "manifest";
  uri: string;
  /** Its path from the workspace folder. */
  source: string;
  /** The kustomization in its folder, which does not include it. */
  omittedBy?: string | undefined;
}

interface Rendered extends Common {
  folder: string;
  /** The files that it is rendered from, and the folders in which a new file would count. */
  files: string[];
}

export interface Overlay extends Rendered {
  kind: "overlay";
  /** Of the overlay and of all that it includes. */
  namePrefixes: string[];
  nameSuffixes: string[];
}

export interface Release extends Rendered, HelmArguments {
  kind: "release";
  /** Nothing says how the chart is deployed, so the cluster's releases are to be looked at. */
  isGuessed: boolean;
}

export interface HelmArguments {
  release: string;
  namespace: string | undefined;
  valuesFiles: string[];
  /** YAML that goes over the files. */
  inlineValues?: string | undefined;
  flags?: string[];
  /** Why the values cannot be known from the workspace. */
  obstacle?: string | undefined;
}

/** What decides a target's result on disk, apart from a plain manifest's own file. */
export function inputsOf(target: Target): string[] {
  const own = target.kind === "manifest" ? (target.omittedBy ?? []) : target.files;
  return [own, target.application?.file ?? [], target.application?.overrideFiles ?? []].flat();
}

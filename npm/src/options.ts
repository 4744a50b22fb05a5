// What the user can set. `tests/js/types.test.mjs` checks these types against the Rust ones.

import type { Input } from "./input.js";

/** Any field may be left out, `undefined` or `null`, which all mean its default. */
export type Defaults<T> = { [Name in keyof T]?: T[Name] | null | undefined };

export type ApplyMode = "auto" | "client" | "server";

/** An option left unset takes its value from `config`, else its default. An unknown option is an error. */
export type Options = Defaults<{
  /** How the manifests are applied. Worked out from live by default. */
  apply: ApplyMode;
  /** Who applies. With `auto` it implies server-side apply. Worked out from live by default. */
  fieldManager: string;
  /** First take over the fields of client-side apply. True by default for the manager `kubectl`. */
  migrateClientSide: boolean;
  /** For manifests that name none. `default` by default. */
  namespace: string;
  /** CRDs and OpenAPI v3 documents. */
  schemas: Input;
  /** Feature gates that the cluster sets otherwise than Kubernetes does by default. */
  featureGates: Readonly<Record<string, boolean>>;
  /** Fields of custom resources that hold a Kubernetes type, so that its spellings compare equal. */
  knownTypeFields: readonly KnownTypeField[];
  /** Fields that keep their live values. */
  ignoreDifferences: readonly Rule[];
  /** Ignore the rules of aggregated ClusterRoles, which a controller fills in. */
  ignoreAggregatedRoles: boolean;
  /** Count admission noise in a dry run as changes. */
  includeMutationWebhook: boolean;
  /** Honour Argo CD's per-resource annotations, hooks included. */
  argocdAnnotations: boolean;
  /** Report live objects that have no manifest and no controlling owner. */
  prune: boolean;
  /** Globs for the field managers that are people's tools. kubectl's editing commands and dashboards by default. */
  handTools: readonly string[];
  /** Count what people added by hand as changes. */
  countUnmanaged: boolean;
  /** Add `live`, `predicted` and `toApply` to each resource. */
  objects: boolean;
  /** Further fields to mask, selected as by an ignore rule. */
  mask: readonly Rule[];
  /** Do not mask. */
  revealSecrets: boolean;
  /** Files to take options from: an Argo CD `Application`, `argocd-cm`, a Flux `HelmRelease`, or a map of options. */
  config: Input;
}>;

/** Selects fields of some resources. Argo CD's `ignoreDifferences` entries are rules as they stand. */
export type Rule = Defaults<{
  /** A glob. As in Argo CD, none means the core group. */
  group: string;
  /** A glob. None means every kind. */
  kind: string;
  /** A glob. None means every name. */
  name: string;
  /** A glob. None means every namespace. */
  namespace: string;
  /** As kubectl's `-l` takes it, or as a `matchLabels` and `matchExpressions` map. */
  labelSelector: string | object;
  jsonPointers: readonly string[];
  jqPathExpressions: readonly string[];
  managedFieldsManagers: readonly string[];
  /** Paths as reports spell them, with `*` for any key or item. */
  paths: readonly string[];
  /** A single one of `paths`. */
  path: string;
}>;

/** Says that a field of a custom resource holds a Kubernetes type, as Argo CD's `knownTypeFields` does. */
export interface KnownTypeField {
  group?: string;
  kind: string;
  /** Dotted, and passing through lists: `spec.template.spec`. */
  field: string;
  /** `core/v1/PodSpec` or another built-in type, `core/Quantity` or `meta/v1/Duration`. */
  type: string;
}

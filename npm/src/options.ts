// What the user can set. `tests/js/unit/types.test.mjs` checks these types against the Rust ones.

import type { Input } from "./input.js";
import type { Deployer, Topic } from "./report.js";

/** Any field may be left out, `undefined` or `null`, which all mean its default. */
export type Defaults<T> = { [Name in keyof T]?: T[Name] | null | undefined };

export type ApplyMode = "auto" | "client" | "server";

export type DeployerMode = "auto" | Deployer;

/** An option left unset takes its value from `config`, else its default. An unknown option is an error. */
export type Options = Defaults<{
  /** The tool that deploys the manifests. Taken from `config`, else from live, by default. */
  deployer: DeployerMode;
  /** The Helm release that the manifests are the whole of. Against a cluster, its Secrets are read as `previous`. */
  release: string;
  /** How the manifests are applied. Worked out from live by default. */
  apply: ApplyMode;
  /** Who applies. With `auto` it implies server-side apply. Worked out from live by default. */
  fieldManager: string;
  /** First take over the fields of client-side apply. True by default for the manager `kubectl`. */
  migrateClientSide: boolean;
  /** If false, a conflict is an error, as it is for an unforced apply. True by default. */
  forceConflicts: boolean;
  /** The cluster's release: `1.31`, or `v1.31.4-eks-2d5f260`. By default the cluster's own, else the newest known. */
  kubernetesVersion: string;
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
  /** Resources to leave out, chosen as a rule chooses them. */
  exclude: readonly Rule[];
  /** Ignore the rules of aggregated ClusterRoles, which a controller fills in. */
  ignoreAggregatedRoles: boolean;
  /** Count admission noise in a dry run as changes. */
  includeMutationWebhook: boolean;
  /** Honour Argo CD's per-resource annotations, hooks included. */
  argocdAnnotations: boolean;
  /** Report the live objects that have no manifest and that the deployer would delete. */
  prune: boolean;
  /** The label selector of `kubectl apply --selector`, which limits what is applied and pruned. */
  selector: string;
  /** The parent of `kubectl apply --applyset`: `NAME`, `secret/NAME` or `configmap/NAME`. It turns `prune` on. */
  applyset: string;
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
  /** Files to take options from: Argo CD's `Application` or `argocd-cm`, Flux's objects, or a map of options. */
  config: Input;
  /** Topics that close no gate when they are unchecked. */
  allowUnchecked: readonly Topic[];
  /** No manifests, an empty `previous` or an empty `config` file is meant, and is not what a failed command left. */
  allowEmpty: boolean;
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

// The report. `tests/js/unit/types.test.mjs` checks these types against the Rust ones.

/** An integer that a `number` cannot hold exactly is a `bigint`. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

/** What applying a set of manifests will change. */
export interface Report {
  formatVersion: number;
  /** No diagnostic anywhere is an error. */
  ok: boolean;
  /** The report is not `ok`, or some resource is other than unchanged. */
  changed: boolean;
  /** The release of Kubernetes that the predictions are for, such as `1.34`. */
  kubernetesVersion?: string;
  /** It was made with the option `revealSecrets`, so nothing in it is masked. It is absent otherwise. */
  secretsRevealed?: boolean;
  resources: Resource[];
  /**
   * The manifests that have no resource, and so no `toApply`, such as an excluded one or a hook that is not compared. Each
   * reads like `Job shop/migrate`. Needs the option `objects`.
   */
  leftOut?: string[];
  /** Findings that belong to no single resource. */
  diagnostics: Diagnostic[];
  /** What the diff could not check. Only an older saved report lacks it, unless `fromJson` opened it. */
  unchecked?: Unchecked[];
}

/** A question that the diff could not answer, because an input was missing. */
export interface Unchecked {
  topic: Topic;
  message: string;
  /** Which input would answer the question. */
  help: string;
  /** The options and inputs that `help` names in backticks. */
  options: string[];
  /** The effects and diagnostics that the report may lack because of this. A gate on any of them closes. */
  codes: (EffectCode | Code)[];
  /** The option `allowUnchecked` accepts the topic, so it closes no gate. */
  allowed: boolean;
}

export type SourceField = "chart" | "version" | "revision" | "path" | "source";

/** A change of the chart, version or revision that is deployed. */
export interface SourceChange {
  field: SourceField;
  /** The chart or repository that a version or a revision belongs to. */
  of?: string;
  before?: string;
  after?: string;
}

/** A Kustomization or HelmRelease that reads a changed object. */
export interface SourceUser {
  kind: string;
  namespace: string;
  name: string;
}

/** The verdict on one object. */
export interface Resource {
  apiVersion: string;
  kind: string;
  /** `null` for a cluster-scoped object. */
  namespace: string | null;
  name: string;
  status: Status;
  /** The server or the deployer will refuse it. Only an older saved report lacks it, unless `fromJson` opened it. */
  refused?: boolean;
  method: Method;
  apply: Apply;
  /** Who was taken to apply the manifest, where that is known. */
  fieldManager: string | null;
  /** The tool that was taken to deploy it. A bare request under some field manager has none. */
  deployer?: Deployer;
  /** What the deploy does beyond changing fields, the most dangerous first. Only a report saved by 0.1.0 lacks it. */
  effects?: Effect[];
  /** Empty for a creation or a pruning, which concern the whole object. */
  changes: Change[];
  /** For a created ConfigMap or Secret, the pruned one whose name differs only in its hash. */
  renamedFrom?: string;
  /** What differs from the object of the old name, apart from the name. */
  renameChanges?: Change[];
  /** For a GitOps object or one of Flux's sources, how the chart, version or revision that it deploys changes. */
  sourceChanges?: SourceChange[];
  /** For a changed source, ConfigMap or Secret, the Kustomizations and HelmReleases that read it. */
  usedBy?: SourceUser[];
  /** Changes that a rule or proven admission noise hides, each with its `reason`. */
  ignored: Change[];
  /** What people added by hand, which an apply will leave. `after` holds the live value. */
  unmanaged: Change[];
  conflicts: Conflict[];
  diagnostics: Diagnostic[];
  /** Where the manifest starts, if it came as text. */
  range?: Range;
  /** The live object as compared. Needs the option `objects`. */
  live?: JsonObject;
  /** The object after the apply, as compared. Needs the option `objects`. */
  predicted?: JsonObject;
  /**
   * The manifest to send so that ignored fields keep their live values. Needs the option `objects`, and is absent where
   * it would hold a masked value. `manifestsToApply` gives them all.
   */
  toApply?: JsonObject;
}

/** A consequence of the deploy for one resource. */
export interface Effect {
  code: EffectCode;
  /** A short phrase that reads well after the code: `3 → 5`. */
  message: string;
  /** The field that it comes from, spelt as a change's path is. */
  path?: string;
  /** For `pods-refused`, the place to change in the manifest. */
  range?: Range;
}

/** One difference between the live object and the prediction. */
export interface Change {
  op: Op;
  /** For people and for rules: `.spec.containers[name="app"].image`. */
  path: string;
  /** The path as renderings show it, where that differs: `.data["app.conf"]`. To compare paths, use `isUnder`. */
  readablePath?: string;
  /** RFC 6901, into the prediction, or into live for a removal. */
  pointer: string;
  /** For a move, the item's pointer into live. */
  from?: string;
  before?: Json;
  after?: Json;
  /** What differs inside a string that holds JSON or YAML. */
  inner?: InnerChange[];
  cause: Cause;
  /** The field managers that own the field in live. */
  owners: string[];
  /** The field in the manifest's text, or its nearest parent there. */
  range?: Range;
  /** Why the change is ignored. Only entries of `ignored` have one. */
  reason?: string;
}

/** One difference inside a string that holds JSON or YAML. */
export interface InnerChange {
  op: Op;
  /** From the root of the document in the string. */
  path: string;
  before?: Json;
  after?: Json;
}

/** A field that an unforced server-side apply would be refused for. */
export interface Conflict {
  manager: string;
  path: string;
}

/** Something that the user should know about the input or the apply. */
export interface Diagnostic {
  code: Code;
  severity: Severity;
  message: string;
  /** What to do about it. */
  help?: string;
  /** The options and inputs that it names. Each stands in backticks in `help`, or for an unsupported setting in `message`. */
  options?: string[];
  /** For a likely typo, what `help` says was meant, such as a field's name or a path. */
  suggestion?: string;
  pointer?: string;
  /** For a refusal that is foreseen, the field as the server's own cause spells it. */
  field?: string;
  /** The name of the admission policy that denies the request or warns of it. */
  policy?: string;
  range?: Range;
}

/** A stretch of the user's own text. `end` is just past its last character. */
export interface Range {
  /** The name that the text was given, usually its file. */
  source: string | null;
  /** In Helm's output, the template that the comment `# Source:` names. */
  template?: string;
  start: Position;
  end: Position;
}

/** Lines and columns count from 1, columns in UTF-16 code units as JavaScript strings do. */
export interface Position {
  line: number;
  column: number;
}

/** A resource that is `replaced` is deleted and created anew. */
export type Status = "unchanged" | "modified" | "created" | "pruned" | "replaced" | "error";
export type Deployer = "kubectl" | "helm3" | "helm4" | "flux" | "argocd";
export type Method = "dry-run" | "offline";
export type Apply = "client" | "server";
export type Op = "add" | "remove" | "replace" | "move";
export type Cause = "manifest" | "drift" | "default" | "admission";
export type Severity = "error" | "warning" | "info";

/** The stable name of something that a diff may be unable to check. Later releases may add more. */
export type Topic =
  "deletions" | "removals" | "admission" | "children" | "hooks" | "encrypted" | "rendering" | "conflicts" | "state";

/** The stable name of a kind of effect, the most dangerous first. Later releases may add more. */
export type EffectCode =
  | "loses-data"
  | "uninstalls"
  | "deletes"
  | "pods-refused"
  | "dangling"
  | "unreachable"
  | "exposes"
  | "privileges"
  | "isolates"
  | "breaks-api"
  | "grants"
  | "revokes"
  | "stale-config"
  | "restarts"
  | "scales"
  | "image"
  | "runs-hook";

/** The stable name of a kind of diagnostic. Later releases may add more. */
export type Code =
  | "unreadable-input"
  | "duplicate-resource"
  | "request-failed"
  | "server-warning"
  | "dry-run-rejected"
  | "dry-run-unreadable"
  | "immutable-field"
  | "apply-conflict"
  | "assumed-manager"
  | "removals-unknown"
  | "duplicate-key"
  | "stranded-field"
  | "unknown-field"
  | "invalid-type"
  | "missing-schema"
  | "version-mismatch"
  | "feature-gated"
  | "rule-unmatched"
  | "rule-failed"
  | "unknown-manager"
  | "ignored-but-applied"
  | "to-apply-withheld"
  | "unsupported-setting"
  | "hook-skipped"
  | "deletions-unknown"
  | "deploy-refused"
  | "resource-skipped"
  | "resource-kept"
  | "resource-moved"
  | "sops-encrypted"
  | "invalid-value"
  | "unserved-kind"
  | "cel-not-evaluated"
  | "unknown-release"
  | "namespace-mismatch"
  | "admission-denied"
  | "admission-warning"
  | "being-deleted";

"""The core's enums, each as the words that it can be. Later releases may add more."""

from typing import Literal, TypeAlias

Apply: TypeAlias = Literal["client", "server"]
ApplyMode: TypeAlias = Literal["auto", Apply]
Cause: TypeAlias = Literal["manifest", "drift", "default", "admission"]
Deployer: TypeAlias = Literal["kubectl", "helm3", "helm4", "flux", "argocd"]
DeployerMode: TypeAlias = Literal["auto", Deployer]
Format: TypeAlias = Literal["text", "unified", "markdown", "html", "summary"]
Method: TypeAlias = Literal["dry-run", "offline"]
Op: TypeAlias = Literal["add", "remove", "replace", "move"]
Purpose: TypeAlias = Literal["discovery", "schema", "live", "dry-run", "version", "release", "inventory", "state"]
Severity: TypeAlias = Literal["error", "warning", "info"]
Status: TypeAlias = Literal["unchanged", "modified", "created", "pruned", "replaced", "error"]
Topic: TypeAlias = Literal[
    "deletions",
    "removals",
    "admission",
    "children",
    "hooks",
    "encrypted",
    "rendering",
    "conflicts",
    "state",
]
SourceField: TypeAlias = Literal["chart", "version", "revision", "path", "source"]

EffectCode: TypeAlias = Literal[
    "loses-data",
    "uninstalls",
    "deletes",
    "pods-refused",
    "dangling",
    "unreachable",
    "exposes",
    "privileges",
    "isolates",
    "breaks-api",
    "grants",
    "revokes",
    "stale-config",
    "restarts",
    "scales",
    "image",
    "runs-hook",
]

Code: TypeAlias = Literal[
    "unreadable-input",
    "duplicate-resource",
    "request-failed",
    "server-warning",
    "dry-run-rejected",
    "dry-run-unreadable",
    "immutable-field",
    "apply-conflict",
    "assumed-manager",
    "removals-unknown",
    "duplicate-key",
    "stranded-field",
    "unknown-field",
    "invalid-type",
    "missing-schema",
    "version-mismatch",
    "feature-gated",
    "rule-unmatched",
    "rule-failed",
    "unknown-manager",
    "ignored-but-applied",
    "to-apply-withheld",
    "unsupported-setting",
    "hook-skipped",
    "deletions-unknown",
    "deploy-refused",
    "resource-skipped",
    "resource-kept",
    "resource-moved",
    "sops-encrypted",
    "invalid-value",
    "unserved-kind",
    "cel-not-evaluated",
    "unknown-release",
    "namespace-mismatch",
    "admission-denied",
    "admission-warning",
    "being-deleted",
]

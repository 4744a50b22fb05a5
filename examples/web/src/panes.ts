// The kinds of input, by the names on their tabs.

export const PLACEHOLDERS = {
  Manifests: "Paste or drop what you are about to deploy, as YAML or JSON.",
  Live: "Paste or drop the output of\n\nkubectl get -f manifests.yaml -o yaml --show-managed-fields",
  Previous:
    "Optional. The manifests that were deployed last, or Helm's release Secrets.\n\n" +
    "With Live left empty, the two revisions are compared.",
  "Dry run":
    "Optional. Paste or drop the output, warnings included, of\n\n" +
    "kubectl apply --server-side --dry-run=server -f manifests.yaml -o yaml --show-managed-fields",
  Rules:
    "Optional. An Argo CD Application, argocd-cm, a Flux HelmRelease or Kustomization, or what to ignore:\n\n" +
    "ignoreDifferences:\n  - group: apps\n    kind: Deployment\n    jsonPointers: [/spec/replicas]",
  Snapshot:
    "Optional. The policies, quotas and other objects that decide whether the deploy is let in and runs. " +
    "Paste or drop the output of\n\nkubedelta snapshot -n NAMESPACE",
  CRDs: "Optional. The definitions of your custom resources:\n\nkubectl get crd NAME -o yaml",
};

export type Pane = keyof typeof PLACEHOLDERS;
export type Texts = Partial<Record<Pane, string>>;

export const PANES = Object.keys(PLACEHOLDERS) as Pane[];

// The controls below the editor. Each has the name of the option that it sets.

import type { Options } from "kubedelta";
import { byId } from "./dom.js";

/** What help calls the options on this page. */
export const OPTION_LABELS: Record<string, string> = {
  apply: "“Apply”",
  deployer: "“Deployer”",
  namespace: "“Namespace”",
  release: "“Helm release”",
  kubernetesVersion: "“Kubernetes”",
  prune: "“Look for deletions”",
  revealSecrets: "“Reveal Secrets”",
  live: "“Live”",
  previous: "“Previous”",
  dryRun: "“Dry run”",
  clusterState: "“Snapshot”",
  config: "“Rules”",
  schemas: "“CRDs”",
  // These have no control.
  allowEmpty: "allowEmpty in “Rules”",
  allowUnchecked: "allowUnchecked in “Rules”",
  exclude: "exclude in “Rules”",
  featureGates: "featureGates in “Rules”",
  fieldManager: "fieldManager in “Rules”",
  forceConflicts: "forceConflicts in “Rules”",
};

export const settings = byId<HTMLFormElement>("settings");

export function control(name: keyof Options): HTMLInputElement {
  return settings.elements.namedItem(name) as HTMLInputElement;
}

/** What is left unset here can still come from the rules, but for the revealing of Secrets. */
export function readOptions(): Options {
  const options: Record<string, string | boolean> = { revealSecrets: false };
  for (const { name, type, value, checked, validity } of settings.querySelectorAll<HTMLInputElement>("[name]")) {
    const chosen = type === "checkbox" ? checked : value.trim();
    if (chosen && validity.valid) options[name] = name === "prune" ? chosen === "true" : chosen;
  }
  return options;
}

/** Returns whether any was set. */
export function resetSettings(): boolean {
  const before = JSON.stringify(readOptions());
  settings.reset();
  return JSON.stringify(readOptions()) !== before;
}

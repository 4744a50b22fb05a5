// Cases that diff tools get wrong. The live objects, dry runs and cluster state were recorded from kube-apiserver 1.34.

import atomicDryRun from "../samples/atomic-spec/dry-run.txt";
import atomicLive from "../samples/atomic-spec/live.yaml";
import atomicManifests from "../samples/atomic-spec/manifests.yaml";
import atomicSchemas from "../samples/atomic-spec/schemas.yaml";
import autoscaledLive from "../samples/autoscaled/live.yaml";
import autoscaledManifests from "../samples/autoscaled/manifests.yaml";
import autoscaledRules from "../samples/autoscaled/rules.yaml";
import policyManifests from "../samples/policy/manifests.yaml";
import policyPrevious from "../samples/policy/previous.yaml";
import policyState from "../samples/policy/state.yaml";
import warningDryRun from "../samples/warning/dry-run.txt";
import warningLive from "../samples/warning/live.yaml";
import warningManifests from "../samples/warning/manifests.yaml";
import type { Texts } from "./panes.js";

export interface Sample {
  title: string;
  about?: string;
  texts: Texts;
}

export const SAMPLES: Sample[] = [
  {
    title: "Autoscaled replicas",
    about: "Replicas left the manifest and an autoscaler owns them. The rule hides that change, and only that one.",
    texts: { Manifests: autoscaledManifests, Live: autoscaledLive, Rules: autoscaledRules },
  },
  {
    title: "Policies",
    about: "A policy denies the tag “latest”. The other Deployment is accepted, but Pod Security refuses its pods.",
    texts: { Manifests: policyManifests, Previous: policyPrevious, Snapshot: policyState },
  },
  {
    title: "Atomic spec",
    about: "This custom resource's spec is owned as one piece. Changes inside it are real, not admission noise.",
    texts: { Manifests: atomicManifests, Live: atomicLive, "Dry run": atomicDryRun, CRDs: atomicSchemas },
  },
  {
    title: "Server warning",
    about: "The dry run has a warning in front of its JSON. It becomes a diagnostic, and the diff goes on.",
    texts: { Manifests: warningManifests, Live: warningLive, "Dry run": warningDryRun },
  },
  { title: "Start empty", texts: {} },
];

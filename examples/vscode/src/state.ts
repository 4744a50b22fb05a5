import type { Report, Summary } from "kubedelta";

/** What is known about a manifest. Every view is drawn from this alone. */
export type State = Loading | Known | Unknown;

export interface Loading {
  phase: "loading";
  /** It is unknown until the kubeconfig has been read. */
  context: string | undefined;
}

export interface Known {
  phase: "known";
  context: string;
  readAt: Date;
  report: Report;
  /** The manifest that the report is of. */
  text: string;
  summary: Summary;
  /** Why the report may no longer hold. */
  staleness: string | undefined;
}

export interface Unknown {
  phase: "failed" | "stopped";
  context: string | undefined;
  reason: string;
}

export const RETRY = 'Save the manifest or run "kubedelta: Diff Against the Cluster" to read the cluster again.';

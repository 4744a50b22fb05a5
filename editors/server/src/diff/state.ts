import type { Report, Summary } from "kubedelta";

/** What is known about a target. Every view is drawn from this alone. */
export type State = Idle | Loading | Checked | Known | Failed;

export interface Manifests {
  source: string;
  text: string;
}

export interface Result {
  report: Report;
  /** What the report is of: a file, or a program's output. */
  manifests: Manifests;
}

export interface Idle {
  phase: "idle";
}

export interface Loading {
  phase: "loading";
  /** It is unknown until the kubeconfig has been read. */
  context: string | undefined;
  /** Its marks stay meanwhile, so that saving does not make them blink. */
  last: Exclude<State, Loading>;
}

/** With no cluster, a report tells what is wrong and not what changes. */
export interface Checked {
  phase: "checked";
  result: Result;
}

export interface Known {
  phase: "known";
  context: string;
  readAt: Date;
  result: Result;
  summary: Summary;
  /** A chart was rendered with the values that its release has. */
  keepsValues: boolean;
  /** Why the report may no longer hold. */
  staleness: string | undefined;
}

export interface Failed {
  phase: "failed";
  context: string | undefined;
  error: unknown;
  /** The check that stands in for the diff. */
  result: Result | undefined;
}

export const RETRY = "Save the file to read the cluster again.";

// The text of the diff view's two read-only documents. They are equal only where it is known that nothing changes.

import { type Resource, sides, toJson } from "kubedelta";
import { type Known, RETRY, type State } from "../state.js";

/** The view is narrow, and does not wrap. */
const FULL_LINE = /(.{1,56}|\S+)(?: |\n|$)/g;

export type Side = "before" | "after";

export type Sides = Record<Side, string>;

/** A session gives the very same objects for a resource that it has not diffed again, so those are written once. */
const written = new WeakMap<object, Sides>();

/** `last` is what the view shows now. */
export function sidesOf(state: State, last: Sides | undefined): Sides {
  switch (state.phase) {
    case "known":
      return ofReport(state);
    case "loading":
      // The last objects stay below the first line, so that saving does not make the view jump.
      return {
        before: withFirstLine(last?.before, "Loading."),
        after: withFirstLine(last?.after, "Reading the cluster. What follows is from the last reading."),
      };
    case "failed":
    case "stopped":
      return unknown(state.reason);
  }
}

export function unknown(reason: string): Sides {
  const lines = `Changes unknown: ${reason}\n\n${RETRY}`.replace(FULL_LINE, "$1\n");
  return { before: "", after: comment(lines.trimEnd()) };
}

function ofReport({ report, summary, staleness }: Known): Sides {
  const texts = report.resources.map(ofResource);
  const objects = (side: Side) =>
    texts
      .map((text) => text[side])
      .filter(Boolean)
      .join("---\n");
  const isInDoubt = !report.ok || staleness !== undefined;
  const warning = `${staleness ? `Stale: ${staleness}. ` : ""}${summary.verdict}${report.ok ? "" : " See Problems."}`;
  return {
    before: comment(isInDoubt ? "" : summary.verdict) + objects("before"),
    after: comment(isInDoubt ? warning : summary.verdict) + objects("after"),
  };
}

function ofResource(resource: Resource): Sides {
  if (resource.status === "error") {
    const name = toJson(`${resource.kind} ${resource.name}`);
    return { before: "", after: comment(`${name} could not be compared. See Problems.`) };
  }
  const key = resource.predicted ?? resource.live ?? resource;
  const texts = written.get(key) ?? sides(resource);
  written.set(key, texts);
  return texts;
}

function withFirstLine(text = "", line: string): string {
  return comment(line) + text.slice(text.indexOf("\n") + 1);
}

function comment(text: string): string {
  return `${text.replace(/^/gm, "# ")}\n`;
}

// The text of the two sides of a diff view. They are equal only where it is known that nothing changes.

import { type Resource, type Sides, sides, toJson } from "kubedelta";
import { type Known, RETRY, type State } from "../diff/state.js";
import { messageOf } from "../errors.js";

/** The view is narrow, and does not wrap. */
const FULL_LINE = /(.{1,56}|\S+)(?: |\n|$)/g;

/** A session gives the very same objects for a resource that it has not diffed again, so those are written once. */
const written = new WeakMap<object, Sides>();

export function sidesOf(state: State): Sides {
  if (state.phase === "known") return ofReport(state);
  if (state.phase === "failed") {
    const lines = `Changes unknown: ${messageOf(state.error)}\n\n${RETRY}`.replace(FULL_LINE, "$1\n");
    return { before: "", after: comment(lines.trimEnd()) };
  }
  // The last objects stay below the first line, so that saving does not make the view jump.
  const last = state.phase === "loading" && state.last.phase === "known" ? ofReport(state.last) : undefined;
  return {
    before: withFirstLine(last?.before, "Loading."),
    after: withFirstLine(last?.after, "Reading the cluster. What follows is from the last reading."),
  };
}

function ofReport({ result: { report }, summary, staleness }: Known): Sides {
  // In a whole release, a change would be many screens down.
  const isUnchanged = ({ status }: Resource) => Number(status === "unchanged");
  const texts = report.resources.toSorted((a, b) => isUnchanged(a) - isUnchanged(b)).map(ofResource);
  const objects = (side: keyof Sides) =>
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

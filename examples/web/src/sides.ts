// A resource before and after the apply, side by side.

import { diffArrays } from "diff";
import { type Resource, sides } from "kubedelta";
import { element } from "./dom.js";

const CONTEXT_LINES = 2;
const MAX_EDITS = 4000;

interface Row {
  before: string | undefined;
  after: string | undefined;
  changed: boolean;
}

/** Runs of rows, changed and unchanged by turns. */
function align(before: string[], after: string[]): Row[][] {
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (!parts) return [pair(before, after, true)];
  const runs: Row[][] = [];
  for (const [index, { value, added, removed }] of parts.entries()) {
    // Lines that are added right after a removal share its rows.
    if (removed) {
      const next = parts[index + 1];
      runs.push(pair(value, next?.added ? next.value : [], true));
    } else if (!added) {
      runs.push(pair(value, value, false));
    } else if (!parts[index - 1]?.removed) {
      runs.push(pair([], value, true));
    }
  }
  return runs;
}

function pair(before: string[], after: string[], changed: boolean): Row[] {
  const length = Math.max(before.length, after.length);
  return Array.from({ length }, (_, index) => ({ before: before[index], after: after[index], changed }));
}

function rowView({ before, after, changed }: Row): HTMLElement {
  const cell = (text: string | undefined, className: string) =>
    element("td", changed && text !== undefined ? { className } : {}, text || " ");
  return element("tr", {}, cell(before, "removed"), cell(after, "added"));
}

function gapView(rows: Row[]): HTMLElement {
  const onclick = () => gap.replaceWith(...rows.map(rowView));
  const button = element("button", { className: "link", onclick }, `Show ${rows.length} unchanged lines`);
  const gap = element("tr", {}, element("td", { className: "gap", colSpan: 2 }, button));
  return gap;
}

/** A long run of unchanged rows is folded, but for the context beside a change. */
function runView(rows: Row[], index: number, runs: Row[][]): HTMLElement[] {
  const start = index === 0 ? 0 : CONTEXT_LINES;
  const end = index === runs.length - 1 ? rows.length : rows.length - CONTEXT_LINES;
  if (rows[0]?.changed || end - start <= CONTEXT_LINES) return rows.map(rowView);
  return [...rows.slice(0, start).map(rowView), gapView(rows.slice(start, end)), ...rows.slice(end).map(rowView)];
}

export function sidesView(resource: Resource): HTMLElement {
  const { before, after } = sides(resource);
  const lines = (yaml: string) => yaml.split("\n").slice(0, -1);
  const head = element("tr", {}, element("th", {}, "Live"), element("th", {}, "After the apply"));
  return element("table", { className: "sides" }, head, align(lines(before), lines(after)).flatMap(runView));
}

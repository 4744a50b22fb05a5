// A resource before and after the deploy, side by side.

import { html, type TemplateResult } from "lit-html";
import type { Hunk, Line } from "../view.js";
import { LINE_HEIGHT, MARKS } from "./blocks.js";
import { longList } from "./lazy.js";
import { withEmphasis } from "./words.js";

export type Side = "before" | "after";

interface Cell {
  number: number;
  line: Line;
}

/** A row with no cell stands for the unchanged lines between two hunks. */
type Row = Partial<Record<Side, Cell>>;

const TITLES: Record<Side, string> = { before: "Before", after: "After" };

export function sidesView(hunks: readonly Hunk[], sides: readonly Side[]): TemplateResult {
  const rows = hunks.flatMap((hunk, index) => (index > 0 ? [{}, ...rowsOf(hunk)] : rowsOf(hunk)));
  const draw = (row: Row) =>
    row.before || row.after
      ? html`<div class="row">${sides.map((side) => cellView(row, side))}</div>`
      : html`<div class="gap">⋯</div>`;
  return html`<div class="sides" role="group" aria-label="The object">
    <div class="row titles">${sides.map((side) => html`<div>${TITLES[side]}</div>`)}</div>
    ${longList(rows, { draw, height: () => LINE_HEIGHT, hasControls: () => false })}
  </div>`;
}

/** Deep in a CRD, the indentation that a whole hunk shares would leave no room for its text. */
function outdented(lines: readonly Line[]): Line[] {
  const filled = lines.filter(({ text }) => text.trim());
  const shared = filled.reduce((least, { text }) => Math.min(least, indentationOf(text)), Number.POSITIVE_INFINITY);
  return lines.map((line) => ({ ...line, text: line.text.slice(shared) }));
}

/** Lines that are added right after a removal share its rows. */
function rowsOf({ before, after, lines }: Hunk): Row[] {
  const rows: Row[] = [];
  let firstUnpaired = 0;
  for (const line of outdented(lines)) {
    if (line.tone === "removed") {
      rows.push({ before: { number: before++, line } });
    } else if (line.tone === "added") {
      rows[firstUnpaired] = { ...rows[firstUnpaired], after: { number: after++, line } };
      firstUnpaired++;
    } else {
      firstUnpaired = rows.push({ before: { number: before++, line }, after: { number: after++, line } });
    }
  }
  return rows;
}

function cellView(row: Row, side: Side): TemplateResult {
  const cell = row[side];
  if (!cell) return html`<div class="value absent"></div>`;
  const { number, line } = cell;
  const other = line.tone === "context" ? undefined : row[side === "before" ? "after" : "before"];
  // With the indentation in a box of its own, a long line wraps below its first word.
  const indentation = indentationOf(line.text);
  const text = withEmphasis(line.text.slice(indentation), other?.line.text.slice(indentationOf(other.line.text)));
  return html`<div class="value ${line.tone}" data-number=${number}><span class="mark">${MARKS[line.tone]}</span
    ><span class="indentation">${" ".repeat(indentation)}</span><span>${text}</span></div>`;
}

function indentationOf(text: string): number {
  return text.search(/[^ ]|$/);
}

// One resource: a heading that says enough when it is closed, its changes and both sides.

import { html, nothing, type TemplateResult } from "lit-html";
import type { Block } from "../view.js";
import { blocksView, link, noticeKey, orFailure, remark, reminderView } from "./blocks.js";
import { manifestToApply } from "./files.js";
import type { Item } from "./items.js";
import { whenInView } from "./lazy.js";
import { type Side, sidesView } from "./sides.js";
import type { State } from "./state.js";
import { takeAway } from "./take-away.js";

const CLOSED_HEIGHT = 38;
const OPEN_HEIGHT = 320;

/** Below more changes than this, the two sides start folded. */
const FEW_CHANGES = 10;

interface Surroundings {
  opensByDefault: boolean;
  /** The keys of the diagnostics that stand in full above the cards. */
  saidAbove: ReadonlySet<string>;
}

export function cardView(item: Item, { opensByDefault, saidAbove }: Surroundings, state: State): TemplateResult {
  const { key, card } = item;
  const isOpen = state.isOpen(key, opensByDefault);
  const draw = () => html`<h3>
      <button type="button" class="heading" aria-expanded=${isOpen} @click=${() => state.setOpen(key, !isOpen)}>
        ${titleView(item, card.title.remarks)} ${countView(card.errors.length, "error")} ${countView(card.warnings, "warning")}
      </button>
    </h3>
    ${isOpen ? orFailure(() => bodyView(item, saidAbove, state)) : nothing}`;
  const height = isOpen ? OPEN_HEIGHT : CLOSED_HEIGHT;
  const label = `${card.outcome} ${card.title.text}`;
  return html`<div class="card" data-key=${key} ${whenInView({ draw, height, label, hasControls: true })}></div>`;
}

export function titleView({ card: { outcome, title, kind, findings } }: Item, remarks = ""): TemplateResult {
  const name = html`${kind}<b>${title.text.slice(kind.length)}</b>`;
  return html`<span class="badge outcome ${title.tone}">${outcome}</span>
    <span class="about">${name}${remark(remarks && `(${remarks})`)} <span class="findings">${findings}</span></span>`;
}

function countView(count: number, severity: "error" | "warning"): unknown {
  return count > 0 ? html`<span class="badge ${severity}">${count} ${severity}${count > 1 ? "s" : ""}</span>` : nothing;
}

function bodyView(item: Item, saidAbove: ReadonlySet<string>, state: State): TemplateResult {
  const { key, card, resource } = item;
  const details = state.details(resource);
  const isRepeated = ({ notice }: Block) => notice !== null && !state.verbose && saidAbove.has(noticeKey(notice));
  const blocks = [...card.errors, ...details.filter((block) => !isRepeated(block))];
  const live = (item.former ?? resource).live;
  const sides = sidesOf(item);
  const areEqual = resource.status === "unchanged";
  const showsSides = sides.length > 0 && state.isOpen(`sides ${key}`, !areEqual && blocks.length <= FEW_CHANGES);
  const isWhole = state.isOpen(`whole ${key}`);
  const toggle = (name: string, label: string, isOpen: boolean) =>
    html`<button type="button" class="link" aria-expanded=${isOpen} @click=${() => state.setOpen(`${name} ${key}`, !isOpen)}>${label}</button>`;

  return html`<div class="body">
    ${blocksView(blocks, state)}
    ${details.filter(isRepeated).map(({ notice, range }) => notice && reminderView(notice, range, state))}
    <div class="actions">
      ${sides.length > 0 ? toggle("sides", sides.length > 1 ? "Both sides" : "The object", showsSides) : nothing}
      ${showsSides && sides.length > 1 ? toggle("whole", "Unchanged lines", isWhole) : nothing}
      ${resource.range ? link("Go to the manifest", resource.range, state) : nothing}
      ${resource.toApply && resource.ignored.length > 0 ? toApplyView(item, state) : nothing}
    </div>
    ${showsSides ? sidesView(state.sides(resource, live, isWhole), sides) : nothing}
  </div>`;
}

/** With no verdict there is no prediction, and an empty side would read as a deletion. */
function sidesOf({ resource, former }: Item): Side[] {
  if (resource.status === "error") return [];
  const sides: Side[] = [];
  if ((former ?? resource).live && resource.status !== "unchanged") sides.push("before");
  if (resource.predicted) sides.push("after");
  return sides;
}

function toApplyView(item: Item, state: State): TemplateResult {
  const label = "The manifest to apply, which keeps what is ignored";
  return html`<span class="take-away" role="group" aria-label=${label}>
    <span class="remark" title=${label}>Manifest to apply:</span> ${takeAway(() => manifestToApply(item, state.report))}
  </span>`;
}

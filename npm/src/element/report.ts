// The whole view: the verdict, the plan, the tools, the cards and the notes.

import { html, nothing, type TemplateResult } from "lit-html";
import { live } from "lit-html/directives/live.js";
import { createRef, ref } from "lit-html/directives/ref.js";
import { repeat } from "lit-html/directives/repeat.js";
import type { Report } from "../report.js";
import type { Block, Line, Overview } from "../view.js";
import { blocksView } from "./blocks.js";
import { cardView } from "./card.js";
import { filesOf } from "./files.js";
import { type Item, itemsOf, matching } from "./items.js";
import { planView } from "./plan.js";
import type { State } from "./state.js";
import { takeAway } from "./take-away.js";

/** With more resources than this in the plan, their cards start closed. */
const FEW_STEPS = 10;

export function reportView(report: Report, state: State): TemplateResult {
  const overview = state.overview(report);
  const items = itemsOf(report, overview.cards);
  const shown = matching(items, state.filter);
  const isShort = items.filter(({ card }) => card.isInPlan).length <= FEW_STEPS;
  const draw = (item: Item) => cardView(item, isShort && item.card.isInPlan, state);
  const count = state.filter.trim() && `${shown.length} of ${items.length} match the filter.`;
  return html`${verdictView(overview)} ${planView(overview.errors, items, state)}
    ${uncheckedView(overview, state)} ${notesView(overview, state)}
    <div class="tools">${items.length > 0 ? filterView(shown, state) : nothing} ${filesView(report, items)}</div>
    <p class="remark count" role="status">${count}</p>
    <div class="cards">${repeat(shown, ({ key }) => key, draw)}</div>`;
}

function verdictView({ verdict, headline, counts, basis }: Overview): TemplateResult {
  const aside = (text: string) => (text ? html`<p class="remark">${text}</p>` : nothing);
  const whole = ({ text, remarks }: Line) => (remarks ? `${text} (${remarks})` : text);
  return html`<div class="verdict" role="status">
      <h2><span class=${verdict.tone}>${headline}</span> ${counts}</h2>
    </div>
    ${aside(verdict.remarks)} ${aside(basis ? whole(basis) : "")}`;
}

/** It starts open under "No changes", which is only as good as what was checked. */
function uncheckedView({ unchecked, cards }: Overview, state: State): unknown {
  const isOpen = state.isOpen("unchecked", unchecked.length > 0 && !cards.some(({ isInPlan }) => isInPlan));
  const label = `${unchecked.length} ${unchecked.length > 1 ? "topics" : "topic"} not checked`;
  return foldView({ key: "unchecked", label, isOpen, blocks: unchecked }, state);
}

/** They stand above the cards, since below a long release nobody would find a warning. */
function notesView({ notes }: Overview, state: State): unknown {
  const hasWarning = notes.some(({ lines }) => lines[0]?.line.tone === "warning");
  const label = `${notes.length} ${notes.length > 1 ? "notes" : "note"}`;
  return foldView({ key: "notes", label, isOpen: state.isOpen("notes", hasWarning), blocks: notes }, state);
}

interface Fold {
  key: string;
  label: string;
  isOpen: boolean;
  blocks: readonly Block[];
}

function foldView({ key, label, isOpen, blocks }: Fold, state: State): unknown {
  if (blocks.length === 0) return nothing;
  return html`<div class="notes">
    <button type="button" class="link" aria-expanded=${isOpen} @click=${() => state.setOpen(key, !isOpen)}>${label}</button>
    ${isOpen ? blocksView(blocks, state) : nothing}
  </div>`;
}

function filterView(shown: readonly Item[], state: State): TemplateResult {
  const input = ({ target }: Event) => target as HTMLInputElement;
  const setAllOpen = (isOpen: boolean) => () => {
    for (const { key } of shown) state.setOpen(key, isOpen);
  };
  return html`<input type="search" aria-label="Filter" placeholder="Filter" spellcheck="false"
      title="Words from a name, an outcome, an effect, a diagnostic's code or a changed path"
      .value=${live(state.filter)} @input=${(event: Event) => state.update({ filter: input(event).value })}>
    <button type="button" @click=${setAllOpen(true)}>Open all</button>
    <button type="button" @click=${setAllOpen(false)}>Close all</button>
    <label title="Also show what is folded into a count, such as a CRD's descriptions">
      <input type="checkbox" .checked=${state.verbose} @change=${(event: Event) => state.update({ verbose: input(event).checked })}>
      Every detail
    </label>`;
}

function filesView(report: Report, items: readonly Item[]): TemplateResult {
  const files = filesOf(report, items);
  const menu = createRef<HTMLSelectElement>();
  const make = () => {
    const chosen = files.get(menu.value?.value ?? "");
    if (!chosen) throw new Error("choose what to take");
    return chosen();
  };
  return html`<span class="take-away">
    <select aria-label="What to copy or download" ${ref(menu)}>
      ${Array.from(files.keys(), (name) => html`<option>${name}</option>`)}
    </select>
    ${takeAway(make)}
  </span>`;
}

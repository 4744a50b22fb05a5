// The whole view: the verdict, the plan, the tools, the cards and the notes.

import { html, nothing, type TemplateResult } from "lit-html";
import { live } from "lit-html/directives/live.js";
import { createRef, ref } from "lit-html/directives/ref.js";
import { repeat } from "lit-html/directives/repeat.js";
import type { Report } from "../report.js";
import type { Line, Overview } from "../view.js";
import { blocksView, noticeKey } from "./blocks.js";
import { cardView } from "./card.js";
import { filesOf, type TextFile } from "./files.js";
import { type Item, itemsOf, matching } from "./items.js";
import { planView } from "./plan.js";
import type { State } from "./state.js";
import { takeAway } from "./take-away.js";

/** With more resources than this in the plan, their cards start closed. */
const FEW_STEPS = 10;

export function reportView(report: Report, state: State): TemplateResult {
  const overview = state.overview(report);
  const items = itemsOf(report, overview.cards);
  const isFiltered = state.filter.trim() !== "";
  const matches = matching(items, state.filter);
  const quiet = isFiltered ? [] : items.filter(({ card }) => card.isQuiet);
  const prominent = isFiltered ? matches : items.filter(({ card }) => !card.isQuiet);
  const shown = state.isOpen("unchanged") ? matches : prominent;

  const isShort = items.filter(({ card }) => card.isInPlan).length <= FEW_STEPS;
  const saidAbove = noticesAbove(overview);
  const draw = (item: Item) => cardView(item, { opensByDefault: isShort && item.card.isInPlan, saidAbove }, state);
  const cards = (some: Item[]) => html`<div class="cards">${repeat(some, ({ key }) => key, draw)}</div>`;
  const label = `${quiet.length} unchanged ${quiet.length > 1 ? "resources" : "resource"}`;
  const unchanged = { key: "unchanged", label, isOpen: state.isOpen("unchanged"), draw: () => cards(quiet) };

  return html`${verdictView(overview)} ${uncheckedView(overview, state)}
    ${planView(overview.plan, items, state)} ${notesView(overview, state)}
    <div class="tools">
      ${items.length > 0 ? filterView(shown, state) : nothing} ${filesView(filesOf(report, items, overview.leftOut))}
    </div>
    <p class="remark count" role="status">${isFiltered ? `${matches.length} of ${items.length} match the filter.` : ""}</p>
    ${cards(prominent)} ${quiet.length > 0 ? foldView(unchanged, state) : nothing}`;
}

/** The keys of the diagnostics that the plan and the notes give in full. */
function noticesAbove({ plan, notes }: Overview): Set<string> {
  const blocks = [...plan.flatMap((step) => ("notice" in step ? step.notice : [])), ...notes];
  return new Set(blocks.flatMap(({ notice }) => (notice ? noticeKey(notice) : [])));
}

/** The verdict's remarks are about the unchecked topics, which follow in full. */
function verdictView({ verdict, headline, counts, basis }: Overview): TemplateResult {
  const whole = ({ text, remarks }: Line) => (remarks ? `${text} (${remarks})` : text);
  return html`<div class="verdict" role="status">
      <h2><span class=${verdict.tone}>${headline}</span> ${counts}</h2>
    </div>
    ${basis ? html`<p class="remark">${whole(basis)}</p>` : nothing}`;
}

/** It starts open under "No changes", which is only as good as what was checked. */
function uncheckedView({ unchecked, cards }: Overview, state: State): unknown {
  if (unchecked.length === 0) return nothing;
  const isOpen = state.isOpen("unchecked", !cards.some(({ isInPlan }) => isInPlan));
  const topics = Array.from(new Set(unchecked.map(({ notice }) => notice?.code)));
  const label = `${topics.length} ${topics.length > 1 ? "topics" : "topic"} not checked: ${topics.join(", ")}`;
  return foldView({ key: "unchecked", label, isOpen, draw: () => blocksView(unchecked, state) }, state);
}

/** They stand above the cards, since below a long release nobody would find a warning. */
function notesView({ notes }: Overview, state: State): unknown {
  if (notes.length === 0) return nothing;
  const isOpen = state.isOpen(
    "notes",
    notes.some(({ lines }) => lines[0]?.line.tone === "warning"),
  );
  const label = `${notes.length} ${notes.length > 1 ? "notes" : "note"}`;
  return foldView({ key: "notes", label, isOpen, draw: () => blocksView(notes, state) }, state);
}

interface Fold {
  key: string;
  label: string;
  isOpen: boolean;
  draw(): unknown;
}

function foldView({ key, label, isOpen, draw }: Fold, state: State): unknown {
  return html`<div class="fold ${key}">
    <button type="button" class="link" aria-expanded=${isOpen} @click=${() => state.setOpen(key, !isOpen)}>${label}</button>
    ${isOpen ? draw() : nothing}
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

function filesView(files: ReadonlyMap<string, () => TextFile>): TemplateResult {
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

// The plan: the errors, and then a line for each changed resource, which leads to its card. Resources that change in the
// same way share a line, which opens.

import { html, nothing } from "lit-html";
import type { Alike, Step } from "../view.js";
import { blockView, LINE_HEIGHT, remark } from "./blocks.js";
import { titleView } from "./card.js";
import { type Item, matching } from "./items.js";
import { longList, scrollTo } from "./lazy.js";
import type { State } from "./state.js";

/** A longer plan starts with only its most dangerous steps. */
const FIRST_STEPS = 8;

export function planView(steps: readonly Step[], items: readonly Item[], state: State): unknown {
  if (steps.length === 0) return nothing;
  const byResource = new Map(items.map((item) => [item.card.resource, item]));
  const itemsAt = (resources: number[]) => resources.flatMap((resource) => byResource.get(resource) ?? []);
  const draw = (step: Step) => {
    if ("notice" in step) return blockView(step.notice, state);
    if ("alike" in step) return alikeView(step.alike, itemsAt(step.alike.resources), state);
    const { resource, title } = step.resource;
    return itemsAt([resource]).map((item) => resourceView(item, title.remarks, state));
  };
  const isWhole = state.isOpen("plan");
  const list = stepsView(isWhole ? steps : steps.slice(0, FIRST_STEPS), draw);
  const toggle = () => state.setOpen("plan", !isWhole);
  const more = html`<button type="button" class="link more" aria-expanded=${isWhole} @click=${toggle}>
    ${isWhole ? `Show only the first ${FIRST_STEPS}` : `Show ${steps.length - FIRST_STEPS} more`}
  </button>`;
  return html`<div class="plan" role="group" aria-label="Plan">${list}${steps.length > FIRST_STEPS ? more : nothing}</div>`;
}

function stepsView<T>(steps: readonly T[], draw: (step: T) => unknown): unknown {
  return longList(steps, { draw, height: () => 1.3 * LINE_HEIGHT, hasControls: () => true });
}

/** The changes stand beside the button, which keeps its name short for a screen reader and lets a path be selected. */
function resourceView(item: Item, changes: string, state: State): unknown {
  return html`<div class="resource">
      <button type="button" class="step" @click=${() => goToCard(item, state)}>${titleView(item)}</button>${remark(changes)}
    </div>
    ${item.card.errors.map((error) => blockView(error, state))}`;
}

function alikeView({ outcome, title, errors }: Alike, items: readonly Item[], state: State): unknown {
  const key = `alike ${items[0]?.key}`;
  const isOpen = state.isOpen(key);
  const draw = (item: Item) =>
    html`<button type="button" class="link" @click=${() => goToCard(item, state)}>${item.card.title.text}</button>`;
  return html`<button type="button" class="step" aria-expanded=${isOpen} @click=${() => state.setOpen(key, !isOpen)}>
      <span class="badge outcome ${title.tone}">${outcome}</span>
      <span class="about">${title.text}${remark(title.remarks)}</span>
    </button>
    ${isOpen ? html`<div class="members">${stepsView(items, draw)}</div>` : nothing}
    ${errors.map((error) => blockView(error, state))}`;
}

function goToCard(item: Item, state: State): void {
  const { key } = item;
  if (matching([item], state.filter).length === 0) state.update({ filter: "" });
  state.setOpen(key, true);
  // This follows the drawing, which is queued too.
  queueMicrotask(() => {
    const card = state.host.root.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
    if (!card) return;
    // A card that is not drawn yet draws itself when it gets the focus.
    card.focus({ preventScroll: true });
    card.querySelector("button")?.focus({ preventScroll: true });
    scrollTo(card);
  });
}

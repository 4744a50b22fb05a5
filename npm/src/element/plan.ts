// The plan: the errors, and then one line for each changed resource, which leads to its card.

import { html, nothing } from "lit-html";
import type { Block } from "../view.js";
import { blockView, LINE_HEIGHT } from "./blocks.js";
import { titleView } from "./card.js";
import { type Item, matching } from "./items.js";
import { longList } from "./lazy.js";
import type { State } from "./state.js";

/** A longer plan starts with only its most dangerous steps. */
const FIRST_STEPS = 8;

export function planView(errors: readonly Block[], items: readonly Item[], state: State): unknown {
  const steps = [...errors, ...items.filter(({ card }) => card.isInPlan)];
  if (steps.length === 0) return nothing;
  const isWhole = state.isOpen("plan");
  const list = longList(isWhole ? steps : steps.slice(0, FIRST_STEPS), {
    draw: (step) => ("card" in step ? stepView(step, state) : blockView(step, state)),
    height: () => 1.3 * LINE_HEIGHT,
    hasControls: () => true,
  });
  const toggle = () => state.setOpen("plan", !isWhole);
  const more = html`<button type="button" class="link more" aria-expanded=${isWhole} @click=${toggle}>
    ${isWhole ? `Show only the first ${FIRST_STEPS}` : `Show ${steps.length - FIRST_STEPS} more`}
  </button>`;
  return html`<div class="plan" role="group" aria-label="Plan">${list}${steps.length > FIRST_STEPS ? more : nothing}</div>`;
}

function stepView(item: Item, state: State): unknown {
  return html`<button type="button" class="step" @click=${() => goToCard(item, state)}>${titleView(item)}</button>
    ${item.card.errors.map((error) => blockView(error, state))}`;
}

function goToCard(item: Item, state: State): void {
  const { key } = item;
  if (matching([item], state.filter).length === 0) state.update({ filter: "" });
  state.setOpen(key, true);
  // This follows the drawing, which is queued too.
  queueMicrotask(() => {
    const card = state.host.root.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
    // A card that is not drawn yet draws itself when it gets the focus.
    card?.focus({ preventScroll: true });
    card?.querySelector("button")?.focus({ preventScroll: true });
    card?.scrollIntoView({ block: "start" });
  });
}

// Changes and diagnostics. Users' text only ever fills a template's holes, where it becomes a text node.

import { html, nothing, type TemplateResult } from "lit-html";
import { messageOf } from "../error.js";
import type { Range } from "../report.js";
import type { Block, Line, Notice, Tone } from "../view.js";
import { longList } from "./lazy.js";
import type { State } from "./state.js";
import { withEmphasis } from "./words.js";

export const LINE_HEIGHT = 19;
export const MARKS: Partial<Record<Tone, string>> = { removed: "−", added: "+", changed: "~", context: " " };

/** A report that cannot be read must not leave the last one's verdict standing. */
export function orFailure(draw: () => unknown): unknown {
  try {
    return draw();
  } catch (error) {
    return html`<p class="block diagnostic error" role="alert">This cannot be shown: ${messageOf(error)}</p>`;
  }
}

export function link(content: unknown, range: Range | null | undefined, state: State): unknown {
  if (!range) return content;
  return html`<button type="button" class="link" @click=${() => state.host.select(range)}>${content}</button>`;
}

export function remark(text: string | null): unknown {
  return text ? html` <span class="remark">${text}</span>` : nothing;
}

export function blocksView(blocks: readonly Block[], state: State): TemplateResult {
  return longList(blocks, {
    draw: (block) => blockView(block, state),
    height: ({ lines }) => (lines.length + 0.5) * LINE_HEIGHT,
    hasControls: ({ range }) => range !== null,
  });
}

export function blockView(block: Block, state: State): TemplateResult {
  return block.notice ? noticeView(block, block.notice, state) : changeView(block, state);
}

/** It is the same for diagnostics that say the same. */
export function noticeKey({ label, code, message, help }: Notice): string {
  return JSON.stringify([label, code, message, help]);
}

/** Stands in a card for a warning that is given in full above the cards. */
export function reminderView({ label, code }: Notice, range: Range | null, state: State): TemplateResult {
  const place = range ? html`, ${link(`line ${range.start.line}`, range, state)}` : nothing;
  return html`<p class="block warning"><b>${label}</b> <span class="remark">${code}, as said above${place}</span></p>`;
}

function noticeView({ lines, location, range }: Block, notice: Notice, state: State): TemplateResult {
  const { label, code, help } = notice;
  const [message, ...more] = help === null ? notice.message : [...notice.message, help];
  // For information, the location names the resources that it is about.
  const place = location ?? (range && `line ${range.start.line}`);
  return html`<div class="block diagnostic ${lines[0]?.line.tone}">
    <p>
      <b>${label}</b> ${message}
      <span class="remark">· ${code}${place ? ", " : ""}${link(place, range, state)}</span>
    </p>
    ${more.map((text) => html`<p class="remark">${text}</p>`)}
  </div>`;
}

function changeView({ lines, location, range }: Block, state: State): TemplateResult {
  const firstEdit = lines.find((placed) => placed.range)?.range;
  const draw = ({ line, range: ownRange }: Block["lines"][number], index: number) => {
    const mark = MARKS[line.tone];
    if (mark === undefined) {
      const text = link(line.text, index === 0 ? (firstEdit ?? range) : null, state);
      return html`<div class="line ${line.tone}" title=${location ?? nothing}>${text}${remark(line.remarks)}</div>`;
    }
    const text = withEmphasis(line.text, counterpart(lines, index)?.text);
    const content = html`<span class="mark">${mark}</span><span>${text}${remark(line.remarks)}</span>`;
    if (!ownRange) return html`<div class="line value ${line.tone}">${content}</div>`;
    // The keyboard stops once for each stretch of neighbouring lines.
    const above = lines[index - 1]?.range?.start.line ?? Number.NEGATIVE_INFINITY;
    const tabIndex = Math.abs(ownRange.start.line - above) > 1 ? 0 : -1;
    const select = () => state.host.select(ownRange);
    return html`<button type="button" class="line value ${line.tone}" tabindex=${tabIndex} @click=${select}>${content}</button>`;
  };
  const list = longList(lines, { draw, height: () => LINE_HEIGHT, hasControls: (placed) => placed.range !== null });
  return html`<div class="block change">${list}</div>`;
}

/** Where exactly one line takes the place of another, the other of the two. */
function counterpart(lines: Block["lines"], index: number): Line | undefined {
  const tone = (at: number) => lines[at]?.line.tone;
  const removal = tone(index) === "added" ? index - 1 : index;
  const isPair = tone(removal) === "removed" && tone(removal + 1) === "added";
  if (!isPair || tone(removal - 1) === "removed" || tone(removal + 2) === "added") return undefined;
  return lines[index === removal ? index + 1 : removal]?.line;
}

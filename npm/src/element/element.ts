import { html, nothing, render } from "lit-html";
import type { Range, Report } from "../report.js";
import { orFailure } from "./blocks.js";
import { forgetScroll } from "./lazy.js";
import { reportView } from "./report.js";
import { State } from "./state.js";
import css from "./style.css";

/** The `detail` of the event `kubedelta-select`. */
export interface SelectDetail {
  range: Range;
}

declare global {
  interface HTMLElementTagNameMap {
    "kubedelta-report": KubedeltaReport;
  }
  interface HTMLElementEventMap {
    "kubedelta-select": CustomEvent<SelectDetail>;
  }
}

const PROPERTIES = ["report", "optionLabels"] as const;

/** Where there is no DOM, the class is declared but never used. */
const Base: typeof HTMLElement = globalThis.HTMLElement ?? Object;

/** `<kubedelta-report>`: the plan of a report, and then each resource with its changes and both sides. */
export class KubedeltaReport extends Base {
  readonly #root = this.attachShadow({ mode: "open" });
  readonly #state = new State({
    root: this.#root,
    redraw: () => this.#redraw(),
    select: (range) => {
      const detail: SelectDetail = { range };
      this.dispatchEvent(new CustomEvent("kubedelta-select", { detail, bubbles: true, composed: true }));
    },
  });
  #isDrawPending = false;

  constructor() {
    super();
    // Unlike a <style>, a constructed sheet needs nothing of a Content-Security-Policy.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
    this.#root.adoptedStyleSheets = [sheet];

    // A value that was set before the element was defined would hide the accessor.
    for (const name of PROPERTIES.filter((property) => Object.hasOwn(this, property))) {
      const value = this[name];
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
  }

  /** Both sides and `toApply` need a report made with the option `objects`. To change it, set a new one. */
  get report(): Report | null | undefined {
    return this.#state.report;
  }

  set report(report: Report | null | undefined) {
    this.#state.report = report;
    this.#redraw();
  }

  /** What help calls the options of a diff, for a host that has controls for them: `{ prune: "“Look for deletions”" }`. */
  get optionLabels(): Readonly<Record<string, string>> {
    return this.#state.optionLabels;
  }

  set optionLabels(labels: Readonly<Record<string, string>> | null | undefined) {
    this.#state.optionLabels = labels ?? {};
    this.#redraw();
  }

  /** Forgets the filter and what is open, before a report that has nothing to do with the last. */
  reset(): void {
    this.#state.reset();
  }

  #redraw(): void {
    if (this.#isDrawPending) return;
    this.#isDrawPending = true;
    queueMicrotask(() => {
      this.#isDrawPending = false;
      forgetScroll();
      const { report } = this.#state;
      render(report ? html`${orFailure(() => reportView(report, this.#state))}` : nothing, this.#root);
    });
  }
}

// Boxes whose content is in the DOM only while they are in view, or near it. They work in whatever scrolls them.

import { html, nothing, render, type TemplateResult } from "lit-html";
import { Directive, directive, type ElementPart } from "lit-html/directive.js";

export interface Content {
  draw(): unknown;
  /** A guess in pixels, which serves until the box has been drawn. */
  height: number;
  /** Whether it holds controls. The keyboard then stops at the empty box, which draws it. */
  hasControls: boolean;
  /** What the empty box says, for a screen reader and for the browser's own search. */
  label?: string;
}

/** `scrollMargin` does for a scrolling ancestor what `rootMargin` does for the window. */
const NEAR = { rootMargin: "400px", scrollMargin: "400px" };
const CONTROLS = 'button:not([tabindex="-1"]), [tabindex="0"]';
const RUN_LENGTH = 40;

const boxes = new WeakMap<Element, Box>();
let observer: IntersectionObserver | undefined;
/** What was last scrolled to, and where that left its top. */
let destination: { element: Element; top: number } | undefined;

/** The boxes that this brings into view then change their heights, so it scrolls again until the reader moves on. */
export function scrollTo(element: Element): void {
  element.scrollIntoView({ block: "start", behavior: "instant" });
  destination = { element, top: element.getBoundingClientRect().top };
}

export function forgetScroll(): void {
  destination = undefined;
}

function onIntersection(entries: IntersectionObserverEntry[]): void {
  if (destination && Math.abs(destination.element.getBoundingClientRect().top - destination.top) > 1) forgetScroll();
  for (const entry of entries) boxes.get(entry.target)?.setInView(entry);
  if (destination) scrollTo(destination.element);
}

class Box {
  readonly #element: HTMLElement;
  #content: Content;
  #height: number;
  #isDrawn = false;

  constructor(element: HTMLElement, content: Content) {
    this.#element = element;
    this.#content = content;
    this.#height = content.height;
    element.addEventListener("focus", (event) => this.#takeFocus(event));
  }

  setContent(content: Content): void {
    if (content.height !== this.#content.height) this.#height = content.height;
    this.#content = content;
    this.#paint();
  }

  setInView({ isIntersecting, boundingClientRect }: IntersectionObserverEntry): void {
    const shouldBeDrawn = isIntersecting || this.#element.matches(":focus-within");
    if (shouldBeDrawn === this.#isDrawn) return;
    // A box that is hidden measures nothing.
    if (!shouldBeDrawn) this.#height = boundingClientRect.height || this.#height;
    this.#isDrawn = shouldBeDrawn;
    this.#paint();
  }

  #paint(): void {
    const element = this.#element;
    const { draw, hasControls, label } = this.#content;
    element.classList.toggle("undrawn", !this.#isDrawn);
    element.style.height = this.#isDrawn ? "" : `${this.#height}px`;
    if (hasControls) element.tabIndex = this.#isDrawn ? -1 : 0;
    render(this.#isDrawn ? draw() : (label ?? nothing), element);
  }

  /** Passes the focus on to the first control, or to the last if the reader is going backwards. */
  #takeFocus({ relatedTarget }: FocusEvent): void {
    if (this.#isDrawn) return;
    this.#isDrawn = true;
    this.#paint();
    const position = relatedTarget instanceof Node ? this.#element.compareDocumentPosition(relatedTarget) : 0;
    const controls = Array.from(this.#element.querySelectorAll<HTMLElement>(CONTROLS));
    controls.at(position === Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 0)?.focus();
  }
}

class WhenInView extends Directive {
  render(_content: Content): unknown {
    return nothing;
  }

  override update({ element }: ElementPart, [content]: [Content]): unknown {
    let box = boxes.get(element);
    if (!box) {
      box = new Box(element as HTMLElement, content);
      boxes.set(element, box);
      observer ??= new IntersectionObserver(onIntersection, NEAR);
      observer.observe(element);
    }
    box.setContent(content);
    return nothing;
  }
}

/** Goes on an element with no children: `<div ${whenInView(content)}></div>`. */
export const whenInView = directive(WhenInView);

export interface Items<T> {
  draw(item: T, index: number): unknown;
  height(item: T): number;
  hasControls(item: T): boolean;
}

/** A list of any length. Past its first run of items, it is drawn a run at a time. */
export function longList<T>(items: readonly T[], { draw, height, hasControls }: Items<T>): TemplateResult {
  const runs = [];
  for (let start = RUN_LENGTH; start < items.length; start += RUN_LENGTH) {
    const run = items.slice(start, start + RUN_LENGTH);
    const content: Content = {
      draw: () => run.map((item, index) => draw(item, start + index)),
      height: run.reduce((sum, item) => sum + height(item), 0),
      hasControls: run.some(hasControls),
    };
    runs.push(html`<div ${whenInView(content)}></div>`);
  }
  return html`${items.slice(0, RUN_LENGTH).map(draw)}${runs}`;
}

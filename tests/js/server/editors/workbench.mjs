// What a user does and sees in VS Code's window. Each step waits for its outcome, never for a time.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { PATIENCE_MS } from "./code-server.mjs";

const POLL_MS = 100;

/** Waits until what `read` gives matches, and fails with what it gave last. */
export async function eventually(read, pattern) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!pattern.test(await read()) && Date.now() < deadline) await sleep(POLL_MS);
  assert.match(await read(), pattern);
}

/** The editor draws spaces as ones that do not break. */
const textOf = async (locator) => (await locator.allInnerTexts()).join("\n").replaceAll("\u00a0", " ");

export function workbench(page) {
  const source = page.locator(".editor-group-container").first().locator(".monaco-editor[data-uri]").first();
  const statusItem = page.locator('[id="kubedelta.kubedelta-vscode.status"]');
  // The cursor may lie over the place, and Playwright would wait for it to go.
  const clickOn = (text) =>
    source
      .locator(".view-line", { hasText: text })
      .first()
      .click({ position: { x: 20, y: 5 }, force: true });
  return {
    statusItem,
    status: () => textOf(statusItem),
    problemCount: () => page.locator('[id="status.problems"]').getAttribute("aria-label"),
    tabs: () => textOf(page.locator(".tab .label-name")),
    activeTabs: () => textOf(page.locator(".tab.active .label-name")),
    lenses: () => textOf(source.locator(".codelens-decoration")),
    side: (which) => textOf(page.locator(`.monaco-diff-editor .editor.${which} .view-lines`)),

    /** Each line that has a note, with the note. */
    notes: () =>
      source.evaluate((editor) =>
        [...editor.querySelectorAll(".view-line [class*=TextEditorDecorationType]")]
          .map((span) => [span.closest(".view-line").textContent.trim(), getComputedStyle(span, "::after").content])
          .filter(([, note]) => note !== "none")
          .map((parts) => parts.join(" ← ").replaceAll("\u00a0", " "))
          .join("\n"),
      ),

    /** A single click, which opens a preview that the next one replaces. */
    async preview(name) {
      await page.locator(`[aria-level="1"] .explorer-item`, { hasText: name }).click();
      await page.locator(`.monaco-editor[data-uri$="/${name}"] .view-line`).first().waitFor();
    },

    /** Opens a file to stay, by its path. */
    async open(path) {
      await page.keyboard.press("Control+p");
      await page.locator(".quick-input-box input").fill(path);
      await page
        .locator(".quick-input-list-entry", { hasText: path.split("/").at(-2) ?? path })
        .first()
        .click();
      await page.locator(`.monaco-editor[data-uri$="/${path}"] .view-line`).first().waitFor();
    },

    choose: (text) => page.locator(".quick-input-list-entry", { hasText: text }).first().click(),

    async command(title) {
      await page.keyboard.press("F1");
      await page.locator(".quick-input-box input").fill(`>${title}`);
      await this.choose(title);
    },

    /** A click would need a line that is not scrolled under the tabs. */
    async focusSource() {
      await this.command("View: Focus First Editor Group");
      await source.and(page.locator(".focused")).waitFor();
    },
    diff: () => page.locator(".editor-actions").getByRole("button", { name: "Diff Against the Cluster" }).click(),
    async clickStatus() {
      await statusItem.click();
      // Its tooltip would cover what is clicked next.
      await page.mouse.move(0, 0);
    },
    save: () => page.keyboard.press("Control+s"),

    async append(lineText, text) {
      await clickOn(lineText);
      await page.keyboard.press("End");
      await page.keyboard.type(text);
    },

    async hover(lineText) {
      await clickOn(lineText);
      await page.keyboard.press("Control+k");
      await page.keyboard.press("Control+i");
      const hover = source.locator(".monaco-hover:visible");
      await hover.waitFor();
      return hover;
    },
  };
}

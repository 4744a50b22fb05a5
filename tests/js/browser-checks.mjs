// What the tests of the element and of the page both ask of a browser.

import assert from "node:assert/strict";
import axe from "axe-core";

/** Fails on whatever axe finds, in light and in dark. */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const { violations, passes } = await page.evaluate(() => axe.run({ preload: false }));
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => [id, html, failureSummary]),
    );
    assert.deepEqual(found, []);
    assert.ok(passes.some(({ id }) => id === "color-contrast"));
  }
}

/** The text or the label of what has the focus, inside whatever shadow root. */
export function focused(page) {
  return page.evaluate(() => {
    let active = document.activeElement;
    while (active.shadowRoot?.activeElement) active = active.shadowRoot.activeElement;
    return active.ariaLabel ?? active.textContent.replace(/\s+/g, " ").trim();
  });
}

/** A release of so many Deployments, whose last one may have a selector of its own. */
export function deployments(count, { tag, namespace, lastLabel = "web" }) {
  return Array.from({ length: count }, (_, index) => {
    const labels = { app: index === count - 1 ? lastLabel : "web" };
    const template = { metadata: { labels }, spec: { containers: [{ name: "app", image: `web:${tag}` }] } };
    const spec = { selector: { matchLabels: labels }, template };
    return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name: `web-${index}`, namespace }, spec };
  });
}

// examples/web as it is built, under the Content-Security-Policy in its own page.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { browse, needsBrowser } from "../browser.mjs";
import { configMap, root } from "../support.mjs";

test("the page", needsBrowser, async (t) => {
  const { page, errors } = await browse(t, join(root, "examples", "web", "public"));
  await page.goto("/index.html");
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));

  const click = (role, name) => page.getByRole(role, { name }).first().click();
  const texts = (selector) => page.locator(selector).allTextContents();
  const shows = (text) => page.locator("#report").getByText(text).first().waitFor();
  const type = async (pane, text) => {
    await click("tab", pane);
    await page.getByRole("textbox", { name: pane }).fill(text);
  };

  await t.test("opens on the autoscaled sample, with the replicas ignored", async () => {
    assert.deepEqual(await texts("h2"), ["1 modified, 1 unchanged"]);
    assert.match((await texts("h3:text('Ignored') + .change"))[0], /\.spec\.replicas/);
    assert.match((await texts(".sides .added")).join("\n"), /value: info\n.*image: checkout:2\.5\.0$/);
    await shows("drift: kubectl-set");
  });

  await t.test("a change leads to its place in the manifest", async () => {
    await click("button", /\.image$/);
    const selected = (editor) => editor.value.slice(editor.selectionStart, editor.selectionEnd);
    assert.match(await page.getByRole("textbox").evaluate(selected), /^(image: )?checkout:2\.5\.0$/);
  });

  await t.test("a change inside an atomic spec shows", async () => {
    await click("button", "Atomic spec");
    assert.deepEqual(await texts(".change > :first-child"), [".spec.keepDays", ".spec.schedule"]);
  });

  await t.test("a warning in a dry run is a diagnostic", async () => {
    await click("button", "Server warning");
    assert.deepEqual(await texts("h2"), ["1 modified"]);
    assert.match((await texts(".resource .diagnostic"))[0], /server-warning.*has no TLS/);
  });

  await t.test("a dropped file is diffed, and markup in it stays text", async () => {
    await click("button", "Start empty");
    const markup = "<img src=x onerror=alert(1)>";
    const dataTransfer = await page.evaluateHandle(
      (text) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], "app.json"));
        return transfer;
      },
      JSON.stringify(configMap("app", { page: markup })),
    );
    await page.getByRole("textbox").dispatchEvent("drop", { dataTransfer });
    await shows(markup);
    assert.deepEqual([await texts("h2"), await page.locator("img").count()], [["1 created"], 0]);
  });

  await t.test("a Secret is masked until it is revealed", async () => {
    await type("Manifests", "{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: aHVudGVyMg==}}");
    await shows("Secret default/db");
    assert.doesNotMatch((await texts("#report"))[0], /aHVudGVyMg/);
    await page.getByLabel("Reveal Secrets").check();
    await shows("aHVudGVyMg==");
  });

  await t.test("two revisions are compared, and a replacement is counted", async () => {
    const metadata = { name: "app", annotations: { "kustomize.toolkit.fluxcd.io/force": "enabled" } };
    const revision = (mode) => JSON.stringify({ ...configMap("app", { mode }), metadata, immutable: true });
    await type("Rules", "deployer: flux");
    await type("Previous", revision("old"));
    await type("Manifests", revision("new"));
    await shows("It is deleted and created anew.");
    assert.deepEqual(await texts("h2"), ["1 replaced"]);
  });

  await t.test("broken input and broken rules are explained", async () => {
    await type("Live", "a: [");
    await shows("unreadable-input");
    await type("Rules", "ignoreDiferences: []");
    await shows("ignoreDiferences");
  });

  await t.test("nothing was sent, and nothing broke the policy", () => {
    assert.deepEqual([...requests, ...errors], []);
  });

  await t.test("the policy is in force", async () => {
    assert.equal(await page.evaluate(() => fetch("/index.html").catch(() => "blocked")), "blocked");
  });
});

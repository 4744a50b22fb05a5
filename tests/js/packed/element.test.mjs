// What `<kubedelta-report>` shows and does, from the tarball and under a strict Content-Security-Policy.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { browse, needsBrowser } from "../browser.mjs";
import { assertAccessible, deployments, focused } from "../browser-checks.mjs";
import { configMap, requireBuilt, widget } from "../support.mjs";
import { compare, edited, HEADERS, newProject, yaml } from "./element-project.mjs";

const { diff, load, render } = requireBuilt("kubedelta");

const release = (count, changes) => compare(deployments(count, { tag: 2, ...changes }), deployments(count, { tag: 1 }));
const configMaps = (count, data, prefix = "cm") =>
  Array.from({ length: count }, (_, index) => configMap(prefix + index, data));

test("the element", needsBrowser, async (t) => {
  const { page, errors } = await browse(t, newProject(), HEADERS);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const view = page.locator("kubedelta-report");
  const button = (name) => view.getByRole("button", { name }).first();
  const heading = (name) => view.getByRole("heading", { name }).getByRole("button");
  const shows = (text) => view.getByText(text).first().waitFor();
  const set = (properties) => view.evaluate((element, given) => void Object.assign(element, given), properties);
  const start = async (report) => {
    await view.evaluate((element) => element.reset());
    await set({ report });
    await page.evaluate(() => scrollTo(0, 0));
  };

  const download = async (label) => {
    await view.getByLabel("What to copy or download").selectOption(label);
    const [file] = await Promise.all([page.waitForEvent("download"), button("Download").click()]);
    return readFileSync(await file.path(), "utf8");
  };

  await page.goto("/plain.html");

  await t.test("the plan is first, with the error on top, and closed cards are marked", async () => {
    const report = release(42, { lastLabel: "other" });
    report.resources[0].diagnostics.push({ code: "server-warning", severity: "warning", message: "It is old" });
    await start(report);
    assert.match(await view.locator("h2").innerText(), /^Errors found\. 42 resources: 1 refused, 41 modified/);
    const plan = await view.getByRole("group", { name: "Plan" }).innerText();
    assert.match(plan, /^refused\s+Deployment.apps default\/web-41.*immutable-field.*web-0.*Show 35 more$/s);
    assert.equal(await heading(/web-41.*1 error$/).getAttribute("aria-expanded"), "false");
    assert.equal(await heading(/web-0 .*1 warning$/).getAttribute("aria-expanded"), "false");
    await button(/web-41/).click();
    await shows("Before");
    await assertAccessible(page);
  });

  await t.test("the filter narrows the cards, and gives way to a step of the plan", async () => {
    await view.getByLabel("Filter").fill("SELECTOR web");
    await shows("1 of 42 match");
    assert.equal(await view.locator(".card").count(), 1);
    await button(/web-2 /).click();
    assert.equal(await view.getByLabel("Filter").inputValue(), "");
    assert.match(await focused(page), /web-2 /);
  });

  await t.test("what is open, and the focus, outlast a new report in another order", async () => {
    await start(release(12));
    await heading(/web-1 /).press("Enter");
    await shows("web:2");
    await set({ report: release(12, { tag: 3, lastLabel: "other" }) });
    await shows("Errors found");
    await view.locator(".body").getByText("web:3").first().waitFor();
    assert.equal(await view.locator(".body").count(), 1);
    assert.match(await focused(page), /web-1 /);
  });

  await t.test("only what is in view is drawn, yet the keyboard reaches the rest", async () => {
    await start(release(200));
    await button("Open all").click();
    await view.locator(".body").first().waitFor();
    assert.ok((await view.locator(".heading").count()) < 20);
    await button("Close all").click();
    await heading(/web-0 /).focus();
    for (let presses = 0; presses < 45; presses++) await page.keyboard.press("Tab");
    assert.match(await focused(page), /web-45 /);
    await page.keyboard.press("Shift+Tab");
    assert.match(await focused(page), /web-44 /);

    await button("Show 192 more").press("Enter");
    await button(/web-39 /).press("Enter");
    await view.locator(".body").waitFor();
    assert.match(await focused(page), /web-39 /);
    await view.locator(".card").last().scrollIntoViewIfNeeded();
    await heading(/web-199/).waitFor();
  });

  await t.test("a long object is drawn as it is scrolled", async () => {
    const file = Array.from({ length: 5000 }, (_, line) => `line ${line}\n`).join("");
    await start(compare([configMap("long", { file })], []));
    await shows("line 10");
    assert.ok((await view.locator(".row").count()) < 200);
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await shows("line 4999");
  });

  await t.test("a changed line of a file shows on both sides, and choosing it gives that line", async () => {
    const desired = [configMap("app", { file: "one\nsecond\nthree\n" })];
    await start(compare(desired, configMap("app", { file: "one\ntwo\nthree\n" })));
    await shows("Before");
    const sides = await view.locator(".sides :is(.removed, .added)").allTextContents();
    assert.deepEqual(
      sides.map((text) => text.replace(/\s/g, "")),
      ["−two", "+second"],
    );
    await page.evaluate(() => addEventListener("kubedelta-select", ({ detail }) => Object.assign(window, { detail })));
    await button("second").press("Space");
    const { source, start: position } = await page.evaluate(() => window.detail.range);
    assert.deepEqual([source, yaml(desired).text.split("\n")[position.line - 1].trim()], ["app.yaml", "second"]);
  });

  await t.test("users' text stays text, and invisible characters are spelt out", async () => {
    const markup = "<img src=x onerror=alert(1)>";
    const report = edited(`${markup}\u202e`);
    Object.assign(report.resources[0], {
      name: `"]${markup}`,
      effects: [{ code: "image", message: `${markup}\u202e` }],
    });
    report.diagnostics.push({ code: "rule-failed", severity: "warning", message: markup, help: markup });
    await start(report);
    await button(markup).click();
    await shows("Before");
    const text = await view.evaluate(({ shadowRoot }) => shadowRoot.textContent);
    assert.deepEqual([await page.locator("img").count(), text.includes("\u202e")], [0, false]);
    assert.ok(text.includes(`${markup}\\u{202e}`));
  });

  await t.test("it copies and downloads the report and toApply, and says what toApply lacks", async () => {
    const secret = { ...configMap("db", { password: "aHVudGVyMg==" }), kind: "Secret" };
    const manifests = [configMap("app", { mode: "new", kept: "new" }), secret];
    const ignoreDifferences = [{ kind: "ConfigMap", paths: [".data.kept"] }];
    const report = compare(manifests, configMap("app", { mode: "old", kept: "old" }), { ignoreDifferences });
    await start(report);
    const copy = async (within) => {
      await within.getByRole("button", { name: "Copy" }).click();
      await within.getByText("Copied.").waitFor();
      return page.evaluate(() => navigator.clipboard.readText());
    };
    assert.equal(await copy(view.locator(".tools")), render(report, "markdown"));
    assert.deepEqual(load(await copy(view.locator(".actions").first()))[0].data, { mode: "new", kept: "old" });
    assert.deepEqual(JSON.parse(await download("Report as JSON")), report);
    const toApply = await download("Manifests to apply");
    assert.match(toApply, /^# Left out: Secret default\/db\n/);
    assert.deepEqual(load(toApply), [report.resources[0].toApply]);
    await shows("Some manifests are left out");
  });

  await t.test("what it says of a download moves no button", async () => {
    const places = () => Promise.all([button("Copy").boundingBox(), heading(/app/).boundingBox()]);
    await view.getByLabel("Filter").focus();
    const before = await places();
    await download("Manifests to apply");
    await shows("Downloaded.");
    assert.deepEqual(await places(), before);
    await page.mouse.click(before[0].x + 5, before[0].y + 5);
    await shows("Copied.");
  });

  await t.test("the manifests to apply name a hook and an excluded resource that they lack", async () => {
    const hook = configMap("after-delete", {});
    hook.metadata.annotations = { "helm.sh/hook": "post-delete" };
    const options = { objects: true, deployer: "helm3", exclude: [{ group: "example.com", kind: "Widget" }] };
    await start(diff({ desired: [configMap("app", {}), hook, widget("w", {})] }, options));
    const toApply = await download("Manifests to apply");
    assert.match(toApply, /^# Left out: ConfigMap default\/after-delete\n# Left out: Widget default\/w\napiVersion/);
    assert.equal(await view.getByText("Secrets are revealed").count(), 0);
  });

  await t.test("taking away a report with revealed Secrets says so", async () => {
    const secret = { ...configMap("db", { password: "aHVudGVyMg==" }), kind: "Secret" };
    await start(compare([secret], undefined, { revealSecrets: true }));
    assert.match(await download("Report as JSON"), /aHVudGVyMg==/);
    await shows("Downloaded. Secrets are revealed in it");
  });

  await t.test("resources that change alike share a line, which opens, and one that differs has its own", async () => {
    const desired = [...configMaps(12, { mode: "new" }), configMap("odd", { mode: "other" })];
    await start(compare(desired, [...configMaps(12, { mode: "old" }), configMap("odd", { mode: "old" })]));
    const steps = await view.locator(".plan > :is(.step, .resource)").allInnerTexts();
    assert.equal(steps.length, 2);
    assert.match(steps[0], /12 resources in the same way: ConfigMap \(12\).*\.data\.mode: "old" → "new"/s);
    assert.match(steps[1], /odd.*"old" → "other"/s);
    await button("in the same way").click();
    await assertAccessible(page);
    await view.locator(".members").getByRole("button", { name: "cm7" }).click();
    assert.match(await focused(page), /^modified ConfigMap default\/cm7 /);
  });

  await t.test("resources with too many changes to send never share a line", async () => {
    const data = (value) => Object.fromEntries(Array.from({ length: 31 }, (_, index) => [`key${index}`, value]));
    const desired = Array.from({ length: 6 }, (_, index) => configMap(`cm${index}`, data(`new ${index}`)));
    await start(compare(desired, configMaps(6, data("old"))));
    assert.equal(await view.locator(".step").count(), 6);
  });

  await t.test("unchanged resources fold to a count, and a repeated warning is said once", async () => {
    const same = configMaps(5, { a: "b" }, "same");
    const report = compare([...configMaps(2, { a: "new" }), ...same], [...configMaps(2, { a: "old" }), ...same]);
    const warning = (code, message) => ({ code, severity: "warning", message });
    for (const { diagnostics } of report.resources) {
      diagnostics.push(warning("server-warning", "It is deprecated"), warning("unknown-field", "It is misspelt"));
    }
    report.resources.at(-1).diagnostics.push(warning("unknown-field", "It is mine alone"));
    await start(report);
    await shows("as said above");
    for (const text of ["It is deprecated", "It is misspelt"]) assert.equal(await view.getByText(text).count(), 1);
    assert.equal(await view.locator(".card").count(), 3);
    await view.getByLabel("Filter").fill("same0");
    await heading(/same0/).waitFor();
    await view.getByLabel("Filter").clear();
    await button("4 unchanged resources").click();
    assert.equal(await view.locator(".card").count(), 7);
    await assertAccessible(page);
  });

  await t.test("it says by the verdict what was not checked", async () => {
    await start(edited("new"));
    const unchecked = button("1 topic not checked: admission");
    assert.ok((await unchecked.boundingBox()).y < (await view.locator(".plan").boundingBox()).y);
    await unchecked.click();
    await shows("admission is not fully checked for");
  });

  await t.test("a host sets its colours and its words for options", async () => {
    const report = edited("new");
    report.diagnostics.push({ code: "rule-failed", severity: "warning", message: "It failed", help: "Set `prune`." });
    await start(report);
    await set({ optionLabels: { prune: "the switch" } });
    await shows("Set the switch.");
    await page.evaluate(() => document.body.style.setProperty("--kubedelta-accent", "rgb(1, 2, 3)"));
    assert.equal(await button(".data.mode").evaluate((link) => getComputedStyle(link).color), "rgb(1, 2, 3)");
  });

  await t.test("a report that cannot be read takes the last verdict away", async () => {
    await set({ report: { ...edited("new"), formatVersion: 99 } });
    assert.match(await view.getByRole("alert").innerText(), /needs a newer kubedelta/);
    assert.equal(await view.locator("h2").count(), 0);
  });

  await t.test("nothing threw, and nothing broke the policy", () => assert.deepEqual(errors, []));
});

// `kubedelta/element` from the tarball, in each kind of host and under a strict Content-Security-Policy.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { browse, needsBrowser } from "../browser.mjs";
import { assertAccessible, deployments, focused } from "../browser-checks.mjs";
import { configMap, requireBuilt, root, run, scratchFolder, tsc, writeFiles } from "../support.mjs";

const { diff, load, render, toYaml } = requireBuilt("kubedelta");

const CSP =
  "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src data:; require-trusted-types-for 'script'";
const DIST = "./node_modules/kubedelta/npm/dist";

const project = scratchFolder();
const inProject = (program, ...args) =>
  run(program, args, { cwd: project, env: { ...process.env, NODE_PATH: join(root, "tests", "js", "node_modules") } });

const yaml = (objects) => ({ source: "app.yaml", text: objects.map((object) => toYaml(object)).join("---\n") });
const compare = (desired, previous, options) =>
  diff({ desired: yaml(desired), previous }, { objects: true, ...options });
const edited = (value) => compare([configMap("app", { mode: value })], configMap("app", { mode: "old" }));
const release = (count, changes) => compare(deployments(count, { tag: 2, ...changes }), deployments(count, { tag: 1 }));

const html = (body, ...scripts) => `<!doctype html><html lang="en"><meta charset="utf-8"><title>Test</title>
  <meta name="color-scheme" content="light dark"><link rel="icon" href="data:,"><link rel="stylesheet" href="page.css">
  <main><h1>Test</h1>${body}</main>${scripts.map((attributes) => `<script ${attributes}></script>`).join("")}`;
const ELEMENT = "<kubedelta-report></kubedelta-report>";

writeFiles(project, {
  "package.json": "{}",
  "page.css": "body { background: Canvas }",
  "plain.html": html(ELEMENT, `type="module" src="${DIST}/element.mjs"`),
  "early.js": `document.querySelector("kubedelta-report").report = ${JSON.stringify(edited("early"))};`,
  "classic.html": html(
    ELEMENT,
    ...["early.js", `${DIST}/kubedelta.js`, `${DIST}/element.js`, `${DIST}/element.js`].map((it) => `src="${it}"`),
  ),
  "react.html": html('<div id="root"></div>', 'src="react.js"'),
  "app.jsx": `import "kubedelta/element";
    import { diff } from "kubedelta";
    import { StrictMode, useMemo, useState } from "react";
    import { createRoot } from "react-dom/client";
    const manifest = (mode) => "apiVersion: v1\\nkind: ConfigMap\\nmetadata: {name: app}\\ndata:\\n  mode: " + mode;
    function App() {
      const [mode, setMode] = useState("first");
      const [line, setLine] = useState();
      const report = useMemo(() => diff({ desired: manifest(mode), previous: manifest("old") }), [mode]);
      return <>
        <input aria-label="Mode" value={mode} onChange={(event) => setMode(event.target.value)} />
        {line && <p>Line {line} was chosen</p>}
        <kubedelta-report report={report} onkubedelta-select={(event) => setLine(event.detail.range.start.line)} />
      </>;
    }
    createRoot(document.getElementById("root")).render(<StrictMode><App /></StrictMode>);`,
});
inProject("npm", "install", "--offline", join(root, `kubedelta-${requireBuilt("./package.json").version}.tgz`));

test("a server can import and require it, with no DOM and no other package", () => {
  const script = `import("kubedelta/element").then((imported) =>
    console.log(typeof imported.KubedeltaReport, typeof require("kubedelta/element").KubedeltaReport))`;
  assert.equal(run("node", ["-e", script], { cwd: project }).trim(), "function function");
  assert.equal(inProject("npm", "ls", "--all", "--parseable").trim().split("\n").length, 2);
});

test("its types know the tag and the event", () => {
  const source = `import "kubedelta/element"; import { diff } from "kubedelta";
    const view = document.createElement("kubedelta-report");
    view.report = diff({ desired: "" });
    view.addEventListener("kubedelta-select", ({ detail }) => detail.range.start.line.toFixed());
    // @ts-expect-error
    view.report = "text";`;
  writeFiles(project, { "types.mts": source, "types.cts": source });
  inProject(tsc, "--strict", "--noEmit", "--module", "node16", "--lib", "es2022,dom", "types.mts", "types.cts");
});

test("the element", needsBrowser, async (t) => {
  const { page, errors } = await browse(t, project, { "Content-Security-Policy": CSP });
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

  await t.test("in React, bundled as one classic script, it follows the state and fires its event", async () => {
    const flags = ["--bundle", "--jsx=automatic", "--format=iife", "--outfile=react.js"];
    inProject(join(root, "node_modules", ".bin", "esbuild"), "app.jsx", ...flags);
    await page.goto("/react.html");
    await shows("first");
    await page.getByLabel("Mode").fill("second");
    await shows("second");
    await button(".data.mode").press("Enter");
    await page.getByText("Line 5 was chosen").waitFor();
    await assertAccessible(page);
  });

  await t.test("from script tags, it takes a report that was set before it, and may be defined twice", async () => {
    await page.goto("/classic.html");
    await shows("early");
  });

  await page.goto("/plain.html");

  await t.test("the plan is first, with the error on top, and closed cards are marked", async () => {
    const report = release(42, { lastLabel: "other" });
    report.resources[0].diagnostics.push({ code: "server-warning", severity: "warning", message: "It is old" });
    await start(report);
    assert.match(await view.locator("h2").innerText(), /^Errors found\. 42 resources: 1 refused, 41 modified/);
    const plan = await view.getByRole("group", { name: "Plan" }).innerText();
    assert.match(plan, /^refused\s+Deployment.apps default\/web-41.*immutable-field.*web-0.*Show 34 more$/s);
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
    const download = async (label) => {
      await view.getByLabel("What to copy or download").selectOption(label);
      const [file] = await Promise.all([page.waitForEvent("download"), button("Download").click()]);
      return readFileSync(await file.path(), "utf8");
    };
    assert.equal(await copy(view.locator(".tools")), render(report, "markdown"));
    assert.deepEqual(load(await copy(view.locator(".actions").first()))[0].data, { mode: "new", kept: "old" });
    assert.deepEqual(JSON.parse(await download("Report as JSON")), report);
    const toApply = await download("Manifests to apply");
    assert.match(toApply, /^# Left out: Secret default\/db\n/);
    assert.deepEqual(load(toApply), [report.resources[0].toApply]);
    await shows("Some manifests are left out");
  });

  await t.test("it says what was not checked", async () => {
    await start(edited("new"));
    await button("1 topic not checked").click();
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

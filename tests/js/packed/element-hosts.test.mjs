// `kubedelta/element` from the tarball, in each kind of host and under a strict Content-Security-Policy.

import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { compileScript, parse } from "vue/compiler-sfc";
import { testInBothBrowsers } from "../both-browsers.mjs";
import { serve } from "../browser.mjs";
import { configMap, root, run, tsc, writeFiles } from "../support.mjs";
import { compare, DIST, ELEMENT, edited, HEADERS, html, newProject } from "./element-project.mjs";

const MANIFEST = `const manifest = (mode: string) => "apiVersion: v1\\nkind: ConfigMap\\nmetadata: {name: app}\\ndata:\\n  mode: " + mode;`;

const REACT = `import type { KubedeltaReport } from "kubedelta/element";
  import "kubedelta/element";
  import { diff } from "kubedelta";
  import { StrictMode, useMemo, useRef, useState } from "react";
  import { createRoot } from "react-dom/client";
  ${MANIFEST}
  function App() {
    const [mode, setMode] = useState("first");
    const [line, setLine] = useState<number>();
    const view = useRef<KubedeltaReport>(null);
    const report = useMemo(() => diff({ desired: manifest(mode), previous: manifest("old") }), [mode]);
    return <>
      <input value={mode} onChange={(event) => setMode(event.target.value)} />
      {line && <p>Line {line} was chosen</p>}
      <kubedelta-report key="a" className="b" ref={view} report={report}
        onkubedelta-select={(event) => setLine(event.detail.range.start.line)} />
    </>;
  }
  // @ts-expect-error
  export const mistyped = <kubedelta-report report="text" />;
  createRoot(document.getElementById("root")!).render(<StrictMode><App /></StrictMode>);`;

const VUE = `<script setup lang="ts">
  import "kubedelta/element";
  import { diff } from "kubedelta";
  import { ref, watchEffect } from "vue";
  ${MANIFEST}
  // A ref makes the report deeply reactive, so the element gets a proxy of it.
  const [mode, line, report] = [ref("first"), ref(), ref()];
  watchEffect(() => { report.value = diff({ desired: manifest(mode.value), previous: manifest("old") }, { objects: true }); });
  </script>
  <template>
    <input v-model="mode">
    <p v-if="line">Line {{ line }} was chosen</p>
    <kubedelta-report :report.prop="report" @kubedelta-select="line = $event.detail.range.start.line" />
  </template>`;

const project = newProject();
const inProject = (program, ...args) => run(program, args, { cwd: project });
const read = (file) => readFileSync(join(project, file));

const compilerOptions = { isCustomElement: (tag) => tag === "kubedelta-report" };
const { descriptor } = parse(VUE, { templateParseOptions: compilerOptions });
const saved = JSON.stringify(JSON.stringify(edited("saved")));
writeFiles(project, {
  "early.js": `document.querySelector("kubedelta-report").report = ${JSON.stringify(edited("early"))};`,
  "classic.html": html(
    ELEMENT,
    ...["early.js", `${DIST}/kubedelta.js`, `${DIST}/element.js`, `${DIST}/element.js`].map((it) => `src="${it}"`),
  ),
  "apps/react.tsx": REACT,
  "apps/component.ts": compileScript(descriptor, {
    id: "app",
    inlineTemplate: true,
    templateOptions: { compilerOptions },
  }).content,
  "apps/vue.ts": 'import { createApp } from "vue"; import App from "./component.ts"; createApp(App).mount("#root");',
  "apps/alone.ts": 'import "kubedelta/element";',
  "apps/saved.tsx": `import { fromJson } from "kubedelta/element"; import { createRoot } from "react-dom/client";
    createRoot(document.getElementById("root")!).render(<kubedelta-report report={fromJson(${saved})} />);`,
  ...Object.fromEntries(
    ["react", "vue", "saved"].map((app) => [`${app}.html`, html('<div id="root"></div>', `src="${app}.js"`)]),
  ),
});
// Only the apps see React and Vue.
symlinkSync(join(root, "tests", "js", "node_modules"), join(project, "apps", "node_modules"));
const apps = ["apps/react.tsx", "apps/vue.ts", "apps/saved.tsx", "apps/alone.ts"];
inProject(
  join(root, "node_modules", ".bin", "esbuild"),
  ...apps,
  "--bundle",
  "--minify",
  "--jsx=automatic",
  "--outdir=.",
);

test("a server can import and require it, with no DOM and no other package", () => {
  const script = `import("kubedelta/element").then((imported) =>
    console.log(typeof imported.KubedeltaReport, typeof require("kubedelta/element").KubedeltaReport))`;
  assert.equal(inProject("node", "-e", script).trim(), "function function");
  assert.equal(inProject("npm", "ls", "--all", "--parseable").trim().split("\n").length, 2);
});

test("its types know the tag and the event, without React", () => {
  const source = `import "kubedelta/element"; import { diff } from "kubedelta";
    const view = document.createElement("kubedelta-report");
    view.report = diff({ desired: "" });
    view.addEventListener("kubedelta-select", ({ detail }) => detail.range.start.line.toFixed());
    // @ts-expect-error
    view.report = "text";`;
  writeFiles(project, { "types.mts": source, "types.cts": source });
  inProject(tsc, "--strict", "--noEmit", "--module", "node16", "--lib", "es2022,dom", "types.mts", "types.cts");
});

test("its JSX passes tsc, also where the host has declared the tag itself", () => {
  const flags = ["--strict", "--noEmit", "--module", "preserve", "--jsx", "react-jsx"];
  inProject(tsc, ...flags, "apps/react.tsx");
  const declared = `import "kubedelta/element"; import type { Report } from "kubedelta";
    declare module "react" { namespace JSX { interface IntrinsicElements { "kubedelta-report": { report?: Report } } } }
    export const view = <kubedelta-report />;`;
  writeFiles(project, { "apps/declared.tsx": declared });
  inProject(tsc, ...flags, "apps/declared.tsx");
});

test("a page that only shows saved reports loads at most 250 KB gzipped", (t) => {
  for (const file of [`${DIST}/element.mjs`, `${DIST}/element.js`, "alone.js"]) {
    const size = gzipSync(read(file)).length;
    t.diagnostic(`${file}: ${size} bytes`);
    assert.ok(size <= 250_000, `${file} is ${size} bytes`);
  }
});

testInBothBrowsers("the element's hosts", async (t, page, errors) => {
  const url = await serve(t, project, HEADERS);
  // Without `visible`, Puppeteer waits for a mutation of the document, and those of a shadow root are none.
  const inElement = (selector, text) =>
    page.waitForSelector(`kubedelta-report >>> ${selector}::-p-text(${text})`, { visible: true });

  for (const host of ["react", "vue"]) {
    await t.test(`in ${host}, bundled as one classic script, it follows the state and fires its event`, async () => {
      await page.goto(`${url}/${host}.html`);
      await inElement(".line", "first");
      await page.locator("input").fill("second");
      await inElement(".line", "second");
      await (await inElement(".line .link", ".data.mode")).press("Enter");
      await page.waitForSelector("::-p-text(Line 5 was chosen)");
    });
  }

  await t.test("it opens a saved report without the engine", async () => {
    await page.goto(`${url}/saved.html`);
    await inElement(".sides", "saved");
  });

  await t.test("from script tags, it takes a report that was set before it, and may be defined twice", async () => {
    await page.goto(`${url}/classic.html`);
    await inElement(".line", "early");
  });

  await t.test("a line of the plan lands on its card, though the cards above then grow", async () => {
    const data = Object.fromEntries(Array.from({ length: 150 }, (_, index) => [`key${index}`, "v"]));
    const manifests = Array.from({ length: 8 }, (_, index) => configMap(`cm${index}`, data));
    const report = compare(manifests, undefined);
    for (const name of ["cm4", "cm7"]) {
      await page.goto(`${url}/plain.html`);
      await page.$eval("kubedelta-report", (view, report) => void Object.assign(view, { report }), report);
      await (await inElement(".step", name)).click();
      const top = await page.$eval(`>>> .card[data-key$="${name}"]`, async (card) => {
        for (let frames = 0; frames < 20; frames++) await new Promise(requestAnimationFrame);
        return card.getBoundingClientRect().top;
      });
      assert.ok(top >= 0 && top < 20, `${name} is at ${top}`);
    }
    // The reader can still scroll away.
    await page.evaluate(() => scrollTo(0, 0));
    await inElement(".heading", "cm0");
    assert.equal(await page.evaluate(() => scrollY), 0);
  });

  await t.test("the example page compares in its worker", async () => {
    await page.goto(`${await serve(t, join(root, "examples", "web", "public"))}/index.html`);
    await inElement("h2", "1 modified");
  });

  await t.test("nothing threw, and nothing broke the policy", () => assert.deepEqual(errors, []));
});

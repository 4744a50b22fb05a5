// The tarball, as projects outside the checkout use it.

import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { browse, needsBrowser } from "../browser.mjs";
import { configMap, requireBuilt, root, run, scratchFolder, tool, tsc, writeFiles } from "../support.mjs";

const CSP =
  "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; connect-src 'self'; img-src data:";

const tarball = join(root, `kubedelta-${requireBuilt("./package.json").version}.tgz`);
const esbuild = join(root, "node_modules", ".bin", "esbuild");
const project = scratchFolder();
const inProject = (program, ...args) => run(program, args, { cwd: project });

const input = JSON.stringify({ desired: configMap("app", { a: "2" }), live: configMap("app", { a: "1" }) });
const path = `diff(${input}).resources[0].changes[0].path`;
const EXPECTED = ".data.a";
const html = (script, type = "") =>
  `<!doctype html><link rel="icon" href="data:,"><script ${type} src="${script}"></script>`;
const fromWorker = (worker) => `${worker}.onmessage = ({ data }) => { document.title = data; };`;

writeFiles(project, {
  "package.json": "{}",
  "import.mjs": `import { diff } from "kubedelta"; console.log(${path});`,
  "require.cjs": `const { diff } = require("kubedelta"); console.log(${path});`,
  "page.mjs": `import { diff } from "kubedelta"; document.title = ${path};`,
  "worker.mjs": `import { diff } from "kubedelta"; postMessage(${path});`,
  "vite-page.html": html("page.mjs", 'type="module"'),
  "vite-worker.html": html("vite-worker.mjs", 'type="module"'),
  "vite-worker.mjs": fromWorker('new Worker(new URL("./worker.mjs", import.meta.url), { type: "module" })'),
  "vite-slim.html": html("vite-slim.mjs", 'type="module"'),
  "vite-slim.mjs": `import { diff, init } from "kubedelta/slim"; import url from "kubedelta/kubedelta.wasm?url";
    init(fetch(url)).then(() => { document.title = ${path}; });`,
  "vite.config.mjs": `export default { base: "./", build: { outDir: "vite",
    rollupOptions: { input: ["vite-page.html", "vite-worker.html", "vite-slim.html"] } } };`,
  "webpack.html": html("webpack/main.js"),
  "script.html": html("node_modules/kubedelta/npm/dist/kubedelta.js") + html("script.js"),
  "script.js": `document.title = kubedelta.${path};`,
  "classic-worker.html": html("classic-worker-page.js"),
  "classic-worker-page.js": fromWorker('new Worker("classic-worker.js")'),
  "classic-worker.js": `importScripts("node_modules/kubedelta/npm/dist/kubedelta.js"); postMessage(kubedelta.${path});`,
});
inProject("npm", "install", "--offline", tarball);

test("the tarball has no script that an install runs or asks to run", () => {
  const { scripts } = JSON.parse(readFileSync(join(project, "node_modules", "kubedelta", "package.json"), "utf8"));
  for (const event of ["preinstall", "install", "postinstall", "prepare"]) assert.equal(scripts[event], undefined);

  const strict = scratchFolder();
  writeFiles(strict, { "package.json": "{}" });
  const env = { ...process.env, npm_config_strict_allow_scripts: "true" };
  const printed = run("npm", ["install", "--offline", "--foreground-scripts", tarball], { cwd: strict, env });
  assert.doesNotMatch(printed, /^> kubedelta/m);
});

test("publint and arethetypeswrong find nothing", () => {
  inProject(tool("publint"), "run", "--strict", tarball);
  inProject(tool("attw"), tarball, "--exclude-entrypoints", "kubedelta.wasm");
});

for (const script of ["import.mjs", "require.cjs"]) {
  test(`Node runs ${script}`, () => {
    assert.equal(inProject("node", "--disallow-code-generation-from-strings", script).trim(), EXPECTED);
  });

  test(`an esbuild CommonJS bundle of ${script} runs with nothing beside it`, () => {
    const bundle = join(scratchFolder(), "bundle.cjs");
    inProject(esbuild, script, "--bundle", "--platform=node", "--format=cjs", `--outfile=${bundle}`);
    assert.equal(inProject("node", bundle).trim(), EXPECTED);
  });

  // Bun's bundler ignores the condition `module` too.
  for (const [format, name] of [
    ["cjs", "bundle.cjs"],
    ["esm", "bundle.mjs"],
  ]) {
    test(`a bundle of ${script} as ${format} runs, though its bundler picks the entry for Node`, () => {
      const bundle = join(scratchFolder(), name);
      inProject(
        esbuild,
        script,
        "--bundle",
        "--platform=node",
        "--conditions=mine",
        `--format=${format}`,
        `--outfile=${bundle}`,
      );
      assert.equal(inProject("node", bundle).trim(), EXPECTED);
    });
  }
}

test("a missing module is not blamed on a Content-Security-Policy", () => {
  const copy = scratchFolder();
  cpSync(join(project, "node_modules", "kubedelta", "npm", "dist"), copy, {
    recursive: true,
    filter: (file) => !file.endsWith(".wasm"),
  });
  const script = `try { require("./node.cjs").diff(${input}); } catch ({ message }) { console.log(message); }`;
  assert.match(run("node", ["-e", script], { cwd: copy }), /^cannot start kubedelta.wasm: ENOENT/);
});

test("import and require share one error class, and a require outside Node works", () => {
  const script = `import("kubedelta").then((imported) => console.log(
    imported.KubedeltaError === require("kubedelta").KubedeltaError,
    require("./node_modules/kubedelta/npm/dist/kubedelta.js").${path}))`;
  assert.equal(inProject("node", "-e", script).trim(), `true ${EXPECTED}`);
});

test("the types serve both kinds of module, with no DOM or Node types", () => {
  const source = `import { Differ, type Report } from "kubedelta"; import { initSync } from "kubedelta/slim";
    interface Pod { kind: string }
    declare const pods: Pod[];
    export const report: Report = new Differ({ apply: "server" }).diff({ desired: ["text", ...pods] });
    initSync(new Uint8Array());
    // @ts-expect-error
    new Differ({ apply: "both" });`;
  writeFiles(project, { "types.mts": source, "types.cts": source });
  inProject(tsc, "--strict", "--noEmit", "--module", "node16", "--lib", "es2022", "types.mts", "types.cts");
});

test("browsers run it under a strict Content-Security-Policy", needsBrowser, async (t) => {
  inProject(tool("vite"), "build");
  const config = {
    mode: "production",
    context: project,
    entry: "./page.mjs",
    output: { path: join(project, "webpack") },
  };
  const { default: webpack } = await import("webpack");
  const stats = await new Promise((resolve) => webpack(config, (error, result) => resolve(error ?? result)));
  assert.equal(stats.hasErrors?.(), false, String(stats));

  const { page, errors } = await browse(t, project, { "Content-Security-Policy": CSP });
  for (const name of ["vite/vite-page", "vite/vite-worker", "vite/vite-slim", "webpack", "script", "classic-worker"]) {
    await t.test(name, async () => {
      await page.goto(`/${name}.html`);
      await page.locator("title").waitFor({ state: "attached" });
      assert.deepEqual([await page.title(), ...errors], [EXPECTED]);
    });
  }
});

for (const document of ["README.md", "docs/javascript.md"]) {
  test(`the snippets in ${document} run`, () => {
    cpSync(join(root, "examples", "manifests"), project, { recursive: true });
    cpSync(join(root, "examples", "manifests"), join(project, "examples", "manifests"), { recursive: true });
    const snippets = [...readFileSync(join(root, document), "utf8").matchAll(/^```js\n(.*?)^```/gms)];
    assert.notEqual(snippets.length, 0);
    for (const [, snippet] of snippets) {
      const file = /^import /m.test(snippet) ? "snippet.mjs" : "snippet.cjs";
      writeFiles(project, { [file]: snippet });
      assert.notEqual(inProject("node", file), "", `this printed nothing:\n${snippet}`);
    }
  });
}

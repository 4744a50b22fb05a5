// Builds npm/dist from a clean clone. KUBEDELTA_PROFILE=dev makes a quick, unoptimised build to work with.
//
// package.json runs this as `prepack`, for `npm pack`, and as `preprepare`, for the `npm install` that npm runs in a
// clone when it installs from git. `prepare` would serve both, but npm counts it as an install script of the tarball.

import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { root, run, runTool } from "./run.mjs";
import { buildModules } from "./wasm.mjs";

const require = createRequire(import.meta.url);
const dist = join(root, "npm", "dist");

async function installTools() {
  const { devDependencies } = require("../../package.json");
  if (Object.keys(devDependencies).every((name) => existsSync(join(root, "node_modules", name)))) return;
  // The flags of the npm command that started this script are in the environment, and must not reach this one.
  const flags = ["ci", "--ignore-scripts", "--include=dev", "--dry-run=false", "--global=false", `--prefix=${root}`];
  const npm = process.env.npm_execpath;
  if (npm?.endsWith("npm-cli.js")) await run(process.execPath, [npm, ...flags]);
  else await run("npm", flags);
}

/** Bundles a file of `npm/src/entries` with the glue of the build that it will load. */
function bundle(entry, build, file, options) {
  require("esbuild").buildSync({
    entryPoints: [join(root, "npm", "src", "entries", `${entry}.ts`)],
    outfile: join(dist, file),
    absWorkingDir: root,
    alias: { "kubedelta-native": build.glue },
    bundle: true,
    target: "es2022",
    loader: { ".wasm": "binary" },
    ...options,
  });
}

function buildBrowserEntries(small) {
  copyFileSync(small.module, join(dist, "kubedelta.wasm"));
  bundle("inline", small, "index.mjs", { format: "esm" });
  // One file serves a classic script tag, importScripts() and a require() outside Node.
  const footer = { js: 'if (typeof module === "object" && module?.exports) module.exports = kubedelta;' };
  bundle("inline", small, "kubedelta.js", { format: "iife", globalName: "kubedelta", footer });
  bundle("slim", small, "slim.mjs", { format: "esm" });
  bundle("slim", small, "slim.cjs", { format: "cjs", platform: "node" });
}

function buildNodeEntries(fast) {
  copyFileSync(fast.module, join(dist, "kubedelta-node.wasm"));
  bundle("node", fast, "node.cjs", { format: "cjs", platform: "node" });

  // In Node, import and require share one instance and one error class. Importing the CommonJS file would do
  // that too, but Node would first scan it for exports, which costs more than the first diff.
  const names = Object.keys(require(join(dist, "node.cjs"))).join(", ");
  const wrapper = `export const { ${names} } = createRequire(import.meta.url)("./node.cjs");`;
  writeFileSync(join(dist, "node.mjs"), `import { createRequire } from "node:module";\n${wrapper}\n`);
}

/** The element leaves the WebAssembly module to the main entry, which each kind of script finds in its own way. */
function buildElement(small) {
  // lit-html's build for Node is the one that can be imported with no DOM. It works in browsers too.
  const options = { platform: "neutral", conditions: ["node"], loader: { ".css": "text" } };
  const using = (main) => ({ ...options, alias: { "kubedelta-main": main }, external: ["kubedelta", "./index.mjs"] });
  bundle("element", small, "element.cjs", { ...using("kubedelta"), format: "cjs" });
  bundle("element", small, "element.js", { ...using("./npm/src/entries/global.cjs"), format: "iife" });
  // A page with no bundler and no import map can follow only a relative path.
  bundle("element", small, "element.mjs", { ...using("./index.mjs"), format: "esm" });
}

async function buildTypes() {
  await runTool("typescript", "tsc", ["-p", "npm"]);
  writeFileSync(join(dist, "index.d.mts"), 'export * from "./types/api.js";\n');
  writeFileSync(join(dist, "slim.d.mts"), 'export * from "./types/entries/slim.js";\n');
  writeFileSync(join(dist, "element.d.mts"), 'export * from "./types/entries/element.js";\n');
}

await installTools();
const { fast, small } = await buildModules();
rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
buildBrowserEntries(small);
buildNodeEntries(fast);
buildElement(small);
await buildTypes();

// Builds npm/dist from a clean clone. KUBEDELTA_PROFILE=dev makes a quick, unoptimised build to work with.
//
// package.json runs this as `prepack`, for `npm pack`, and as `preprepare`, for the `npm install` that npm runs in a
// clone when it installs from git. `prepare` would serve both, but npm counts it as an install script of the tarball.

import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { deflateRawSync } from "node:zlib";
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
    alias: { "kubedelta-native": build.glue, "kubedelta-native/element": build.glue },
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
  bundle("node", fast, "node-api.cjs", { format: "cjs", platform: "node" });

  // A bundler that picks one of Node's entries leaves the module's file behind. So each entry notices that it runs in
  // a bundle, and then takes the script that has a module inside it.
  const inline = 'require("./kubedelta.js")';
  // Bun's bundler would put a constant in place of `module.filename`.
  const selector = `module.exports = "filename" in module ? require("./node-api.cjs") : ${inline};`;
  writeFileSync(join(dist, "node.cjs"), `${selector}\n`);

  // In Node, import and require share one instance and one error class. Importing the CommonJS file would do
  // that too, but Node would first scan it for exports, which costs more than the first diff.
  const names = Object.keys(require(join(dist, "node-api.cjs"))).join(", ");
  const lines = [
    'import { createRequire } from "node:module";',
    `const requireApi = () => { try { return createRequire(import.meta.url)("./node-api.cjs"); } catch { return ${inline}; } };`,
    `export const { ${names} } = requireApi();`,
  ];
  writeFileSync(join(dist, "node.mjs"), `${lines.join("\n")}\n`);
}

function buildElement(element) {
  // Gzip finds few of a module's repeats once it is base64, so the module is deflated first.
  writeFileSync(`${element.module}.deflate`, deflateRawSync(readFileSync(element.module), { level: 9 }));
  // lit-html's build for Node is the one that can be imported with no DOM. It works in browsers too.
  const options = { platform: "neutral", conditions: ["node"], loader: { ".css": "text", ".deflate": "binary" } };
  bundle("element", element, "element.cjs", { ...options, format: "cjs" });
  bundle("element", element, "element.js", { ...options, format: "iife" });
  bundle("element", element, "element.mjs", { ...options, format: "esm" });
}

async function buildTypes() {
  await runTool("typescript", "tsc", ["-p", "npm"]);
  writeFileSync(join(dist, "index.d.mts"), 'export * from "./types/api.js";\n');
  writeFileSync(join(dist, "slim.d.mts"), 'export * from "./types/entries/slim.js";\n');
  writeFileSync(join(dist, "element.d.mts"), 'export * from "./types/entries/element.js";\n');
}

await installTools();
const { fast, small, element } = await buildModules();
rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
buildBrowserEntries(small);
buildNodeEntries(fast);
buildElement(element);
await buildTypes();

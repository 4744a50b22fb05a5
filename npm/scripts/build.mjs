// Builds npm/dist from a clean clone. npm runs it for `npm pack` and for an install from git.
// KUBEDELTA_PROFILE=dev makes a quick, unoptimised build to work with.

import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { withNamesInOrder } from "./order.mjs";
import { root, run } from "./run.mjs";
import { rustEnvironment, TARGET } from "./toolchain.mjs";

const require = createRequire(import.meta.url);
const generated = join(root, "npm", "generated");
const dist = join(root, "npm", "dist");
const quick = process.env.KUBEDELTA_PROFILE === "dev";

// Level "s" as it stands inlines too much for the size limit, and level "z" too little for speed.
const RUST_FLAGS = [
  "-Cllvm-args=-inline-threshold=10",
  "-Cllvm-args=-inlinehint-threshold=20",
  `--remap-path-prefix=${process.env.CARGO_HOME ?? join(homedir(), ".cargo")}=`,
];
/** Besides the compiler's output, these decide what the finished module is. */
const RECIPES = ["npm/scripts/build.mjs", "npm/scripts/order.mjs", "tools/bindgen/bindgen.rs", "package-lock.json"];

function installTools() {
  const { devDependencies } = require("../../package.json");
  if (Object.keys(devDependencies).every((name) => existsSync(join(root, "node_modules", name)))) return;
  // The flags of the npm command that started this script are in the environment, and must not reach this one.
  const flags = ["ci", "--ignore-scripts", "--include=dev", "--dry-run=false", "--global=false", `--prefix=${root}`];
  const npm = process.env.npm_execpath;
  if (npm?.endsWith("npm-cli.js")) run(process.execPath, [npm, ...flags]);
  else run("npm", flags);
}

function runTool(name, command, args) {
  const folder = join(root, "node_modules", name);
  run(process.execPath, [join(folder, require(join(folder, "package.json")).bin[command]), ...args]);
}

function compile(env) {
  const folder = resolve(root, env.CARGO_TARGET_DIR ?? "target");
  const tuning = ["--profile=wasm", "--config", `target.${TARGET}.rustflags=${JSON.stringify(RUST_FLAGS)}`];
  const what = ["--package=kubedelta-wasm", `--target=${TARGET}`, `--target-dir=${folder}`];
  run("cargo", ["build", ...what, ...(quick ? [] : tuning)], env);
  return join(folder, TARGET, quick ? "debug" : "wasm", "kubedelta_wasm.wasm");
}

/** What counts is the size after gzip. */
function shrink(module) {
  const wasmOpt = (...flags) => runTool("binaryen", "wasm-opt", [...flags, module, "-o", module]);
  wasmOpt("-Oz", "--skip-pass=memory-packing", "--strip-producers"); // Packed data compresses worse.
  writeFileSync(module, withNamesInOrder(readFileSync(module)));
  wasmOpt("--reorder-functions-by-name");
}

function buildModule() {
  const env = rustEnvironment();
  const compiled = compile(env);
  const module = join(generated, "native_bg.wasm");

  // npm runs this script twice for an install from git, and the steps below are slow.
  const stamp = join(generated, "stamp");
  const sources = [compiled, ...RECIPES].map((file) => readFileSync(resolve(root, file)));
  const digest = createHash("sha256").update(Buffer.concat(sources)).digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return module;
  rmSync(generated, { recursive: true, force: true });
  run("cargo", ["run", "--package=kubedelta-bindgen", "--example=bindgen", "--", compiled, generated], env);
  if (!quick) shrink(module);
  writeFileSync(stamp, digest);
  return module;
}

function bundle(entry, file, options) {
  require("esbuild").buildSync({
    entryPoints: [join(root, "npm", "src", "entries", `${entry}.ts`)],
    outfile: join(dist, file),
    absWorkingDir: root,
    bundle: true,
    target: "es2022",
    loader: { ".wasm": "binary" },
    ...options,
  });
}

function buildScripts() {
  bundle("inline", "index.mjs", { format: "esm" });
  // One file serves a classic script tag, importScripts() and a require() outside Node.
  const footer = { js: 'if (typeof module === "object" && module?.exports) module.exports = kubedelta;' };
  bundle("inline", "kubedelta.js", { format: "iife", globalName: "kubedelta", footer });
  bundle("slim", "slim.mjs", { format: "esm" });
  bundle("slim", "slim.cjs", { format: "cjs", platform: "node" });
  bundle("node", "node.cjs", { format: "cjs", platform: "node" });

  // In Node, import and require share one instance and one error class. Importing the CommonJS file would do
  // that too, but Node would first scan it for exports, which costs more than the first diff.
  const names = Object.keys(require(join(dist, "node.cjs"))).join(", ");
  const wrapper = `export const { ${names} } = createRequire(import.meta.url)("./node.cjs");`;
  writeFileSync(join(dist, "node.mjs"), `import { createRequire } from "node:module";\n${wrapper}\n`);
}

function buildTypes() {
  runTool("typescript", "tsc", ["-p", "npm"]);
  writeFileSync(join(dist, "index.d.mts"), 'export * from "./types/api.js";\n');
  writeFileSync(join(dist, "slim.d.mts"), 'export * from "./types/entries/slim.js";\n');
}

installTools();
const module = buildModule();
rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
copyFileSync(module, join(dist, "kubedelta.wasm"));
buildScripts();
buildTypes();

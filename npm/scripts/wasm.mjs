// Compiles the crate in wasm/ to finished WebAssembly modules, each with the JavaScript glue that belongs to it.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { ask, root, run, runTool } from "./run.mjs";
import { rustEnvironment, TARGET } from "./toolchain.mjs";

// Each build has a Cargo profile, and gives one or two modules. Each module is left in `npm/generated/NAME`.

/** What the compiler writes for each target of the crate. */
const ENGINE = { flag: "--lib", file: "kubedelta_wasm.wasm" };
const ELEMENT = { flag: "--example=element", file: join("examples", "element.wasm") };

/** wasm-opt gains it no speed, and joins functions into larger ones that V8 takes longer to compile. */
const FOR_NODE = { profile: "wasm-fast", targets: { fast: ENGINE } };
/** Gzip finds repeats only close together, so copies of one generic function stay whole and stand side by side. */
const FOR_GZIP = ["--one-caller-inline-max-function-size=10", "-Oz", "--reorder-functions-by-name"];
const FOR_BROWSERS = {
  profile: "wasm-small",
  targets: { small: ENGINE, element: ELEMENT },
  wasmOpt: ["--low-memory-unused", ...FOR_GZIP],
};
/** It stands in for both others. It takes the place of the one for browsers, from which tsc reads the glue's types. */
const UNOPTIMISED = { profile: "dev", targets: FOR_BROWSERS.targets };

/** Besides the compiler's output, these decide what a finished module is. */
const RECIPES = ["npm/scripts/wasm.mjs", "tools/bindgen/bindgen.rs", "package-lock.json"];

/** The paths of the `module` and the `glue` for Node (`fast`), for browsers (`small`) and for the `element`. */
export async function buildModules() {
  const env = await rustEnvironment();
  if (process.env.KUBEDELTA_PROFILE === "dev") {
    const modules = await build(UNOPTIMISED, env);
    return { ...modules, fast: modules.small };
  }
  // Link-time optimisation and wasm-opt keep only one core busy, so the two builds run side by side.
  const builds = [{ ...FOR_NODE, rustFlags: flagsForSpeed(env) }, FOR_BROWSERS];
  return Object.assign({}, ...(await Promise.all(builds.map((each) => build(each, env)))));
}

/** V8 leaves the module for each `memory.copy`, so small copies are written out, where LLVM is new enough to be told. */
function flagsForSpeed(env) {
  const flags = ["-Ctarget-feature=+simd128"];
  if (ask("rustc", ["-Cllvm-args=--help-hidden"], env)?.includes("--max-store-memcpy")) {
    flags.push("-Cllvm-args=--max-store-memcpy=16", "-Cllvm-args=--max-store-memmove=16");
  }
  return flags;
}

async function build({ profile, targets, rustFlags = [], wasmOpt }, env) {
  const compiledFolder = await compile(profile, Object.values(targets), rustFlags, env);
  const modules = {};
  for (const [name, { file }] of Object.entries(targets)) {
    modules[name] = await finish(name, join(compiledFolder, file), wasmOpt, env);
  }
  return modules;
}

async function finish(name, compiled, wasmOpt, env) {
  const folder = join(root, "npm", "generated", name);
  const module = join(folder, "native_bg.wasm");

  // wasm-opt is slow, so it is skipped where only the TypeScript has changed.
  const stamp = join(folder, "stamp");
  const digest = digestOf([compiled, ...RECIPES]);
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== digest) {
    rmSync(folder, { recursive: true, force: true });
    await run("cargo", ["run", "--package=kubedelta-bindgen", "--example=bindgen", "--", compiled, folder], env);
    if (wasmOpt) await runTool("binaryen", "wasm-opt", [...wasmOpt, module, "-o", module]);
    writeFileSync(stamp, digest);
  }
  return { module, glue: join(folder, "native.js") };
}

/** The folder of the compiler's output. */
async function compile(profile, targets, ownFlags, env) {
  const targetFolder = resolve(root, env.CARGO_TARGET_DIR ?? "target");
  // The module names the source file of each possible panic, which would give away the builder's home folder.
  const rustFlags = [...ownFlags, `--remap-path-prefix=${env.CARGO_HOME ?? join(homedir(), ".cargo")}=`];
  const args = [
    "build",
    "--package=kubedelta-wasm",
    ...targets.map(({ flag }) => flag),
    `--profile=${profile}`,
    `--target=${TARGET}`,
    `--target-dir=${targetFolder}`,
    `--config=target.${TARGET}.rustflags=${JSON.stringify(rustFlags)}`,
  ];
  await run("cargo", args, env);
  return join(targetFolder, TARGET, profile === "dev" ? "debug" : profile);
}

function digestOf(files) {
  const hash = createHash("sha256");
  for (const file of files) hash.update(readFileSync(resolve(root, file)));
  return hash.digest("hex");
}

// Compiles the crate in wasm/ to a finished WebAssembly module, with the JavaScript glue that belongs to it.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { ask, root, run, runTool } from "./run.mjs";
import { rustEnvironment, TARGET } from "./toolchain.mjs";

// Each build has a Cargo profile, and is left in `npm/generated/NAME`.

/** wasm-opt gains it no speed, and joins functions into larger ones that V8 takes longer to compile. */
const FAST = { name: "fast", profile: "wasm-fast" };
/** Gzip finds repeats only close together, so copies of one generic function stay whole and stand side by side. */
const FOR_GZIP = ["--one-caller-inline-max-function-size=10", "-Oz", "--reorder-functions-by-name"];
const SMALL = { name: "small", profile: "wasm-small", wasmOpt: ["--low-memory-unused", ...FOR_GZIP] };
/** It stands in for both others. It takes the place of the small one, from which tsc reads the glue's types. */
const UNOPTIMISED = { name: "small", profile: "dev" };

/** Besides the compiler's output, these decide what a finished module is. */
const RECIPES = ["npm/scripts/wasm.mjs", "tools/bindgen/bindgen.rs", "package-lock.json"];

/** The paths of the `module` and the `glue` of the build for Node (`fast`) and of the one for browsers (`small`). */
export async function buildModules() {
  const env = await rustEnvironment();
  if (process.env.KUBEDELTA_PROFILE === "dev") {
    const unoptimised = await buildModule(UNOPTIMISED, env);
    return { fast: unoptimised, small: unoptimised };
  }
  // Link-time optimisation and wasm-opt keep only one core busy, so the two builds run side by side.
  const builds = [{ ...FAST, rustFlags: flagsForSpeed(env) }, SMALL];
  const [fast, small] = await Promise.all(builds.map((build) => buildModule(build, env)));
  return { fast, small };
}

/** V8 leaves the module for each `memory.copy`, so small copies are written out, where LLVM is new enough to be told. */
function flagsForSpeed(env) {
  const flags = ["-Ctarget-feature=+simd128"];
  if (ask("rustc", ["-Cllvm-args=--help-hidden"], env)?.includes("--max-store-memcpy")) {
    flags.push("-Cllvm-args=--max-store-memcpy=16", "-Cllvm-args=--max-store-memmove=16");
  }
  return flags;
}

async function buildModule({ name, profile, rustFlags = [], wasmOpt }, env) {
  const compiled = await compile(profile, rustFlags, env);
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

/** The path of the compiler's output. */
async function compile(profile, ownFlags, env) {
  const targetFolder = resolve(root, env.CARGO_TARGET_DIR ?? "target");
  // The module names the source file of each possible panic, which would give away the builder's home folder.
  const rustFlags = [...ownFlags, `--remap-path-prefix=${env.CARGO_HOME ?? join(homedir(), ".cargo")}=`];
  const args = [
    "build",
    "--package=kubedelta-wasm",
    `--profile=${profile}`,
    `--target=${TARGET}`,
    `--target-dir=${targetFolder}`,
    `--config=target.${TARGET}.rustflags=${JSON.stringify(rustFlags)}`,
  ];
  await run("cargo", args, env);
  return join(targetFolder, TARGET, profile === "dev" ? "debug" : profile, "kubedelta_wasm.wasm");
}

function digestOf(files) {
  const hash = createHash("sha256");
  for (const file of files) hash.update(readFileSync(resolve(root, file)));
  return hash.digest("hex");
}

// Finds or installs a Rust that can build WebAssembly.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { ask, root, run } from "./run.mjs";

export const TARGET = "wasm32-unknown-unknown";

const CONDA_RUST = "1.96.0";
const prefix = join(root, ".tools", "rust");
const bin = join(prefix, "bin");

function hasTarget(rustc) {
  const libraries = ask(rustc, ["--print", "target-libdir", "--target", TARGET]);
  return libraries !== undefined && existsSync(libraries);
}

async function installFromConda() {
  const installer = ["micromamba", "mamba", "conda"].find((name) => ask(name, ["--version"]) !== undefined);
  if (!installer) {
    throw new Error(
      `kubedelta needs Rust with the ${TARGET} target. Run "rustup target add ${TARGET}", ` +
        "or put micromamba on PATH to have a toolchain installed in .tools/.",
    );
  }
  const packages = [`rust=${CONDA_RUST}`, `rust-std-${TARGET}=${CONDA_RUST}`];
  await run(installer, ["create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", ...packages]);
}

/** The environment in which `cargo` has the target. */
export async function rustEnvironment() {
  if (hasTarget("rustc")) return process.env;
  if (!hasTarget(join(bin, "rustc"))) {
    ask("rustup", ["target", "add", TARGET]);
    if (hasTarget("rustc")) return process.env;
    await installFromConda();
  }
  return { ...process.env, PATH: `${bin}${delimiter}${process.env.PATH}` };
}

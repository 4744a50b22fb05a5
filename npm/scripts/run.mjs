// Runs the programs that the build needs, in the root of the repository.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** Rejects if the program fails. Its output goes to stderr, since `npm pack --json` owns stdout. */
export async function run(program, args, env = process.env) {
  const child = spawn(program, args, { cwd: root, env, stdio: ["ignore", 2, 2] });
  const [status] = await once(child, "close");
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed`);
}

/** Runs a command of one of the package's devDependencies. */
export function runTool(dependency, command, args) {
  const folder = join(root, "node_modules", dependency);
  const { bin } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return run(process.execPath, [join(folder, bin[command]), ...args]);
}

/** What a program prints, or undefined if it is missing or fails. */
export function ask(program, args, env = process.env) {
  const { status, stdout } = spawnSync(program, args, { cwd: root, env, encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

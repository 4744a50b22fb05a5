// The programs that these tests run, which tests/server/programs.py installs.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { root } from "../../support.mjs";

export const languageServer = join(root, "editors", "server", "dist", "server.js");

/** `call` is a call of that module. `needs` are the options for a test that needs it. Under CI nothing is skipped. */
export function installed(call) {
  const script = `from tests.server.programs import *; print(${call})`;
  const { status, stdout, stderr } = spawnSync("python3", ["-c", script], { cwd: root, encoding: "utf8" });
  return {
    needs: { skip: status !== 0 && !process.env.CI && `${call} cannot be installed` },
    get path() {
      if (status !== 0) throw new Error(stderr);
      return stdout.trim();
    },
  };
}

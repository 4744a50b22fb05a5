import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { configMap, root, run, scratchFolder, writeFiles } from "../support.mjs";

test("npm builds and installs the last commit from its git URL", () => {
  const cwd = scratchFolder();
  const input = JSON.stringify({ desired: configMap("app", {}) });
  writeFiles(cwd, { "package.json": "{}" });
  // Kept between runs, but apart: cargo would take the clone's output for the checkout's own.
  const CARGO_TARGET_DIR = join(root, "target", "npm-from-git");
  // `npm pack` has made the optimised builds already, and they take minutes.
  const env = { ...process.env, CARGO_TARGET_DIR, KUBEDELTA_PROFILE: "dev" };
  run("npm", ["install", `git+${pathToFileURL(root).href.replace(/\/$/, "")}`], { cwd, env });
  assert.equal(run("node", ["-p", `require("kubedelta").diff(${input}).resources[0].status`], { cwd }), "created\n");
});

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** Finds the built package by its own name, through its `exports`. */
export const requireBuilt = createRequire(join(root, "package.json"));

/** The package on each of its two WebAssembly modules. */
export const builds = () => ({
  "the build for Node": requireBuilt("kubedelta"),
  "the build for browsers": requireBuilt("./npm/dist/kubedelta.js"),
});

export const tsc = join(root, "node_modules", ".bin", "tsc");
export const tool = (name) => join(root, "tests", "js", "node_modules", ".bin", name);

/** What a program prints. The test fails, with all of its output, if the program does. */
export function run(program, args, options = {}) {
  const done = spawnSync(program, args, { cwd: root, encoding: "utf8", maxBuffer: 1 << 30, ...options });
  assert.equal(done.status, 0, `${program} ${args.join(" ")}\n${done.error ?? ""}${done.stdout}${done.stderr}`);
  return done.stdout;
}

const scratchFolders = [];
process.on("exit", () => {
  for (const folder of scratchFolders) rmSync(folder, { recursive: true, force: true });
});

/** A folder outside the checkout, which is gone when the tests end. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "kubedelta-js-"));
  scratchFolders.push(folder);
  return folder;
}

export function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** `JSON.parse` that reads integers beyond 2^53 as BigInts, independently of the package's own way. */
export function parseExactly(json) {
  const marked = json.replace(/"(?:[^"\\]+|\\.)*"|-?\d[\d.eE+-]*/g, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `{"$bigint":"${token}"}` : token,
  );
  return JSON.parse(marked, (_key, value) => (value?.$bigint ? BigInt(value.$bigint) : value));
}

export function readFixtures() {
  const folder = join(root, "tests", "fixtures");
  const files = readdirSync(folder).filter((file) => file.endsWith(".json"));
  return files.map((file) => [file.slice(0, -".json".length), parseExactly(readFileSync(join(folder, file), "utf8"))]);
}

export function configMap(name, data) {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: "default" }, data };
}

export function widget(name, spec) {
  return { apiVersion: "example.com/v1", kind: "Widget", metadata: { name, namespace: "default" }, spec };
}

export const statuses = (report) => Object.fromEntries(report.resources.map(({ name, status }) => [name, status]));

export const codes = (holder) => holder.diagnostics.map(({ code }) => code);

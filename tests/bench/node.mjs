// node tests/bench/node.mjs CASES.jsonl CRDS.json
// Measures the built npm package beside its baselines, and prints one JSON object.

import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { configMap, requireBuilt, root, scratchFolder, writeFiles } from "../js/support.mjs";

const ROUNDS = 9;
const STARTS = 41;
const MEMORY_CALLS = 1_000_000;

const { Differ } = requireBuilt("kubedelta");

/** The least time of each piece of work, in milliseconds. They take turns, so that a busy spell hits all alike. */
function race(rounds, works) {
  const best = works.map(() => Infinity);
  for (let round = 0; round < rounds; round++) {
    for (const [index, work] of works.entries()) {
      const start = performance.now();
      work();
      best[index] = Math.min(best[index], performance.now() - start);
    }
  }
  return best;
}

const rounded = (value) => Number(value.toFixed(2));
const compared = (unit, ours, baseline) => ({
  unit,
  ours: rounded(ours),
  baseline: rounded(baseline),
  ratio: rounded(ours / baseline),
});

/** Objects in, report out, against `JSON.parse` of the two inputs. */
function throughput(cases, schemas) {
  const differs = new Map();
  const jobs = cases.map(({ desired, live, apply, fieldManager }) => {
    const key = `${apply} ${fieldManager}`;
    if (!differs.has(key)) differs.set(key, new Differ({ apply, fieldManager, schemas }));
    return { differ: differs.get(key), input: { desired, live } };
  });
  const texts = cases.flatMap(({ desired, live }) => [JSON.stringify(desired), JSON.stringify(live ?? null)]);
  const diffAll = () => {
    for (const { differ, input } of jobs) differ.diff(input);
  };
  const parseAll = () => {
    for (const text of texts) JSON.parse(text);
  };
  const perCase = race(ROUNDS, [diffAll, parseAll]).map((total) => (1000 * total) / cases.length);
  return compared("µs", ...perCase);
}

/** A whole process that loads the installed package and diffs one case, against an empty one of the same kind. */
function startUp({ desired, live }) {
  const project = scratchFolder();
  for (const part of ["package.json", "npm/dist"]) {
    cpSync(join(root, part), join(project, "node_modules", "kubedelta", part), { recursive: true });
  }
  const work = `if (!diff(${JSON.stringify({ desired, live })}).resources.length) process.exit(1);`;
  const scripts = {
    "import.mjs": `import { diff } from "kubedelta"; ${work}`,
    "empty.mjs": "",
    "require.cjs": `const { diff } = require("kubedelta"); ${work}`,
    "empty.cjs": "",
  };
  writeFiles(project, scripts);
  // Node reads NODE_EXTRA_CA_CERTS as it starts, which would pad the baseline.
  const start = (script) => () => {
    if (spawnSync(process.execPath, [script], { cwd: project, env: {} }).status !== 0)
      throw new Error(`${script} failed`);
  };
  const [imported, emptyModule, required, emptyScript] = race(STARTS, Object.keys(scripts).map(start));
  return { import: compared("ms", imported, emptyModule), require: compared("ms", required, emptyScript) };
}

/** Resident memory after a million small diffs, each with a new Differ, against that after the first tenth. */
function memory() {
  const input = { desired: configMap("app", { a: "2" }), live: configMap("app", { a: "1" }) };
  const after = (first, last) => {
    for (let index = first; index < last; index++) new Differ({ fieldManager: `manager-${index}` }).diff(input);
    return process.memoryUsage.rss() / 1e6;
  };
  const early = after(0, MEMORY_CALLS / 10);
  return compared("MB", after(MEMORY_CALLS / 10, MEMORY_CALLS), early);
}

const [casesPath, schemasPath] = process.argv.slice(2);
if (!schemasPath) throw new Error("usage: node tests/bench/node.mjs CASES.jsonl CRDS.json");

const flatMemory = memory();
const lines = readFileSync(casesPath, "utf8").trim().split("\n");
const cases = lines.map((line) => JSON.parse(line));
const wasm = readFileSync(requireBuilt.resolve("kubedelta/kubedelta.wasm"));
const result = {
  node: process.version,
  cases: cases.length,
  ...startUp(cases.find(({ desired }) => desired.kind === "Deployment") ?? cases[0]),
  diff: throughput(cases, JSON.parse(readFileSync(schemasPath, "utf8"))),
  memory: flatMemory,
  wasm: { bytes: wasm.length, gzipped: gzipSync(wasm, { level: 9 }).length },
};
console.log(JSON.stringify(result));

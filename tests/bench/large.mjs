// node tests/bench/large.mjs write FOLDER | time FOLDER | crowd FOLDER
// Writes the large inputs, times the release in them, or diffs the crowd once so that its memory can be read.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { requireBuilt } from "../js/support.mjs";
import { crowd, guardedRelease, release } from "./generated.mjs";

const ROUNDS = 7;
const KEYSTROKES = 20;
const POLICIES = 60;
const CROWD = 100_000;

const { Differ } = requireBuilt("kubedelta");
const [command, folder] = process.argv.slice(2);
const read = (name) => readFileSync(join(folder, name), "utf8");

function write() {
  for (const [name, texts] of Object.entries({ release: release(), crowd: crowd(CROWD) })) {
    for (const [side, text] of Object.entries(texts)) writeFileSync(join(folder, `${name}-${side}.yaml`), text);
  }
}

function milliseconds(work) {
  const start = performance.now();
  const report = work();
  const taken = performance.now() - start;
  const modified = report.resources.filter(({ status }) => status !== "unchanged");
  if (!report.ok || modified.length !== 1) throw new Error("the edit must change exactly one resource");
  return taken;
}

/** The fastest whole diff and the fastest round's median keystroke, under policies. Each gives the whole new text. */
function time() {
  const [text, live] = [read("release-desired.yaml"), read("release-live.yaml")];
  const edited = (key) => ({ source: "app.yaml", text: text.replace("app-15:1.0", `app-15:1.${key}`) });
  const clusterState = guardedRelease().stateWith(POLICIES);
  const differ = new Differ();
  const session = differ.session();
  session.set("live", live);
  session.set("clusterState", clusterState);
  const best = { whole: Infinity, keystroke: Infinity };
  let key = 1;
  for (let round = 0; round < ROUNDS; round++) {
    const desired = edited(key++);
    best.whole = Math.min(
      best.whole,
      milliseconds(() => differ.diff({ desired, live, clusterState })),
    );
    const keystrokes = Array.from({ length: KEYSTROKES }, () => {
      const typed = edited(key++);
      return milliseconds(() => {
        session.set("desired", typed);
        return session.diff();
      });
    });
    best.keystroke = Math.min(best.keystroke, keystrokes.sort((a, b) => a - b)[KEYSTROKES / 2]);
  }
  console.log(JSON.stringify(best));
}

function diffCrowd() {
  const report = new Differ().diff({ desired: read("crowd-desired.yaml"), live: read("crowd-live.yaml") });
  if (report.resources.length !== CROWD) throw new Error("some resources are missing");
}

const commands = { write, time, crowd: diffCrowd };
if (!folder || !(command in commands)) throw new Error("usage: node tests/bench/large.mjs write|time|crowd FOLDER");
commands[command]();

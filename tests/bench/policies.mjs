// node tests/bench/policies.mjs
// Times a release of 1,000 new objects, under no admission policy and under 60.

import { requireBuilt } from "../js/support.mjs";
import { guardedRelease } from "./generated.mjs";

const ROUNDS = 7;

const { Differ } = requireBuilt("kubedelta");
const { desired, live, stateWith } = guardedRelease();
const differ = new Differ({ kubernetesVersion: "1.34" });

function milliseconds(policies) {
  const clusterState = stateWith(policies);
  const start = performance.now();
  const report = differ.diff({ desired, live, clusterState });
  const taken = performance.now() - start;
  const warned = report.resources.filter((it) => it.diagnostics.some(({ code }) => code === "admission-warning"));
  if (!report.ok || warned.length > 0 !== policies > 0) throw new Error("the policies must only warn");
  return taken;
}

const best = { none: Infinity, sixty: Infinity };
for (let round = 0; round < ROUNDS; round++) {
  best.none = Math.min(best.none, milliseconds(0));
  best.sixty = Math.min(best.sixty, milliseconds(60));
}
console.log(JSON.stringify(best));

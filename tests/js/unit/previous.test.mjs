// `previous` through each call that takes it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { configMap, requireBuilt, statuses } from "../support.mjs";

const { Differ, diff, explain, explainChanges, matching } = requireBuilt("kubedelta");

const previous = [configMap("kept", { mode: "old" }), configMap("dropped", { mode: "old" })];
const desired = configMap("kept", { mode: "new" });

test("absent live objects differ from none at all", () => {
  for (const live of [undefined, null]) {
    assert.deepEqual(statuses(diff({ desired, live, previous })), { kept: "modified", dropped: "pruned" });
  }
  assert.equal(statuses(diff({ desired, live: [], previous })).kept, "created");
});

test("previous settles the cause", () => {
  const cause = (previous) =>
    diff({ desired, live: configMap("kept", { mode: "old" }), previous }).resources[0].changes[0].cause;
  assert.deepEqual([cause(previous[0]), cause(desired)], ["manifest", "drift"]);
});

test("a resource says what is in doubt without previous", () => {
  const given = { desired: configMap("kept", { mode: "new", more: "x" }), live: desired };
  const [resource] = diff(given, { fieldManager: "pipeline" }).resources;
  assert.deepEqual(resource.changes.map(explain), ["manifest: adds this"]);
  assert.deepEqual(explainChanges(resource), ["manifest: adds this, or puts back what someone deleted"]);
});

test("deletions are found in a cluster", async () => {
  const send = ({ path }) => {
    const live = previous.find(({ metadata }) => path.endsWith(`/configmaps/${metadata.name}`));
    return live ? { status: 200, body: JSON.stringify(live) } : { status: 404, body: "" };
  };
  const report = await new Differ().diffCluster({ desired, previous, send });
  assert.deepEqual(statuses(report), { kept: "modified", dropped: "pruned" });
});

test("a report gives the effects and diagnostics of some codes", () => {
  const report = diff({ desired, previous });
  const [found, ...others] = matching(report, ["deletes", "apply-conflict"]);
  assert.deepEqual([found.code, others], ["deletes", []]);
  assert.match(found.resource, /^ConfigMap .*dropped$/);
  assert.deepEqual(matching(report, ["restarts"]), []);
  assert.throws(() => matching(report, ["delete"]), { kind: "options", message: /did you mean deletes/ });
});

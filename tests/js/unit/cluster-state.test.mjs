// `clusterState` through each call that takes it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { configMap, requireBuilt } from "../support.mjs";

const { Differ, diff } = requireBuilt("kubedelta");

const desired = configMap("settings", { mode: "on" });
const clusterState = { apiVersion: "v1", kind: "NamespaceList", items: [] };

test("a typed list proves absence in a diff and in a session", () => {
  assert.equal(diff({ desired }).resources[0].refused, false);
  const report = diff({ desired, clusterState });
  assert.equal(report.resources[0].refused, true);
  const session = new Differ().session();
  session.set("desired", desired);
  session.set("clusterState", clusterState);
  assert.deepEqual(session.diff(), report);
  session.close();
});

test("the state is read from a cluster unless it is given", async () => {
  for (const given of [undefined, clusterState]) {
    const purposes = new Set();
    const send = ({ purpose }) => {
      purposes.add(purpose);
      return { status: 404, body: "" };
    };
    const report = await new Differ().diffCluster({ desired, send, clusterState: given });
    assert.deepEqual([purposes.has("state"), report.resources[0].refused], [!given, !!given]);
  }
});

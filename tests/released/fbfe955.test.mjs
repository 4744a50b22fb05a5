// A JavaScript program written for commit fbfe955: `previous`, effects, a gate, a refusal and a session.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Differ, matching, render, sendRequests } from "kubedelta";
import { root, run, tsc } from "../js/support.mjs";

const folder = join(root, "tests", "released", "fbfe955");
const input = (name) => readFileSync(join(folder, "inputs", `${name}.yaml`), "utf8");
const saved = (name) => JSON.parse(readFileSync(join(folder, "saved", `${name}.json`), "utf8"));
const [previous, desired, refused] = ["previous", "desired", "refused"].map(input);
const differ = new Differ(saved("options"));

const verdicts = (report) =>
  report.resources.map(({ name, status, changes, effects }) => [
    name,
    status,
    changes.map(({ path }) => path),
    effects.map(({ code }) => code),
  ]);

test("previous gives the saved changes and effects", () => {
  const report = differ.diff({ desired, previous });
  assert.deepEqual([report.ok, report.changed, report.kubernetesVersion], [true, true, "1.33"]);
  assert.deepEqual(verdicts(report), verdicts(saved("report")));
});

test("a gate closes only on its codes", () => {
  for (const report of [differ.diff({ desired, previous }), saved("report")]) {
    const found = matching(report, ["loses-data", "dangling"]).map(({ code, resource }) => [code, resource]);
    assert.deepEqual(found, [["loses-data", "PersistentVolumeClaim shop/uploads"]]);
    assert.equal(!report.ok || matching(report, ["dangling", "apply-conflict"]).length > 0, false);
    assert.throws(() => matching(report, ["lose-data"]), { name: "KubedeltaError", kind: "options" });
  }
});

test("a refusal is an error with the server's field", () => {
  const report = differ.diff({ desired: refused, previous });
  const [{ code, severity, field }] = report.resources[1].diagnostics;
  assert.deepEqual([report.ok, code, severity, field], [false, "immutable-field", "error", "data"]);
});

test("a saved refusal reads as refused, and a failed read does not", () => {
  const text = render(saved("errors"), "text");
  assert.match(text, /refused ConfigMap shop\/settings/);
  assert.match(text, /error ServiceAccount shop\/unread/);
  assert.match(text.split("\n")[0], /deletions/);
});

test("a session gives what a fresh diff does", async () => {
  const session = differ.session({ defaultNamespace: "other" });
  session.set("previous", previous);
  const reports = [desired, refused].map((text) => {
    session.set("desired", text, "app");
    const report = session.diff();
    assert.deepEqual(report, differ.diff({ desired: text, previous }));
    return report;
  });
  assert.equal(reports[0].resources[0].predicted, reports[1].resources[0].predicted);

  assert.equal(session.delete("previous"), true);
  const send = () => ({ status: 404, body: "" });
  const replies = [];
  for (let requests = session.requests(); requests.length > 0; requests = session.requests()) {
    replies.push(...(await sendRequests(requests, { send, concurrency: 2, retryTimeout: 1000 })));
    session.setReplies(replies);
  }
  const report = session.diff();
  assert.deepEqual(new Set(report.resources.map(({ status }) => status)), new Set(["created"]));
  assert.deepEqual(report, await differ.diffCluster({ desired: refused, send }));
  session.close();
  assert.throws(() => session.diff(), { kind: "runtime" });
});

test("the types still fit a TypeScript program", () => {
  run(tsc, ["--strict", "--noEmit", "--module", "node16", "--target", "es2022", join(folder, "types.mts")]);
});

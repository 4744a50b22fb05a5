// What was not checked, refusals, empty inputs and the manifests to apply.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";
import { configMap, requireBuilt, root } from "../support.mjs";

const { Differ, diff, fromJson, isUnder, manifestsToApply, matching, render, summarize, toJson, toYaml } =
  requireBuilt("kubedelta");

const settings = configMap("settings", { mode: "on" });
const metadata = { name: "login", namespace: "default" };
const secret = { apiVersion: "v1", kind: "Secret", metadata, stringData: { password: "hunter2" } };

test("a gate closes on what was not checked, unless it is allowed", () => {
  const given = { desired: settings, live: settings };
  assert.equal(matching(diff(given), ["deletes"])[0].unchecked, "deletions");
  const allowed = diff(given, { allowUnchecked: ["deletions"] });
  assert.deepEqual([matching(allowed, ["deletes"]), allowed.unchecked[0].allowed], [[], true]);
});

test("an older report keeps its refusal", () => {
  const text = readFileSync(join(root, "tests/released/fbfe955/saved/errors.json"), "utf8");
  const report = fromJson(text);
  assert.equal(report.resources.filter(({ refused }) => refused).length, 1);
  assert.ok(report.unchecked.some(({ topic }) => topic === "deletions"));
  assert.match(render(JSON.parse(text)), /1 refused/);
});

const ways = {
  "a diff": (differ, desired) => differ.diff({ desired, live: settings }),
  "a session": (differ, desired) => {
    const session = differ.session();
    session.set("live", settings);
    session.set("desired", toYaml(secret));
    session.diff();
    // The Secret is reused, at another position.
    session.set("desired", desired.map(toYaml).join("---\n"));
    return session.diff();
  },
  "a cluster diff": (differ, desired) => {
    const isThere = ({ path }) => path.endsWith("/configmaps/settings");
    const send = (request) => ({
      status: isThere(request) ? 200 : 404,
      body: isThere(request) ? toJson(settings) : "",
    });
    return differ.diffCluster({ desired, send });
  },
};

for (const [way, run] of Object.entries(ways)) {
  test(`the manifests to apply of ${way} hold what its report never shows`, async () => {
    const report = await run(new Differ({ objects: true }), [settings, secret]);
    assert.deepEqual(manifestsToApply(report), [settings, secret]);
    assert.deepEqual(manifestsToApply(report, { changedOnly: true }), [secret]);

    const shown = toJson(report) + JSON.stringify(report) + inspect(report, { depth: null, showHidden: true });
    assert.doesNotMatch(shown, /hunter2|aHVudGVyMg/);
    assert.throws(() => manifestsToApply(structuredClone(report)), { kind: "report", message: /Secret login/ });
    assert.throws(() => toYaml(report.resources[1].toApply), { kind: "input", message: /manifestsToApply/ });
  });
}

test("a report that comes in batches has its manifests to apply", () => {
  const desired = [...Array.from({ length: 300 }, (_, n) => configMap(`c${n}`, { a: "b" })), secret];
  assert.deepEqual(manifestsToApply(diff({ desired }, { objects: true })), desired);
});

test("an empty previous or config is an error unless it is meant", async () => {
  for (const empty of ["", new Uint8Array(), { source: "empty.yaml", text: "# Nothing\n" }]) {
    assert.throws(() => new Differ({ config: empty }), { kind: "options", message: /is empty.*allowEmpty/ });
    assert.ok(diff({ desired: settings }, { config: empty, allowEmpty: true }).ok);
  }
  for (const previous of ["", []]) {
    const given = { desired: settings, previous };
    assert.equal(diff(given).ok, false);
    assert.equal(diff(given, { allowEmpty: true }).ok, true);
    assert.equal((await new Differ().diffCluster({ ...given, send: () => ({ status: 404, body: "" }) })).ok, false);
    const session = new Differ().session();
    for (const [slot, input] of Object.entries(given)) session.set(slot, input);
    assert.equal(session.diff().ok, false);
  }
});

test("JSON holds no command to a CI runner", () => {
  const value = ["##[error]a", "###vso[task.complete]", "## [b]"];
  assert.equal(toJson(value), '["\\u0023#[error]a","#\\u0023#vso[task.complete]","## [b]"]');
  assert.deepEqual(JSON.parse(toJson(value)), value);
});

test("a change is under its path in every form", () => {
  const report = diff({ desired: configMap("a", { "app.conf": "new" }), live: configMap("a", { "app.conf": "old" }) });
  const [change] = report.resources[0].changes;
  assert.ok(render(report).includes(change.readablePath));
  for (const path of [change.path, change.readablePath, change.pointer, ".data"])
    assert.ok(isUnder(change, path), path);
  assert.equal(isUnder(change, ".data.app"), false);
  assert.throws(() => isUnder(change, ""), { kind: "options" });
});

test("an error, a diagnostic and an unchecked topic name their options as data", () => {
  const config = { source: "rules.yaml", text: "prune: true\nmask:\n- kind: A\n  pathz: [.a]\n" };
  const place = { source: "rules.yaml", line: 4 };
  assert.throws(() => new Differ({ config }), { options: ["config"], place, reason: /^mask\[0\]\.pathz: unknown/ });
  assert.throws(() => new Differ({ fieldManager: 7 }), { options: ["fieldManager"], place: undefined });

  const report = diff({ desired: settings, live: settings }, { ignoreDifferences: [{ kind: "cm", path: ".data" }] });
  assert.equal(report.diagnostics[0].suggestion, 'kind: "ConfigMap"');
  assert.deepEqual(report.resources[0].diagnostics[0].options, ["previous", "live"]);
  assert.deepEqual(report.unchecked[0].options, ["previous", "release", "prune"]);
});

test("the summary is data too", () => {
  const report = diff({ desired: secret, previous: [settings, secret] });
  const { verdict, isClean, plan } = summarize(report);
  assert.ok(render(report, "summary").startsWith(verdict));
  assert.equal(isClean, false);
  assert.deepEqual(plan, [{ outcome: "pruned", name: "ConfigMap default/settings", findings: "deletes", errors: [] }]);
  assert.equal(summarize(diff({ desired: settings, previous: settings })).isClean, true);
});

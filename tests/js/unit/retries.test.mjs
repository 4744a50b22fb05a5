// diffCluster with a `send` that throttles or fails as each test tells it to.

import assert from "node:assert/strict";
import { test } from "node:test";
import { configMap, requireBuilt, statuses } from "../support.mjs";

const { Differ, sendRequests } = requireBuilt("kubedelta");

const desired = configMap("app", { mode: "new" });
const live = configMap("app", { mode: "old" });

function failure(status, retryAfter) {
  const body = { apiVersion: "v1", kind: "Status", status: "Failure", code: status, message: "try later" };
  return new Response(JSON.stringify(body), { status, headers: retryAfter ? { "Retry-After": retryAfter } : {} });
}

/** Runs on a clock that moves only when the package waits. `failures` has the first answers for each method. */
async function diffCluster(t, failures, more) {
  const waits = [];
  t.mock.method(Date, "now", () => waits.reduce((sum, wait) => sum + wait, 0));
  t.mock.method(globalThis, "setTimeout", (wake, wait) => {
    waits.push(wait);
    wake();
  });
  const send = ({ method, path }) => {
    if (!path.endsWith("/configmaps/app")) return { status: 404, body: "" };
    return failures[method]?.shift() ?? { status: 200, body: JSON.stringify(method === "GET" ? live : desired) };
  };
  const report = await new Differ().diffCluster({ desired, send, serverDryRun: true, ...more });
  return { report, waits };
}

test("reads and dry runs are tried again when the server says", async (t) => {
  const plain = [
    { status: 429, body: "", retryAfter: "4" },
    { status: 429, body: "" },
  ];
  const { report, waits } = await diffCluster(t, { GET: [failure(429, "2"), failure(503, "3")], PATCH: plain });
  assert.deepEqual([report.ok, statuses(report), report.resources[0].method], [true, { app: "modified" }, "dry-run"]);
  assert.deepEqual(waits, [2000, 3000, 4000, 1000]);
});

test("another failure is not tried again", async (t) => {
  const { report, waits } = await diffCluster(t, { GET: [failure(500)] });
  assert.deepEqual([statuses(report), waits], [{ app: "error" }, []]);
});

for (const [retryAfter, expected] of Object.entries({ 8: [8000, 8000], 3600: [], 0: Array(10).fill(0) })) {
  test(`retries after ${retryAfter} s end within the timeout, and the read is an error`, async (t) => {
    const GET = Array.from({ length: 100 }, () => failure(429, retryAfter));
    const { report, waits } = await diffCluster(t, { GET }, { retryTimeout: 20_000 });
    assert.deepEqual([statuses(report), waits], [{ app: "error" }, expected]);
  });
}

test("a dry run that stays throttled is not a refusal", async (t) => {
  const { report } = await diffCluster(t, { PATCH: [failure(429, "3600")] });
  const [{ status, method, diagnostics }] = report.resources;
  assert.deepEqual([status, method], ["modified", "offline"]);
  const { code, severity } = diagnostics.find(({ message }) => message.includes("try later"));
  assert.notDeepEqual([code, severity], ["dry-run-rejected", "error"]);
});

test("sendRequests retries as diffCluster does, and sends nothing of a round that has a write", async () => {
  const requests = new Differ().requests({ desired, replies: [] });
  const sent = [];
  const send = ({ url }) => (sent.push(url) === 1 ? failure(429, "0") : { status: 404, body: url });
  const write = { ...requests[0], method: "DELETE" };
  await assert.rejects(sendRequests([...requests, write], { send }), { kind: "input", message: /refusing to send/ });
  assert.deepEqual(sent, []);

  const replies = await sendRequests(requests, { send });
  assert.deepEqual(
    replies,
    requests.map((request) => ({ ...request, status: 404, body: request.url, warnings: [] })),
  );
  assert.equal(sent.length, requests.length + 1);
});

test("an answer of the wrong type ends the diff, and a late answer does the module no harm", async () => {
  const session = new Differ().session();
  session.set("desired", desired);
  let answerLate;
  const late = new Promise((resolve) => {
    answerLate = resolve;
  });
  const send = ({ purpose }) => (purpose === "live" ? { status: "hunter2", body: "" } : late);
  await assert.rejects(new Differ().diffCluster({ desired, send }), { kind: "input", message: /^(?!.*hunter2)`send`/ });
  answerLate({ status: 404, body: "" });
  await new Promise(setImmediate);
  assert.equal(session.diff().ok, true);
});

// A JavaScript program written for commit 16524c5. It uses every export and argument of that commit.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as imported from "kubedelta";
import * as slim from "kubedelta/slim";
import { requireBuilt, root, run, tsc } from "../js/support.mjs";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const desired = { source: "desired.yaml", text: read("inputs/desired.yaml") };
const deploy = { desired, live: read("inputs/live.yaml"), dryRun: Buffer.from(read("inputs/dry-run.yaml")) };
const options = JSON.parse(read("saved/options.json"));
const savedReport = JSON.parse(read("saved/report.json"));

const verdicts = (report) => report.resources.map((it) => [it.name, it.status, it.changes.map(({ path }) => path)]);
const codes = (report) => [report, ...report.resources].flatMap((it) => it.diagnostics.map(({ code }) => code));

/** A host that serves live.yaml and forbids dry runs. It answers what it does not know with 404. */
function answer(request) {
  const refusal = (code, reason, message) => ({
    status: code,
    body: JSON.stringify({ apiVersion: "v1", kind: "Status", status: "Failure", code, reason, message }),
    warnings: [],
  });
  assert.ok(request.url.startsWith(request.path));
  if (request.purpose === "dry-run") {
    assert.ok(request.query.dryRun === "All" && request.contentType && request.body);
    const why = 'User "reader" cannot patch resource "objects" in API group ""';
    return refusal(403, "Forbidden", `"${request.for.name}" is forbidden: ${why}`);
  }
  if (request.purpose !== "live" || !request.for?.namespace) return { status: 404, body: "" };
  const { kind, name } = request.for;
  const object = imported.load(deploy.live).find((it) => it.kind === kind && it.metadata.name === name);
  if (object) return { status: 200, body: JSON.stringify(object) };
  return refusal(404, "NotFound", `${request.path.split("/").at(-2)} "${name}" not found`);
}

const module = readFileSync(requireBuilt.resolve("kubedelta/kubedelta.wasm"));
await slim.init(module);
requireBuilt("kubedelta/slim").initSync(module);
const entries = {
  import: imported,
  require: requireBuilt("kubedelta"),
  "slim, imported": slim,
  "slim, required": requireBuilt("kubedelta/slim"),
  "the classic script": requireBuilt("./npm/dist/kubedelta.js"),
};

for (const [entry, kubedelta] of Object.entries(entries)) {
  const { Differ, KubedeltaError, diff, explain, load, normalize, render, sides, toJson, toYaml } = kubedelta;

  describe(entry, () => {
    test("the saved options give the saved changes", () => {
      assert.deepEqual(verdicts(diff(deploy, options)), verdicts(savedReport));
      assert.deepEqual(
        verdicts(new Differ({ config: read("saved/options.json") }).diff(deploy)),
        verdicts(savedReport),
      );
    });

    test("a report has every field", () => {
      const names = (value) =>
        typeof value === "object" && value !== null
          ? Object.entries(value).flatMap(([name, field]) => (Array.isArray(value) ? [] : [name]).concat(names(field)))
          : [];
      const now = new Set(names(diff(deploy, options)));
      const lost = names(savedReport).filter((name) => !now.has(name));
      assert.deepEqual(lost, []);
    });

    test("saved reports render", () => {
      for (const format of ["text", "unified", "markdown", "html"]) {
        const shown = render(savedReport, format, { color: false, context: 1, maxLength: 65_536 });
        for (const part of ["shop:1", "shop:2", "(masked: after)", "old"]) assert.ok(shown.includes(part), part);
      }
      for (const line of read("saved/diagnostics.jsonl").trim().split("\n")) {
        const report = JSON.parse(line);
        for (const code of codes(report)) assert.ok(render(report).includes(code), code);
      }
      const [web] = savedReport.resources;
      assert.match(sides(web).before, /shop:1/);
      assert.match(sides(web).after, /shop:2/);
      assert.match(explain(web.changes[0]), /^drift/);
      assert.deepEqual(JSON.parse(toJson(savedReport, 2)), savedReport);
    });

    test("every code is still given", () => {
      for (const [code, { options, ...input }] of Object.entries(JSON.parse(read("inputs/diagnostics.json")))) {
        assert.ok(codes(diff(input, options)).includes(code), code);
      }
    });

    test("load, normalize, YAML and errors", () => {
      const widget = { apiVersion: "shop.test/v1", kind: "Widget", metadata: { name: "a" }, spec: {} };
      assert.deepEqual(load(toYaml(widget)), [widget]);
      assert.deepEqual(normalize(widget, options)[0].spec, { size: 3 });
      assert.deepEqual(new Differ(options).normalize(widget)[0].spec, { size: 3 });
      const failures = {
        options: () => new Differ({ prun: true }),
        input: () => load("a: ["),
        report: () => render({}),
      };
      for (const [kind, fail] of Object.entries(failures)) {
        assert.throws(fail, (error) => error instanceof KubedeltaError && error.kind === kind);
      }
    });

    test("a host answers requests", async () => {
      const differ = new Differ({ ...options, prune: null });
      const replies = [];
      for (let round = 0; round < 10; round++) {
        for (const request of differ.requests({ desired, replies, serverDryRun: true })) {
          // A reply needed no more of its request than this.
          replies.push({ method: request.method, path: request.path, for: request.for, ...answer(request) });
        }
      }
      assert.deepEqual(differ.requests({ desired, replies, serverDryRun: true }), []);
      const report = differ.diffReplies({ desired, replies });
      const statuses = report.resources.map(({ status }) => status);
      assert.deepEqual([report.ok, statuses], [true, ["modified", "modified", "modified", "unchanged", "created"]]);

      const asFetch = async (request) => new Response(answer(request).body, { status: answer(request).status });
      for (const send of [answer, asFetch]) {
        assert.deepEqual(await differ.diffCluster({ desired, send, serverDryRun: true, concurrency: 2 }), report);
      }
    });
  });
}

test("the types still fit a TypeScript program", () => {
  const program = join(root, "tests", "released", "types.mts");
  run(tsc, ["--strict", "--noEmit", "--module", "node16", "--target", "es2022", program]);
});

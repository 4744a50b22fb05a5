import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { codes, configMap, requireBuilt, statuses } from "../support.mjs";

const { Differ, diff, explain, KubedeltaError, load, normalize, render, sides, toJson, toYaml } =
  requireBuilt("kubedelta");

const desired = configMap("app", { level: "debug" });
const live = configMap("app", { level: "info" });
const text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n  level: debug\n";

const refusal = (kind, message) => (error) => {
  assert.ok(error instanceof KubedeltaError && error instanceof Error, error);
  assert.equal(error.kind, kind);
  assert.match(error.message, message);
  return true;
};

const forms = {
  "an object": desired,
  text,
  "JSON text": JSON.stringify(desired),
  "a Buffer": Buffer.from(text),
  "bytes with a byte order mark and CRLF": Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`),
  "UTF-16 bytes": Buffer.from(`\ufeff${text}`, "utf16le"),
  "big-endian UTF-16 bytes": Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  "text with a byte order mark": `\ufeff${text}`,
  "a named text": { source: "app.yaml", text },
  "named bytes": { source: "app.yaml", text: new TextEncoder().encode(text) },
  "a List": { apiVersion: "v1", kind: "List", items: [desired] },
  "nested arrays with gaps": [null, [undefined, [desired]]],
};
for (const [form, input] of Object.entries(forms)) {
  test(`a manifest can be ${form}`, () => {
    const { changes } = diff({ desired: input, live }).resources[0];
    assert.deepEqual(
      changes.map(({ path, before, after }) => [path, before, after]),
      [[".data.level", "info", "debug"]],
    );
  });
}

test("bytes that are not UTF-8 are an error that says so", () => {
  const report = diff({ desired: { source: "app.yaml", text: Buffer.from(`${text}# é`, "latin1") } });
  assert.match(report.diagnostics[0].message, /app\.yaml.*save it as UTF-8/);
});

test("a range counts columns as JavaScript strings do", () => {
  const line = 'data: {"a": "😀", level: debug}';
  const source = { source: "app.yaml", text: `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\n${line}\n` };
  const { range } = diff({ desired: source, live: configMap("app", { a: "😀", level: "info" }) }).resources[0]
    .changes[0];
  assert.deepEqual([range.source, range.end.line], ["app.yaml", 4]);
  assert.match(line.slice(range.start.column - 1, range.end.column - 1), /^(level: )?debug$/);
});

test("no live objects means a creation, and no manifests an error", () => {
  assert.deepEqual(statuses(diff({ desired })), { app: "created" });
  assert.deepEqual(codes(diff({ desired: undefined, live })), ["unreadable-input"]);
});

test("bad options and misspelt arguments throw", () => {
  assert.throws(() => new Differ({ field_manager: "x" }), refusal("options", /field_manager/));
  assert.throws(() => new Differ({ apply: "both" }), refusal("options", /both/));
  assert.throws(() => new Differ({ namespace: Number.NaN }), refusal("options", /"namespace" is NaN/));
  assert.throws(() => new Differ({ featureGates: new Map() }), refusal("options", /"featureGates" is a Map/));
  assert.throws(() => diff({ desired, dry_run: live }), refusal("options", /dry_run/));
  assert.throws(() => diff(desired, live), refusal("options", /\{ desired, live, dryRun, previous/));
  assert.throws(() => diff(text, text), refusal("options", /\{ desired, live, dryRun, previous/));
});

test("the host's default namespace serves where the options set none", async () => {
  const send = () => ({ status: 500, body: "" });
  const cases = [
    [{}, "context"],
    [{ namespace: "a" }, "a"],
    [{ config: { namespace: "b" } }, "b"],
  ];
  for (const [options, expected] of cases) {
    const given = { desired: text, defaultNamespace: "context" };
    const reports = [diff(given, options), await new Differ(options).diffCluster({ ...given, send })];
    for (const report of reports) assert.equal(report.resources[0].namespace, expected);
  }
  assert.throws(() => diff({ desired, defaultNamespace: 7 }), refusal("options", /defaultNamespace/));
});

test("undefined and null options mean the default", () => {
  assert.deepEqual(diff({ desired, live }, { apply: undefined, schemas: null }), diff({ desired, live }));
});

test("options can come from a file's bytes", () => {
  const config = Buffer.from("ignoreDifferences: [{kind: ConfigMap, jsonPointers: [/data/level]}]");
  const [resource] = diff({ desired, live }, { config }).resources;
  assert.deepEqual([resource.status, resource.ignored[0].pointer], ["unchanged", "/data/level"]);
});

test("a Differ keeps its options however many others are made", () => {
  const options = { namespace: "first" };
  const first = new Differ(options);
  options.namespace = "changed";
  for (let index = 0; index < 600; index++) new Differ({ namespace: `other-${index}` });
  assert.equal(first.diff({ desired: text }).resources[0].namespace, "first");
});

test("load reads as kubectl does, and names the place of a fault", () => {
  assert.equal(load(`${text}immutable: yes\n`)[0].immutable, true);
  assert.throws(() => load({ source: "bad.yaml", text: "a: [\n" }), refusal("input", /bad\.yaml/));
});

test("normalize fills in the server's defaults", () => {
  const service = { apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec: { ports: [{ port: 80 }] } };
  assert.deepEqual(normalize(service)[0].spec.ports, [{ port: 80, protocol: "TCP", targetPort: 80 }]);
});

test("the renderers take a report, also one that has been through JSON", () => {
  const report = JSON.parse(JSON.stringify(diff({ desired, live }, { objects: true })));
  const [resource] = report.resources;
  assert.match(render(report), /\.data\.level.*info.*debug/s);
  assert.ok(render(report, "text", { color: true }).includes("\u001b["));
  assert.match(render(report, "unified"), /^- +level: info\n\+ +level: debug$/m);
  assert.match(render(report, "markdown"), /<details/);
  assert.ok(render(report, "text", { verbose: true }).startsWith(render(report, "summary")));
  assert.equal(toJson("é\u009b\u202e\u{e0041}"), '"é\\u009b\\u202e\\udb40\\udc41"');
  assert.deepEqual(load(sides(resource).before)[0].data, live.data);
  assert.deepEqual(load(toYaml(resource.toApply))[0].data, desired.data);
  assert.match(explain(resource.changes[0]), /^manifest/);
});

test("a rendering that cannot be made says why", () => {
  const report = diff({ desired, live });
  assert.throws(() => render(report, "unified"), refusal("report", /objects/));
  assert.throws(() => render(report, "pdf"), refusal("options", /pdf/));
  assert.throws(() => render({}), refusal("report", /formatVersion/));
});

test("slim works once the host has supplied the module", async () => {
  const slim = requireBuilt("kubedelta/slim");
  assert.throws(() => slim.diff({ desired }), { kind: "runtime", message: /init\(\)/ });
  await assert.rejects(slim.init(new Response("", { status: 404 })), { kind: "runtime", message: /404/ });
  await assert.rejects(slim.init(Buffer.from("<html>")), { kind: "runtime" });
  await slim.init(new Response(readFileSync(requireBuilt.resolve("kubedelta/kubedelta.wasm"))));
  assert.deepEqual(slim.diff({ desired, live }), diff({ desired, live }));
});

test("a report of many resources has them all, in order, with exact integers", () => {
  const names = Array.from({ length: 600 }, (_, number) => `c${number}`);
  const huge = (name) => ({ apiVersion: "example.com/v1", kind: "Widget", metadata: { name }, size: 2n ** 60n });
  const { resources } = diff({ desired: names.map(huge) }, { objects: true });
  assert.deepEqual(
    resources.map(({ name }) => name),
    names,
  );
  assert.equal(resources.at(-1).predicted.size, 2n ** 60n);
});

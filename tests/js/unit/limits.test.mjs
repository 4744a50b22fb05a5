// Input at and past the limits, on a small stack and without the loss of the WebAssembly instance.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { builds, configMap, run, statuses, widget } from "../support.mjs";

const MAX_MEMORY_BYTES = 512 << 20;

/** They are written in tests/src/limits.rs. */
const cases = run("cargo", ["run", "-q", "-p", "kubedelta-tests", "--bin", "limit-cases"]);

const messages = (report) =>
  [report, ...report.resources].flatMap(({ diagnostics }) => diagnostics.map(({ message }) => message)).join("\n");

const nested = (levels) => Array.from({ length: levels }).reduce((inner) => [inner], 1);

for (const [build, { diff, load, toYaml }] of Object.entries(builds())) {
  describe(build, () => {
    test("every case goes through a diff and every rendering, under caps on stack, memory and time", () => {
      const caps = ["--stack-size=512", "--max-old-space-size=256", `--wasm-max-mem-pages=${MAX_MEMORY_BYTES >> 16}`];
      const printed = run(process.execPath, [...caps, "tests/js/limited-host.mjs", build], {
        input: cases,
        timeout: 120_000,
      });
      const reports = JSON.parse(printed);
      for (const { name, refusal } of JSON.parse(cases)) {
        assert.equal(messages(reports[name]).includes(refusal ?? "limit of"), refusal !== null, name);
        assert.equal(statuses(reports[name]).after, "modified", name);
      }
    });

    test("bytes past the limit are refused for their length", () => {
      assert.match(messages(diff({ desired: new Uint8Array(600 << 20) })), /longer than the limit of \d+ bytes/);
    });

    test("arrays of inputs that unfold without end are refused", () => {
      const doubled = Array.from({ length: 60 }).reduce((inner) => [inner, inner], null);
      const report = diff({ desired: [doubled, configMap("app", {})], live: [] });
      assert.match(messages(report), /limit of 100000 items/);
      assert.deepEqual(statuses(report), { app: "created" });
    });

    test("the limit on nesting is the same for objects as for text", () => {
      const [deepest, tooDeep] = [199, 200].map((levels) => widget("w", nested(levels)));
      assert.deepEqual(load(toYaml(deepest)), load(deepest));
      for (const given of [tooDeep, JSON.stringify(tooDeep)]) {
        assert.throws(() => load(given), { kind: "input", message: /limit of 200 levels/ });
      }
      assert.throws(() => toYaml(nested(1000)), { kind: "input", message: /limit of 200 levels/ });
    });

    test("an integer beyond 64 bits is a float, as in text", () => {
      const text = JSON.stringify(widget("w", 0)).replace(":0", `:${2n ** 64n}`);
      for (const given of [widget("w", 2n ** 64n), widget("w", 2 ** 64), text]) {
        assert.equal(load(given)[0].spec, 2 ** 64);
      }
    });

    test("the objects of one input share a limit that spares the ordinary ones", () => {
      const large = Array(150).fill("x".repeat(2 ** 20));
      const ordinary = configMap("app", { a: "1" });
      const report = diff({ desired: ordinary, live: [widget("first", large), widget("second", large), ordinary] });
      assert.match(messages(report), /Widget second.*limit of 268435456 bytes/);
      assert.doesNotMatch(messages(report), /first/);
      assert.deepEqual(statuses(report), { app: "unchanged" });
    });
  });
}

test("a string is refused for the bytes that it would take", () => {
  const { diff } = Object.values(builds())[0];
  assert.match(messages(diff({ desired: "€".repeat(2 ** 30 / 3 + 1) })), /limit of 1073741824 bytes/);
});

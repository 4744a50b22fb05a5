// The WebAssembly modules: their size, their memory and their recovery.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { builds, configMap, requireBuilt, statuses, widget } from "../support.mjs";

// This keeps the module from growing unnoticed. docs/performance.md has its size.
const MAX_GZIPPED_BYTES = 1_310_000;

const instances = [];
WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(...args) {
    super(...args);
    instances.push(this);
  }
};
/** Each build starts at its first call, so the last instance is that of the build under test. */
const memory = () => instances.at(-1).exports.memory;

const change = { desired: configMap("app", { a: "2" }), live: configMap("app", { a: "1" }) };

test("the module for browsers is small enough", (t) => {
  const { length } = gzipSync(readFileSync(requireBuilt.resolve("kubedelta/kubedelta.wasm")), { level: 9 });
  t.diagnostic(`${length} bytes gzipped`);
  assert.ok(length <= MAX_GZIPPED_BYTES, `${length} bytes gzipped is more than ${MAX_GZIPPED_BYTES}`);
});

for (const [build, { Differ, diff, load, sides }] of Object.entries(builds())) {
  describe(build, () => {
    test("memory stays flat in a synchronous loop of diffs, new Differs and failures", () => {
      const round = (first, count) => {
        for (let index = first; index < first + count; index++) {
          new Differ({ fieldManager: `manager-${index}` }).diff(change);
          diff({ desired: ["a: [", widget("w", { n: Number.NaN })] });
          assert.throws(() => load("a: ["));
          assert.throws(() => new Differ({ unknown: index }));
        }
        return memory().buffer.byteLength;
      };
      const warm = round(100_000, 2_000);
      const started = instances.length;
      const onePage = 1 << 16;
      assert.ok(round(200_000, 20_000) <= warm + onePage);
      assert.equal(instances.length, started);
    });

    test("the deepest input that is allowed fits the stack", () => {
      const nested = (leaf) => Array.from({ length: 190 }).reduce((inner) => ({ a: inner }), leaf);
      const report = diff(
        { desired: widget("w", nested(2)), live: JSON.stringify(widget("w", nested(1))) },
        { objects: true },
      );
      assert.deepEqual(statuses(report), { w: "modified" });
      assert.match(sides(report.resources[0]).after, /a: 2\n/);
    });

    test("after running out of memory, the next call works, on an old Differ too", () => {
      const differ = new Differ({ namespace: "kept" });
      const maxPages = 1 << 16;
      // The pages are only reserved, and the allocator does not know of them, so its next request for more fails.
      memory().grow(maxPages - memory().buffer.byteLength / (1 << 16));
      assert.throws(() => differ.diff({ desired: configMap("large", { a: "a".repeat(50_000_000) }) }), {
        name: "KubedeltaError",
        kind: "runtime",
        message: /memory/,
      });
      assert.equal(
        differ.diff({ desired: "{apiVersion: v1, kind: Pod, metadata: {name: a}}" }).resources[0].namespace,
        "kept",
      );
    });

    test("jq and YAML that would never end are refused without a restart", () => {
      diff(change);
      const before = instances.length;
      const endless = [
        "def f: f | .a; f",
        "def f: [f]; f",
        "select([repeat(1)])",
        'select("x" * 2e9)',
        "select(reduce range(1e5) as $i (0; [.]) | tojson)",
        `${"(".repeat(5000)}.a${")".repeat(5000)}`,
      ];
      for (const expression of endless) {
        const report = diff(change, { ignoreDifferences: [{ jqPathExpressions: [expression] }] });
        assert.deepEqual(statuses(report), { app: "modified" });
        assert.match(JSON.stringify(report), /rule-failed/, expression.slice(0, 60));
      }
      const aliases = Array.from(
        { length: 40 },
        (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`,
      );
      for (const text of ["[".repeat(100_000), ["a0: &a0 x", ...aliases].join("\n")]) {
        assert.throws(() => load(text), { kind: "input", message: /limit/ });
      }
      assert.equal(instances.length, before);
    });
  });
}

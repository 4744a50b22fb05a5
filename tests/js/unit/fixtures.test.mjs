import assert from "node:assert/strict";
import { test } from "node:test";
import { parseExactly, readFixtures, requireBuilt, run } from "../support.mjs";

const { diff } = requireBuilt("kubedelta");

const fixtures = readFixtures();
const inRust = parseExactly(run("cargo", ["run", "-q", "-p", "kubedelta-tests", "--bin", "fixture-reports"]));

test("Rust and Node run the same fixtures", () => {
  assert.notEqual(fixtures.length, 0);
  assert.deepEqual(fixtures.map(([name]) => name).sort(), Object.keys(inRust).sort());
});

for (const [name, { input, options }] of fixtures) {
  test(`${name} gives Rust's report`, () => {
    assert.deepEqual(diff(input, { ...options, objects: true }), inRust[name]);
  });
}

import assert from "node:assert/strict";
import { test } from "node:test";
import { builds, parseExactly, readFixtures, run } from "../support.mjs";

const fixtures = readFixtures();
const inRust = parseExactly(run("cargo", ["run", "-q", "-p", "kubedelta-tests", "--bin", "fixture-reports"]));

test("Rust and Node run the same fixtures", () => {
  assert.notEqual(fixtures.length, 0);
  assert.deepEqual(fixtures.map(([name]) => name).sort(), Object.keys(inRust).sort());
});

for (const [build, { diff }] of Object.entries(builds())) {
  for (const [name, { input, options }] of fixtures) {
    test(`${name} gives Rust's report on ${build}`, () => {
      assert.deepEqual(diff(input, { ...options, objects: true }), inRust[name]);
    });
  }
}

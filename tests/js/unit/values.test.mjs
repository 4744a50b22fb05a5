// JavaScript values that JSON has no plain answer for: each gives the right result or a clear error.

import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { configMap, requireBuilt, statuses, widget } from "../support.mjs";

const { diff, load, render, toJson } = requireBuilt("kubedelta");

const good = configMap("good", { a: "1" });
const roundTrip = (spec) => load(widget("w", spec))[0].spec;
const repeat = (times, step, start) => Array.from({ length: times }).reduce(step, start);

const cycle = { next: {} };
cycle.next.back = cycle;

const unreadable = {
  NaN: [Number.NaN, /\.spec\.value is NaN/],
  Infinity: [[1, -Infinity], /\.spec\.value\[1\] is -Infinity/],
  "a cycle": [cycle, /\.spec\.value\.next\.back refers to an object that contains it/],
  "a lone surrogate": ["a\ud800", /\.spec\.value holds a lone surrogate/],
  "a lone surrogate in a key": [{ "\udc00": 1 }, /lone surrogate/],
  "halves of a pair in two strings": [["\ud83d", "\ude00"], /lone surrogate/],
  "a rounded integer": [2 ** 53 + 2, /beyond 2\^53.*BigInt/],
  "a gap in a list": [[1, undefined], /\.spec\.value\[1\] is undefined/],
  "a function": [() => 1, /is a function/],
  "a Map": [new Map([["a", 1]]), /is a Map/],
  bytes: [Buffer.from("a"), /is a Uint8Array/],
  "a Promise": [Promise.resolve(1), /await/],
  "an invalid Date": [new Date("never"), /invalid Date/],
  "a getter that throws": [Object.defineProperty({}, "a", { enumerable: true, get: () => assert.fail("no") }), /no/],
  "deep nesting": [repeat(100_000, (inner) => [inner], 1), /limit of 200 levels/],
  "shared references that unfold without end": [repeat(100, (inner) => [inner, inner], null), /limit of \d+ keys/],
};
for (const [what, [value, message]] of Object.entries(unreadable)) {
  test(`${what} is an error that loses no other resource`, () => {
    const items = [widget("bad", { value }), good];
    for (const desired of [items, { apiVersion: "v1", kind: "List", items }]) {
      const report = diff({ desired, live: good });
      assert.equal(report.ok, false);
      assert.deepEqual(statuses(report), { good: "unchanged" });
      assert.equal(report.diagnostics.length, 1);
      assert.match(report.diagnostics[0].message, message);
      assert.match(report.diagnostics[0].message, /Widget bad/);
    }
  });
}

test("a live object that cannot be read is not taken for an absent one", () => {
  const report = diff({ desired: widget("w", { n: 1 }), live: widget("w", { n: Number.NaN }) });
  assert.deepEqual(statuses(report), { w: "error" });
});

test("an array that contains itself is an error", () => {
  const desired = [good];
  desired.push(desired);
  const report = diff({ desired, live: good });
  assert.deepEqual(statuses(report), { good: "unchanged" });
  assert.match(report.diagnostics[0].message, /contains itself/);
});

test("a lone surrogate in a text is an error with its line", () => {
  const { diagnostics } = diff({ desired: { source: "a.yaml", text: "a: 😀\nb: \ud83d\n" } });
  assert.match(diagnostics[0].message, /a\.yaml.*line 2 holds a lone surrogate/);
});

test("__proto__ is a key like any other", () => {
  const spec = (value) => JSON.parse(`{"__proto__": {"polluted": ${value}}, "constructor": "c", "toJSON": "t"}`);
  const [resource] = diff({ desired: widget("w", spec(2)), live: widget("w", spec(1)) }, { objects: true }).resources;
  assert.deepEqual(
    resource.changes.map(({ pointer }) => pointer),
    ["/spec/__proto__/polluted"],
  );
  assert.deepEqual(resource.predicted.spec, spec(2));
  assert.equal({}.polluted, undefined);
});

test("integers beyond 2^53 are exact, in and out", () => {
  const live = toJson(widget("w", { n: 9007199254740992n, low: -(2n ** 63n) }));
  const report = diff({ desired: widget("w", { n: 9007199254740993n, low: -(2n ** 63n) }), live });
  assert.deepEqual(
    report.resources[0].changes.map(({ before, after }) => [before, after]),
    [[9007199254740992n, 9007199254740993n]],
  );
  assert.match(render(report), /9007199254740992.*9007199254740993/s);
  assert.match(toJson(report), /"after":9007199254740993,/);
});

test("text that looks like the mark of a large integer stays text", () => {
  const spec = { a: '"\\ud800123"', b: "\\ud800123", n: 2n ** 60n };
  assert.deepEqual(roundTrip(spec), spec);
  assert.deepEqual(load(toJson(widget("w", spec)))[0].spec, spec);
});

test("numbers and strings at the edges come back as they went in", () => {
  const numbers = [0, -1, 0.1, 1e-7, 1e21, 1.7976931348623157e308, Number.MAX_SAFE_INTEGER, Number.MIN_SAFE_INTEGER];
  const strings = ["", "\0", "\u0080", "\u0141", "\ufeffa", "😀", "é".repeat(64), "€".repeat(100_000)];
  const many = Array.from({ length: 20_000 }, (_, index) => index);
  assert.deepEqual(roundTrip({ numbers, strings, many }), { numbers, strings, many });
  assert.deepEqual(roundTrip({ small: 5n }), { small: 5 });
});

test("a schema's bound may be the largest int64", () => {
  assert.equal(Number(roundTrip({ maximum: 2 ** 63 }).maximum), 2 ** 63);
});

test("objects are read as JSON.stringify would send them", () => {
  class Settings {
    size = 1;
  }
  const spec = {
    absent: undefined,
    bare: Object.assign(Object.create(null), { a: 1 }),
    inherited: Object.create({ a: 1 }),
    foreign: runInNewContext("({ list: [{ a: 1 }] })"),
    instance: new Settings(),
    url: new URL("https://example.com/"),
  };
  assert.deepEqual(roundTrip(spec), JSON.parse(JSON.stringify(spec)));
});

test("a getter may itself run a diff", () => {
  const spec = {
    first: "a",
    get nested() {
      return diff({ desired: good }).resources[0].status;
    },
  };
  assert.deepEqual(roundTrip(spec), { first: "a", nested: "created" });
});

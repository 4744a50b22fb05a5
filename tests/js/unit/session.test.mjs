// A session, as JavaScript's users meet it. The core's tests hold it to a fresh diff over random edits.

import assert from "node:assert/strict";
import { test } from "node:test";
import { configMap, requireBuilt } from "../support.mjs";

const { Differ, toJson, toYaml } = requireBuilt("kubedelta");

const objects = Array.from({ length: 12 }, (_, number) => configMap(`c${number}`, { note: `é😀 ${"x".repeat(200)}` }));
const release = objects.map((object) => `---\n${toYaml(object)}`).join("");

test("each keystroke gives the report of a fresh diff", () => {
  const differ = new Differ({ objects: true });
  const session = differ.session();
  session.set("live", objects);
  let [text, state] = [release, 7];
  const random = (below) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
  const keystrokes = ["", "y", "\n", "😁", "\n---\n", "\ud83d"];
  for (let round = 0; round < 120; round++) {
    // Half of the edits land in or beside a character of two code units.
    const from = round % 4 === 0 ? release : text;
    const start = round % 2 ? random(from.length) : from.indexOf("😀", random((from.length / 2) | 0)) + random(3);
    text = from.slice(0, start) + keystrokes[random(keystrokes.length)] + from.slice(start + random(3));
    const desired = { source: round % 50 ? "app.yaml" : "other.yaml", text };
    session.set("desired", desired);
    assert.equal(toJson(session.diff()), toJson(differ.diff({ desired, live: objects })));
  }
  session.close();
});

test("a resource that was not diffed again keeps its very objects, which are frozen", () => {
  const session = new Differ({ objects: true }).session();
  session.set("desired", release);
  for (const object of objects) session.set("live", object, object.metadata.name);
  const before = session.diff();
  session.set("live", configMap("c1", { note: "edited" }), "c1");
  assert.ok(session.delete("live", "c2"));
  const after = session.diff();
  const redone = after.resources.filter((resource, at) => resource.predicted !== before.resources[at].predicted);
  assert.deepEqual(
    redone.map(({ name, status }) => `${name} ${status}`),
    ["c1 modified", "c2 created"],
  );
  assert.throws(() => Object.assign(after.resources[0].live.data, { note: "" }), TypeError);
});

test("misuse is an error that says what is wrong, and loses nothing", () => {
  const session = new Differ().session({ defaultNamespace: "staging" });
  session.set("desired", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
  assert.throws(() => session.set("wanted", release), { kind: "options", message: /wanted.*desired/ });
  assert.throws(() => session.set("schemas", objects[0]), { kind: "options", message: /schemas/ });
  assert.throws(() => session.setReplies([{}]), { kind: "input" });
  assert.equal(session.diff().resources[0].namespace, "staging");
  session.close();
  session.close();
  assert.throws(() => session.diff(), { kind: "runtime", message: /closed/ });
});

test("replies take the place of live objects", () => {
  const differ = new Differ();
  const session = differ.session();
  session.set("desired", objects[0]);
  assert.deepEqual(session.requests(), differ.requests({ desired: objects[0], replies: [] }));
  const replies = session.requests().map((request) => ({ ...request, status: 500, body: "down", warnings: [] }));
  session.setReplies(replies);
  assert.deepEqual(session.diff(), differ.diffReplies({ desired: objects[0], replies }));
  session.setReplies(null);
  assert.ok(session.diff().ok);
});

test("what is replaced or closed is freed", () => {
  const large = (round) => JSON.stringify(configMap("large", { file: `${round} ${"x".repeat(1 << 19)}` }));
  const differ = new Differ();
  const kept = differ.session();
  const grownBy = (rounds) => {
    const before = process.memoryUsage().external;
    for (let round = 0; round < rounds; round++) {
      const brief = differ.session();
      for (const session of [kept, brief]) {
        session.set("live", large(round));
        session.diff();
      }
      brief.close();
    }
    return process.memoryUsage().external - before;
  };
  grownBy(4);
  // Either leak would take 15 MB.
  assert.ok(grownBy(30) < 5 << 20);
});

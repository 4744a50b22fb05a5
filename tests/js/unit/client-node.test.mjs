import assert from "node:assert/strict";
import { test } from "node:test";
import {
  loadYaml,
  V1Deployment,
  V1MicroTime,
  V1NetworkPolicy,
  V2HorizontalPodAutoscaler,
} from "@kubernetes/client-node";
import { configMap, requireBuilt, widget } from "../support.mjs";

const { diff, load } = requireBuilt("kubedelta");

const metadata = { name: "a", namespace: "default" };
const policy = {
  apiVersion: "networking.k8s.io/v1",
  kind: "NetworkPolicy",
  metadata: { ...metadata, creationTimestamp: "2025-01-02T03:04:05Z" },
  spec: { podSelector: {}, ingress: [{ from: [{ podSelector: { matchLabels: { app: "web" } } }] }] },
};
const limits = {
  apiVersion: "v1",
  kind: "LimitRange",
  metadata,
  spec: { limits: [{ type: "Container", default: { cpu: "1" } }] },
};
const items = { type: "array", "x-kubernetes-list-type": "set", default: ["a"], items: { type: "string" } };
const openAPIV3Schema = { type: "object", properties: { spec: { type: "object", properties: { _default: items } } } };
const definition = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Widget", plural: "widgets" },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }],
  },
};
const model = (object) => loadYaml(JSON.stringify(object));

test("models are read in the server's spelling", () => {
  assert.ok(model(policy) instanceof V1NetworkPolicy && model(policy).spec.ingress[0]._from);
  for (const object of [policy, limits, definition]) assert.deepEqual(load(model(object)), [object]);
});

test("so are plain copies of models", () => {
  for (const object of [policy, limits]) assert.deepEqual(load(structuredClone(model(object))), [object]);
});

test("a user's own keys keep their underscores", () => {
  const object = configMap("a", { _from: "x", _default: "y" });
  assert.deepEqual(load([object, model(object)]), [object, object]);
});

test("a model can be a schema", () => {
  const { predicted } = diff({ desired: widget("w", {}) }, { schemas: model(definition), objects: true }).resources[0];
  assert.deepEqual(predicted.spec, { _default: ["a"] });
});

test("a time keeps its precision", () => {
  const spec = { renewed: new V1MicroTime("2025-01-02T03:04:05Z"), at: new Date("2025-01-02T03:04:05.120Z") };
  const expected = { renewed: "2025-01-02T03:04:05.000000Z", at: "2025-01-02T03:04:05.120Z" };
  assert.deepEqual(load(widget("w", spec))[0].spec, expected);
});

test("an item of a list is known by its class", () => {
  const listed = [V1Deployment, V2HorizontalPodAutoscaler].map((Model) => Object.assign(new Model(), { metadata }));
  assert.deepEqual(load(listed), [
    { apiVersion: "apps/v1", kind: "Deployment", metadata },
    { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", metadata },
  ]);
});

// These tests run under tests/server/cluster.py, which sets the environment.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { run } from "../support.mjs";

// They write to the cluster, so they must never find the user's own.
assert.ok(process.env.KUBECONFIG_READ_ONLY, "run this through `python tests/server/cluster.py -- …`");

export const kubectl = (args, input) => run("kubectl", args.split(" "), { input });

export function newNamespace() {
  const name = `js-${randomUUID()}`;
  kubectl(`create namespace ${name}`);
  return name;
}

export const deployment = (namespace, image) => `apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: ${namespace}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: ${image}
`;

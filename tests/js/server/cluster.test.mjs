import assert from "node:assert/strict";
import { request as httpsRequest } from "node:https";
import { Readable } from "node:stream";
import { test } from "node:test";
import { AppsV1Api, KubeConfig, NetworkingV1Api } from "@kubernetes/client-node";
import { codes, requireBuilt, statuses } from "../support.mjs";
import { deployment, kubectl, newNamespace } from "./support.mjs";

const { Differ, diff } = requireBuilt("kubedelta");

function connect(file) {
  const config = new KubeConfig();
  config.loadFromFile(file);
  return config;
}

/** Answers as `fetch` does. The extension's test covers a `send` that answers with plain data. */
const sender = (config) => async (request) => {
  const options = {
    method: request.method,
    headers: request.contentType ? { "Content-Type": request.contentType } : {},
  };
  await config.applyToHTTPSOptions(options);
  const answer = await new Promise((resolve, reject) => {
    httpsRequest(config.getCurrentCluster().server + request.url, options, resolve)
      .on("error", reject)
      .end(request.body);
  });
  return new Response(Readable.toWeb(answer), { status: answer.statusCode, headers: answer.headers });
};

const admin = connect(process.env.KUBECONFIG);
const namespace = newNamespace();
const policy = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: only-web, namespace: ${namespace}},
  spec: {podSelector: {}, ingress: [{from: [{podSelector: {matchLabels: {app: web}}}]}]}}`;
const applied = [deployment(namespace, "web:1"), policy];
kubectl("apply --server-side -f -", applied.join("\n---\n"));

const ingress = `{apiVersion: networking.k8s.io/v1, kind: Ingress,
  metadata: {name: new, namespace: ${namespace}, annotations: {kubernetes.io/ingress.class: nginx}},
  spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}`;
const desired = [deployment(namespace, "web:2"), policy, ingress];
const expected = { web: "modified", "only-web": "unchanged", new: "created" };
const methods = (report) => [...new Set(report.resources.map(({ method }) => method))];
const diffCluster = (send, more) => new Differ().diffCluster({ desired, send, ...more });

test("dry runs come with their warnings, and write nothing", async () => {
  const stored = () => kubectl(`get deployments,networkpolicies,ingresses -n ${namespace} -o json`);
  const before = stored();
  const report = await diffCluster(sender(admin), { serverDryRun: true });
  assert.deepEqual([statuses(report), methods(report)], [expected, ["dry-run"]]);
  assert.ok(codes(report.resources[2]).includes("server-warning"));
  assert.equal(stored(), before);
});

test("a user who may only read gets the offline prediction", async () => {
  const report = await diffCluster(sender(connect(process.env.KUBECONFIG_READ_ONLY)), { serverDryRun: true });
  assert.deepEqual([report.ok, statuses(report), methods(report)], [true, expected, ["offline"]]);
});

test("a request that fails is an error on its resource alone", async () => {
  const failure = new Error("fetch failed", { cause: new Error("connection reset") });
  const report = await diffCluster((request) =>
    request.for?.name === "web" ? Promise.reject(failure) : sender(admin)(request),
  );
  assert.deepEqual(statuses(report), { ...expected, web: "error" });
  assert.match(report.resources[0].diagnostics[0].message, /fetch failed: connection reset/);
});

test("no more requests are under way than allowed", async () => {
  let underWay = 0;
  let most = 0;
  const send = (request) => {
    most = Math.max(most, ++underWay);
    return sender(admin)(request).finally(() => underWay--);
  };
  assert.deepEqual([statuses(await diffCluster(send, { concurrency: 2 })), most], [expected, 2]);
});

test("the typed client's lists, and their bare items, are live objects as they come", async () => {
  const lists = [
    await admin.makeApiClient(AppsV1Api).listNamespacedDeployment({ namespace }),
    await admin.makeApiClient(NetworkingV1Api).listNamespacedNetworkPolicy({ namespace }),
  ];
  assert.equal(lists[0].items[0].kind, undefined);
  for (const live of [lists, lists.map(({ items }) => items)]) {
    assert.deepEqual(statuses(diff({ desired: applied, live })), { web: "unchanged", "only-web": "unchanged" });
  }
});

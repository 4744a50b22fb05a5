// Kubeconfigs for the test server, and stand-ins on loopback for what may sit in front of it.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { request } from "node:https";

const read = (file) => JSON.parse(readFileSync(file, "utf8"));
const admin = read(process.env.KUBECONFIG);

export const [{ cluster }] = admin.clusters;
export const [{ user: adminUser }] = admin.users;
export const [{ user: readerUser }] = read(process.env.KUBECONFIG_READ_ONLY).users;

/** A kubeconfig whose one context is current. Its cluster and its user are always named `default`, as k3s names them. */
export function kubeconfig(name, parts = {}) {
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name: "default", cluster: parts.cluster ?? cluster }],
    users: [{ name: "default", user: parts.user ?? adminUser }],
    contexts: [{ name, context: { cluster: "default", user: "default", namespace: parts.namespace } }],
  });
}

/** A proxy to the test server, as `kubectl proxy` is. While `proxy.answer` is set, that answers in its place. */
export async function startProxy(t) {
  const ca = readFileSync(cluster["certificate-authority"]);
  const proxy = { answer: undefined, requests: [] };
  proxy.pass = (incoming, response) => {
    const { method, url } = incoming;
    const headers = { ...incoming.headers, authorization: `Bearer ${adminUser.token}` };
    const pass = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    incoming.pipe(request(cluster.server + url, { method, headers, ca }, pass).on("error", () => response.destroy()));
  };
  const server = createServer((incoming, response) => {
    proxy.requests.push(incoming);
    (proxy.answer ?? proxy.pass)(incoming, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  proxy.stop = () => server.close().closeAllConnections();
  t.after(proxy.stop);
  proxy.cluster = { server: `http://127.0.0.1:${server.address().port}` };
  return proxy;
}

// A TypeScript program written for commit 16524c5. It names every exported type, and builds those that hosts build.

import type * as K from "kubedelta";
import { Differ } from "kubedelta";

const text: K.NamedText = { source: "app.yaml", text: "" };
const desired: K.Input = [text, "", new Uint8Array(), {}];
const apply: K.ApplyMode = "server";
const rule: K.Rule = { group: "apps", kind: "Deployment", path: ".spec.replicas" };
const known: K.KnownTypeField = { kind: "Widget", field: "spec.memory", type: "core/Quantity" };
const options: K.Options = { apply, ignoreDifferences: [rule], knownTypeFields: [known], prune: null };

const target: K.Target = { apiVersion: "v1", kind: "Namespace", namespace: null, name: "shop" };
const purpose: K.Purpose = "live";
const answer: K.Answer = { status: 200, body: "", warnings: [] };
const response: K.FetchResponse = { status: 200, headers: { get: () => null }, text: async () => "" };
const reply: K.Reply = { method: "GET", path: "/", for: target, ...answer };
const send: K.Send = (request: K.ClusterRequest) => (request.purpose === purpose ? answer : Promise.resolve(response));

const diffArguments: K.DiffArguments = { desired, live: null, dryRun: undefined };
const repliesArguments: K.RepliesArguments = { desired, replies: [reply] };
const requestsArguments: K.RequestsArguments = { ...repliesArguments, serverDryRun: true };
const clusterArguments: K.ClusterArguments = { desired, send, serverDryRun: true, concurrency: 2 };

const differ = new Differ(options);
export const requests: K.ClusterRequest[] = differ.requests(requestsArguments);
export const reports: (K.Report | Promise<K.Report>)[] = [
  differ.diff(diffArguments),
  differ.diffReplies(repliesArguments),
  differ.diffCluster(clusterArguments),
];

const start: K.Position = { line: 1, column: 1 };
const range: K.Range = { source: null, start, end: start };
const after: K.Json = { replicas: 2n } satisfies K.JsonObject;
const op: K.Op = "add";
const cause: K.Cause = "manifest";
const change: K.Change = { op, path: ".spec", pointer: "/spec", after, cause, owners: [], range };
const conflict: K.Conflict = { manager: "kubectl-edit", path: ".spec" };
const code: K.Code = "apply-conflict";
const severity: K.Severity = "warning";
const diagnostic: K.Diagnostic = { code, severity, message: "" };
export const resource: K.Resource = {
  ...target,
  status: "modified" satisfies K.Status,
  method: "offline" satisfies K.Method,
  apply: "client" satisfies K.Apply,
  fieldManager: null,
  changes: [change],
  ignored: [],
  unmanaged: [],
  conflicts: [conflict],
  diagnostics: [diagnostic],
};
export const report: K.Report = { formatVersion: 1, ok: true, changed: true, resources: [resource], diagnostics: [] };

export const format: K.Format = "unified";
export const renderOptions: K.RenderOptions = { color: true, context: 1, maxLength: 1000 };
export const sides: K.Sides = { before: "", after: "" };
export const kind: K.ErrorKind = "runtime";

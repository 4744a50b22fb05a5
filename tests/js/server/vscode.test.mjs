// The bundled extension against a real API server, with a stand-in for the editor. editor.test.mjs has a real one.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { scratchFolder, writeFiles } from "../support.mjs";
import { deployment, kubectl, newNamespace } from "./support.mjs";
import { adminUser, cluster, kubeconfig, readerUser, startProxy } from "./vscode/kubeconfigs.mjs";
import { user } from "./vscode/stand-in.mjs";

const folder = scratchFolder();
user.workspace.folder = folder;
const namespace = newNamespace();
const web = deployment(namespace, "web:1");
kubectl("apply -f -", web);

const CLEAN = /^\$\(check\) \S+ · offline · No changes\. 1 resource: 1 unchanged\.$/;
const codes = () => user.problems().map(({ code }) => code);

const configMap = (name, rest) => `apiVersion: v1
kind: ConfigMap
metadata: {name: ${name}, namespace: ${namespace}}
${rest}
`;

/** Diffs with a kubeconfig of these parts. By default the user may only read. */
function diff(text, parts = {}, settings = {}) {
  writeFiles(folder, { kubeconfig: kubeconfig("test", { user: readerUser, ...parts }) });
  return user.diff(text, { kubeconfig: join(folder, "kubeconfig"), ...settings });
}

function assertUnknown(reason) {
  assert.match(user.status(), /^\$\(error\) .* · failed · Changes unknown$/);
  assert.deepEqual(
    user.problems().map(({ severity }) => severity),
    ["error"],
  );
  assert.match(user.problems()[0].message, reason);
  assert.notEqual(...user.sides());
  assert.deepEqual(user.notes(), []);
}

test("the command opens both sides, and marks the changed line with its cause and effects", async () => {
  await diff(deployment(namespace, "web:2"));
  assert.equal(user.status(), "$(diff) test · offline · Changes found. 1 resource: 1 modified.");
  assert.deepEqual(user.notes().at(-1), [11, 'was "web:1" (manifest)']);
  assert.match(user.hover(11), /- web:1\n\+ web:2\n.*\*\*Effects\*\*\n\n- restarts.*\n- image/s);
  assert.match(user.sides()[0], /image: web:1/);
  assert.match(user.sides()[1], /image: web:2/);
  assert.deepEqual(user.problems(), []);
});

test("typing diffs against what was read, and saving reads again", async () => {
  const text = configMap("typed", "data: {a.b: one}");
  kubectl("apply -f -", text);
  await diff(text.replace("one", "two"));
  kubectl(`patch configmap typed -n ${namespace} -p {"data":{"a.b":"three"}}`);
  await user.type(text);
  assert.match(user.status(), CLEAN);
  assert.equal(...user.sides());
  const typing = user.type(`${text}# A comment\n`);
  assert.equal(user.status(), "$(sync~spin) test · updating…");
  await typing;
  await user.save();
  assert.deepEqual(user.notes(), [[4, 'a.b was "three" (drift)']]);
});

test("a diagnostic lands on its line, and an error never looks like no changes", async () => {
  await diff(`${web}          imagePulPolicy: Always\n`);
  assert.deepEqual(
    user.problems().map(({ code, line }) => [code, line]),
    [["unknown-field", 12]],
  );
  for (const text of ["kind: [", "", `${web}---\nkind: [`]) {
    await user.type(text);
    assert.match(user.status(), /^\$\(error\) .*Errors found/);
    assert.deepEqual(codes(), ["unreadable-input"]);
    assert.notEqual(...user.sides());
  }
});

test("a replacement is marked on its manifest", async () => {
  const annotation = "annotations: {kustomize.toolkit.fluxcd.io/force: enabled}";
  const manifest = (mode) => configMap(`app, ${annotation}`, `immutable: true\ndata: {mode: ${mode}}`);
  kubectl("apply --server-side --field-manager=kustomize-controller -f -", manifest("old"));
  await diff(manifest("new"));
  assert.deepEqual(user.notes()[0], [1, "will be deleted and created anew"]);
});

test("clearing removes the marks, and the sides say that they have stopped", async () => {
  await diff(deployment(namespace, "web:2"));
  await user.clear();
  assert.deepEqual([user.problems(), user.notes(), user.status()], [[], [], undefined]);
  assert.match(user.sides()[1], /Changes unknown: the marks were cleared/);
});

test("a lost kubeconfig or a mistyped context is an error that lasts until it is mended", async () => {
  await diff(web);
  rmSync(join(folder, "kubeconfig"));
  await user.save();
  assertUnknown(/there is no kubeconfig at/);

  await diff(web);
  user.set({ context: "tset" });
  assert.match(user.status(), /^\$\(history\) test · stale/);
  assert.notEqual(...user.sides());
  await user.save();
  assertUnknown(/has no context "tset"; it has "test"/);
  user.set({ context: "test" });
  await user.save();
  assert.match(user.status(), CLEAN);
  assert.deepEqual(user.problems(), []);
});

test("a result grows stale with time", async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  await diff(web);
  t.mock.timers.tick(10 * 60_000);
  t.mock.timers.reset();
  assert.match(user.status(), /stale/);
  await user.type(`${web}# A comment\n`);
  assert.match(user.status(), /stale/);
});

test("a list of kubeconfigs gives the context, the user and the namespace that kubectl gives", async (t) => {
  const other = newNamespace();
  const probe = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: probe}\n";
  for (const name of [namespace, other]) kubectl(`create configmap probe -n ${name} --from-literal=found=${name}`);
  const partial = (name, parts, keys) =>
    JSON.stringify(JSON.parse(kubeconfig(name, parts)), (key, value) => (keys.includes(key) ? undefined : value));
  const relative = { cluster: { ...cluster, "certificate-authority": "ca.crt" }, user: { tokenFile: "token" } };
  writeFiles(folder, {
    a: kubeconfig("a", { namespace }),
    b: kubeconfig("b", { namespace: other }),
    "a-elsewhere": kubeconfig("a", { namespace: other }),
    "bad-user": kubeconfig("bad", { namespace, user: { token: "wrong" } }),
    "no-current": partial("b", { namespace: other }, ["current-context"]),
    "only-current": "current-context: b\n",
    "only-context": partial("c", { namespace: other }, ["clusters", "users"]),
    "as-nobody": kubeconfig("as", { namespace, user: { ...adminUser, as: "nobody" } }),
    "as-group": kubeconfig("as", { namespace, user: { ...adminUser, as: "nobody", "as-groups": ["system:masters"] } }),
    windows: `\ufeff${JSON.stringify(JSON.parse(kubeconfig("w", { namespace })), null, 2).replaceAll("\n", "\r\n")}`,
    "sub/relative": kubeconfig("r", { namespace, ...relative }),
    "sub/token": `${adminUser.token}\n`,
    empty: "",
    broken: "users: [",
  });
  copyFileSync(cluster["certificate-authority"], join(folder, "sub", "ca.crt"));
  const original = process.env.KUBECONFIG;
  t.after(() => Object.assign(process.env, { KUBECONFIG: original }));

  const works = [
    ...["a:b", "b:a", "a:a", "missing:a", "a::missing:b", "empty:b", "a:a-elsewhere", "a-elsewhere:a", "a:bad-user"],
    ...["no-current:a", "only-current:a:b", "only-context:a", "only-context:sub/relative", "as-group", "windows"],
  ];
  const fails = ["bad-user:a", "a:broken", "as-nobody"];
  for (const list of [...works, ...fails]) {
    const files = list.split(":").map((name) => name && join(folder, name));
    process.env.KUBECONFIG = files.join(delimiter);
    const found = spawnSync("kubectl", ["get", "configmap/probe", "-o=jsonpath={.data.found}"], { encoding: "utf8" });
    await user.diff(probe, {});
    assert.equal(found.status === 0, works.includes(list), `${list}: ${found.stderr}`);
    if (found.status === 0) {
      assert.equal(user.title(), `${kubectl("config current-context").trim()} ↔ app.yaml applied`, list);
      assert.ok(user.sides()[0].includes(`found: ${found.stdout}`), `${list}: ${user.sides()}`);
    } else {
      assert.match(user.status(), /^\$\(error\)/, list);
    }
  }
});

test("a path in a setting may be absolute, relative or under the home folder", async (t) => {
  const { HOME } = process.env;
  process.env.HOME = join(folder, "home");
  t.after(() => Object.assign(process.env, { HOME }));
  const rules = "exclude: [{kind: ConfigMap}]";
  writeFiles(folder, { "home/kubeconfig": kubeconfig("home"), "home/rules.yaml": rules });
  for (const home of ["~", "home", join(folder, "home"), `\${workspaceFolder}/home`, `\${userHome}`]) {
    const settings = { kubeconfig: `${home}/kubeconfig`, config: [`${home}/rules.yaml`] };
    await user.diff(`${web}---\n${configMap("excluded", "")}`, settings);
    assert.match(user.status(), CLEAN, home);
  }
});

test("a file that cannot be used is named, with the cause, and none of its text", async () => {
  const cases = [
    ["", /is empty: it has no contexts/],
    ["users:\n- user: {token: hunter2\n", /is not valid YAML near line 3/],
    ["hunter2", /is not a kubeconfig/],
    [web, /is not a kubeconfig/],
    ["contexts: hunter2", /contexts of the kubeconfig .* are not a list/],
    ["contexts: [{name: a}]", /has no current context; set kubedelta.context to one of "a"/],
    ["{current-context: a, contexts: [{name: a, context: {cluster: c}}]}", /needs the cluster "c"/],
    [kubeconfig("a", { cluster: { ...cluster, "certificate-authority": "gone.crt" } }), /gone.crt cannot be read/],
    [kubeconfig("a", { cluster: { server: cluster.server } }), /certificate is not one that the kubeconfig trusts/],
    [kubeconfig("a", { user: { token: "hunter2" } }), /did not accept the credentials/],
    [kubeconfig("a", { user: { exec: { command: "./gone" } } }), /gone cannot be run: it does not exist/],
    [kubeconfig("a", { user: { exec: { command: "echo", args: ["hunter2"] } } }), /did not print an ExecCredential/],
  ];
  for (const [text, reason] of cases) {
    writeFiles(folder, { bad: text });
    await user.diff(web, { kubeconfig: "bad" });
    assertUnknown(reason);
    assert.doesNotMatch(user.tooltip(), /hunter2/);
  }
  await user.diff(web, { kubeconfig: "." });
  assertUnknown(/it is a folder/);
  await diff(web, {}, { config: ["gone.yaml"] });
  assertUnknown(/gone.yaml, which kubedelta.config names, cannot be read: it does not exist/);
  writeFiles(folder, { "rules.yaml": "ignoreDiferences: []" });
  await diff(web, {}, { config: ["rules.yaml"] });
  assertUnknown(/rules.yaml.*ignoreDiferences/);
});

test("a sign-in plugin runs once for a diff, however many requests it takes", async () => {
  const credential = JSON.stringify({ kind: "ExecCredential", status: readerUser });
  writeFiles(folder, { "bin/sign-in": `#!/bin/sh\necho run >> "$0.log"\necho '${credential}'\n` });
  chmodSync(join(folder, "bin", "sign-in"), 0o700);
  await diff(web, { user: { exec: { command: "bin/sign-in" } } });
  assert.match(user.status(), CLEAN);
  assert.equal(readFileSync(join(folder, "bin", "sign-in.log"), "utf8"), "run\n");
});

test("whatever answers in the server's place is named, and the next save tries again", async (t) => {
  const proxy = await startProxy(t);
  const page = "<!doctype html><title>Sign in</title>";
  const cases = [
    [(_, response) => response.writeHead(200).end(page), /web page \(status 200\), which is likely a proxy's sign-in/],
    [(_, response) => response.writeHead(404).end(page), /web page \(status 404\)/],
    [(_, response) => response.writeHead(502).end(page), /a proxy that cannot reach the API server/],
    [(_, response) => response.writeHead(302, { location: "/login?s=1" }).end(), /redirects to \/login, .* sign in/],
    [(_, response) => response.destroy(), /broke off the connection/],
  ];
  await diff(web, { cluster: proxy.cluster });
  for (const [answer, reason] of cases) {
    proxy.answer = answer;
    await user.save();
    assertUnknown(reason);
    proxy.answer = undefined;
    await user.save();
    assert.match(user.status(), CLEAN);
  }
  assert.ok(
    proxy.requests.every(({ headers }) => !headers.authorization),
    "a token went over plain HTTP",
  );
});

test("a server that hangs shows as loading, and is given up once for all resources", async (t) => {
  const proxy = await startProxy(t);
  await diff(web, { cluster: proxy.cluster });
  proxy.answer = () => {};
  const hanging = user.save();
  assert.equal(user.status(), "$(sync~spin) test · loading…");
  assert.notEqual(...user.sides());
  proxy.answer = undefined;
  await Promise.all([hanging, user.save()]);
  assert.match(user.status(), CLEAN);

  Object.assign(proxy, { answer: () => {}, requests: [] });
  const many = Array.from({ length: 40 }, (_, index) => configMap(`c${index}`, "")).join("---\n");
  await diff(many, { cluster: proxy.cluster }, { timeout: 1 });
  assertUnknown(/did not answer within 1 s/);
  assert.ok(proxy.requests.length <= 8);
});

test("a read that failed costs no other resource, and typing asks for it alone again", async (t) => {
  const proxy = await startProxy(t);
  proxy.answer = (request, response) =>
    request.url.endsWith("/flaky") ? response.writeHead(500).end("{}") : proxy.pass(request, response);
  const text = `${web}---\n${configMap("flaky", "")}`;
  await diff(text, { cluster: proxy.cluster });
  assert.match(user.status(), /Errors found.*1 without a verdict, 1 unchanged/);
  Object.assign(proxy, { answer: undefined, requests: [] });
  await user.type(`${text}# A comment\n`);
  assert.match(user.status(), /1 created, 1 unchanged/);
  assert.equal(proxy.requests.length, 1);
});

test("a dry run holds until its resource is edited, and its refusal then stays as stale", async () => {
  // Only the server knows its range of addresses.
  const service = (name, port) => `apiVersion: v1
kind: Service
metadata: {name: ${name}, namespace: ${namespace}}
spec: {clusterIP: 192.0.2.1, ports: [{port: ${port}}]}
`;
  const refused = `${web}---\n${service("outside", 80)}`;
  await diff(refused, { user: adminUser }, { serverDryRun: true });
  const [refusal] = user.problems();
  assert.deepEqual(codes(), ["dry-run-rejected"]);

  await user.type(`# A comment\n${refused}`);
  assert.deepEqual(user.problems(), [{ ...refusal, line: refusal.line + 1 }]);
  assert.match(user.status(), /^\$\(error\) test · partly offline · Errors found/);

  await user.type(`${web}---\n${service("outside", 81)}`);
  assert.match(user.problems()[0].message, /^stale: before this edit, the server refused/);
  assert.match(user.status(), /^\$\(error\) test · stale · .*1 refused/);

  await user.type(web);
  assert.equal(user.status(), "$(check) test · No changes. 1 resource: 1 unchanged.");
  await user.type(deployment(namespace, "web:2"));
  assert.match(user.status(), / · offline · Changes found/);
});

test("an Application's rules for other files say nothing, and a slip in one still does", async () => {
  const application = (rules) => `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec: {ignoreDifferences: ${JSON.stringify(rules)}}
`;
  const jsonPointers = ["/spec/replicas"];
  const withRules = (...rules) => {
    writeFiles(folder, { "application.yaml": application(rules) });
    return diff(web, {}, { config: ["application.yaml"] });
  };
  await withRules(
    { group: "apps", kind: "StatefulSet", jsonPointers },
    { group: "apps", kind: "Deployment", name: "api", jsonPointers },
    { group: "apps", kind: "Deployment", jsonPointers: ["/spec/template/spec/tolerations"] },
  );
  assert.deepEqual(user.problems(), []);
  assert.doesNotMatch(user.status(), /warning/);
  for (const slip of [
    { kind: "Deployment" },
    { group: "apps", kind: "Deployment", jsonPointers: ["/spec/replicsa"] },
  ]) {
    await withRules({ jsonPointers, ...slip });
    assert.deepEqual(codes(), ["rule-unmatched"]);
  }
});

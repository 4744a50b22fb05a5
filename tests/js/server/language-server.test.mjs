// The language server on plain manifests, over stdio and against a real API server.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, copyFileSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { scratchFolder, writeFiles } from "../support.mjs";
import { startServer } from "./editors/client.mjs";
import { adminUser, cluster, kubeconfig, readerUser, startProxy } from "./editors/kubeconfigs.mjs";
import { deployment, kubectl, newNamespace } from "./support.mjs";

const folder = scratchFolder();
const server = await startServer(folder, { env: { HOME: join(folder, "home") } });
after(server.stop);
const namespace = newNamespace();
const web = deployment(namespace, "web:1");
kubectl("apply -f -", web);

const CLEAN = /^clean: \S+ · No changes\. 1 resource: 1 unchanged\.$/;

const configMap = (name, rest) => `apiVersion: v1
kind: ConfigMap
metadata: {name: ${name}, namespace: ${namespace}}
${rest}
`;

/** The one open file. */
let file;

function open(text, settings, name = "app.yaml") {
  file?.close();
  server.settings = settings;
  file = server.open(name, text);
}

function diffWith(text, settings, name) {
  open(text, { onOpen: "nothing", ...settings }, name);
  return file.diff();
}

/** Diffs with a kubeconfig of these parts. By default the user may only read. */
function diff(text, parts = {}, settings = {}, name = undefined) {
  writeFiles(folder, { kubeconfig: kubeconfig("test", { user: readerUser, ...parts }) });
  return diffWith(text, { kubeconfig: join(folder, "kubeconfig"), ...settings }, name);
}

async function check(text, settings = {}) {
  open(text, settings);
  await file.until(/checked against/);
}

async function assertUnknown(reason) {
  assert.match(file.status, /^error: .* · failed · Changes unknown$/);
  assert.deepEqual(
    file.problems.map(({ severity }) => severity),
    ["error"],
  );
  assert.match(file.problems[0].message, reason);
  assert.notEqual(...(await file.sides()));
  assert.deepEqual(await file.hints(), []);
}

test("the command gives both sides, and marks the changed line with its cause and effects", async () => {
  await diff(deployment(namespace, "web:2"));
  assert.equal(file.status, "changed: test · Changes found. 1 resource: 1 modified.");
  assert.deepEqual(await file.lenses(), [
    "test · Changes found. 1 resource: 1 modified.",
    `modified Deployment.apps ${namespace}/web: restarts; image: app 1 → 2`,
  ]);
  assert.deepEqual((await file.hints()).at(-1), [11, 'was "web:1" (manifest)']);
  assert.match(await file.hover(11), /- web:1\n\+ web:2\n.*\*\*Effects\*\*\n\n- restarts.*\n- image/s);
  assert.match((await file.sides())[0], /image: web:1/);
  assert.match((await file.sides())[1], /image: web:2/);
  assert.deepEqual(file.problems, []);
});

test("typing diffs against what was read, and saving reads again", async () => {
  const text = configMap("typed", "data: {a.b: one}");
  kubectl("apply -f -", text);
  await diff(text.replace("one", "two"));
  kubectl(`patch configmap typed -n ${namespace} -p {"data":{"a.b":"three"}}`);
  await file.type(text);
  assert.match(file.status, CLEAN);
  assert.equal(...(await file.sides()));
  file.edit(`${text}# A comment\n`);
  await file.next(/^busy: test · updating…$/);
  await file.save();
  assert.deepEqual(await file.hints(), [[4, 'a.b was "three" (drift)']]);
});

test("a diagnostic lands on its line, and an error never looks like no changes", async () => {
  await diff(`${web}          imagePulPolicy: Always\n`);
  assert.deepEqual(
    file.problems.map(({ code, line }) => [code, line]),
    [["unknown-field", 12]],
  );
  for (const text of ["kind: [", "", `${web}---\nkind: [`]) {
    await file.type(text);
    assert.match(file.status, /^error: .*Errors found/);
    assert.deepEqual(file.codes, ["unreadable-input"]);
    assert.notEqual(...(await file.sides()));
  }
});

test("a replacement is marked on its manifest", async () => {
  const annotation = "annotations: {kustomize.toolkit.fluxcd.io/force: enabled}";
  const manifest = (mode) => configMap(`app, ${annotation}`, `immutable: true\ndata: {mode: ${mode}}`);
  kubectl("apply --server-side --field-manager=kustomize-controller -f -", manifest("old"));
  await diff(manifest("new"));
  assert.deepEqual((await file.hints())[0], [1, "will be deleted and created anew"]);
});

test("stopping removes the marks", async () => {
  await diff(deployment(namespace, "web:2"));
  await file.command("kubedelta.stop");
  assert.deepEqual([file.problems, await file.hints(), await file.sides()], [[], [], null]);
});

test("a lost kubeconfig or a mistyped context is an error that lasts until it is mended", async () => {
  await diff(web);
  rmSync(join(folder, "kubeconfig"));
  await file.save();
  await assertUnknown(/there is no kubeconfig at/);

  await diff(web);
  await server.set({ context: "tset" });
  await file.until(/^stale: test · stale/);
  assert.notEqual(...(await file.sides()));
  await file.save();
  await assertUnknown(/has no context "tset"; it has "test"/);
  await server.set({ context: "test" });
  await file.save();
  assert.match(file.status, CLEAN);
  assert.deepEqual(file.problems, []);
});

test("a result grows stale with time", async (t) => {
  const hasten = "const set = setTimeout; globalThis.setTimeout = (run, ms) => set(run, ms === 600000 ? 1 : ms)";
  const hasty = await startServer(folder, {
    nodeArguments: [`--import=data:text/javascript,${encodeURIComponent(hasten)}`],
  });
  t.after(hasty.stop);
  hasty.settings = { kubeconfig: process.env.KUBECONFIG_READ_ONLY, onOpen: "diff" };
  const aging = hasty.open("app.yaml", web);
  await aging.until(/^stale/);
  await aging.type(`${web}# A comment\n`);
  assert.match(aging.last.tooltip, /more than 10 minutes ago/);
});

test("a list of kubeconfigs gives the context, the user and the namespace that kubectl gives", async () => {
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

  const works = [
    ...["a:b", "b:a", "a:a", "missing:a", "a::missing:b", "empty:b", "a:a-elsewhere", "a-elsewhere:a", "a:bad-user"],
    ...["no-current:a", "only-current:a:b", "only-context:a", "only-context:sub/relative", "as-group", "windows"],
  ];
  const fails = ["bad-user:a", "a:broken", "as-nobody"];
  for (const list of [...works, ...fails]) {
    const files = list.split(":").map((name) => name && join(folder, name));
    const KUBECONFIG = files.join(delimiter);
    const ask = (...args) => spawnSync("kubectl", args, { encoding: "utf8", env: { ...process.env, KUBECONFIG } });
    const found = ask("get", "configmap/probe", "-o=jsonpath={.data.found}");
    await diffWith(probe, { kubeconfig: KUBECONFIG });
    assert.equal(found.status === 0, works.includes(list), `${list}: ${found.stderr}`);
    if (found.status === 0) {
      assert.equal(file.last.context, ask("config", "current-context").stdout.trim(), list);
      assert.ok((await file.sides())[0].includes(`found: ${found.stdout}`), list);
    } else {
      assert.match(file.status, /^error:/, list);
    }
  }
});

test("a path in a setting may be absolute, relative or under the home folder", async () => {
  const rules = "exclude: [{kind: ConfigMap}]";
  writeFiles(folder, { "home/kubeconfig": kubeconfig("home"), "home/rules.yaml": rules });
  for (const home of ["~", "home", join(folder, "home"), `\${workspaceFolder}/home`, `\${userHome}`]) {
    const settings = { kubeconfig: `${home}/kubeconfig`, config: [`${home}/rules.yaml`] };
    await diffWith(`${web}---\n${configMap("excluded", "")}`, settings);
    assert.match(file.status, CLEAN, home);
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
    await diffWith(web, { kubeconfig: "bad" });
    await assertUnknown(reason);
    assert.doesNotMatch(file.last.tooltip, /hunter2/);
  }
  await diffWith(web, { kubeconfig: "." });
  await assertUnknown(/it is a folder/);
  await diff(web, {}, { config: ["gone.yaml"] });
  await assertUnknown(/gone.yaml, which kubedelta.config names, cannot be read: it does not exist/);
  writeFiles(folder, { "rules.yaml": "ignoreDiferences: []" });
  await diff(web, {}, { config: ["rules.yaml"] });
  await assertUnknown(/rules.yaml.*ignoreDiferences/);
});

test("a sign-in plugin's token is kept until it expires or is refused", async () => {
  const runs = () => readFileSync(join(folder, "bin", "sign-in.log"), "utf8").length;
  const signIn = async (status) => {
    const credential = JSON.stringify({ kind: "ExecCredential", status });
    writeFiles(folder, { "bin/sign-in": `#!/bin/sh\necho >> "$0.log"\necho "$1"\n`, "bin/sign-in.log": "" });
    chmodSync(join(folder, "bin", "sign-in"), 0o700);
    await diff(web, { user: { exec: { command: "bin/sign-in", args: [credential] } } });
    await file.save();
    await file.save();
  };
  for (const [expirationTimestamp, expected] of [
    ["2999-01-01T00:00:00Z", 1],
    [undefined, 1],
    ["2001-01-01T00:00:00Z", 3],
  ]) {
    await signIn({ ...readerUser, expirationTimestamp });
    assert.match(file.status, CLEAN);
    assert.equal(runs(), expected, expirationTimestamp);
  }
  await signIn({ token: "revoked" });
  await assertUnknown(/did not accept the credentials/);
  assert.equal(runs(), 3);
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
    await file.save();
    await assertUnknown(reason);
    proxy.answer = undefined;
    await file.save();
    assert.match(file.status, CLEAN);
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
  await file.startSaving();
  assert.equal(file.status, "busy: test · loading…");
  assert.notEqual(...(await file.sides()));
  proxy.answer = undefined;
  await file.save();
  assert.match(file.status, CLEAN);

  Object.assign(proxy, { answer: () => {}, requests: [] });
  const many = Array.from({ length: 40 }, (_, index) => configMap(`c${index}`, "")).join("---\n");
  await diff(many, { cluster: proxy.cluster }, { timeout: 1 });
  await assertUnknown(/did not answer within 1 s/);
  assert.ok(proxy.requests.length <= 8);
});

test("a read that failed costs no other resource, and typing asks for it alone again", async (t) => {
  const proxy = await startProxy(t);
  proxy.answer = (request, response) =>
    request.url.endsWith("/flaky") ? response.writeHead(500).end("{}") : proxy.pass(request, response);
  const text = `${web}---\n${configMap("flaky", "")}`;
  await diff(text, { cluster: proxy.cluster });
  assert.match(file.status, /Errors found.*1 without a verdict, 1 unchanged/);
  Object.assign(proxy, { answer: undefined, requests: [] });
  await file.type(`${text}# A comment\n`);
  assert.match(file.status, /1 created, 1 unchanged/);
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
  const [refusal] = file.problems;
  assert.deepEqual(file.codes, ["dry-run-rejected"]);

  await file.type(`# A comment\n${refused}`);
  assert.deepEqual(file.problems, [{ ...refusal, line: refusal.line + 1 }]);
  assert.match(file.status, /^error: test · partial dry run · Errors found/);

  await file.type(`${web}---\n${service("outside", 81)}`);
  assert.match(file.problems[0].message, /^stale: before this edit, the server refused/);
  assert.match(file.status, /^error: test · stale · .*1 refused/);

  await file.type(web);
  assert.equal(file.status, "clean: test · dry run · No changes. 1 resource: 1 unchanged.");
  await file.type(deployment(namespace, "web:2"));
  assert.match(file.status, / test · Changes found/);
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
  assert.deepEqual(file.problems, []);
  assert.doesNotMatch(file.status, /warning/);
  for (const slip of [
    { kind: "Deployment" },
    { group: "apps", kind: "Deployment", jsonPointers: ["/spec/replicsa"] },
  ]) {
    await withRules({ jsonPointers, ...slip });
    assert.deepEqual(file.codes, ["rule-unmatched"]);
  }
});

const application = (name, destination, source = {}) => `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: ${name}, namespace: argocd}
spec:
  source: ${JSON.stringify(source)}
  destination: {namespace: ${destination}}
  ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/template/spec/containers/0/image]}]
`;
const IMAGE_CHANGES = /was "web:1" \((manifest|drift)\)/;
const IMAGE_IS_IGNORED = /was "web:1" \(ignored\)/;
const hints = async () => (await file.hints()).join("\n");

test("an Application's rule hides no change in another namespace", async () => {
  const config = ["application.yaml"];
  writeFiles(folder, { "application.yaml": application("other", "elsewhere", { path: "other" }) });
  await diff(deployment(namespace, "web:2"), {}, { config });
  assert.match(await hints(), IMAGE_CHANGES);
  writeFiles(folder, { "application.yaml": application("shop", namespace, { path: "other" }) });
  await file.save();
  assert.match(await hints(), IMAGE_IS_IGNORED);
});

test("a file goes by the workspace's Application for its folder, unless that is of another repository", async (t) => {
  t.after(() => rmSync(join(folder, ".git"), { recursive: true }));
  const declare = (repoURL) =>
    writeFiles(folder, { "argo/shop.yaml": application("shop", namespace, { repoURL, path: "apps/shop" }) });
  writeFiles(folder, { ".git/config": '[remote "origin"]\n\turl = git@example.com:acme/deploy.git\n' });
  declare("https://example.com/acme/deploy");
  const edited = deployment(namespace, "web:2");
  await diff(edited.replace(`, namespace: ${namespace}`, ""), {}, {}, "apps/shop/web.yaml");
  assert.equal(file.last.target.name, "apps/shop/web.yaml (Application shop)");
  assert.match(await hints(), IMAGE_IS_IGNORED);
  await diff(edited, {}, {}, "apps/shopping/web.yaml");
  assert.match(await hints(), IMAGE_CHANGES);
  declare("https://example.com/acme/other");
  await diff(edited, {}, {}, "apps/shop/web.yaml");
  assert.match(await hints(), IMAGE_CHANGES);
});

test("a server that stops makes the result stale, even after an undo", async (t) => {
  const proxy = await startProxy(t);
  await diff(web, { cluster: proxy.cluster });
  proxy.stop();
  await file.type(web.replace("name: web", "name: web2"));
  assert.match(file.status, /^error/);
  await file.type(web);
  assert.match(file.status, /^stale: test · stale · No changes/);
  assert.match(file.last.tooltip, /cannot be reached/);
  assert.notEqual(...(await file.sides()));
});

test("a valid Secret has no problem", async () => {
  await diff(configMap("login", "stringData: {password: hunter2}").replace("ConfigMap", "Secret"));
  assert.deepEqual([file.problems, await file.hints()], [[], [[1, "will be created"]]]);
});

test("a misspelt kind or field is named on its line and has a fix, with a cluster and without", async () => {
  const correct = `${web}          imagePullPolicy: Always\n          resources: {limits: {cpu: 1}}\n`;
  for (const [right, wrong] of [
    ["Deployment", "Deploymnt"],
    ["imagePullPolicy", "imagePulPolicy"],
    ["limits", "limts"],
  ]) {
    for (const start of [diff, check]) {
      await start(correct.replace(right, wrong));
      assert.deepEqual(
        file.problems.map(({ line }) => line),
        [file.lineOf(wrong)],
      );
      assert.match(file.problems[0].message, new RegExp(`Did you mean ${right}`));
      assert.deepEqual(await file.fixes(), { [`Change ${wrong} to ${right}`]: correct });
    }
  }
});

test("a manifest is checked as it is typed, and no cluster is read unasked", async (t) => {
  const proxy = await startProxy(t);
  writeFiles(folder, { kubeconfig: kubeconfig("test", { cluster: proxy.cluster }) });
  await check(web, { kubeconfig: "kubeconfig" });
  assert.deepEqual([file.problems, await file.hints(), await file.sides()], [[], [], null]);
  await file.type(web.replace("name: app", "name: App"));
  assert.deepEqual(
    file.problems.map(({ code, line }) => [code, line]),
    [["invalid-value", 10]],
  );
  assert.deepEqual(proxy.requests, []);

  proxy.stop();
  await file.diff();
  assert.deepEqual(file.codes, [undefined, "invalid-value"]);
  await file.type(web);
  await assertUnknown(/refused the connection/);
});

test("YAML that is no manifest is left alone", async () => {
  for (const text of [
    "on: push\njobs: {}\n",
    "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\n",
    web.replace("web:1", "{{ image }}"),
  ]) {
    open(text, {});
    await file.until(/not checked/);
    assert.deepEqual([file.problems, await file.lenses()], [[], []]);
  }
});

test("CRD rules, policies and refused pods are problems, from a snapshot and from the cluster", async (t) => {
  const strict = newNamespace();
  const state = hardened(strict);
  kubectl("apply -f -", state);
  t.after(() => kubectl(`delete validatingadmissionpolicybinding,validatingadmissionpolicy ${strict}`));
  kubectl(`wait --for=condition=Established crd/gears.${strict}.example.com`);
  writeFiles(folder, { "snapshot.yaml": state });
  const text = `${deployment(strict, "web:1")}          securityContext: {privileged: true}
---
apiVersion: ${strict}.example.com/v1
kind: Gear
metadata: {name: gear, namespace: ${strict}}
spec: {teeth: 1}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: nobodys, namespace: ${strict}}
`;
  for (const start of [() => check(text, { snapshot: "snapshot.yaml" }), () => diff(text, { user: adminUser })]) {
    await start();
    const found = Object.fromEntries(file.problems.map((problem) => [problem.code, problem]));
    assert.equal(found["pods-refused"].line, file.lineOf("privileged"));
    assert.equal(found["invalid-value"].line, file.lineOf("teeth"));
    assert.match(found["invalid-value"].message, /too few teeth/);
    assert.match(found["admission-denied"].message, /it needs an owner/);
  }
});

test("a check does not count a deployed object against its quota again", async () => {
  const full = `apiVersion: v1
kind: ResourceQuota
metadata: {name: full, namespace: ${namespace}}
spec: {hard: {configmaps: "1"}}
status: {hard: {configmaps: "1"}, used: {configmaps: "1"}}
`;
  writeFiles(folder, { "snapshot.yaml": `${full}---\n${configMap("deployed", "")}` });
  await check(configMap("deployed", ""), { snapshot: "snapshot.yaml" });
  assert.deepEqual(file.problems, []);
});

function hardened(name) {
  return `apiVersion: v1
kind: Namespace
metadata: {name: ${name}, labels: {pod-security.kubernetes.io/enforce: baseline, kubernetes.io/metadata.name: ${name}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: ${name}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gears.${name}.example.com}
spec:
  group: ${name}.example.com
  scope: Namespaced
  names: {kind: Gear, plural: gears}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties: {teeth: {type: integer}}
              x-kubernetes-validations: [{rule: self.teeth > 2, message: too few teeth}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: ${name}}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ${name}}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
  validations: [{expression: has(object.metadata.labels), message: it needs an owner}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: ${name}}
spec: {policyName: ${name}, validationActions: [Deny]}
`;
}

// The language server on overlays and charts, with the real kustomize and Helm against a real API server.

import assert from "node:assert/strict";
import { chmodSync, cpSync, existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root, run, scratchFolder, writeFiles } from "../support.mjs";
import { startServer } from "./editors/client.mjs";
import { adminUser, kubeconfig } from "./editors/kubeconfigs.mjs";
import { installed } from "./editors/programs.mjs";
import { kubectl, newNamespace } from "./support.mjs";

const helms = { 3: installed("helm_program(3)"), 4: installed("helm_program(4)") };

async function start(t, folder, settings = {}, options = {}) {
  const server = await startServer(folder, options);
  t.after(server.stop);
  server.settings = { kubeconfig: process.env.KUBECONFIG, ...settings };
  return server;
}

const BASE = `# The web server.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: web:1
          workingDir: /srv
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  app.conf: |
    port 80
    level info
`;

const PATCH = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  template:
    spec:
      containers:
        - name: sidecar
          image: proxy:1
`;

/** A base with two overlays, of which `prod` is deployed. */
function overlays() {
  const [folder, namespace] = [scratchFolder(), newNamespace()];
  const common = `resources: [../../base]\nnamespace: ${namespace}\n`;
  writeFiles(folder, {
    "base/kustomization.yaml": "resources: [web.yaml]\n",
    "base/web.yaml": BASE,
    "overlays/prod/kustomization.yaml": `${common}namePrefix: prod-\npatches: [{path: size.yaml}]\n`,
    "overlays/prod/size.yaml": PATCH,
    "overlays/staging/kustomization.yaml": common,
  });
  kubectl(`apply -k ${join(folder, "overlays", "prod")}`);
  return { folder, namespace };
}

test("a base and a patch are diffed as their overlay, and marks land where that is certain", async (t) => {
  const { folder } = overlays();
  const server = await start(t, folder);
  const patch = server.open("overlays/prod/size.yaml");
  await patch.until(/checked against/);
  assert.deepEqual(patch.problems, []);
  await patch.diff();
  assert.match(patch.status, /No changes\. 2 resources/);

  const base = server.open("base/web.yaml");
  server.answer = "overlays/prod";
  await base.diff();
  assert.match(base.status, /No changes\. 2 resources/);

  patch.edit(PATCH.replace("replicas: 3", "replicas: 4"));
  await base.until(/^stale/);
  await patch.save();
  await base.save(BASE.replace("web:1", "web:2").replace("level info", "level debug"));
  const [inPatch, inBase] = [new Map(await patch.hints()), new Map(await base.hints())];
  assert.equal(inPatch.get(patch.lineOf("replicas")), "was 3 (manifest)");
  assert.equal(inBase.get(base.lineOf("image")), 'was "web:1" (manifest)');
  assert.equal(inBase.get(base.lineOf("level")), "was: level info (manifest)");
  // The patch's replicas are not the base's, and the base's image is not the sidecar's.
  assert.deepEqual([...inBase.keys()], [base.lineOf("apiVersion"), base.lineOf("image"), base.lineOf("level")]);
  assert.deepEqual([...inPatch.keys()], [1, patch.lineOf("replicas")]);
  assert.match(await base.hover(base.lineOf("apiVersion")), /\.spec\.replicas/);

  await base.save(BASE.replace("workingDir", "workinDir"));
  assert.deepEqual(
    base.problems.map(({ line, code }) => [line, code]),
    [[base.lineOf("workinDir"), "unknown-field"]],
  );
  assert.deepEqual(await base.fixes(), { "Change workinDir to workingDir": BASE });
  assert.match(patch.problems[0].message, /^Deployment prod-web: /);
  assert.deepEqual(await patch.fixes(), {});

  const kustomization = server.open("overlays/prod/kustomization.yaml");
  await kustomization.until(/2 resources/);
  assert.match((await kustomization.hints()).join(), /^1,Deployment prod-web: /);
  await kustomization.save(`${kustomization.text}components: [gone]\n`);
  assert.match(base.problems[0].message, /^Changes unknown: kustomize could not build overlays\/prod: .*gone/);
});

test("an overlay's buffers are held against the disk, and a file that it leaves out says so", async (t) => {
  const { folder } = overlays();
  const server = await start(t, folder);
  const patch = server.open("overlays/prod/size.yaml", PATCH.replace("replicas: 3", "replicas: 4"));
  await patch.diff();
  assert.match(patch.status, /^stale/);
  const extra = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: extra}\n";
  writeFiles(folder, { [patch.name]: `${PATCH}# Pulled.\n`, "base/extra.yaml": extra });
  patch.edit(`${PATCH}# Pulled.\n`);
  await patch.diff();
  assert.match(patch.status, /^clean/);

  await server.open("base/extra.yaml").until(/no kustomization includes this file/);
  writeFiles(folder, { "base/web.yaml": BASE.replace("  replicas", " replicas") });
  await patch.diff();
  assert.match(patch.problems[0].message, /overlays\/prod: in base: .{0,60}yaml: line/);
});

test("the user picks one of several overlays, and the choice outlasts the server", async (t) => {
  const { folder } = overlays();
  const env = { XDG_STATE_HOME: scratchFolder() };
  const server = await start(t, folder, {}, { env });
  const base = server.open("base/web.yaml");
  await base.diff();
  assert.deepEqual(server.questions, [["overlays/prod", "overlays/staging"]]);
  assert.deepEqual(await base.lenses(), ["kubedelta · deployed in 2 ways · Choose one"]);
  server.answer = "overlays/prod";
  await base.diff();
  server.answer = "overlays/staging";
  await base.command("kubedelta.pick");
  assert.match(base.status, /2 created/);

  const later = await start(t, folder, {}, { env });
  const other = later.open("base/kustomization.yaml");
  await other.diff();
  assert.deepEqual([later.questions, other.last.target.name], [[], "overlays/staging"]);
});

test("an overlay goes by its Flux Kustomization, which prunes", async (t) => {
  const [folder, namespace] = [scratchFolder(), newNamespace()];
  const labels = { "kustomize.toolkit.fluxcd.io/name": namespace, "kustomize.toolkit.fluxcd.io/namespace": namespace };
  const configMap = (name, metadata) =>
    JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, ...metadata } });
  for (const name of ["kept", "dropped", "left", "lost"]) {
    kubectl("apply --server-side --field-manager=kustomize-controller -f -", configMap(name, { namespace, labels }));
  }
  writeFiles(folder, {
    "apps/kustomization.yaml": "resources: [kept.yaml]\n",
    "apps/kept.yaml": configMap("kept"),
    "cluster/apps.yaml": `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: ${namespace}, namespace: ${namespace}}
spec: {path: ./apps, prune: true, targetNamespace: ${namespace}, sourceRef: {kind: GitRepository, name: main}}
`,
  });
  const server = await start(t, folder);
  const file = server.open("apps/kept.yaml");
  await file.diff();
  assert.match(file.status, /4 resources: 3 (pruned|deleted), 1 unchanged/);
  assert.match((await file.hints()).join(), /dropped will be deleted, and \d more$/);

  // With no kustomization at its path, Flux takes those below, and each is only a part of what it deploys.
  renameSync(join(folder, "apps"), join(folder, "part"));
  cpSync(join(folder, "part"), join(folder, "apps", "part"), { recursive: true });
  const part = server.open("apps/part/kept.yaml");
  await part.diff();
  assert.match(part.status, /1 resource: 1 unchanged/);
});

test("a file that overrides an Application's source counts as the same override in the Application", async (t) => {
  const { folder, namespace } = overlays();
  const application = (more) => `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec: {destination: {namespace: ${namespace}}, source: {path: overlays/prod, ${more}}}
`;
  const override = 'kustomize: {images: ["web:2"]}';
  writeFiles(folder, { "argo.yaml": application(override) });
  const file = (await start(t, folder)).open("overlays/prod/size.yaml");
  const result = () => file.diff().then(() => [file.status, file.problems]);
  const inApplication = await result();
  assert.doesNotMatch(file.status, /^clean/);
  writeFiles(folder, { "argo.yaml": application("") });
  assert.notDeepEqual(await result(), inApplication);
  writeFiles(folder, { "overlays/prod/.argocd-source-shop.yaml": override });
  await file.until(/stale/);
  assert.deepEqual(await result(), inApplication);
  writeFiles(folder, { "overlays/prod/.argocd-source.yaml": "[" });
  await file.diff();
  assert.match(file.problems[0].message, /^Changes unknown: .*argocd-source\.yaml cannot be read/);
});

test("a workspace that is not trusted runs no program, and a plain manifest is still checked", async (t) => {
  const folder = scratchFolder();
  const program = join(folder, "program");
  writeFiles(folder, {
    program: '#!/bin/sh\ntouch "$0.ran"\n',
    kubeconfig: kubeconfig("test", { user: { exec: { command: program } } }),
    "base/kustomization.yaml": "resources: [web.yaml]\n",
    "base/web.yaml": BASE,
    "plain.yaml": BASE.replace("workingDir", "workinDir"),
  });
  chmodSync(program, 0o700);
  cpSync(join(root, "examples", "chart"), join(folder, "chart"), { recursive: true });
  const settings = { kubeconfig: "kubeconfig", kustomize: [program], helm: program, onOpen: "diff" };
  const server = await start(t, folder, settings, { trusted: false });
  for (const name of ["base/web.yaml", "chart/values.yaml", "plain.yaml"]) {
    const file = server.open(name);
    await file.diff();
    assert.match(file.problems[0].message, /the workspace is not trusted/);
    assert.equal(file.codes.includes("unknown-field"), name === "plain.yaml");
  }
  assert.ok(!existsSync(`${program}.ran`));
});

function chartFolder() {
  const folder = scratchFolder();
  cpSync(join(root, "examples", "chart"), join(folder, "chart"), { recursive: true });
  return folder;
}

for (const [major, helm] of Object.entries(helms)) {
  test(`a chart is diffed as the upgrade of its release, by Helm ${major}`, helm.needs, async (t) => {
    const [folder, namespace] = [chartFolder(), newNamespace()];
    const credential = JSON.stringify({
      apiVersion: "client.authentication.k8s.io/v1beta1",
      kind: "ExecCredential",
      status: adminUser,
    });
    const exec = { apiVersion: "client.authentication.k8s.io/v1beta1", command: join(folder, "sign-in") };
    writeFiles(folder, {
      "chart/Chart.yaml": `apiVersion: v2\nname: ${namespace}\nversion: 0.1.0\n`,
      "sign-in": `#!/bin/sh\necho run >> "$0.log"\necho '${credential}'\n`,
      kubeconfig: kubeconfig("test", { user: { exec } }),
    });
    chmodSync(exec.command, 0o700);
    const install = ["install", "store", join(folder, "chart"), "-n", namespace, "--set=replicas=5,note=hunter2"];
    run(helm.path, install, { env: { ...process.env, HOME: folder } });

    const server = await start(t, folder, { helm: helm.path, kubeconfig: "kubeconfig" });
    const template = server.open("chart/templates/deployment.yaml");
    await template.until(/checked against/);
    assert.deepEqual(template.problems, []);
    await template.diff();
    assert.equal(template.last.target.name, `release ${namespace}/store`);
    assert.match(template.status, /^clean: .*No changes\. 3 resources/);

    assert.equal((await template.lenses())[1], `release ${namespace}/store with its deployed values`);
    writeFiles(folder, { "chart/templates/new.yaml": "" });
    await template.until(/^stale/);
    const correct = template.text;
    await template.save(correct.replace("kind: Deployment", "kind: Deploymnt"));
    assert.deepEqual(await template.fixes(), { "Change Deploymnt to Deployment": correct });
    await template.save(correct);

    const values = server.open("chart/values.yaml");
    await values.until(/No changes/);
    await values.save(
      values.text.replace("shop:1.4", "shop:1.5").replace("networkPolicy: true", "networkPolicy: false"),
    );
    assert.match(new Map(await template.hints()).get(template.lineOf("image:")), /was .*1\.4" \(manifest\)/);
    assert.match((await values.hints()).join(), /^1,NetworkPolicy.*store-isolation will be deleted/);
    assert.match(await values.hover(1), /Deployment store: \.spec\.template/);

    await template.save(template.text.replace("{{ .Values.image }}", "{{ fail .Values.note }}"));
    assert.deepEqual(
      template.problems.map(({ line }) => line),
      [template.lineOf("image:")],
    );
    assert.doesNotMatch(JSON.stringify([template.problems, template.last, await template.sides()]), /hunter2/);
    await template.save(template.text.replace("fail .Values.note", ".Values.imag.tag"));
    assert.match(template.problems[0].message, /nil pointer evaluating/);
    assert.equal(readFileSync(join(folder, "sign-in.log"), "utf8"), "run\n");
  });
}

test("a chart is rendered with the values of its Application, or of the settings", helms[3].needs, async (t) => {
  const [folder, namespace] = [chartFolder(), newNamespace()];
  const helm = {
    valueFiles: ["/envs/prod.yaml"],
    valuesObject: { image: "shop:9" },
    parameters: [{ name: "replicas", value: "8" }],
  };
  writeFiles(folder, {
    "envs/prod.yaml": "networkPolicy: false\n",
    "envs/test.yaml": "replicas: 6\n",
    "chart/.argocd-source.yaml": 'helm: {parameters: [{name: replicas, value: "7"}]}',
    "chart/templates/version.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: version}
data: {minor: "1.{{ .Capabilities.KubeVersion.Minor }}", served: "{{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}"}
`,
    "argo.yaml": `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: ${namespace}, namespace: argocd}
spec: {destination: {namespace: ${namespace}}, source: {path: chart, helm: ${JSON.stringify(helm)}}}
`,
  });
  const releases = [{ chart: "chart", name: "trial", namespace, values: ["envs/test.yaml"] }];
  const server = await start(t, folder, { helm: helms[3].path, releases });

  const prod = server.open("envs/prod.yaml");
  await prod.diff();
  assert.match(prod.status, /3 created/);
  const [, after] = await prod.sides();
  for (const text of ["replicas: 7", "image: shop:9", 'served: "true"', `minor: "${process.env.KUBERNETES_RELEASE}"`]) {
    assert.ok(after.includes(text), text);
  }
  const trial = server.open("envs/test.yaml");
  await trial.diff();
  assert.match((await trial.sides())[1], /name: trial\n.*replicas: 6/s);
  await server.open("chart/values.yaml").diff();
  assert.equal(server.questions[0].length, 2);
});

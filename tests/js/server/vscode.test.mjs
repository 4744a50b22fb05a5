// The packaged extension in a real editor, against a real API server. The steps are one user's sitting, in order.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { scratchFolder, writeFiles } from "../support.mjs";
import { needsEditor, openEditor } from "./editors/code-server.mjs";
import { adminUser, kubeconfig, startProxy } from "./editors/kubeconfigs.mjs";
import { eventually, workbench } from "./editors/workbench.mjs";
import { deployment, kubectl, newNamespace } from "./support.mjs";

const MARKUP = "[link](https://example.com) <b>bold</b> $(bug) `tick`";

const settingsAndSecret = (namespace, level, password) => `apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: ${namespace}}
data:
  app.conf: |
    \`\`\`
    level ${level}
    ${MARKUP}
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: ${namespace}}
stringData: {password: ${password}}
`;

const outsideTheRange = (namespace) => `apiVersion: v1
kind: Service
metadata: {name: outside, namespace: ${namespace}}
spec:
  clusterIP: 192.0.2.1
  ports:
    - port: 80
`;

test("the extension in VS Code", needsEditor, async (t) => {
  const namespace = newNamespace();
  kubectl("apply -f -", `${deployment(namespace, "web:1")}---\n${settingsAndSecret(namespace, "info", "hunter2")}`);
  kubectl(`create role viewer -n ${namespace} --verb=get --resource=configmaps,deployments`);
  kubectl(`create rolebinding viewer -n ${namespace} --role=viewer --user=viewer`);

  const [folder, kube] = [scratchFolder(), scratchFolder()];
  writeFiles(folder, {
    "web.yaml": deployment(namespace, "web:1"),
    "settings.yaml": settingsAndSecret(namespace, "debug", "hunter3"),
    "service.yaml": outsideTheRange(namespace),
    "base/web.yaml": deployment(namespace, "web:7"),
    "base/kustomization.yaml": "resources: [web.yaml]\n",
    "blue/kustomization.yaml": "resources: [../base]\n",
    "green/kustomization.yaml": "resources: [../base]\nnamePrefix: green-\n",
  });
  const use = (name, parts) => writeFiles(kube, { config: kubeconfig(name, parts) });
  use("staging");
  const list = ["missing", "config"].map((name) => join(kube, name)).join(delimiter);
  const page = await openEditor(t, folder, {
    kubeconfig: list,
    settings: { "kubedelta.serverDryRun": true, "kubedelta.timeout": 600 },
  });
  const editor = workbench(page);
  const after = () => editor.side("modified");

  // A step stands on those before it, so the first that fails ends the test.
  const step = async (name, run) => {
    let hasPassed = false;
    await t.test(name, async () => {
      await run();
      hasPassed = true;
    });
    assert.ok(hasPassed, name);
  };

  await step("a clean diff names its context and its verdict", async () => {
    await editor.preview("web.yaml");
    await editor.diff();
    await eventually(editor.status, /staging · dry run · No changes\. 1 resource/);
    await eventually(editor.tabs, /staging ↔ web\.yaml applied/);
    await eventually(after, /image: web:1/);
  });

  await step("the diff stops when its preview is replaced, and follows when the file is back", async () => {
    await editor.focusSource();
    await editor.preview("service.yaml");
    await eventually(after, /Changes unknown: the manifest is closed/);
    await editor.preview("web.yaml");
    await eventually(editor.status, /dry run · No changes/);
    await editor.append("image:", "5");
    await eventually(after, /image: web:15/);
    await eventually(editor.status, /staging · Changes found/);
  });

  await step("the changed line has a note, and its hover the effects", async () => {
    await eventually(editor.notes, /image: web:15 ← .*was .*web:1.*\(manifest\)/);
    const hover = await editor.hover("image:");
    await eventually(() => hover.innerText(), /Effects\s+restarts.*\s+image/);
  });

  await step("another context makes the result stale, and then takes the title", async () => {
    use("$(bug) prod");
    await eventually(editor.status, /staging · stale/);
    await editor.clickStatus();
    await eventually(editor.status, /\(bug\) prod · dry run · Changes found/);
    await eventually(editor.tabs, /^web\.yaml\n.*prod ↔ web\.yaml applied$/);
  });

  await step("a lost kubeconfig is an error in the status bar, in Problems and in the diff", async () => {
    rmSync(join(kube, "config"));
    await editor.focusSource();
    await editor.save();
    await eventually(editor.status, /failed · Changes unknown/);
    await eventually(editor.problemCount, /Errors: 1/);
    await eventually(after, /Changes unknown: there is no kubeconfig/);
    await eventually(editor.notes, /^$/);
  });

  await step("a hanging server shows as loading, and another save tries anew", async () => {
    const proxy = await startProxy(t);
    proxy.answer = () => {};
    use("proxied", { cluster: proxy.cluster });
    await editor.save();
    await eventually(editor.status, /proxied · loading/);
    proxy.answer = undefined;
    await editor.save();
    await eventually(editor.status, /proxied · dry run · Changes found/);
    await eventually(editor.problemCount, /No Problems/);
  });

  await step("after Clear Marks the diff says that saving reads again, and it does", async () => {
    await editor.command("kubedelta: Clear Marks");
    await eventually(after, /Save the file to read the cluster again/);
    await eventually(editor.notes, /^$/);
    await editor.save();
    await eventually(editor.notes, /image: web:15/);
    await eventually(after, /image: web:15/);
  });

  await step("a base asks for its overlay, and the diff follows the source", async () => {
    await editor.open("base/web.yaml");
    await eventually(editor.lenses, /deployed in 2 ways/);
    await editor.diff();
    await editor.choose("blue");
    await eventually(editor.notes, /image: web:7 ← .*was .*web:1/);
    await eventually(editor.lenses, /Changes found.*blue · Choose another.*modified Deployment/s);
    await eventually(editor.activeTabs, /↔ blue applied/);
    await editor.preview("web.yaml");
    await eventually(editor.activeTabs, /↔ web\.yaml applied/);
    await eventually(after, /image: web:15/);
  });

  await step("a dry run's refusal stays after an edit, marked as stale", async () => {
    await editor.preview("service.yaml");
    await editor.diff();
    await eventually(editor.status, /Errors found.*1 refused/);
    await editor.append("- port:", "80");
    await eventually(editor.status, /stale · Errors found/);
    await eventually(editor.problemCount, /Errors: 1/);
  });

  await step("a user who may not read Secrets gets an error on the Secret, and the rest", async () => {
    use("viewer", { user: { ...adminUser, as: "viewer" } });
    await editor.preview("settings.yaml");
    await editor.diff();
    await eventually(editor.status, /viewer · Errors found\. 2 resources: 1 modified, 1 without a verdict/);
    await eventually(editor.notes, /level debug ← .*was: level info/);
    await eventually(editor.notes, /could not be compared/);
    await eventually(after, /"Secret login" could not be compared/);
  });

  await step("the manifest's text stays text in a hover", async () => {
    const hover = await editor.hover("level debug");
    await eventually(async () => (await hover.innerText()).includes(MARKUP).toString(), /true/);
    assert.equal(await hover.locator(".hover-contents").locator("a, b, .codicon").count(), 0);
  });

  await step("a user who may read Secrets sees that one changes, and not its values", async () => {
    use("admin");
    await editor.clickStatus();
    await eventually(editor.status, /admin · .*2 modified/);
    await eventually(after, /password: .*masked: after/);
    assert.doesNotMatch(await editor.side("original"), /hunter|aHVudGVy/);
  });

  await step("a kubeconfig in the workspace's settings is said not to be in force", async () => {
    writeFiles(folder, { ".vscode/settings.json": '{ "kubedelta.kubeconfig": "prod.config" } // A comment' });
    await editor.clickStatus();
    await eventually(editor.status, /admin · not the workspace's kubeconfig/);
    await eventually(editor.problemCount, /Warnings: 1/);
  });
});

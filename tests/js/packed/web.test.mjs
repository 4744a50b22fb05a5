// examples/web as it is built, under the Content-Security-Policy in its own page.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { browse, needsBrowser } from "../browser.mjs";
import { assertAccessible, deployments, focused } from "../browser-checks.mjs";
import { configMap, requireBuilt, root, scratchFolder, writeFiles } from "../support.mjs";

const { diff, toJson, toYaml } = requireBuilt("kubedelta");

const SECRET = "{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: aHVudGVyMg==}}";

const yaml = (objects) => objects.map((object) => toYaml(object)).join("---\n");
const exported = (objects, more) => {
  const items = objects.map((object) => ({ ...object, metadata: { ...object.metadata, uid: "1", ...more } }));
  return toYaml({ apiVersion: "v1", kind: "List", items });
};

test("the page", needsBrowser, async (t) => {
  const { page, errors } = await browse(t, join(root, "examples", "web", "public"));
  const questions = [];
  let agrees = true;
  page.on("dialog", (dialog) => {
    questions.push(dialog.type());
    return agrees ? dialog.accept() : dialog.dismiss();
  });

  const output = page.locator("#output");
  const editor = page.locator(".cm-content");
  const settled = () => page.locator("#output[aria-busy=false]").waitFor();
  const shows = (text) => output.getByText(text).first().waitFor();
  const click = (role, name) => page.getByRole(role, { name }).first().click();
  const verdict = () => settled().then(() => output.locator("h2").innerText());
  const outputText = () => settled().then(() => page.locator("#report").evaluate((it) => it.shadowRoot.textContent));
  const selection = () => page.locator("#editor").evaluate((it) => String(it.shadowRoot.getSelection()).trim());
  // Text that is typed over a coloured selection gets an inline style from Chromium, which the policy logs.
  const replaceSelection = (text) => page.keyboard.press("Delete").then(() => page.keyboard.insertText(text));
  const type = async (pane, text) => {
    await click("tab", pane);
    await editor.press("ControlOrMeta+a");
    await replaceSelection(text);
  };
  const open = async (files) => {
    const payload = ([name, text]) => ({ name, mimeType: "text/yaml", buffer: Buffer.from(text) });
    await page.locator("#files").setInputFiles(Object.entries(files).map(payload));
    await settled();
  };
  const openFolder = async (files) => {
    const folder = join(scratchFolder(), "release");
    writeFiles(folder, files);
    await page.locator("#folder").setInputFiles(folder);
    await page.locator("#file option", { hasText: "release/" }).first().waitFor({ state: "attached" });
  };
  const filledPanes = () => settled().then(() => page.locator("[role=tab].filled").allTextContents());
  /** Each test starts from a sample, or from nothing. */
  const from = (sample, name, body) =>
    t.test(name, async () => {
      await click("button", sample);
      await settled();
      await body();
    });

  await page.goto("/index.html");
  await settled();
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));

  await t.test("opens on the autoscaled sample, in a user's words, and passes axe", async () => {
    assert.match(await verdict(), /^Changes found\. 2 resources: 1 modified, 1 unchanged/);
    await shows("ignored .spec.replicas: 6 → 1");
    await shows("drift: kubectl-set");
    await shows("set “Deployer” if this is wrong");
    assert.doesNotMatch(await outputText(), /`|toApply/);
    await page.getByText("nothing is stored").waitFor();
    await assertAccessible(page);
  });

  await t.test("a change is marked in the manifest, and leads to its place there", async () => {
    const marked = (await page.locator(".cm-lintRange-hint").allTextContents()).join("");
    assert.equal(marked, "image: checkout:2.5.0value: info");
    await click("tab", "Live");
    await click("button", /\.image$/);
    assert.equal(await selection(), "image: checkout:2.5.0");
  });

  await t.test("the keyboard moves between the tabs, and out of the editor", async () => {
    await page.keyboard.press("Tab");
    assert.match(await focused(page), /^Detect/);
    await page.getByRole("tab", { name: "Manifests" }).press("ArrowLeft");
    assert.deepEqual([await focused(page), await editor.getAttribute("aria-label")], ["CRDs", "CRDs"]);
  });

  await from("Atomic spec", "a change inside an atomic spec shows", async () => {
    await shows(".spec.keepDays");
    await shows(".spec.schedule");
  });

  await from("Server warning", "a dry run is used until the manifests are edited", async () => {
    await shows("has no TLS");
    await click("button", /port\.number$/);
    await replaceSelection("number: 9443");
    await shows("The manifests have changed since the dry run");
    await shows("9443");
    await click("tab", "Dry run");
    await editor.press("ControlOrMeta+End");
    for (const key of ["Space", "Backspace", "ControlOrMeta+a", "Delete", "ControlOrMeta+z"]) {
      await page.keyboard.press(key);
      assert.doesNotMatch(await outputText(), /from a dry run/);
    }
    await type("Dry run", readFileSync(join(root, "examples", "web", "samples", "warning", "dry-run.txt"), "utf8"));
    assert.doesNotMatch(await outputText(), /from a dry run/);
    await click("button", "Use it anyway");
    await shows("from a dry run");
  });

  await from("Policies", "a policy and Pod Security catch a mistake each", async () => {
    await shows(/pinned-images denies the request: pin each image/);
    await shows(/pods-refused/);
    await assertAccessible(page);
  });

  await from("Autoscaled", "a sample's rule and settings go when the user's own text replaces it", async () => {
    await page.getByLabel("Reveal Secrets").check();
    await editor.press("ControlOrMeta+End");
    await page.keyboard.insertText("# An edit\n");
    await click("tab", "Rules");
    for (const key of ["Space", "Backspace"]) await editor.press(key);
    await shows("The sample's rule is still in force.");
    assert.deepEqual(await filledPanes(), ["Manifests", "Live", "Rules"]);
    await type("Manifests", SECRET);
    assert.deepEqual(await filledPanes(), ["Manifests"]);
    await shows("(masked)");
  });

  await from("Start empty", "a folder that is opened again loses the file that it no longer has", async () => {
    const [app, old] = [yaml([configMap("app", {})]), yaml([configMap("old", {})])];
    await click("tab", "Previous");
    await openFolder({ "app.yaml": app, "old.yaml": old });
    await click("tab", "Manifests");
    await openFolder({ "app.yaml": app, "old.yaml": old });
    assert.match(await verdict(), /2 resources: 2 unchanged/);
    await openFolder({ "app.yaml": app });
    await shows("Replaced the folder release, which no longer has release/old.yaml.");
    assert.match(await verdict(), /1 pruned, 1 unchanged/);
    await openFolder({ "app.yaml": app, "kustomization.yaml": "resources: [app.yaml]" });
    await shows("These files are a kustomization");
  });

  await from("Start empty", "two files of one name both count, and a new version replaces its own", async () => {
    await open({ "app.yaml": yaml([configMap("api", { a: "first" })]) });
    await open({ "app.yaml": yaml([configMap("web", {})]) });
    await shows("both count");
    assert.match(await verdict(), /2 resources: 2 created/);
    await open({ "app.yaml": yaml([configMap("api", { a: "second" })]) });
    await shows("Replaced app.yaml.");
    await shows("second");
    assert.match(await verdict(), /2 resources: 2 created/);
  });

  await from("Start empty", "a file whose object was renamed can replace its earlier version", async () => {
    await type("Previous", yaml([configMap("old", {})]));
    await click("tab", "Manifests");
    for (const name of ["old", "new"]) await open({ "app.yaml": yaml([configMap(name, {})]) });
    await output.locator(".notice.warning").getByRole("button", { name: "Replace app.yaml" }).click();
    assert.match(await verdict(), /1 pruned/);
    await page.getByLabel("Look for deletions").selectOption("false");
    assert.doesNotMatch(await verdict(), /pruned/);
  });

  await from("Autoscaled", "on a phone, both sides share one column", async () => {
    const size = page.viewportSize();
    await page.setViewportSize({ width: 390, height: 800 });
    await output.locator(".sides").first().scrollIntoViewIfNeeded();
    assert.ok((await output.locator(".sides .added").first().boundingBox()).width > 300);
    await page.setViewportSize(size);
  });

  await from("Start empty", "a snapshot goes to its pane, and bears on the manifests", async () => {
    const sample = (name) => readFileSync(join(root, "examples", "web", "samples", "policy", name), "utf8");
    await open({ "app.yaml": sample("manifests.yaml"), "state.yaml": sample("state.yaml") });
    await shows("state.yaml came from a cluster, and went to Snapshot.");
    assert.match(await verdict(), /2 resources: 1 refused, 1 created/);
  });

  await from("Autoscaled", "a saved report opens, and one that cannot be read says why", async () => {
    const report = diff({ desired: deployments(3, { tag: 1 }) }, { objects: true });
    await open({ "report.json": toJson(report) });
    await shows("This is the saved report report.json.");
    assert.match(await verdict(), /3 resources: 3 created/);
    assert.deepEqual(await filledPanes(), []);
    await open({ "newer.json": toJson({ ...report, formatVersion: 99 }) });
    await shows(/newer\.json: .*needs a newer kubedelta/);
    assert.equal(await output.locator("h2").count(), 0);
    await click("button", "Close the report");
    await shows("Paste or drop manifests to begin");
  });

  for (const pane of ["Previous", "Live"]) {
    await from("Start empty", `the removal of everything in ${pane} is previewed on request`, async () => {
      const objects = [configMap("app", {}), ...deployments(1, { tag: 1, namespace: "default" })];
      await type(pane, pane === "Live" ? exported(objects) : yaml(objects));
      await click("button", "Preview removing everything");
      assert.match(await verdict(), /^Changes found.* 2 resources: 2 pruned/);
      await type("Manifests", yaml(objects));
      assert.match(await verdict(), /2 unchanged/);
    });
  }

  await from("Autoscaled", "the heading tells of an ignored scale, and of its conflict on the server", async () => {
    const scaled = (replicas) => deployments(1, { tag: 1 }).map((it) => ({ ...it, spec: { ...it.spec, replicas } }));
    const fieldsV1 = { "f:spec": { "f:replicas": {} } };
    const scaler = { manager: "kube-controller-manager", operation: "Update", apiVersion: "apps/v1", fieldsV1 };
    await type("Manifests", yaml(scaled(2)));
    await type("Rules", "ignoreDifferences: [{group: apps, kind: Deployment, paths: [.spec.replicas]}]");
    await type("Live", exported(scaled(6), { managedFields: [{ ...scaler, fieldsType: "FieldsV1" }] }));
    await page.getByRole("combobox", { name: "Apply" }).selectOption("client");
    assert.match(await verdict(), /^No changes, but an apply would still change what is ignored/);
    await page.getByRole("combobox", { name: "Apply" }).selectOption("server");
    assert.match(await verdict(), /^No changes, but an apply has conflicts/);
  });

  await from("Autoscaled", "manifests and an export that are opened together go to their panes", async () => {
    await open({
      "app.yaml": yaml(deployments(42, { tag: 2, lastLabel: "other" })),
      "export.yaml": exported(deployments(42, { tag: 1, namespace: "shop" })),
    });
    await shows("export.yaml came from a cluster, and went to Live.");
    assert.match(await verdict(), /42 resources: 42 created/);
  });

  await t.test("manifests that name no namespace get a hint, which sets the control", async () => {
    await shows("42 manifests that name no namespace have a match in the namespace shop.");
    await click("button", "Use shop");
    assert.equal(await page.getByLabel("Namespace").inputValue(), "shop");
    assert.match(await verdict(), /^Errors found\. 42 resources: 1 refused, 41 modified/);
  });

  await t.test("the last resource's error is in sight, and leads to its line", async () => {
    const error = output.getByText("immutable-field").first();
    assert.ok((await error.boundingBox()).y < 400);
    await error.getByRole("button").click();
    assert.match(await selection(), /^(selector:|app: other)/);
    await assertAccessible(page);
  });

  await t.test("a sample, a reload and Back ask first, and nothing is stored", async () => {
    agrees = false;
    questions.length = 0;
    await click("button", "Atomic spec");
    for (const leave of [() => location.reload(), () => history.back()]) {
      await Promise.all([page.waitForEvent("dialog"), page.evaluate(leave)]);
      assert.match(await verdict(), /42 resources/);
    }
    agrees = true;
    assert.deepEqual(questions, ["confirm", "beforeunload", "beforeunload"]);
    const stored = async () => [localStorage.length, sessionStorage.length, await indexedDB.databases(), location.hash];
    assert.deepEqual(await page.evaluate(stored), [0, 0, [], ""]);
  });

  await from("Start empty", "an export can be moved back to Manifests, and closed", async () => {
    await open({ "export.yaml": exported([configMap("app", {})]) });
    await click("button", "Move to Manifests");
    assert.match(await verdict(), /1 created/);
    await click("button", /^Close$/);
    await shows("Paste or drop manifests to begin");
  });

  await from("Start empty", "one edited line of a ConfigMap's file shows, and a click goes to it", async () => {
    const revision = (timeout) => {
      const keys = Array.from({ length: 30 }, (_, index) => `key${index}: ${index === 20 ? timeout : 1}\n`);
      return yaml([configMap("app", { "a.yaml": keys.join(""), "b.conf": `listen 80;\ntimeout ${timeout};\nend;\n` })]);
    };
    await type("Previous", revision(5));
    await type("Manifests", revision(60));
    await click("button", ".key20: 5 → 60");
    assert.equal(await selection(), "key20: 60");
    await click("button", "timeout 60;");
    assert.equal(await selection(), "timeout 60;");
  });

  await from("Autoscaled", "a typo in Rules is an error at its line, and the result stays", async () => {
    const before = await verdict();
    await type("Rules", "# Mine\nignoreDifferences:\n- kind: A\n  paths: [.a]\n- kind: B\n  jsonPointer: [/a]\n");
    await shows(/Rules, line 6: .*unknown field `jsonPointer`/);
    assert.equal(await verdict(), before);
    assert.match((await page.locator(".cm-lintRange-error").allTextContents()).join(""), /jsonPointer/);
    await click("tab", "Live");
    await click("button", "Go to line 6");
    assert.equal(await selection(), "jsonPointer: [/a]");
    await type("Rules", "prune: true\nmask: [\n");
    await shows(/Rules, line 2: invalid YAML/);
  });

  await from("Autoscaled", "broken input and settings that cannot hold are explained", async () => {
    await type("Live", "a: [");
    await shows("unreadable-input");
    await page.getByLabel("Deployer").selectOption("helm3");
    await page.getByRole("combobox", { name: "Apply" }).selectOption("server");
    await shows(/^Helm 3 cannot apply server-side.*“Deployer”/);
    assert.equal(await output.locator("h2").count(), 0);
  });

  await from("Start empty", "the deployer and the release are the user's to set", async () => {
    const annotations = { "meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "default" };
    const labels = { "app.kubernetes.io/managed-by": "Helm" };
    await type("Live", exported([configMap("app", {})], { annotations, labels }));
    await type("Manifests", yaml([configMap("app", {})]));
    await page.getByLabel("Deployer").selectOption("helm4");
    await page.getByLabel("Helm release").fill("other");
    assert.match(await verdict(), /1 refused/);
    await page.getByLabel("Helm release").fill("shop");
    assert.match(await verdict(), /1 unchanged/);
    await shows("Helm 4");
  });

  await from("Start empty", "a dropped file is diffed, and markup in it stays text", async () => {
    const markup = "<img src=x onerror=alert(1)>";
    const dataTransfer = await page.evaluateHandle(
      ([name, text]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], name));
        return transfer;
      },
      [`${markup}.json`, JSON.stringify(configMap("app", { page: markup }))],
    );
    await editor.dispatchEvent("drop", { dataTransfer });
    await shows(markup);
    assert.match(await verdict(), /1 resource: 1 created/);
    assert.equal(await page.locator("img[src=x]").count(), 0);
  });

  await from("Start empty", "a Secret is masked until it is revealed, and starting anew resets that", async () => {
    await type("Manifests", SECRET);
    await shows("(masked)");
    assert.doesNotMatch(await outputText(), /aHVudGVyMg/);
    await page.getByLabel("Reveal Secrets").check();
    await page.getByRole("combobox", { name: "Apply" }).selectOption("server");
    await shows("aHVudGVyMg==");
    await click("button", "Start empty");
    assert.equal(await page.getByRole("combobox", { name: "Apply" }).inputValue(), "");
    await type("Manifests", SECRET);
    await shows("(masked)");
  });

  await from("Start empty", "a large release is drawn only where it is in view", async () => {
    await open({ "app.yaml": yaml(deployments(300, { tag: 1 })) });
    assert.match(await verdict(), /300 created/);
    await output.getByRole("heading", { name: /web-0/ }).waitFor();
    assert.ok((await page.locator(".cm-line").count()) < 200);
    assert.ok((await page.locator(".heading").count()) < 40);
  });

  await t.test("nothing was sent, and nothing broke the policy", () => {
    assert.deepEqual([...requests, ...errors], []);
  });

  await t.test("the policy is in force, in the worker too", async () => {
    const tryToFetch = () => fetch(`${location.origin}/index.html`).catch(() => "blocked");
    assert.equal(await page.evaluate(tryToFetch), "blocked");
    assert.equal(await page.workers()[0].evaluate(tryToFetch), "blocked");
  });
});

// The page of docs/guides/show-a-report-in-a-web-ui.md, set up as the guide says.

import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { browse, needsBrowser } from "../browser.mjs";
import { requireBuilt, root, run, scratchFolder, writeFiles } from "../support.mjs";

test("the guide's page shows a report, and the line of a chosen change", needsBrowser, async (t) => {
  const guide = readFileSync(join(root, "docs", "guides", "show-a-report-in-a-web-ui.md"), "utf8");
  const project = scratchFolder();
  writeFiles(project, { "package.json": "{}", "index.html": guide.match(/^```html\n(.*?)^```/ms)[1] });
  cpSync(join(root, "examples", "manifests"), project, { recursive: true });
  const tarball = join(root, `kubedelta-${requireBuilt("./package.json").version}.tgz`);
  run("npm", ["install", "--offline", tarball], { cwd: project });

  const { page } = await browse(t, project);
  await page.goto("/index.html");
  await page.getByRole("button", { name: '.spec.template.spec.containers[name="app"].image' }).first().click();
  await page.getByText("desired.yaml, line 18").waitFor();
  assert.doesNotMatch(await page.locator("kubedelta-report").ariaSnapshot(), /a-new-sample-password/);
});

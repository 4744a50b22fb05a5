// The packed language server in a real Neovim, with the set-up that the docs give.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { root, run, scratchFolder, writeFiles } from "../support.mjs";
import { installed } from "./editors/programs.mjs";
import { deployment, kubectl, newNamespace } from "./support.mjs";

const neovim = installed("neovim_program()");

test("the language server in Neovim", neovim.needs, () => {
  const [home, folder, namespace] = [scratchFolder(), scratchFolder(), newNamespace()];
  const tarball = join(root, "editors", "server", "kubedelta-language-server-0.1.0.tgz");
  run("npm", ["install", "--global", "--offline", `--prefix=${home}`, tarball]);
  const [, setUp] = readFileSync(join(root, "docs", "editors.md"), "utf8").match(/```lua\n(.*?)```/s);
  writeFiles(home, { "init.lua": setUp });
  writeFiles(folder, {
    ".git/config": "",
    "plain.yaml": `${deployment(namespace, "web:1")}          workinDir: /srv\n`,
    "base/web.yaml": deployment(namespace, "web:1"),
    "base/kustomization.yaml": "resources: [web.yaml]\n",
    "prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-\n",
  });
  kubectl(`apply -k ${join(folder, "prod")}`);

  const env = {
    HOME: home,
    KUBECONFIG: process.env.KUBECONFIG_READ_ONLY,
    PATH: join(home, "bin") + delimiter + process.env.PATH,
  };
  const script = join(root, "tests", "js", "server", "editors", "neovim.lua");
  const seen = JSON.parse(run(neovim.path, ["-u", join(home, "init.lua"), "-l", script], { cwd: folder, env }));

  assert.deepEqual(seen.diagnostic, { line: 12, code: "unknown-field" });
  assert.equal(seen.fixed.trim(), "workingDir: /srv");
  assert.match(seen.inSync, /No changes\. 1 resource/);
  assert.deepEqual(seen.hint, { line: 11, label: 'was "web:1" (manifest)' });
  assert.match(seen.hover, /- web:1\n\+ web:2.*restarts/s);
});

// VS Code itself, as code-server on loopback, with the packaged extension installed and Chromium as its window.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { chromiumPath, needsBrowser } from "../../browser.mjs";
import { root, run, scratchFolder, writeFiles } from "../../support.mjs";
import { installed } from "./programs.mjs";

export const PATIENCE_MS = 120_000;

const SETTINGS = {
  "telemetry.telemetryLevel": "off",
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "json.schemaDownload.enable": false,
  "chat.disableAIFeatures": true,
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "files.autoSave": "off",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off", comments: "off", strings: "off" },
  "editor.stickyScroll.enabled": false,
  "editor.cursorBlinking": "solid",
};

const codeServer = installed("code_server_folder()");

/** Options for a test that needs the editor. */
export const needsEditor = { skip: needsBrowser.skip || codeServer.needs.skip };

/** Opens a folder in a new editor, until the test ends. */
export async function openEditor(t, folder, { kubeconfig, settings }) {
  const prefix = codeServer.path;
  const home = scratchFolder();
  writeFiles(home, { "data/User/settings.json": JSON.stringify({ ...SETTINGS, ...settings }) });
  const password = randomUUID();
  // An empty gallery turns the marketplace off.
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    KUBECONFIG: kubeconfig,
    PASSWORD: password,
    EXTENSIONS_GALLERY: "{}",
  };
  const node = join(prefix, "bin", "node");
  const args = [
    join(prefix, "share", "code-server", "out", "node", "entry.js"),
    `--user-data-dir=${join(home, "data")}`,
    `--extensions-dir=${join(home, "extensions")}`,
    "--disable-telemetry",
    "--disable-update-check",
  ];
  run(node, [...args, "--install-extension", join(root, "editors", "vscode", "kubedelta-vscode-0.1.0.vsix")], { env });

  const flags = ["--bind-addr=127.0.0.1:0", "--disable-proxy", "--disable-workspace-trust"];
  // It has a process group of its own, so that its extension host and its watchers end with it.
  const server = spawn(node, [...args, ...flags], { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(server, "exit");
  t.after(async () => {
    process.kill(-server.pid, "SIGKILL");
    await exited;
  });
  const baseURL = await addressOf(server);

  const onlyLoopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  const browser = await chromium.launch({ executablePath: chromiumPath, args: [onlyLoopback] });
  t.after(() => browser.close());
  const page = await browser.newPage({ baseURL, viewport: { width: 1600, height: 900 }, reducedMotion: "reduce" });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.request.post("/login", { form: { password }, maxRedirects: 0 });
  await page.goto(`/?folder=${encodeURIComponent(folder)}`);
  return page;
}

function addressOf(server) {
  return new Promise((resolve, reject) => {
    server.on("exit", (status) => reject(new Error(`code-server stopped with ${status}`)));
    createInterface(server.stdout).on("line", (line) => {
      const address = line.match(/listening on (http:\/\/127\.0\.0\.1:\d+)/)?.[1];
      if (address) resolve(address);
    });
  });
}

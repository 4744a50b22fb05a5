// A project outside the checkout that has installed the tarball, and the pages and reports that the element's tests share.

import { join } from "node:path";
import { configMap, requireBuilt, root, run, scratchFolder, writeFiles } from "../support.mjs";

const { diff, toYaml } = requireBuilt("kubedelta");

export const HEADERS = {
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src data:; require-trusted-types-for 'script'",
};
export const DIST = "./node_modules/kubedelta/npm/dist";
export const ELEMENT = "<kubedelta-report></kubedelta-report>";

export const html = (body, ...scripts) => `<!doctype html><html lang="en"><meta charset="utf-8"><title>Test</title>
  <meta name="color-scheme" content="light dark"><link rel="icon" href="data:,"><link rel="stylesheet" href="page.css">
  <main><h1>Test</h1>${body}</main>${scripts.map((attributes) => `<script ${attributes}></script>`).join("")}`;

export const yaml = (objects) => ({ source: "app.yaml", text: objects.map((object) => toYaml(object)).join("---\n") });
export const compare = (desired, previous, options) =>
  diff({ desired: yaml(desired), previous }, { objects: true, ...options });
export const edited = (value) => compare([configMap("app", { mode: value })], configMap("app", { mode: "old" }));

/** It has `plain.html`, which loads the element and nothing else. */
export function newProject() {
  const project = scratchFolder();
  writeFiles(project, {
    "package.json": "{}",
    "page.css": "body { background: Canvas }",
    "plain.html": html(ELEMENT, `type="module" src="${DIST}/element.mjs"`),
  });
  const tarball = join(root, `kubedelta-${requireBuilt("./package.json").version}.tgz`);
  run("npm", ["install", "--offline", tarball], { cwd: project });
  return project;
}

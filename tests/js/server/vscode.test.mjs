// The bundled extension against a real API server, with a stand-in for the editor.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { compileFunction } from "node:vm";
import { root } from "../support.mjs";
import { deployment, kubectl, newNamespace } from "./support.mjs";

const events = new EventEmitter();
const listen = (name) => (listener) => events.on(name, listener);
const uri = (text) => ({ toString: () => text });
const settings = { kubeconfig: process.env.KUBECONFIG_READ_ONLY };
const shown = { commands: {}, errors: [] };
const document = { uri: uri("app.yaml"), version: 1, text: "", getText: () => document.text };
const editor = {
  document,
  setDecorations: (_style, marks) => Object.assign(shown, { marks }) && events.emit("painted"),
};

const vscode = {
  DiagnosticSeverity: { Error: 0, Warning: 1, Information: 2, Hint: 3 },
  OverviewRulerLane: {},
  ProgressLocation: {},
  ViewColumn: {},
  ThemeColor: class {},
  Uri: { from: ({ path, query }) => uri(`${path}?${query}`) },
  Range: class {
    constructor(line) {
      this.line = line;
    }
  },
  Diagnostic: class {
    constructor(range, message, severity) {
      Object.assign(this, { range, message, severity });
    }
  },
  MarkdownString: class {
    appendText = () => this;
    appendCodeblock = () => this;
  },
  EventEmitter: class {
    fire() {}
  },
  commands: {
    registerCommand: (name, run) => Object.assign(shown.commands, { [name]: run }),
    executeCommand: (_name, ...sides) => Object.assign(shown, { sides }),
  },
  languages: {
    createDiagnosticCollection: () => ({
      set: (_uri, problems) => Object.assign(shown, { problems }),
      delete: () => Object.assign(shown, { problems: [] }),
    }),
  },
  window: {
    activeTextEditor: editor,
    visibleTextEditors: [editor],
    createTextEditorDecorationType: () => ({}),
    onDidChangeVisibleTextEditors: listen("visible"),
    showErrorMessage: (message) => shown.errors.push(message),
    withProgress: (_options, work) => work(),
  },
  workspace: {
    asRelativePath: String,
    getConfiguration: () => ({ get: (name, fallback) => settings[name] ?? fallback }),
    registerTextDocumentContentProvider: (_scheme, provider) => Object.assign(shown, { provider }),
    onDidChangeTextDocument: listen("change"),
    onDidSaveTextDocument: listen("save"),
    onDidCloseTextDocument: listen("close"),
  },
};

const bundle = join(root, "examples", "vscode", "dist", "extension.js");
const module = { exports: {} };
const require = (name) => (name === "vscode" ? vscode : createRequire(bundle)(name));
compileFunction(readFileSync(bundle, "utf8"), ["module", "exports", "require"])(module, module.exports, require);
module.exports.activate({ subscriptions: [] });

const namespace = newNamespace();
kubectl("apply -f -", deployment(namespace, "web:1"));

const side = (index) => shown.provider.provideTextDocumentContent(shown.sides[index]);
const marks = () => shown.marks.map(({ range, renderOptions }) => [range.line, renderOptions.after.contentText]);

async function type(text) {
  Object.assign(document, { text, version: document.version + 1 });
  events.emit("change", { document, contentChanges: [text] });
  await once(events, "painted");
}

test("the command opens both sides and marks the changed line", async () => {
  document.text = deployment(namespace, "web:2");
  await shown.commands["kubedelta.diff"]();
  assert.deepEqual(shown.errors, []);
  assert.deepEqual(marks(), [[10, 'image was "web:1" (manifest)']]);
  assert.match(side(0), /image: web:1/);
  assert.match(side(1), /image: web:2/);
});

test("typing diffs against what was read, and saving reads again", async () => {
  kubectl(`set image deployment/web app=web:3 -n ${namespace}`);
  await type(deployment(namespace, "web:1"));
  assert.deepEqual(marks(), []);
  events.emit("save", document);
  await once(events, "painted");
  assert.deepEqual(marks(), [[10, 'image was "web:3" (drift)']]);
});

test("a diagnostic lands on its line, and an error never looks like no changes", async () => {
  await type(`${deployment(namespace, "web:3")}          imagePulPolicy: Always\n`);
  assert.deepEqual(
    shown.problems
      .filter(({ severity }) => severity < vscode.DiagnosticSeverity.Hint)
      .map(({ code, range }) => [code, range.line]),
    [["unknown-field", 11]],
  );
  await type("kind: [");
  assert.equal(shown.problems[0].severity, vscode.DiagnosticSeverity.Error);
  assert.notEqual(side(0), side(1));
});

test("a replacement is marked on its manifest", async () => {
  const manifest = (mode) => `apiVersion: v1
kind: ConfigMap
metadata: {name: app, namespace: ${namespace}, annotations: {kustomize.toolkit.fluxcd.io/force: enabled}}
immutable: true
data: {mode: ${mode}}
`;
  kubectl("apply --server-side --field-manager=kustomize-controller -f -", manifest("old"));
  await type(manifest("new"));
  assert.deepEqual(marks()[0], [0, "will be deleted and created anew"]);
});

test("clearing removes the marks, and a bad setting is a message", async () => {
  await shown.commands["kubedelta.clear"]();
  assert.deepEqual([shown.problems, marks()], [[], []]);
  settings.context = "absent";
  await shown.commands["kubedelta.diff"]();
  assert.deepEqual(shown.errors, ['kubedelta: the kubeconfig has no context "absent"']);
});

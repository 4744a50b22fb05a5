// The bundled extension in a stand-in for the editor, which records what it is asked to show.

import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { compileFunction } from "node:vm";
import { root } from "../../support.mjs";

const bundle = join(root, "examples", "vscode", "dist", "extension.js");
const PATIENCE_MS = 120_000;

class Uri {
  constructor({ scheme = "file", path, query = "", fragment = "" }) {
    Object.assign(this, { scheme, path, fsPath: path, query, fragment });
  }
  static from = (parts) => new Uri(parts);
  static file = (path) => new Uri({ path });
  toString() {
    return this.path;
  }
}

const record = (...names) =>
  class {
    constructor(...values) {
      for (const [index, name] of names.entries()) this[name] = values[index];
    }
  };

const events = new EventEmitter();
const listen = (name) => (listener) => events.on(name, listener);
const commands = {};
const shown = { problems: [], notes: [] };
const status = { show: () => events.emit("drawn"), hide: () => Object.assign(status, { text: undefined }) };
const document = { uri: Uri.file("/app.yaml"), version: 1, text: "", getText: () => document.text };
const editor = {
  document,
  setDecorations: (style, decorations) => style.after && Object.assign(shown, { notes: decorations }),
};
const workspace = { settings: {}, folder: "/" };

const vscode = {
  DiagnosticSeverity: { Error: "error", Warning: "warning", Information: "info" },
  OverviewRulerLane: {},
  StatusBarAlignment: {},
  ViewColumn: {},
  Uri,
  ThemeColor: record("id"),
  Range: record("line"),
  Diagnostic: record("range", "message", "severity"),
  MarkdownString: record("value"),
  EventEmitter: class {
    fire() {}
  },
  commands: {
    registerCommand: (name, run) => Object.assign(commands, { [name]: run }),
    executeCommand: (_name, ...sides) => Object.assign(shown, { sides }),
  },
  languages: {
    createDiagnosticCollection: () => ({ set: (_uri, problems) => Object.assign(shown, { problems }) }),
  },
  window: {
    activeTextEditor: editor,
    visibleTextEditors: [editor],
    tabGroups: { all: [] },
    createStatusBarItem: () => status,
    createTextEditorDecorationType: (style) => style,
    onDidChangeActiveTextEditor: listen("active"),
    onDidChangeVisibleTextEditors: listen("visible"),
  },
  workspace: {
    fs: { readFile: ({ fsPath }) => readFile(fsPath) },
    asRelativePath: ({ path }) => basename(path),
    getConfiguration: () => ({ get: (name) => workspace.settings[name] }),
    getWorkspaceFolder: () => ({ uri: Uri.file(workspace.folder) }),
    openTextDocument: async () => document,
    registerTextDocumentContentProvider: (_scheme, provider) => Object.assign(shown, { provider }),
    onDidChangeConfiguration: listen("settings"),
    onDidChangeTextDocument: listen("change"),
    onDidSaveTextDocument: listen("save"),
    onDidOpenTextDocument: listen("open"),
    onDidCloseTextDocument: listen("close"),
  },
};

const module = { exports: {} };
const require = (name) => (name === "vscode" ? vscode : createRequire(bundle)(name));
compileFunction(readFileSync(bundle, "utf8"), ["module", "exports", "require"])(module, module.exports, require);
module.exports.activate({ subscriptions: [] });

/** Waits until the status bar matches. The timer also keeps the process alive. */
async function until(pattern) {
  const timer = setTimeout(() => events.emit("error", new Error(`${status.text} is not ${pattern}`)), PATIENCE_MS);
  while (!pattern.test(status.text)) await once(events, "drawn");
  clearTimeout(timer);
}

async function settled(event, payload) {
  const drawn = once(events, "drawn");
  events.emit(event, payload);
  await drawn;
  await until(/^(?!.*sync~spin)/);
}

/** What a user does, and sees. Lines count from 1. */
export const user = {
  workspace,
  until,
  diff(text, settings) {
    Object.assign(document, { text, version: document.version + 1 });
    workspace.settings = settings;
    return commands["kubedelta.diff"]();
  },
  type(text) {
    Object.assign(document, { text, version: document.version + 1 });
    return settled("change", { document, contentChanges: [text] });
  },
  save: () => settled("save", document),
  clear: () => commands["kubedelta.clear"](),
  set(settings) {
    Object.assign(workspace.settings, settings);
    events.emit("settings", { affectsConfiguration: () => true });
  },
  status: () => status.text,
  tooltip: () => status.tooltip.value,
  title: () => shown.sides[2],
  sides: () => shown.sides.slice(0, 2).map((uri) => shown.provider.provideTextDocumentContent(uri)),
  problems: () => shown.problems.map(({ range, ...problem }) => ({ line: range.line + 1, ...problem })),
  notes: () =>
    shown.notes.flatMap(({ range, renderOptions: it }) => (it ? [[range.line + 1, it.after.contentText]] : [])),
  hover: (line) => shown.notes.find((it) => it.hoverMessage && it.range.line + 1 === line).hoverMessage.value,
};

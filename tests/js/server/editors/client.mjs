// The bundled language server over stdio, with a client that records what it is sent.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { root, scratchFolder, writeFiles } from "../../support.mjs";
import { languageServer } from "./programs.mjs";

const { createMessageConnection } = createRequire(join(root, "editors", "package.json"))("vscode-jsonrpc/node");
const PATIENCE_MS = 120_000;
const SEVERITIES = [undefined, "error", "warning", "info"];
const EVERYTHING = { start: { line: 0, character: 0 }, end: { line: 1e6, character: 0 } };

/** Call `stop` when done. The server has a home folder of its own, and so no kubeconfig but that of the settings. */
export async function startServer(folder, { trusted = true, env = {}, nodeArguments = [] } = {}) {
  const child = spawn(process.execPath, [...nodeArguments, languageServer, "--stdio"], {
    env: { PATH: process.env.PATH, HOME: scratchFolder(), ...env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const connection = createMessageConnection(child.stdout, child.stdin);
  // This fails the requests of a server that has crashed.
  child.on("exit", () => connection.dispose());
  const files = new Map();
  const server = {
    settings: {},
    /** What the user was asked to choose among, and the title that the user then picks. */
    questions: [],
    answer: undefined,
    set(settings) {
      Object.assign(server.settings, settings);
      return connection.sendNotification("workspace/didChangeConfiguration", { settings: null });
    },
    /** With no `text`, the file is as it is on disk. */
    open(name, text = readFileSync(join(folder, name), "utf8")) {
      const file = new OpenFile(connection, folder, name, text);
      files.set(file.uri, file);
      return file;
    },
    async stop() {
      await connection.sendRequest("shutdown");
      await connection.sendNotification("exit");
      await exited;
    },
  };
  connection.onRequest("workspace/configuration", () => [server.settings]);
  connection.onRequest("window/showMessageRequest", ({ actions }) => {
    server.questions.push(actions.map(({ title }) => title));
    return actions.find(({ title }) => title === server.answer) ?? null;
  });
  connection.onNotification("textDocument/publishDiagnostics", ({ uri, diagnostics }) => {
    files.get(uri).diagnostics = diagnostics;
  });
  connection.onNotification("kubedelta/status", (status) => files.get(status.uri).receive(status));
  connection.listen();
  await connection.sendRequest("initialize", {
    processId: process.pid,
    workspaceFolders: [{ name: "test", uri: pathToFileURL(folder).href }],
    capabilities: { workspace: { configuration: true } },
    initializationOptions: { trusted },
  });
  await connection.sendNotification("initialized", {});
  return server;
}

/** What a user does to one file, and sees in it. Lines count from 1. */
class OpenFile {
  diagnostics = [];
  #events = new EventEmitter();
  #version = 1;

  constructor(connection, folder, name, text) {
    Object.assign(this, { connection, folder, name, text, uri: pathToFileURL(join(folder, name)).href });
    const languageId = name.endsWith(".yaml") ? "yaml" : "plaintext";
    this.#notify("didOpen", { textDocument: { uri: this.uri, languageId, version: 1, text } });
  }

  receive(status) {
    this.last = status;
    this.#events.emit("status");
  }

  /** The tone, and the line of text. */
  get status() {
    return this.last && `${this.last.tone}: ${this.last.text}`;
  }

  get problems() {
    return this.diagnostics.map(({ range, severity, code, message }) => {
      return { line: range.start.line + 1, severity: SEVERITIES[severity], code, message };
    });
  }

  get codes() {
    return this.diagnostics.map(({ code }) => code);
  }

  async until(pattern) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    while (!pattern.test(this.status ?? "")) {
      await once(this.#events, "status", { signal }).catch(() => {
        throw new Error(`${this.status} is not ${pattern}: ${JSON.stringify(this.problems)}`);
      });
    }
  }

  /** Waits for a status that is sent from now on. */
  next(pattern) {
    this.last = undefined;
    return this.until(pattern);
  }

  command(name) {
    return this.connection.sendRequest("workspace/executeCommand", { command: name, arguments: [this.uri] });
  }

  diff() {
    return this.command("kubedelta.read");
  }

  /** Waits until the edit is compared. A plain manifest's diagnostics are sent only then. */
  async type(text) {
    const before = this.diagnostics;
    this.edit(text);
    while (this.diagnostics === before || this.last.tone === "busy") await this.next(/./);
  }

  edit(text) {
    this.text = text;
    this.#notify("didChange", {
      textDocument: { uri: this.uri, version: ++this.#version },
      contentChanges: [{ text }],
    });
  }

  /** Saves a file that is diffed against the cluster, and waits for the new reading. */
  async save(text = this.text) {
    await this.startSaving(text);
    await this.until(/^(?!busy)./);
  }

  startSaving(text = this.text) {
    if (text !== this.text) this.edit(text);
    writeFiles(this.folder, { [this.name]: text });
    this.#notify("didSave", { textDocument: { uri: this.uri } });
    return this.next(/loading/);
  }

  close() {
    this.#notify("didClose", { textDocument: { uri: this.uri } });
  }

  async hints() {
    const hints = await this.#request("inlayHint", { range: EVERYTHING });
    return hints.map(({ position, label }) => [position.line + 1, label]).sort(([a], [b]) => a - b);
  }

  async hover(line) {
    return (await this.#request("hover", { position: { line: line - 1, character: 0 } })).contents.value;
  }

  async lenses() {
    return (await this.#request("codeLens")).map(({ command }) => command.title);
  }

  /** The text after each quick fix, by its title. */
  async fixes() {
    const actions = await this.#request("codeAction", { range: EVERYTHING, context: { diagnostics: [] } });
    const fixed = ({ range: { start, end }, newText }) => {
      const lines = this.text.split("\n");
      lines[start.line] =
        lines[start.line].slice(0, start.character) + newText + lines[start.line].slice(end.character);
      return lines.join("\n");
    };
    return Object.fromEntries(actions.map(({ title, edit }) => [title, fixed(edit.changes[this.uri][0])]));
  }

  async sides() {
    const sides = await this.connection.sendRequest("kubedelta/sides", { uri: this.uri });
    return sides && [sides.before, sides.after];
  }

  /** The number of the first line that holds the text. */
  lineOf(text) {
    return this.text.split("\n").findIndex((line) => line.includes(text)) + 1;
  }

  #notify(method, parameters) {
    void this.connection.sendNotification(`textDocument/${method}`, parameters);
  }

  #request(method, parameters) {
    return this.connection.sendRequest(`textDocument/${method}`, { textDocument: { uri: this.uri }, ...parameters });
  }
}

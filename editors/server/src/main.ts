#!/usr/bin/env node
// The language server: it connects the protocol's messages to the workspace, and the views to the editor.

import * as lsp from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { messageOf } from "./errors.js";
import { fieldsOf } from "./fields.js";
import { pathOf } from "./paths.js";
import { COMMANDS, SIDES, STATUS } from "./protocol.js";
import { FileView } from "./view/file-view.js";
import { label } from "./view/markdown.js";
import { type Editor, type OpenFile, Workspace } from "./workspace.js";

const CAPABILITIES: lsp.ServerCapabilities = {
  textDocumentSync: { openClose: true, change: lsp.TextDocumentSyncKind.Incremental, save: true },
  hoverProvider: true,
  inlayHintProvider: true,
  codeLensProvider: {},
  codeActionProvider: { codeActionKinds: [lsp.CodeActionKind.QuickFix] },
  executeCommandProvider: { commands: Object.values(COMMANDS) },
};

const connection = lsp.createConnection(lsp.ProposedFeatures.all);
const documents = new lsp.TextDocuments(TextDocument);
const views = new Map<string, FileView>();

connection.onInitialize((params) => {
  serve(params);
  return { capabilities: CAPABILITIES, serverInfo: { name: "kubedelta" } };
});
documents.listen(connection);
connection.listen();

function serve(params: lsp.InitializeParams): void {
  const client = params.capabilities.workspace;
  /** The settings of a client that sends them, and cannot be asked. */
  let sentSettings: unknown;
  const workspace: Workspace = new Workspace({
    ...editorOf(params),
    settingsOf: async (scopeUri) =>
      client?.configuration ? connection.workspace.getConfiguration({ scopeUri, section: "kubedelta" }) : sentSettings,
    draw(file) {
      draw(file, file.follower !== undefined && workspace.hasUnsavedEdits(file.follower));
      if (client?.codeLens?.refreshSupport) connection.sendRequest(lsp.CodeLensRefreshRequest.type).catch(warn);
      if (client?.inlayHint?.refreshSupport) connection.languages.inlayHint.refresh().catch(warn);
    },
  });

  documents.onDidOpen(({ document }) => workspace.opened(document).catch(warn));
  documents.onDidChangeContent(({ document }) => workspace.typed(document.uri));
  documents.onDidSave(({ document }) => workspace.saved(document.uri).catch(warn));
  documents.onDidClose(({ document: { uri } }) => {
    workspace.closed(uri);
    if (views.delete(uri)) void connection.sendDiagnostics({ uri, diagnostics: [] });
  });
  connection.onInitialized(() => {
    if (!client?.didChangeConfiguration?.dynamicRegistration) return;
    connection.client.register(lsp.DidChangeConfigurationNotification.type, { section: "kubedelta" }).catch(warn);
  });
  connection.onDidChangeConfiguration(({ settings }) => {
    sentSettings = fieldsOf(settings).kubedelta;
    workspace.settingsChanged().catch(warn);
  });
  connection.onExecuteCommand(async ({ command, arguments: [uri] = [] }) => {
    if (command === COMMANDS.stop) workspace.stop(uri);
    else await workspace.follow(uri, command === COMMANDS.pick ? "pick" : "command");
    return null;
  });
  process.on("exit", () => workspace.close());

  connection.onHover(({ textDocument, position }) => views.get(textDocument.uri)?.hover(position));
  connection.onCodeLens(({ textDocument }) => views.get(textDocument.uri)?.lenses());
  connection.onCodeAction(({ textDocument, range }) => views.get(textDocument.uri)?.fixes(range));
  connection.languages.inlayHint.on(({ textDocument, range }) => views.get(textDocument.uri)?.hints(range));
  connection.onRequest(SIDES, ({ uri }: { uri: string }) => views.get(uri)?.sides() ?? null);
}

function editorOf(params: lsp.InitializeParams): Omit<Editor, "settingsOf" | "draw"> {
  return {
    isTrusted: fieldsOf(params.initializationOptions).trusted === true,
    warn,
    async folders() {
      const canAsk = params.capabilities.workspace?.workspaceFolders;
      const folders = canAsk ? await connection.workspace.getWorkspaceFolders() : params.workspaceFolders;
      const uris = folders?.map(({ uri }) => uri) ?? [params.rootUri ?? ""];
      return uris.flatMap((uri) => pathOf(uri) ?? []);
    },
    async pick(targets) {
      const actions = targets.map(({ name }) => ({ title: name }));
      const picked = await connection.window.showInformationMessage("Diff this file as a part of", ...actions);
      return targets.find(({ name }) => name === picked?.title);
    },
  };
}

function draw(file: OpenFile, hasUnsavedEdits: boolean): void {
  const { uri, version } = file.document;
  const view = new FileView(file, hasUnsavedEdits);
  views.set(uri, view);
  // An editor moves the old diagnostics along with an edit, and sending them again would put them back.
  if (view.isCurrent) void connection.sendDiagnostics({ uri, version, diagnostics: view.diagnostics() });
  void connection.sendNotification(STATUS, view.status());
}

function warn(error: unknown): void {
  const message = label(`kubedelta: ${messageOf(error)}`);
  void connection.sendNotification(lsp.ShowMessageNotification.type, { type: lsp.MessageType.Warning, message });
}

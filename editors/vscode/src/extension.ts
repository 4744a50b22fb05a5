// The language server's client. It adds what the protocol lacks: a status bar, coloured lines and a side-by-side view.

import * as vscode from "vscode";
import { ExecuteCommandRequest, type LanguageClient } from "vscode-languageclient/node";
import { COMMANDS, SIDES, type SidesResult, STATUS, type Status } from "../../server/src/protocol.js";
import { createClient } from "./client.js";
import { DiffView, SCHEME, targetOf } from "./diff-view.js";
import { Marks } from "./marks.js";
import { StatusBar } from "./status-bar.js";

class Extension implements vscode.Disposable {
  readonly client: LanguageClient;
  readonly diffView = new DiffView((id) => this.#sidesOf(id));
  readonly #marks = new Marks();
  readonly #statusBar = new StatusBar();
  /** Of each open file, by its address. */
  readonly #statuses = new Map<string, Status>();
  /** The files whose diff is to be shown as soon as their target is known. */
  readonly #awaited = new Set<string>();

  constructor(server: string) {
    this.client = createClient(server, (command, uri) => this.run(command, uri));
    this.client.onNotification(STATUS, (status: Status) => this.#received(status));
  }

  /** Runs one of the server's commands, and shows the diff that it starts. */
  async run(command: string, uri: string): Promise<void> {
    if (command !== COMMANDS.stop) this.#awaited.add(uri);
    try {
      await this.#send(command, uri);
    } finally {
      this.#awaited.delete(uri);
    }
  }

  saved({ uri }: vscode.TextDocument): void {
    this.#resume(this.#statuses.get(uri.toString()));
  }

  closed({ uri }: vscode.TextDocument): void {
    const target = this.#statuses.get(uri.toString())?.target;
    this.#statuses.delete(uri.toString());
    if (target) this.diffView.refresh(target.id);
  }

  paint(): void {
    this.#marks.paint(this.#statuses);
    this.#statusBar.show(this.#statuses.get(this.fileOf(vscode.window.activeTextEditor?.document.uri) ?? ""));
  }

  /** The diff follows the source, if its tab is open. */
  activated(editor: vscode.TextEditor | undefined): void {
    this.paint();
    const status = this.#statuses.get(editor?.document.uri.toString() ?? "");
    if (status?.isFollowed) this.diffView.reveal(status);
  }

  /** The file that a document is, or is a side of. */
  fileOf(uri: vscode.Uri | undefined): string | undefined {
    return uri?.scheme === SCHEME ? this.#statusOfTarget(targetOf(uri))?.uri : uri?.toString();
  }

  dispose(): void {
    this.#marks.dispose();
    this.#statusBar.dispose();
  }

  #received(status: Status): void {
    // It may have crossed with the closing of its file.
    if (!vscode.workspace.textDocuments.some(({ uri }) => uri.toString() === status.uri)) return;
    const last = this.#statuses.get(status.uri);
    this.#statuses.set(status.uri, status);
    this.paint();
    for (const id of new Set([last?.target?.id, status.target?.id])) if (id) this.diffView.refresh(id);
    // A single click on another file closes a preview. While its diff is open, it is followed again on its return.
    if (!last) this.#resume(status);
    if (!status.isFollowed || status.tone === "busy") return;
    if (this.#awaited.delete(status.uri) || this.diffView.isOutdated(status)) this.diffView.open(status);
  }

  /** A diff that has stopped says that saving reads the cluster again. */
  #resume(status: Status | undefined): void {
    if (!status?.target || status.isFollowed || this.#awaited.has(status.uri)) return;
    if (this.diffView.isOpen(status.target.id)) void this.#send(COMMANDS.read, status.uri);
  }

  #send(command: string, uri: string): Promise<unknown> {
    return this.client.sendRequest(ExecuteCommandRequest.type, { command, arguments: [uri] });
  }

  #statusOfTarget(id: string): Status | undefined {
    return [...this.#statuses.values()].find(({ target }) => target?.id === id);
  }

  async #sidesOf(id: string): Promise<{ status: Status | undefined; sides: SidesResult }> {
    const status = this.#statusOfTarget(id);
    const sides = status ? await this.client.sendRequest<SidesResult>(SIDES, { uri: status.uri }) : null;
    return { status, sides };
  }
}

let extension: Extension | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const started = new Extension(context.asAbsolutePath("dist/server.js"));
  extension = started;
  // A button in an editor's title passes that editor's file, which need not be the active one.
  const command = (name: string, ofServer: string) =>
    vscode.commands.registerCommand(name, (given: unknown) => {
      const file = started.fileOf(given instanceof vscode.Uri ? given : window.activeTextEditor?.document.uri);
      if (file) return started.run(ofServer, file);
      void window.showErrorMessage("kubedelta: open a manifest first");
    });
  const { window, workspace } = vscode;
  context.subscriptions.push(
    started,
    command("kubedelta.diff", COMMANDS.read),
    command("kubedelta.choose", COMMANDS.pick),
    command("kubedelta.clear", COMMANDS.stop),
    workspace.registerTextDocumentContentProvider(SCHEME, started.diffView),
    workspace.onDidChangeTextDocument(({ document }) => started.diffView.keepInSight(document)),
    workspace.onDidSaveTextDocument((document) => started.saved(document)),
    workspace.onDidCloseTextDocument((document) => started.closed(document)),
    workspace.onDidGrantWorkspaceTrust(() => started.client.restart()),
    window.onDidChangeVisibleTextEditors(() => started.paint()),
    window.onDidChangeActiveTextEditor((editor) => started.activated(editor)),
  );
  await started.client.start();
}

export function deactivate(): Promise<void> | undefined {
  return extension?.client.stop();
}

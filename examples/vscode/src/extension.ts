import * as vscode from "vscode";
import { Marks } from "./marks.js";
import { Session, sourceName } from "./session.js";
import { SCHEME, SideDocuments } from "./sides.js";

const TYPING_PAUSE_MS = 250;

/** Follows each document from its first diff until it is closed or cleared. */
class Follower {
  readonly marks = new Marks();
  readonly sides = new SideDocuments();
  readonly #followed = new Map<vscode.TextDocument, { session: Session; pause?: NodeJS.Timeout }>();

  async showDiff(document: vscode.TextDocument): Promise<void> {
    const session = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: "kubedelta: reading the cluster" },
      () => this.#readCluster(document),
    );
    await this.sides.open(document, `${session.context} ↔ ${sourceName(document)} applied`);
  }

  async saved(document: vscode.TextDocument): Promise<void> {
    if (this.#followed.has(document)) await this.#readCluster(document);
  }

  typed(document: vscode.TextDocument): void {
    const followed = this.#followed.get(document);
    if (!followed) return;
    clearTimeout(followed.pause);
    followed.pause = setTimeout(() => showingErrors(this.#update(document, followed.session, true)), TYPING_PAUSE_MS);
  }

  forget(document: vscode.TextDocument): void {
    clearTimeout(this.#followed.get(document)?.pause);
    this.#followed.delete(document);
    this.marks.clear(document);
    this.sides.forget(document);
  }

  async #readCluster(document: vscode.TextDocument): Promise<Session> {
    const session = await Session.open(document);
    clearTimeout(this.#followed.get(document)?.pause);
    this.#followed.set(document, { session });
    await this.#update(document, session, false);
    return session;
  }

  async #update(document: vscode.TextDocument, session: Session, typing: boolean): Promise<void> {
    const { version } = document;
    const report = await session.diff(typing);
    const overtaken = document.version !== version || this.#followed.get(document)?.session !== session;
    if (overtaken) return;
    this.marks.show(document, report);
    this.sides.update(document, report);
  }
}

/** Shows a failure as a notification, since nobody awaits a command or an event. */
async function showingErrors(work: Promise<void>): Promise<void> {
  try {
    await work;
  } catch (error) {
    // A notification turns [label](target) into a link, and the message may quote a file.
    const message = (error instanceof Error ? error.message : String(error)).replaceAll("](", "] (");
    void vscode.window.showErrorMessage(`kubedelta: ${message}`);
  }
}

function activeDocument(): vscode.TextDocument {
  const document = vscode.window.activeTextEditor?.document;
  if (!document || document.uri.scheme === SCHEME) throw new Error("open a manifest first");
  return document;
}

export function activate(context: vscode.ExtensionContext): void {
  const follower = new Follower();
  const command = (name: string, run: (document: vscode.TextDocument) => Promise<void> | void) => {
    const onActiveDocument = async () => run(activeDocument());
    return vscode.commands.registerCommand(name, () => showingErrors(onActiveDocument()));
  };
  context.subscriptions.push(
    follower.marks,
    command("kubedelta.diff", (document) => follower.showDiff(document)),
    command("kubedelta.clear", (document) => follower.forget(document)),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, follower.sides),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0) follower.typed(document);
    }),
    vscode.workspace.onDidSaveTextDocument((document) => showingErrors(follower.saved(document))),
    vscode.workspace.onDidCloseTextDocument((document) => follower.forget(document)),
    vscode.window.onDidChangeVisibleTextEditors(() => follower.marks.paint()),
  );
}

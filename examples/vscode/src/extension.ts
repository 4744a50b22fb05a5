import * as vscode from "vscode";
import { Follower } from "./follower.js";
import { DiffView, manifestOf, SCHEME } from "./view/diff-view.js";
import { Marks } from "./view/marks.js";
import { Status } from "./view/status.js";

/** The manifests that are followed, each from its first diff until it is cleared, and the views of them. */
class Extension implements vscode.Disposable {
  readonly diffView = new DiffView();
  readonly #marks = new Marks();
  readonly #status = new Status();
  /** A file that is closed and opened again is a new document, so these go by address. */
  readonly #followers = new Map<string, Follower>();

  async diff(uri: vscode.Uri): Promise<void> {
    const document = await vscode.workspace.openTextDocument(uri);
    const follower = this.#followerOf(uri) ?? new Follower(uri, (changed) => this.#draw(changed));
    this.#followers.set(uri.toString(), follower);
    await follower.read(document);
    if (this.#followerOf(uri) === follower) await this.diffView.open(uri);
  }

  clear(uri: vscode.Uri): void {
    const follower = this.#followerOf(uri);
    this.#followers.delete(uri.toString());
    follower?.stop("the marks were cleared");
  }

  typed({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    const follower = this.#followerOf(document.uri);
    if (!follower || contentChanges.length === 0) return;
    follower.typed(document);
    this.showStatus();
  }

  async saved(document: vscode.TextDocument): Promise<void> {
    await this.#followerOf(document.uri)?.read(document);
  }

  /** A single click on another file closes a preview. While its diff is open, it is followed again on its return. */
  closed({ uri }: vscode.TextDocument): void {
    this.#followerOf(uri)?.stop("the manifest is closed, and the diff goes on when it is opened again");
    if (!this.diffView.isOpen(uri)) this.#followers.delete(uri.toString());
  }

  editorsChanged(): void {
    for (const { document } of vscode.window.visibleTextEditors) {
      const follower = this.#followerOf(document.uri);
      if (follower?.state.phase !== "stopped") continue;
      if (this.diffView.isOpen(document.uri)) void follower.read(document);
      else this.clear(document.uri);
    }
    this.#marks.paint();
  }

  settingsChanged(event: vscode.ConfigurationChangeEvent): void {
    for (const follower of this.#followers.values()) {
      if (event.affectsConfiguration("kubedelta", follower.uri)) follower.markStale("the settings have changed");
    }
  }

  showStatus(): void {
    const uri = activeManifest();
    const follower = uri && this.#followerOf(uri);
    if (follower) this.#status.show(follower.state, follower.isBehind);
    else this.#status.hide();
  }

  dispose(): void {
    for (const { uri } of this.#followers.values()) this.clear(uri);
    this.#marks.dispose();
    this.#status.dispose();
  }

  #followerOf(uri: vscode.Uri): Follower | undefined {
    return this.#followers.get(uri.toString());
  }

  #draw({ uri, source, state }: Follower): void {
    this.#marks.show(uri, source, state);
    this.diffView.show(uri, state);
    this.showStatus();
  }
}

function activeManifest(): vscode.Uri | undefined {
  const uri = vscode.window.activeTextEditor?.document.uri;
  return uri && manifestOf(uri);
}

/** A button in an editor's title passes that editor's file, which need not be the active one. */
function command(name: string, run: (manifest: vscode.Uri) => Promise<void> | void): vscode.Disposable {
  return vscode.commands.registerCommand(name, (given: unknown) => {
    const manifest = given instanceof vscode.Uri ? manifestOf(given) : activeManifest();
    if (manifest) return run(manifest);
    void vscode.window.showErrorMessage("kubedelta: open a manifest first");
  });
}

export function activate(context: vscode.ExtensionContext): void {
  const extension = new Extension();
  const { window, workspace } = vscode;
  context.subscriptions.push(
    extension,
    command("kubedelta.diff", (manifest) => extension.diff(manifest)),
    command("kubedelta.clear", (manifest) => extension.clear(manifest)),
    workspace.registerTextDocumentContentProvider(SCHEME, extension.diffView),
    workspace.onDidChangeTextDocument((event) => extension.typed(event)),
    workspace.onDidSaveTextDocument((document) => extension.saved(document)),
    workspace.onDidCloseTextDocument((document) => extension.closed(document)),
    // A change of language closes and opens a document, and leaves its editor as it is.
    workspace.onDidOpenTextDocument(() => extension.editorsChanged()),
    workspace.onDidChangeConfiguration((event) => extension.settingsChanged(event)),
    window.onDidChangeVisibleTextEditors(() => extension.editorsChanged()),
    window.onDidChangeActiveTextEditor(() => extension.showStatus()),
  );
}

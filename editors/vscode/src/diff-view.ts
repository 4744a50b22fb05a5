// The tab with the live objects and the result of the deploy side by side. Each target has one.

import * as vscode from "vscode";
import type { SidesResult, Status } from "../../server/src/protocol.js";

export const SCHEME = "kubedelta";

const SIDES = ["before", "after"] as const;
const MAX_MESSAGE_LINES = 20;
const CLOSED = "# Changes unknown: the manifest is closed.\n# The diff goes on when it is opened again.\n";
const STOPPED = "# Changes unknown: this diff has stopped.\n# Save the file to read the cluster again.\n";

/** A tab keeps its title for as long as its documents are the same, so the context is a part of their addresses. */
function sideUri(target: string, context: string | null, side: string): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${side}.yaml`, query: target, fragment: context ?? "" });
}

export function targetOf(side: vscode.Uri): string {
  return side.query;
}

export class DiffView implements vscode.TextDocumentContentProvider {
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.#changed.event;
  /** Tabs are opened and closed one at a time. */
  #moves: Promise<void> = Promise.resolve();

  constructor(private readonly read: (target: string) => Promise<{ status: Status | undefined; sides: SidesResult }>) {}

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const { status, sides } = await this.read(targetOf(uri));
    const side = uri.path === "/before.yaml" ? "before" : "after";
    // The tab of another context may still be open, or be opened again.
    if (sides && (status?.tone === "busy" || (status?.context ?? "") === uri.fragment)) return sides[side];
    if (side === "before") return "";
    return status ? STOPPED : CLOSED;
  }

  refresh(target: string): void {
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === SCHEME && targetOf(uri) === target) this.#changed.fire(uri);
    }
  }

  /** A side that shrinks to a message would stay scrolled past it, and look blank. */
  keepInSight(document: vscode.TextDocument): void {
    if (document.uri.scheme !== SCHEME || document.lineCount > MAX_MESSAGE_LINES) return;
    for (const editor of vscode.window.visibleTextEditors) {
      if (editor.document === document) editor.revealRange(new vscode.Range(0, 0, 0, 0));
    }
  }

  isOpen(target: string): boolean {
    return tabsOf(target).length > 0;
  }

  /** Its tab has the title of another context. */
  isOutdated({ target, context }: Status): boolean {
    return tabsOf(target?.id).some(({ uri }) => uri.fragment !== (context ?? ""));
  }

  /** Brings its tab to the front, unless that would cover the file itself. */
  reveal(status: Status): void {
    if (tabsOf(status.target?.id).some(({ tab }) => !tab.isActive && !tab.group.isActive)) this.open(status);
  }

  /** Shows the tab, in the place of any that is for another context. */
  open(status: Status): void {
    const open = () => this.#open(status);
    this.#moves = this.#moves.then(open, open);
  }

  async #open({ target, context }: Status): Promise<void> {
    if (!target) return;
    const title = `${context ?? "no context"} ↔ ${target.name} applied`;
    // Naming another column by its number would make it the active one, and the next save would miss the manifest.
    const isInActiveGroup = tabsOf(target.id).some(({ tab }) => tab.group.isActive);
    const viewColumn = isInActiveGroup ? vscode.ViewColumn.Active : vscode.ViewColumn.Beside;
    const uris = SIDES.map((side) => sideUri(target.id, context, side));
    await vscode.commands.executeCommand("vscode.diff", ...uris, title, {
      viewColumn,
      preserveFocus: true,
      preview: false,
    });
    const outdated = tabsOf(target.id).filter(({ uri }) => uri.fragment !== (context ?? ""));
    const tabs = outdated.map(({ tab }) => tab);
    if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, true);
  }
}

function tabsOf(target: string | undefined): { tab: vscode.Tab; uri: vscode.Uri }[] {
  const found = [];
  for (const tab of vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs)) {
    if (!(tab.input instanceof vscode.TabInputTextDiff)) continue;
    const uri = tab.input.modified;
    if (uri.scheme === SCHEME && targetOf(uri) === target) found.push({ tab, uri });
  }
  return found;
}

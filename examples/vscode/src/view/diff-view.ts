// The tab with the live objects and the result of the apply side by side.

import * as path from "node:path";
import * as vscode from "vscode";
import type { State } from "../state.js";
import { type Side, type Sides, sidesOf, unknown } from "./sides.js";

export const SCHEME = "kubedelta";

const SIDES = ["before", "after"] as const;

/** A tab keeps its title for as long as its documents are the same, so the context is a part of their addresses. */
function sideUri(manifest: vscode.Uri, context: string | undefined, side: Side): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${side}.yaml`, query: manifest.toString(), fragment: context });
}

/** The manifest that a document is, or is a side of. */
export function manifestOf(uri: vscode.Uri): vscode.Uri {
  return uri.scheme === SCHEME ? vscode.Uri.parse(uri.query) : uri;
}

export class DiffView implements vscode.TextDocumentContentProvider {
  readonly #shown = new Map<string, { context: string | undefined; sides: Sides }>();
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.#changed.event;
  /** Tabs are opened and closed one at a time. */
  #moves: Promise<void> = Promise.resolve();

  provideTextDocumentContent(uri: vscode.Uri): string {
    const shown = this.#shown.get(uri.query);
    // The tab of another context may still be open, or be opened again.
    const isFollowed = shown && (shown.context ?? "") === uri.fragment;
    const sides = isFollowed ? shown.sides : unknown("this diff has stopped");
    return uri.path === "/before.yaml" ? sides.before : sides.after;
  }

  show(manifest: vscode.Uri, state: State): void {
    const key = manifest.toString();
    const last = this.#shown.get(key);
    const isSameContext = last?.context === state.context;
    this.#shown.set(key, { context: state.context, sides: sidesOf(state, isSameContext ? last?.sides : undefined) });
    for (const context of new Set([last?.context, state.context])) {
      for (const side of SIDES) this.#changed.fire(sideUri(manifest, context, side));
    }
    if (!isSameContext && this.isOpen(manifest)) void this.open(manifest);
  }

  isOpen(manifest: vscode.Uri): boolean {
    return tabsOf(manifest).length > 0;
  }

  /** Shows the tab, in the place of any that is for another context. */
  open(manifest: vscode.Uri): Promise<void> {
    const open = () => this.#open(manifest);
    this.#moves = this.#moves.then(open, open);
    return this.#moves;
  }

  async #open(manifest: vscode.Uri): Promise<void> {
    const context = this.#shown.get(manifest.toString())?.context;
    const title = `${context ?? "no context"} ↔ ${path.posix.basename(manifest.path)} applied`;
    // Naming another column by its number would make it the active one, and the next save would miss the manifest.
    const isInActiveGroup = tabsOf(manifest).some(({ tab }) => tab.group.isActive);
    const viewColumn = isInActiveGroup ? vscode.ViewColumn.Active : vscode.ViewColumn.Beside;
    const uris = SIDES.map((side) => sideUri(manifest, context, side));
    await vscode.commands.executeCommand("vscode.diff", ...uris, title, {
      viewColumn,
      preserveFocus: true,
      preview: false,
    });
    const outdated = tabsOf(manifest).filter(({ uri }) => uri.fragment !== (context ?? ""));
    if (outdated.length > 0)
      await vscode.window.tabGroups.close(
        outdated.map(({ tab }) => tab),
        true,
      );
  }
}

function tabsOf(manifest: vscode.Uri): { tab: vscode.Tab; uri: vscode.Uri }[] {
  const found = [];
  for (const tab of vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs)) {
    if (!(tab.input instanceof vscode.TabInputTextDiff)) continue;
    const uri = tab.input.modified;
    if (uri.scheme === SCHEME && uri.query === manifest.toString()) found.push({ tab, uri });
  }
  return found;
}

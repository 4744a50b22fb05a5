// The two read-only documents of the diff view.

import { type Report, sides } from "kubedelta";
import * as vscode from "vscode";

export const SCHEME = "kubedelta";

const SIDES = ["before", "after"] as const;

export class SideDocuments implements vscode.TextDocumentContentProvider {
  readonly #texts = new Map<string, string>();
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.#changed.event;

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.#texts.get(uri.toString()) ?? '# Run "kubedelta: Diff Against the Cluster" on the manifest.\n';
  }

  update(document: vscode.TextDocument, report: Report): void {
    for (const side of SIDES) {
      const uri = sideUri(document, side);
      this.#texts.set(uri.toString(), sideText(report, side));
      this.#changed.fire(uri);
    }
  }

  forget(document: vscode.TextDocument): void {
    for (const side of SIDES) this.#texts.delete(sideUri(document, side).toString());
  }

  async open(document: vscode.TextDocument, title: string): Promise<void> {
    const options = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    await vscode.commands.executeCommand(
      "vscode.diff",
      ...SIDES.map((side) => sideUri(document, side)),
      title,
      options,
    );
  }
}

function sideUri(document: vscode.TextDocument, side: string): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${side}.yaml`, query: document.uri.toString() });
}

function sideText({ ok, resources }: Report, side: (typeof SIDES)[number]): string {
  const texts = resources.filter(({ status }) => status !== "error").map((resource) => sides(resource)[side]);
  // On one side only, so that a failure never looks like "no changes".
  const warning = !ok && side === "after" ? "# There are errors, so this may be incomplete. See Problems.\n" : "";
  return warning + texts.filter(Boolean).join("---\n");
}

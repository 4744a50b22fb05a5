import * as vscode from "vscode";
import type { Status, Tone } from "../../server/src/protocol.js";

const LOOKS: Record<Tone, { icon: string; background?: string }> = {
  busy: { icon: "sync~spin" },
  error: { icon: "error", background: "statusBarItem.errorBackground" },
  stale: { icon: "history", background: "statusBarItem.warningBackground" },
  changed: { icon: "diff" },
  clean: { icon: "check" },
  info: { icon: "info" },
};

export class StatusBar implements vscode.Disposable {
  readonly #item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);

  constructor() {
    this.#item.name = "kubedelta";
    this.#item.command = "kubedelta.diff";
  }

  /** Only a diff against the cluster has a status. */
  show(status: Status | undefined): void {
    if (!status?.isFollowed) {
      this.#item.hide();
      return;
    }
    const { icon, background } = LOOKS[status.tone];
    this.#item.text = `$(${icon}) ${status.text}`;
    this.#item.accessibilityInformation = { label: `kubedelta: ${status.text}` };
    this.#item.backgroundColor = background ? new vscode.ThemeColor(background) : undefined;
    this.#item.tooltip = new vscode.MarkdownString(`${status.tooltip}\n\nClick to read the cluster again.`);
    this.#item.show();
  }

  dispose(): void {
    this.#item.dispose();
  }
}

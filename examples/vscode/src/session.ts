import { Differ, type NamedText, type Report } from "kubedelta";
import * as vscode from "vscode";
import { Cluster } from "./cluster.js";

/** A document's settings and its view of the cluster, from one command or save until the next. */
export class Session {
  private constructor(
    private readonly document: vscode.TextDocument,
    private readonly cluster: Cluster,
    private readonly differ: Differ,
    private readonly serverDryRun: boolean,
  ) {}

  static async open(document: vscode.TextDocument): Promise<Session> {
    const settings = vscode.workspace.getConfiguration("kubedelta", document.uri);
    const cluster = new Cluster(settings.get("kubeconfig"), settings.get("context"));
    const config = await Promise.all(settings.get<string[]>("config", []).map((path) => readConfig(document, path)));
    const differ = new Differ({ config, objects: true });
    return new Session(document, cluster, differ, settings.get("serverDryRun", false));
  }

  get context(): string {
    return this.cluster.context;
  }

  /** While the user types, the prediction is offline: a dry run for each keystroke would load the server. */
  diff(typing: boolean): Promise<Report> {
    return this.differ.diffCluster({
      desired: { source: sourceName(this.document), text: this.document.getText() },
      defaultNamespace: this.cluster.namespace,
      send: (request) => this.cluster.send(request),
      serverDryRun: this.serverDryRun && !typing,
    });
  }
}

export function sourceName(document: vscode.TextDocument): string {
  return vscode.workspace.asRelativePath(document.uri);
}

async function readConfig(document: vscode.TextDocument, path: string): Promise<NamedText> {
  const folder = vscode.workspace.getWorkspaceFolder(document.uri)?.uri ?? vscode.Uri.joinPath(document.uri, "..");
  return { source: path, text: await vscode.workspace.fs.readFile(vscode.Uri.joinPath(folder, path)) };
}

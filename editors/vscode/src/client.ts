import { parse } from "jsonc-parser";
import * as vscode from "vscode";
import { LanguageClient, ShowMessageRequest, TransportKind } from "vscode-languageclient/node";
import type { InitializationOptions } from "../../server/src/protocol.js";

/** `run` takes the server's commands, which its lenses have. */
export function createClient(server: string, run: (command: string, uri: string) => Promise<void>): LanguageClient {
  const client = new LanguageClient(
    "kubedelta",
    { module: server, transport: TransportKind.ipc },
    {
      // A manifest may be JSON, and an overlay may be built from a file of any type.
      documentSelector: [{ scheme: "file" }, { scheme: "untitled" }],
      initializationOptions: (): InitializationOptions => ({ trusted: vscode.workspace.isTrusted }),
      middleware: {
        executeCommand: (command, [uri]) => run(command, uri),
        // The notes are drawn as decorations, since VS Code cuts an inlay hint short.
        provideInlayHints: () => [],
        workspace: { configuration: ({ items }) => Promise.all(items.map(({ scopeUri }) => settingsOf(scopeUri))) },
      },
    },
  );
  // A notification has room for only a few buttons.
  client.onRequest(ShowMessageRequest.type, async ({ message, actions = [] }) => {
    const items = actions.map((action) => ({ label: action.title, action }));
    return (await vscode.window.showQuickPick(items, { title: message }))?.action ?? null;
  });
  return client;
}

async function settingsOf(address: string | undefined): Promise<object> {
  const uri = address ? vscode.Uri.parse(address) : undefined;
  const settings = vscode.workspace.getConfiguration(undefined, uri).get<object>("kubedelta");
  return { ...settings, ignoresWorkspaceKubeconfig: await namesKubeconfig(uri) };
}

/** VS Code drops a machine's setting from a workspace before an extension can see it, so the files are read. */
async function namesKubeconfig(file: vscode.Uri | undefined): Promise<boolean> {
  const { workspaceFile, workspaceFolders, fs } = vscode.workspace;
  const read = async (uri: vscode.Uri | undefined) => {
    try {
      return uri && parse(new TextDecoder().decode(await fs.readFile(uri)));
    } catch {
      return undefined;
    }
  };
  const folder = (file && vscode.workspace.getWorkspaceFolder(file)) ?? workspaceFolders?.[0];
  const ofFolder = await read(folder && vscode.Uri.joinPath(folder.uri, ".vscode", "settings.json"));
  const ofWorkspace = (await read(workspaceFile))?.settings;
  return [ofFolder, ofWorkspace].some(
    (settings) => settings?.["kubedelta.kubeconfig"] || settings?.kubedelta?.kubeconfig,
  );
}

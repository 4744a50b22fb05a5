import { homedir } from "node:os";
import * as path from "node:path";
import type { NamedText } from "kubedelta";
import * as vscode from "vscode";
import { whyUnreadable } from "./errors.js";

const DEFAULT_TIMEOUT_SECONDS = 15;

/** The settings for one manifest, with absolute paths. */
export interface Settings {
  kubeconfigs: string[];
  /** It is empty for the current one. */
  context: string;
  serverDryRun: boolean;
  configFiles: string[];
  timeoutSeconds: number;
}

export function readSettings(manifest: vscode.Uri): Settings {
  const settings = vscode.workspace.getConfiguration("kubedelta", manifest);
  const workspace = vscode.workspace.getWorkspaceFolder(manifest) ?? vscode.workspace.workspaceFolders?.[0];
  const folder = workspace?.uri.fsPath ?? path.dirname(manifest.fsPath);
  const absolute = (written: string) => path.resolve(folder, expanded(written, folder));

  const kubeconfig = String(settings.get("kubeconfig") || process.env.KUBECONFIG || "~/.kube/config");
  // The editor only warns of a setting of the wrong type, such as one file where a list belongs.
  const configFiles = [settings.get<string[]>("config") ?? []].flat().filter(Boolean).map(String);
  const timeout = Number(settings.get("timeout"));
  return {
    kubeconfigs: kubeconfig.split(path.delimiter).filter(Boolean).map(absolute),
    context: String(settings.get("context") ?? ""),
    serverDryRun: settings.get("serverDryRun") === true,
    configFiles: configFiles.map(absolute),
    timeoutSeconds: timeout >= 1 ? Math.round(timeout) : DEFAULT_TIMEOUT_SECONDS,
  };
}

/** VS Code leaves it to each extension to expand these. */
function expanded(written: string, folder: string): string {
  return written
    .trim()
    .replace(/^(~|\$\{userHome\})(?=$|[\\/])/, homedir)
    .replace(/^\$\{workspaceFolder\}/, () => folder);
}

export async function readConfigFile(file: string): Promise<NamedText> {
  try {
    const uri = vscode.Uri.file(file);
    return { source: vscode.workspace.asRelativePath(uri), text: await vscode.workspace.fs.readFile(uri) };
  } catch (error) {
    throw new Error(`${file}, which kubedelta.config names, cannot be read: ${whyUnreadable(error)}`);
  }
}

// A report that the command, a program or this page saved as JSON.

import type { Report } from "kubedelta";
import { fromJson } from "kubedelta/element";
import type { Notice } from "./notices.js";

/** No Kubernetes object has `formatVersion` at its root. */
export async function isSavedReport(file: File): Promise<boolean> {
  try {
    const text = await file.text();
    return text.includes('"formatVersion"') && "formatVersion" in JSON.parse(text);
  } catch {
    return false;
  }
}

export async function readSavedReport(file: File): Promise<{ report?: Report; notice: Notice }> {
  // The page compares again after any notice's action.
  const action = { label: "Close the report", run: () => {} };
  try {
    const text = `This is the saved report ${file.name}. The texts and settings have no part in it.`;
    return { report: fromJson(await file.text()), notice: { tone: "info", text, action } };
  } catch (error) {
    return { notice: { tone: "error", text: `${file.name}: ${(error as Error).message}`, action } };
  }
}

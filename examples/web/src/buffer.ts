// One text: a file that was opened, or what was typed into a pane.

import { undoDepth } from "@codemirror/commands";
import type { EditorState, Text } from "@codemirror/state";
import { newState } from "./editor.js";
import type { Pane } from "./panes.js";

/** A folder that was opened, and the pane that was showing then. Two revisions of it may go to two panes. */
export interface Folder {
  name: string;
  givenTo: Pane;
}

export class Buffer {
  readonly pane: Pane;
  /** It is empty for what was typed or pasted. */
  readonly fileName: string;
  readonly folder: Folder | undefined;
  /** It tells apart the files of one name in a pane, counting from 1. */
  copy = 1;
  state: EditorState;

  constructor(pane: Pane, fileName: string, text: string, folder?: Folder) {
    this.pane = pane;
    this.fileName = fileName;
    this.folder = folder;
    this.state = newState(pane, text);
  }

  get label(): string {
    return this.copy > 1 ? `${this.fileName} (${this.copy})` : this.fileName;
  }

  /** Its name in the report, by which a range leads back to it. */
  get source(): string {
    return this.fileName ? `${this.pane}/${this.label}` : this.pane;
  }

  get text(): Text {
    return this.state.doc;
  }

  get isEdited(): boolean {
    return undoDepth(this.state) > 0;
  }

  get isBlank(): boolean {
    return isBlank(this.text);
  }
}

export function isBlank(text: Text): boolean {
  for (const line of text.iterLines()) if (line.trim()) return false;
  return true;
}

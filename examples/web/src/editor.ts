// How CodeMirror is set up.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { yaml } from "@codemirror/legacy-modes/mode/yaml";
import { lintGutter, lintKeymap } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Position, Range } from "kubedelta";
import { type Pane, PLACEHOLDERS } from "./panes.js";

const colours = HighlightStyle.define([
  { tag: tags.atom, color: "var(--blue)" },
  { tag: tags.string, color: "var(--green)" },
  { tag: [tags.number, tags.keyword], color: "var(--amber)" },
  { tag: [tags.comment, tags.meta], color: "var(--faint)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "1px solid var(--blue)", outlineOffset: "-1px" },
  ".cm-scroller": { font: "var(--mono)" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-content:has(.cm-placeholder)": { flexShrink: 1 },
  ".cm-placeholder": { color: "var(--faint)", whiteSpace: "pre-wrap" },
  ".cm-lineNumbers .cm-gutterElement": { paddingRight: "8px" },
  ".cm-gutters": { color: "var(--faint)", background: "var(--card)", border: "none" },
  ".cm-panels, .cm-tooltip": { color: "var(--text)", background: "var(--page)", borderColor: "var(--line)" },
  ".cm-button, .cm-textfield": { color: "var(--text)", background: "var(--card)" },
  ".cm-tooltip-lint": { maxWidth: "40em" },
  ".cm-lintRange-hint": { backgroundImage: "none", backgroundColor: "var(--highlight)" },
});

// The stream mode colours only what is in view, where a full parser would go through megabytes after each key.
const SHARED = [
  lintGutter({ markerFilter: (marks) => marks.filter(({ severity }) => severity !== "hint") }),
  lineNumbers(),
  history(),
  keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
  StreamLanguage.define(yaml),
  syntaxHighlighting(colours),
  theme,
];

export function newState(pane: Pane, text: string): EditorState {
  const label = EditorView.contentAttributes.of({ "aria-label": pane, tabindex: "0" });
  return EditorState.create({ doc: text, extensions: [SHARED, label, placeholder(PLACEHOLDERS[pane])] });
}

/** A range's offsets. They stay inside a text that has been edited since. */
export function offsetsOf({ start, end }: Range, text: Text): { from: number; to: number } {
  const offset = (position: Position) => {
    if (position.line > text.lines) return text.length;
    const line = text.line(position.line);
    return Math.min(line.from + position.column - 1, line.to);
  };
  const from = offset(start);
  // A range of whole lines ends with a line break, which typing over it should leave.
  const to = offset(end) - (end.column === 1 && end.line <= text.lines ? 1 : 0);
  return { from, to: Math.max(from, to) };
}

// Quick fixes, from a diagnostic's own data.

import * as lsp from "vscode-languageserver";
import { diagnosticOf } from "./diagnostics.js";
import type { Problem } from "./marks.js";

/** There is a fix only where the misspelt word itself is on the line. A template's action may have made it. */
export function fixesFor(problem: Problem, uri: string, lines: string[]): lsp.CodeAction[] {
  const { suggestion, range } = problem;
  const pattern = misspelling(problem);
  if (!suggestion || !range || !pattern) return [];
  const line = range.start.line - 1;
  const from = range.start.column - 1;
  const [, before, word] = pattern.exec(lines[line]?.slice(from) ?? "") ?? [];
  if (before === undefined || word === undefined) return [];
  const start = from + before.length;
  const edit = lsp.TextEdit.replace(lsp.Range.create(line, start, line, start + word.length), suggestion);
  return [
    {
      title: `Change ${word} to ${suggestion}`,
      kind: lsp.CodeActionKind.QuickFix,
      diagnostics: [diagnosticOf(problem, lines)],
      isPreferred: true,
      edit: { changes: { [uri]: [edit] } },
    },
  ];
}

/** It matches from the start of the range, and captures what is before the word, and the word. */
function misspelling({ code, pointer = "" }: Problem): RegExp | undefined {
  if (code === "unserved-kind") return /^(["']?kind["']?: *["']?)(\w+)/;
  const field = pointer.slice(pointer.lastIndexOf("/") + 1);
  if (code === "unknown-field" && /^[\w-]+$/.test(field)) return new RegExp(`^(|.*?[\\s{,"'])(${field})["']?:`);
  return undefined;
}

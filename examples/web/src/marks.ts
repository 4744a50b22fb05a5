// What a result marks in the editor.

import type { Diagnostic as Mark } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import type { Range } from "kubedelta";
import type { Result } from "./comparer.js";
import { offsetsOf } from "./editor.js";

export interface Finding {
  range: Range;
  /** A change is a `hint`. */
  severity: Mark["severity"];
  message: string;
}

export function findingsOf({ report, problem }: Result): Finding[] {
  const findings: Finding[] = [];
  if (problem?.range) findings.push({ range: problem.range, severity: "error", message: problem.message });
  for (const { diagnostics } of report ? [report, ...report.resources] : []) {
    for (const { range, severity, message } of diagnostics) {
      if (range && severity !== "info") findings.push({ range, severity, message });
    }
  }
  for (const { changes } of report?.resources ?? []) {
    for (const { range, op, path } of changes) {
      if (range) findings.push({ range, severity: "hint", message: `${path} ${WHAT_HAPPENS[op]}` });
    }
  }
  return findings;
}

const WHAT_HAPPENS = { add: "is added", remove: "is removed", replace: "changes", move: "moves" };

/** Only a range's first line is marked, since a whole object's would hide those within it. */
export function marksOf(findings: readonly Finding[], text: Text): Mark[] {
  return findings.map(({ range, severity, message }) => {
    const { from, to } = offsetsOf(range, text);
    return { from, to: Math.min(to, text.lineAt(from).to), severity, message };
  });
}

import type { Diagnostic, Report } from "kubedelta";

/** The help of a rule that misses by a slip, and not because it is meant for another resource. */
const SUGGESTS_A_FIX = /^(Did you mean|With (group|kind|version):)/;

/** Rules are written for a whole application, and a file is a part of it. So most rules match nothing in the file. */
export function withoutIdleRules(report: Report): Report {
  const isIdleRule = ({ code, help = "" }: Diagnostic) => code === "rule-unmatched" && !SUGGESTS_A_FIX.test(help);
  return { ...report, diagnostics: report.diagnostics.filter((diagnostic) => !isIdleRule(diagnostic)) };
}

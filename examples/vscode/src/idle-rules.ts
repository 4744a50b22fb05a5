import type { Diagnostic, Report } from "kubedelta";

/**
 * Rules are written for a whole application, and a file is a part of it. So most rules match nothing in the file, and only
 * one with a likely typo is shown.
 */
export function withoutIdleRules(report: Report): Report {
  const isIdleRule = ({ code, suggestion }: Diagnostic) => code === "rule-unmatched" && suggestion === undefined;
  return { ...report, diagnostics: report.diagnostics.filter((diagnostic) => !isIdleRule(diagnostic)) };
}

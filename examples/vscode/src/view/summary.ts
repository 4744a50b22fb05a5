import { type Report, render } from "kubedelta";
import type { Known } from "../state.js";

/** The verdict and the plan, in the core's words. */
export function summarize(report: Report): Known["summary"] {
  const [firstLine = "", ...plan] = render(withoutObjects(report), "summary").trimEnd().split("\n");
  // A remark in brackets may follow the verdict.
  const [verdict = "", ...remarks] = firstLine.split("  ");
  return { verdict, plan: [...remarks, ...plan] };
}

/** The objects are most of a report's size, and only the two sides need them. */
export function withoutObjects(report: Report): Report {
  return { ...report, resources: report.resources.map(({ live, predicted, toApply, ...rest }) => rest) };
}

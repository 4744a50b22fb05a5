import type { Report } from "./report.js";
import { type Block, overview } from "./view.js";

/** The rendering `summary` as data. No text in it holds an invisible character, but none is escaped as markup. */
export interface Summary {
  /** The verdict and its counts on one line. */
  verdict: string;
  /** Nothing changes, and the verdict has no caveat. */
  isClean: boolean;
  /** What qualifies the verdict, and what the predictions rest on. */
  remarks: string[];
  /** The errors that belong to no resource. */
  errors: string[];
  /** The most dangerous is the first. */
  plan: PlanItem[];
}

/** What happens to one resource. */
export interface PlanItem {
  /** Such as `modified` or `refused`. */
  outcome: string;
  /** Such as `Deployment.apps shop/web`. */
  name: string;
  /** Its effects and caveats: `restarts; image: app 1.4 → 1.5`. */
  findings: string;
  errors: string[];
}

/** The verdict and the plan, for a UI that lays them out itself. */
export function summarize(report: Report): Summary {
  const { verdict, isClean, basis, errors, cards } = overview(report, { verbose: false, optionLabels: {} });
  const plan = cards.filter(({ isInPlan }) => isInPlan);
  return {
    verdict: verdict.text,
    isClean,
    remarks: [verdict.remarks, basis?.text ?? "", basis?.remarks ?? ""].filter(Boolean),
    errors: errors.map(messageOf),
    plan: plan.map(({ outcome, title, findings, errors }) => ({
      outcome,
      name: title.text,
      findings,
      errors: errors.map(messageOf),
    })),
  };
}

function messageOf({ notice }: Block): string {
  return notice?.message.join(" ") ?? "";
}

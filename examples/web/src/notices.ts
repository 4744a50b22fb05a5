// What the page itself has to say, above the report.

import type { Range } from "kubedelta";
import type { Result } from "./comparer.js";
import { byId, element } from "./dom.js";
import { control, OPTION_LABELS } from "./settings.js";
import type { Problem } from "./worker/problem.js";
import type { Workspace } from "./workspace.js";

export interface Notice {
  tone: "plain" | "info" | "warning" | "error";
  text: string;
  action?: { label: string; run(): void };
}

export function noticesOf(result: Result, workspace: Workspace, select: (range: Range) => void): Notice[] {
  const notices: Notice[] = [];
  if (result.problem) notices.push(problemNotice(result.problem, result, select));
  if (!workspace.isFilled("Manifests")) {
    return [...notices, { tone: "plain", text: "Paste or drop manifests to begin, or pick a sample." }];
  }
  if (!workspace.isFilled("Live") && !workspace.isFilled("Previous")) {
    const text = "With nothing in Live or Previous to compare with, every resource counts as created.";
    notices.push({ tone: "info", text });
  }
  if (workspace.isDryRunStale) {
    const text = "The manifests have changed since the dry run, so it is left out and the result is predicted offline.";
    notices.push({ tone: "warning", text, action: { label: "Use it anyway", run: () => workspace.trustDryRun() } });
  }
  if (result.likelyNamespace) {
    const { name, matches } = result.likelyNamespace;
    const some =
      matches === 1 ? "A manifest that names no namespace has" : `${matches} manifests that name no namespace have`;
    const run = () => {
      control("namespace").value = name;
    };
    const text = `${some} a match in the namespace ${name}.`;
    notices.push({ tone: "warning", text, action: { label: `Use ${name}`, run } });
  }
  return notices;
}

function problemNotice(
  { message, options, range }: Problem,
  { report }: Result,
  select: (range: Range) => void,
): Notice {
  if (!range) {
    let text = message;
    for (const option of options) text = text.replaceAll(`\`${option}\``, OPTION_LABELS[option] ?? option);
    return { tone: "error", text: report ? `${text}. ${USING_OLD_RULES}` : text };
  }
  const text = `${range.source}, line ${range.start.line}: ${message}${message.endsWith(".") ? "" : "."}`;
  const action = { label: `Go to line ${range.start.line}`, run: () => select(range) };
  return { tone: "error", text: report ? `${text} ${USING_OLD_RULES}` : text, action };
}

const USING_OLD_RULES = "Until it is mended, the result has the last rules that worked, if any.";

let shown = "";

/** `afterAction` is called when the user has done what a notice offers. */
export function showNotices(notices: readonly Notice[], afterAction: () => void): void {
  // Drawing the same again would have a screen reader repeat it.
  const said = JSON.stringify(notices);
  if (said === shown) return;
  shown = said;
  const view = ({ tone, text, action }: Notice) => {
    const onclick = () => {
      action?.run();
      afterAction();
    };
    const button = action && element("button", { onclick }, action.label);
    return element("p", { className: `notice ${tone}` }, element("span", {}, text), button);
  };
  byId("notices").replaceChildren(...notices.map(view));
}

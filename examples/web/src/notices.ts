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
  if (!workspace.isFilled("Manifests")) return [...notices, noManifestsNotice(workspace)];
  notices.push(...unrenderedNotices(workspace));
  if (!workspace.isSample && workspace.holdsSample("Rules")) {
    const action = { label: "Remove it", run: () => workspace.dropSample(["Rules"]) };
    notices.push({ tone: "info", text: "The sample's rule is still in force.", action });
  }
  if (!workspace.isFilled("Live") && !workspace.isFilled("Previous")) {
    const text = "With nothing in Live or Previous to compare with, every resource counts as created.";
    notices.push({ tone: "info", text });
  }
  if (workspace.hasStaleDryRun) {
    const text = "The manifests have changed since the dry run, so it is left out and the result is predicted offline.";
    notices.push({ tone: "warning", text, action: { label: "Use it anyway", run: () => workspace.trustDryRuns() } });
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

function noManifestsNotice(workspace: Workspace): Notice {
  const text = "Paste or drop manifests to begin, or pick a sample.";
  if (!workspace.isFilled("Live") && !workspace.isFilled("Previous")) return { tone: "plain", text };
  const run = () => {
    workspace.removesEverything = !workspace.removesEverything;
  };
  if (!workspace.removesEverything)
    return { tone: "plain", text, action: { label: "Preview removing everything", run } };
  return { tone: "warning", text: "This is what deploying no manifests would do.", action: { label: "Stop", run } };
}

/** The files that mark a source, and the command that turns it into manifests. */
const SOURCES = [
  { marker: /(^|\/)kustomization\.ya?ml$/, what: "a kustomization", command: "kustomize build" },
  { marker: /(^|\/)Chart\.yaml$/, what: "a Helm chart", command: "helm template" },
];

function unrenderedNotices(workspace: Workspace): Notice[] {
  const files = [...workspace.in("Manifests"), ...workspace.in("Previous")];
  const found = SOURCES.filter(({ marker }) => files.some(({ fileName }) => marker.test(fileName)));
  return found.map(({ what, command }) => ({
    tone: "warning",
    text: `These files are ${what}, and the page cannot render one. Give it the output of “${command}” instead.`,
  }));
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

const USING_OLD_RULES = "Until it is fixed, the result has the last rules that worked, if any.";

let shown = "";
let current: readonly Notice[] = [];

/** `afterAction` is called when the user has done what a notice offers. */
export function showNotices(notices: readonly Notice[], afterAction: () => void): void {
  // Drawing the same again would have a screen reader repeat it.
  const said = JSON.stringify(notices);
  current = notices;
  if (said === shown) return;
  shown = said;
  const view = ({ tone, text, action }: Notice, index: number) => {
    const onclick = () => {
      // The button may have been drawn for an earlier notice with the same words.
      current[index]?.action?.run();
      afterAction();
    };
    const button = action && element("button", { onclick }, action.label);
    return element("p", { className: `notice ${tone}` }, element("span", {}, text), button);
  };
  byId("notices").replaceChildren(...notices.map(view));
}

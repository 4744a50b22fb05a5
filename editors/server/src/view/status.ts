// One line on a target: the context, how far the result can be trusted, and the verdict.

import * as path from "node:path";
import { type PlanItem, type Report, toJson } from "kubedelta";
import { type Known, RETRY, type State } from "../diff/state.js";
import { messageOf } from "../errors.js";
import { shownPath } from "../paths.js";
import type { Status, Tone } from "../protocol.js";
import type { Settings } from "../settings.js";
import type { Target } from "../targets/target.js";
import { label, plain } from "./markdown.js";

/** The end of a long name is what tells contexts apart, as in `arn:aws:eks:…:cluster/prod`. */
const MAX_CONTEXT_LENGTH = 32;
const MAX_PLAN_LINES = 8;

export interface Subject {
  target: Target;
  settings: Settings;
  state: State;
  isFollowed: boolean;
  /** The state is that of the text before the last edit. */
  isBehind: boolean;
}

interface Look {
  tone: Tone;
  words: string[];
  /** Paragraphs of Markdown. */
  tooltip: string[];
}

export function statusOf(subject: Subject): Pick<Status, "context" | "text" | "tone" | "tooltip"> {
  const { target, state, settings, isFollowed } = subject;
  const { tone, words, tooltip } = isFollowed ? lookOfDiff(subject) : lookOfCheck(subject);
  const context = (isFollowed && "context" in state && state.context) || null;
  const caveat = isFollowed && settings.ignoresWorkspaceKubeconfig ? ["not the workspace's kubeconfig"] : [];
  if (target.kind === "manifest" && target.omittedBy) words.unshift("no kustomization includes this file");
  const text = label([context === null ? "kubedelta" : shortName(context), ...caveat, ...words].join(" · "));
  return { context, text, tone: caveat.length > 0 && tone === "clean" ? "stale" : tone, tooltip: tooltip.join("\n\n") };
}

function lookOfCheck({ state, settings }: Subject): Look {
  const shown = state.phase === "loading" ? state.last : state;
  const basis = settings.snapshot ? shownPath(settings.root, settings.snapshot) : "the built-in schemas";
  return { tone: "info", words: [shown.phase === "checked" ? `checked against ${basis}` : "not checked"], tooltip: [] };
}

function lookOfDiff(subject: Subject): Look {
  const { state, isBehind } = subject;
  if (state.phase === "failed") {
    const tooltip = [`**Changes unknown:** ${plain(messageOf(state.error))}`, plain(RETRY)];
    return { tone: "error", words: ["failed", "Changes unknown"], tooltip };
  }
  if (state.phase !== "known") return { tone: "busy", words: ["loading…"], tooltip: ["Reading the cluster."] };
  const look = lookOfReport(state, subject);
  if (!isBehind) return look;
  // Any other verdict may stand for the moment, so that the line does not blink with each key.
  return { ...look, tone: "busy", ...(!state.result.report.changed && { words: ["updating…"] }) };
}

function lookOfReport({ context, readAt, result, summary, staleness }: Known, { target, settings }: Subject): Look {
  const { report } = result;
  const dryRun = howMuchDryRun(report);
  const words = [staleness && "stale", dryRun, summary.verdict].filter((word) => word !== undefined);

  const tooltip = [`**${plain(summary.verdict)}**`];
  if (staleness) tooltip.push(`**Stale:** ${plain(staleness)}.`);
  const items = [...[...summary.remarks, ...summary.errors].map(plain), ...summary.plan.map(planItem)];
  const plan = items.slice(0, MAX_PLAN_LINES).map((item) => `- ${item}`);
  if (plan.length < items.length) plan.push(`- and ${items.length - plan.length} more`);
  tooltip.push(plan.join("\n"));
  for (const { topic, message } of report.unchecked ?? []) {
    tooltip.push(`**Not checked (${topic}):** ${plain(message)}.`);
  }
  const source = `${toJson(context)} of ${settings.kubeconfigs.join(path.delimiter)}`;
  tooltip.push(plain(`${target.name}, against the context ${source}, as read at ${readAt.toLocaleTimeString()}.`));

  if (!report.ok) return { tone: "error", words, tooltip };
  if (staleness) return { tone: "stale", words, tooltip };
  if (report.changed) return { tone: "changed", words, tooltip };
  return { tone: summary.isClean ? "clean" : "info", words, tooltip };
}

function planItem({ outcome, name, findings, errors }: PlanItem): string {
  return `**${plain(`${outcome} ${name}`)}** ${plain([findings, ...errors].filter(Boolean).join("; "))}`;
}

/** A prediction with no dry run is the usual case, and gets no word. */
function howMuchDryRun({ resources }: Report): string | undefined {
  const predicted = resources.filter(({ status }) => status !== "error" && status !== "pruned");
  const dryRuns = predicted.filter(({ method }) => method === "dry-run");
  if (dryRuns.length === 0) return undefined;
  return dryRuns.length === predicted.length ? "dry run" : "partial dry run";
}

function shortName(context: string): string {
  const name = toJson(context).slice(1, -1);
  return name.length > MAX_CONTEXT_LENGTH ? `…${name.slice(1 - MAX_CONTEXT_LENGTH)}` : name;
}

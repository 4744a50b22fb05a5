// The status-bar item: the context, how far the result can be trusted, and the verdict.

import { type PlanItem, type Report, toJson } from "kubedelta";
import * as vscode from "vscode";
import { type Known, RETRY, type State } from "../state.js";
import { label, plain } from "./markdown.js";

/** The end of a long name is what tells contexts apart, as in `arn:aws:eks:…:cluster/prod`. */
const MAX_CONTEXT_LENGTH = 32;
const MAX_PLAN_LINES = 8;

interface Look {
  icon: string;
  words: string[];
  background?: "error" | "warning" | undefined;
  /** Paragraphs of Markdown. */
  tooltip: string[];
}

export class Status implements vscode.Disposable {
  readonly #item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);

  constructor() {
    this.#item.name = "kubedelta";
    this.#item.command = "kubedelta.diff";
  }

  /** `isBehind` says that the state is that of the text before the last edit. */
  show(state: State, isBehind: boolean): void {
    const { icon, words, background, tooltip } = lookOf(state, isBehind);
    const context = state.context === undefined ? "kubedelta" : shortName(state.context);
    const text = label([context, ...words].join(" · "));
    this.#item.text = `$(${icon}) ${text}`;
    this.#item.accessibilityInformation = { label: `kubedelta: ${text}` };
    this.#item.backgroundColor = background && new vscode.ThemeColor(`statusBarItem.${background}Background`);
    this.#item.tooltip = new vscode.MarkdownString(tooltip.join("\n\n"));
    this.#item.show();
  }

  hide(): void {
    this.#item.hide();
  }

  dispose(): void {
    this.#item.dispose();
  }
}

function lookOf(state: State, isBehind: boolean): Look {
  switch (state.phase) {
    case "loading":
      return { icon: "sync~spin", words: ["loading…"], tooltip: ["Reading the cluster. Click to start again."] };
    case "failed":
    case "stopped":
      return {
        icon: "error",
        words: [state.phase, "Changes unknown"],
        background: "error",
        tooltip: [`**Changes unknown:** ${plain(state.reason)}`, plain(RETRY)],
      };
    case "known":
      if (!isBehind) return lookOfReport(state);
      // Any other verdict may stand for the moment, so that the item does not blink with each key.
      return { ...lookOfReport(state), icon: "sync~spin", ...(!state.report.changed && { words: ["updating…"] }) };
  }
}

function lookOfReport({ context, readAt, report, summary, staleness }: Known): Look {
  const offline = howOffline(report);
  const words = [staleness && "stale", offline, summary.verdict].filter((word) => word !== undefined);

  const tooltip = [`**${plain(summary.verdict)}**`];
  if (staleness) tooltip.push(`**Stale:** ${plain(staleness)}.`);
  const items = [...[...summary.remarks, ...summary.errors].map(plain), ...summary.plan.map(planItem)];
  const plan = items.slice(0, MAX_PLAN_LINES).map((item) => `- ${item}`);
  if (plan.length < items.length) plan.push(`- and ${items.length - plan.length} more`);
  tooltip.push(plan.join("\n"));
  if (offline) tooltip.push("Offline means predicted without a dry run, so admission webhooks had no say.");
  for (const { topic, message } of report.unchecked ?? []) {
    tooltip.push(`**Not checked (${topic}):** ${plain(message)}.`);
  }
  tooltip.push(plain(`Read from ${toJson(context)} at ${readAt.toLocaleTimeString()}. Click to read it again.`));

  if (!report.ok) return { icon: "error", words, background: "error", tooltip };
  if (staleness) return { icon: "history", words, background: "warning", tooltip };
  if (report.changed) return { icon: "diff", words, tooltip };
  return { icon: summary.isClean ? "check" : "info", words, tooltip };
}

function planItem({ outcome, name, findings, errors }: PlanItem): string {
  return `**${plain(`${outcome} ${name}`)}** ${plain([findings, ...errors].filter(Boolean).join("; "))}`;
}

function howOffline({ resources }: Report): string | undefined {
  const predicted = resources.filter(({ status }) => status !== "error" && status !== "pruned");
  const offline = predicted.filter(({ method }) => method === "offline");
  if (offline.length === 0) return undefined;
  return offline.length === predicted.length ? "offline" : "partly offline";
}

function shortName(context: string): string {
  const name = toJson(context).slice(1, -1);
  return name.length > MAX_CONTEXT_LENGTH ? `…${name.slice(1 - MAX_CONTEXT_LENGTH)}` : name;
}

// A report as cards, one for each resource.

import {
  type Change,
  type Diagnostic,
  explainChanges,
  type Json,
  type Range,
  type Report,
  type Resource,
  type Status,
  toYaml,
} from "kubedelta";
import { element } from "./dom.js";
import { sidesView } from "./sides.js";

/** Cards past this many start closed, and a card is filled only once it is open, so a large chart stays quick. */
const MAX_OPEN = 20;
/** The order of the cards. As a `Record` it must name every status, so a new one cannot go uncounted. */
const STATUS_ORDER: Record<Status, number> = {
  error: 0,
  replaced: 1,
  modified: 2,
  created: 3,
  pruned: 4,
  unchanged: 5,
};

export type GoTo = (range: Range) => void;

export function reportView(report: Report, goTo: GoTo): HTMLElement[] {
  const resources = [...report.resources].sort((a, b) => STATUS_ORDER[a.status] - STATUS_ORDER[b.status]);
  return [
    element("h2", {}, verdict({ ...report, resources })),
    ...report.diagnostics.map((diagnostic) => diagnosticView(diagnostic, goTo)),
    ...resources.map((resource, index) => resourceView(resource, index < MAX_OPEN, goTo)),
  ];
}

/** The counts are in the order in which the resources come. */
function verdict({ ok, changed, resources }: Report): string {
  if (!changed) return "No changes";
  const counts = new Map<Status, number>();
  for (const { status } of resources) counts.set(status, (counts.get(status) ?? 0) + 1);
  const phrases = Array.from(
    counts,
    ([status, count]) => `${count} ${status === "error" ? "without a verdict" : status}`,
  );
  if (ok) return phrases.join(", ");
  return phrases.length > 0 ? `There are errors: ${phrases.join(", ")}` : "There are errors";
}

function resourceView(resource: Resource, mayOpen: boolean, goTo: GoTo): HTMLElement {
  const { kind, namespace, name, status } = resource;
  const summary = element(
    "summary",
    {},
    element("span", { className: `badge ${status}` }, status),
    element("strong", {}, `${kind} ${namespace ? `${namespace}/` : ""}${name}`),
  );
  const notes = findings(resource).length + resource.ignored.length + resource.unmanaged.length;
  const open = mayOpen && (status !== "unchanged" || notes > 0);
  const card = element("details", { className: "resource", open }, summary);
  const fill = () => {
    if (card.open && card.childElementCount === 1) card.append(...resourceBody(resource, goTo));
  };
  card.ontoggle = fill;
  fill();
  return card;
}

function resourceBody(resource: Resource, goTo: GoTo): HTMLElement[] {
  const { status, changes, ignored, unmanaged, live, predicted, toApply } = resource;
  const body: HTMLElement[] = [];
  const addSection = (title: string, entries: Change[], why: (change: Change, index: number) => string | undefined) => {
    if (entries.length > 0) body.push(element("h3", {}, title));
    for (const [index, change] of entries.entries()) body.push(changeView(change, why(change, index), goTo));
  };

  if (status !== "error" && status !== "pruned") body.push(applierView(resource));
  if (status === "replaced") body.push(element("p", { className: "applier note" }, "It is deleted and created anew."));
  for (const diagnostic of findings(resource)) body.push(diagnosticView(diagnostic, goTo));
  const causes = explainChanges(resource);
  addSection("Changes", changes, (_, index) => causes[index]);
  addSection("Ignored", ignored, (change) => change.reason);
  addSection("Edited by hand, and left by the apply", unmanaged, (change) => change.owners.join(", "));
  if (status !== "error" && (live || predicted)) body.push(sidesView(resource));
  if (ignored.length > 0 && toApply) body.push(toApplyView(toApply));
  return body;
}

/** Nearly every resource has `assumed-manager`, so that one is part of the line about the applier. */
function findings({ diagnostics }: Resource): Diagnostic[] {
  return diagnostics.filter(({ code }) => code !== "assumed-manager");
}

function applierView({ apply, fieldManager, method, diagnostics }: Resource): HTMLElement {
  const assumed = diagnostics.find(({ code }) => code === "assumed-manager");
  const source = method === "offline" ? "Predicted offline" : "From the dry run";
  const applier = `a ${apply}-side apply${fieldManager ? ` by ${fieldManager}` : ""}`;
  const text = `${source}, ${assumed ? "assuming" : "for"} ${applier}.`;
  return element("p", { className: "applier note", title: assumed?.help ?? "" }, text);
}

function toApplyView(manifest: Json): HTMLElement {
  const summary = element("summary", {}, "toApply: the manifest that keeps the ignored values");
  return element("details", { className: "to-apply" }, summary, element("code", {}, toYaml(manifest)));
}

function changeView({ op, path, before, after, range }: Change, why: string | undefined, goTo: GoTo): HTMLElement {
  const value = (json: Json | undefined, className: string, sign: string) =>
    json !== undefined && op !== "move" && element("code", { className }, `${sign} ${indented(json)}`);
  return element(
    "div",
    { className: "change" },
    link(element("code", {}, path), range, goTo),
    value(before, "removed", "−"),
    value(after, "added", "+"),
    op === "move" && "moves",
    element("span", { className: "note" }, why),
  );
}

function indented(json: Json): string {
  return toYaml(json).trimEnd().replaceAll("\n", "\n  ");
}

function diagnosticView({ code, severity, message, help, range }: Diagnostic, goTo: GoTo): HTMLElement {
  return element(
    "div",
    { className: `diagnostic ${severity}` },
    element("p", {}, link(element("span", { className: "badge" }, code), range, goTo), " ", message),
    element("p", { className: "note" }, help),
  );
}

function link(label: HTMLElement, range: Range | undefined, goTo: GoTo): HTMLElement {
  if (!range) return label;
  const title = `${range.source}, line ${range.start.line}`;
  return element("button", { className: "link", title, onclick: () => goTo(range) }, label);
}

// A report as cards, one for each resource.

import {
  type Change,
  type Diagnostic,
  explain,
  type Json,
  type Range,
  type Report,
  type Resource,
  toYaml,
} from "kubedelta";
import { element } from "./dom.js";
import { sidesView } from "./sides.js";

/** Cards past this many start closed, and a card is filled only once it is open, so a large chart stays quick. */
const MAX_OPEN = 20;
const STATUS_ORDER = ["error", "modified", "created", "pruned", "unchanged"];

export type GoTo = (range: Range) => void;

export function reportView(report: Report, goTo: GoTo): HTMLElement[] {
  const resources = [...report.resources].sort(
    (a, b) => STATUS_ORDER.indexOf(a.status) - STATUS_ORDER.indexOf(b.status),
  );
  return [
    element("h2", {}, verdict(report)),
    ...report.diagnostics.map((diagnostic) => diagnosticView(diagnostic, goTo)),
    ...resources.map((resource, index) => resourceView(resource, index < MAX_OPEN, goTo)),
  ];
}

function verdict({ ok, changed, resources }: Report): string {
  if (!changed) return "No changes";
  const counts = STATUS_ORDER.flatMap((status) => {
    const { length } = resources.filter((resource) => resource.status === status);
    return length ? [`${length} ${status === "error" ? "without a verdict" : status}`] : [];
  });
  return [ok ? "" : "There are errors", counts.join(", ")].filter(Boolean).join(": ");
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
  const section = (title: string, changes: Change[], why: (change: Change) => string | undefined) =>
    changes.length ? [element("h3", {}, title), ...changes.map((change) => changeView(change, why(change), goTo))] : [];
  const hasSides = resource.status !== "error" && (resource.live || resource.predicted);
  return [
    ...(resource.status === "error" || resource.status === "pruned" ? [] : [applierView(resource)]),
    ...findings(resource).map((diagnostic) => diagnosticView(diagnostic, goTo)),
    ...section("Changes", resource.changes, explain),
    ...section("Ignored", resource.ignored, (change) => change.reason),
    ...section("Added by hand, and left by the apply", resource.unmanaged, (change) => change.owners.join(", ")),
    ...(hasSides ? [sidesView(resource)] : []),
    ...(resource.ignored.length > 0 && resource.toApply ? [toApplyView(resource.toApply)] : []),
  ];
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

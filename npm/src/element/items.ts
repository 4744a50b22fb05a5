// The cards of an overview, joined to their resources.

import type { Report, Resource } from "../report.js";
import type { Card } from "../view.js";

export interface Item {
  /** The same for this resource in every report. */
  key: string;
  card: Card;
  resource: Resource;
  former: Resource | undefined;
}

export function itemsOf(report: Report, cards: readonly Card[]): Item[] {
  const items: Item[] = [];
  // A resource that is given twice has two cards.
  const times = new Map<string, number>();
  for (const card of cards) {
    const name = card.title.text;
    times.set(name, (times.get(name) ?? 0) + 1);
    const resource = report.resources[card.resource];
    const former = report.resources[card.former ?? -1];
    if (resource) items.push({ key: `${times.get(name)} ${name}`, card, resource, former });
  }
  return items;
}

/** The items that have every word in their outcome, name, effects, diagnostics or changed paths. */
export function matching(items: Item[], filter: string): Item[] {
  const words = filter.toLowerCase().match(/\S+/g);
  if (!words) return items;
  return items.filter(({ card, resource }) => {
    const changes = [...resource.changes, ...(resource.renameChanges ?? [])];
    const findings = resource.diagnostics.filter(({ severity }) => severity !== "info");
    const texts = [
      card.outcome,
      card.title.text,
      card.findings,
      ...findings.map(({ severity, code }) => `${severity} ${code}`),
      ...changes.map(({ path, readablePath = "", cause }) => `${path} ${readablePath} ${cause}`),
    ];
    const text = texts.join("\n").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

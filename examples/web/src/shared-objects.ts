// Successive reports share the objects of the resources that were not diffed again. Such an object crosses from the
// worker once, and keeps its identity on the page, where the element then need not compare it again.

import type { JsonObject, Report } from "kubedelta";

const FIELDS = ["live", "predicted", "toApply"] as const;

export interface PackedReport {
  /** It has no objects. */
  report: Report;
  /** Where each object goes. It is left out if the last report had it. */
  slots: { resource: number; field: (typeof FIELDS)[number]; id: number; object?: JsonObject | undefined }[];
}

export class Packer {
  #sent = new Map<JsonObject, number>();
  #nextId = 0;

  pack(report: Report): PackedReport {
    const sent = new Map<JsonObject, number>();
    const slots: PackedReport["slots"] = [];
    for (const [resource, objects] of report.resources.entries()) {
      for (const field of FIELDS) {
        const object = objects[field];
        if (!object) continue;
        const known = this.#sent.get(object);
        const id = known ?? this.#nextId++;
        sent.set(object, id);
        slots.push({ resource, field, id, object: known === undefined ? object : undefined });
      }
    }
    this.#sent = sent;
    const resources = report.resources.map(({ live, predicted, toApply, ...rest }) => rest);
    return { report: { ...report, resources }, slots };
  }
}

export class Unpacker {
  #received = new Map<number, JsonObject | undefined>();

  unpack({ report, slots }: PackedReport): Report {
    this.#received = new Map(slots.map(({ id, object }) => [id, object ?? this.#received.get(id)]));
    for (const { resource, field, id } of slots) {
      const holder = report.resources[resource];
      if (holder) holder[field] = this.#received.get(id);
    }
    return report;
  }
}

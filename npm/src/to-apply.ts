// The manifests to apply, with the real values that a report never shows.

import * as native from "kubedelta-native";
import { checkArguments } from "./error.js";
import { parse, stringify } from "./json.js";
import type { JsonObject, Report, Resource } from "./report.js";
import { call } from "./runtime.js";

/** For each resource of a report, the `toApply` that it lacks because that holds a masked value. */
export type Withheld = (JsonObject | null | undefined)[];

/** These are no properties, so nothing that prints, saves or copies a report can reach them. */
const withheldManifests = new WeakMap<Resource, JsonObject>();

/** @internal */
export function keepWithheld({ resources }: Report, withheld: Withheld): void {
  for (const [position, resource] of resources.entries()) {
    const manifest = withheld[position];
    if (manifest) withheldManifests.set(resource, manifest);
  }
}

/**
 * Each resource's `toApply`, Secrets and other credentials included, in the order of the manifests. `changedOnly` leaves
 * out the unchanged resources.
 *
 * It throws unless it can give them all. The report must be `ok` and be made with the option `objects`, and a saved or
 * cloned report lacks the manifests that hold a masked value.
 */
export function manifestsToApply(report: Report, given: { changedOnly?: boolean | undefined } = {}): JsonObject[] {
  checkArguments(given, ["changedOnly"]);
  const withManifest = (resource: Resource) => ({
    ...resource,
    live: undefined,
    predicted: undefined,
    toApply: resource?.toApply ?? withheldManifests.get(resource),
  });
  const resources = Array.isArray(report?.resources) ? report.resources.map(withManifest) : undefined;
  const json = stringify({ ...report, resources }, "report");
  return call(() => parse(native.manifestsToApply(json, given.changedOnly === true)));
}

// The inside of a card. Only the element's module has these functions.

import * as native from "kubedelta-native/element";
import { parse, stringify } from "../json.js";
import type { Resource } from "../report.js";
import { call } from "../runtime.js";
import { type Block, type Hunk, pairs, type ViewOptions, withoutObjects, withoutValues } from "../view.js";

export function details(resource: Resource, { verbose, optionLabels }: ViewOptions): Block[] {
  return call(() =>
    parse(native.viewDetails(stringify(withoutObjects(resource), "report"), verbose, pairs(optionLabels))),
  );
}

export function sides(resource: Resource, isWhole: boolean): Hunk[] {
  const { live, predicted } = resource;
  const json = stringify({ ...withoutValues(resource), live, predicted }, "report");
  return call(() => parse(native.viewSides(json, isWhole)));
}

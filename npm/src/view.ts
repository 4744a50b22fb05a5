// What `kubedelta/element` draws, as `core/src/render/view.rs` gives it. None of this is public.

import * as native from "kubedelta-native";
import { parse, stringify } from "./json.js";
import type { Change, Range, Report, Resource } from "./report.js";
import { call } from "./runtime.js";

export type Tone = "field" | "removed" | "added" | "changed" | "context" | "hunk" | "quiet" | "warning" | "error";

/** Its texts hold no line break and no invisible character. */
export interface Line {
  tone: Tone;
  text: string;
  remarks: string;
}

/** A paragraph, such as one change or one diagnostic. */
export interface Block {
  lines: { line: Line; range: Range | null }[];
  location: string | null;
  range: Range | null;
  notice: Notice | null;
}

/** A diagnostic or an unchecked topic, with the host's names for the options. */
export interface Notice {
  /** The severity, or `unchecked`. */
  label: string;
  code: string;
  message: string[];
  help: string | null;
}

export interface ViewOptions {
  verbose: boolean;
  optionLabels: Readonly<Record<string, string>>;
}

export interface Card {
  /** Indices in the report. A renaming has a `former` resource, which has the old name. */
  resource: number;
  former: number | null;
  outcome: string;
  title: Line;
  /** What the title starts with. */
  kind: string;
  findings: string;
  isInPlan: boolean;
  /** It does not change, and has nothing to say that the plan and the notes leave out. */
  isQuiet: boolean;
  errors: Block[];
  warnings: number;
}

/** A line of the plan. A number is the index of a resource in the report. */
export type Step = { notice: Block } | { resource: { resource: number; title: Line } } | { alike: Alike };

/** Resources that change in the same way, or that could not be read for the same reason. */
export interface Alike {
  outcome: string;
  title: Line;
  resources: number[];
  errors: Block[];
}

export interface Overview {
  /** Its text is `headline` and then `counts`. */
  verdict: Line;
  headline: string;
  counts: string;
  isClean: boolean;
  basis: Line | null;
  errors: Block[];
  plan: Step[];
  cards: Card[];
  notes: Block[];
  unchecked: Block[];
  leftOut: string[];
}

export interface Hunk {
  before: number;
  after: number;
  lines: Line[];
}

export function overview(report: Report, { verbose, optionLabels }: ViewOptions): Overview {
  return call(() => {
    const outline = { ...report, resources: report.resources?.map(outlineOf) };
    return parse(native.viewOverview(stringify(outline, "report"), verbose, pairs(optionLabels)));
  });
}

export function pairs(labels: ViewOptions["optionLabels"]): string {
  return stringify(Object.entries(labels), "options");
}

export function withoutObjects({ live, predicted, toApply, ...rest }: Resource): Resource {
  return rest;
}

/** An overview names a resource's changes only up to this number, which `core/src/render/change_names.rs` sets. */
const MOST_CONSIDERED = 30;

function outlineOf(resource: Resource): Resource {
  const { changes, renameChanges = [] } = resource;
  const outline = withoutValues(resource);
  if (changes?.length <= MOST_CONSIDERED) outline.changes = changes;
  if (renameChanges.length <= MOST_CONSIDERED) outline.renameChanges = renameChanges;
  return outline;
}

/** Values are nearly all of a large report, and counting and ranking the changes needs none. */
export function withoutValues(resource: Resource): Resource {
  const bare = (changes: Change[] = []): Change[] =>
    changes.map(({ op, pointer, cause, reason }) => ({
      op,
      cause,
      path: "",
      pointer,
      owners: [],
      ...(reason && { reason }),
    }));
  return {
    ...withoutObjects(resource),
    changes: bare(resource.changes),
    renameChanges: bare(resource.renameChanges),
    ignored: bare(resource.ignored),
    unmanaged: bare(resource.unmanaged),
  };
}

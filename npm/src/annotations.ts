import * as native from "kubedelta-native";
import { checkArguments, KubedeltaError } from "./error.js";
import { parse, stringify } from "./json.js";
import type { Diagnostic, Report } from "./report.js";
import { call } from "./runtime.js";

/** What an editor shows in one file. No text in it holds an invisible character, but none is escaped as markup. */
export interface Annotations {
  /** At most one starts on each line, and they are in the order of their lines. */
  notes: Note[];
  /** Those that the text rendering shows. One with no range of its own has its resource's. */
  diagnostics: Diagnostic[];
}

/** What there is to say about one line, or about a few that change together. */
export interface Note {
  /** Lines count from 1. */
  line: number;
  lastLine: number;
  kind: NoteKind;
  /** A few words to follow the line: `was 4 (drift)`. */
  text: string;
  details: NoteDetail[];
  /** What the changes here lead to: `scales: 4 → 2`. */
  effects: string[];
}

/** A `quiet` note is no part of the verdict, as an ignored change is not. */
export type NoteKind = "error" | "changed" | "added" | "removed" | "quiet";

/** One change or resource, for a hover. */
export interface NoteDetail {
  /** The field's path, or the resource's name. */
  title: string;
  /** The cause of a change, or what becomes of a resource. */
  remark: string;
  /** The values as the lines of a diff. It is empty for a resource. */
  diff: string;
}

/** The notes and diagnostics for one text of a report's manifests. `source` is the name that it had in the diff. */
export function annotate(report: Report, manifest: { source?: string | undefined; text: string }): Annotations {
  checkArguments(manifest, ["source", "text"]);
  const { source, text } = manifest;
  if (typeof text !== "string" || typeof (source ?? "") !== "string") {
    throw new KubedeltaError("options", "source and text must be strings");
  }
  return call(() => parse(native.annotate(stringify(report, "report"), source, text)));
}

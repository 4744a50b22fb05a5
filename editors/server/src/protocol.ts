// What the server adds to the Language Server Protocol. A client needs none of it for diagnostics, hints or lenses.

import type { NoteKind, Sides } from "kubedelta";

export interface InitializationOptions {
  /** Without it the server runs no program and reads no cluster. */
  trusted?: boolean;
}

/** Each takes the URI of an open file. */
export const COMMANDS = { read: "kubedelta.read", pick: "kubedelta.pick", stop: "kubedelta.stop" } as const;

/** A notification with a `Status`, sent whenever what is known about an open file changes. */
export const STATUS = "kubedelta/status";

/** A request with `{ uri }`. Its result is a `SidesResult`. */
export const SIDES = "kubedelta/sides";

/** It is `null` for a file that is not diffed against the cluster. */
export type SidesResult = Sides | null;

export interface Status {
  uri: string;
  /** What the file is diffed as. The files of one overlay or release share it. */
  target: { id: string; name: string } | null;
  /** It is diffed against the cluster, and not only checked. */
  isFollowed: boolean;
  context: string | null;
  /** One line: the context, how far the result can be trusted, and the verdict. */
  text: string;
  tone: Tone;
  /** Markdown. */
  tooltip: string;
  /** The inlay hints, for a client that also colours their lines. Lines count from 1. */
  notes: { line: number; lastLine: number; kind: NoteKind; text: string }[];
}

export type Tone = "busy" | "error" | "stale" | "changed" | "clean" | "info";

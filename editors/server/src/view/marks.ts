// A report as the marks of one open file.

import { type Annotations, annotate, type Diagnostic, type Note, type Report, type Resource } from "kubedelta";
import type { Result } from "../diff/state.js";
import type { Overlay, Release } from "../targets/target.js";
import { Origins } from "./origins.js";

/** The most pressing is the first. */
const KINDS = ["error", "removed", "added", "changed", "quiet"] as const;
const MAX_PATH_LENGTH = 32;
/** How a note ends that already stands for several. */
const MORE = /, and (\d+) more$/;

/** A diagnostic, or an effect that is shown as one. */
export interface Problem extends Omit<Diagnostic, "code"> {
  code: Diagnostic["code"] | "pods-refused";
}

export interface Marks {
  notes: Note[];
  problems: Problem[];
}

type MovedNote = Note & { isOfResource: boolean };

/** The files of one overlay share a result. */
const annotated = new WeakMap<Result, Marks>();

/** The marks of the manifests themselves. */
export function marksOf(result: Result): Marks {
  const known = annotated.get(result);
  if (known) return known;
  const { report, manifests } = result;
  const { notes, diagnostics }: Annotations = annotate(withoutObjects(report), manifests);
  const marks = { notes, problems: [...diagnostics, ...refusedPods(report), ...inOtherFiles(result)] };
  annotated.set(result, marks);
  return marks;
}

/** The marks of a rendering, moved to one of the files that it is rendered from. */
export function marksInSource(target: Overlay | Release, result: Result, file: string, text: string): Marks {
  const { notes, problems } = marksOf(result);
  if (notes.length === 0 && problems.length === 0) return { notes, problems };
  const origins = new Origins(target, result, file, text);
  const lines = text.split(/\r?\n/);

  const byLine = new Map<number, MovedNote[]>();
  for (const note of notes) {
    const { precision, line, resource } = origins.place(note.line);
    if (precision === "file" && resource && !origins.isIndirect) continue;
    const end = origins.place(note.lastLine);
    const isAsLong = precision === "line" && end.precision === "line" && end.line - line === note.lastLine - note.line;
    const told = precision === "line" || !resource ? note : named(note, resource, precision);
    const moved = { ...told, line, lastLine: isAsLong ? end.line : line, isOfResource: isOfResource(note, resource) };
    byLine.set(line, [...(byLine.get(line) ?? []), moved]);
  }

  const moved = problems.flatMap((problem): Problem[] => {
    const { precision, line, resource } = origins.place(problem.range?.start.line);
    // An error anywhere stops the deploy of this file too.
    if (precision === "file" && resource && !origins.isIndirect && problem.severity !== "error") return [];
    const content = lines[line - 1] ?? "";
    const [start, end] = [content.search(/\S|$/) + 1, content.length + 1];
    const range = { source: null, start: { line, column: start }, end: { line, column: end } };
    if (precision === "line") return [{ ...problem, range }];
    const message = resource ? `${nameOf(resource)}: ${problem.message}` : problem.message;
    return [{ ...problem, range, message, suggestion: undefined }];
  });
  return { notes: [...byLine.values()].flatMap(merged), problems: moved };
}

function isOfResource(note: Note, resource: Resource | undefined): boolean {
  return !resource || note.line === resource.range?.start.line;
}

/** Away from its line, `was 3` would not say what was. */
function named(note: Note, resource: Resource, precision: "resource" | "file"): Note {
  const owner = precision === "file" ? `${nameOf(resource)}: ` : "";
  const effects = note.effects.map((effect) => owner + effect);
  if (isOfResource(note, resource)) return { ...note, text: owner + note.text, effects };
  const path = note.details[0]?.title ?? "";
  const field = path.length > MAX_PATH_LENGTH ? `…${path.slice(-MAX_PATH_LENGTH)}` : path;
  const details = note.details.map((detail) => ({ ...detail, title: owner + detail.title }));
  return { ...note, text: `${owner}${field}: ${note.text}`, details, effects };
}

/** What becomes of a whole resource says more than one of its fields does, so it comes first. */
function merged(notes: MovedNote[]): Note[] {
  const rank = ({ kind, isOfResource }: MovedNote) => KINDS.indexOf(kind) + (isOfResource ? 0 : KINDS.length);
  const sorted = notes.toSorted((a, b) => rank(a) - rank(b));
  const [first] = sorted;
  if (!first || notes.length === 1) return notes;
  const kind = KINDS.find((it) => notes.some((note) => note.kind === it)) ?? first.kind;
  // That a resource is modified goes without saying beside its changes.
  const telling = sorted.filter((note) => !(note.isOfResource && note.kind === "quiet"));
  const details = telling.flatMap((note) => note.details);
  const effects = [...new Set(sorted.flatMap((note) => note.effects))];
  const count = notes.reduce((sum, { text }) => sum + 1 + Number(MORE.exec(text)?.[1] ?? 0), 0);
  return [{ ...first, kind, text: `${first.text.replace(MORE, "")}, and ${count - 1} more`, details, effects }];
}

function nameOf({ kind, name }: Resource): string {
  return `${kind} ${name}`;
}

/** The deploy is accepted, so it is no error. */
function refusedPods({ resources }: Report): Problem[] {
  return resources.flatMap(({ effects = [], range: whole }) =>
    effects
      .filter(({ code }) => code === "pods-refused")
      .map(({ message, range = whole }) => ({
        code: "pods-refused",
        severity: "warning",
        message: `its pods will be refused: ${message}`,
        range,
      })),
  );
}

/** A fault in the snapshot or in a `config` file would otherwise be shown nowhere. */
function inOtherFiles({ report, manifests }: Result): Problem[] {
  return report.diagnostics.flatMap(({ range, ...diagnostic }) => {
    if (!range || range.source === manifests.source || diagnostic.severity === "info") return [];
    return [
      { ...diagnostic, message: `${range.source}:${range.start.line}: ${diagnostic.message}`, suggestion: undefined },
    ];
  });
}

/** The objects are most of a report's size, and annotations do not need them. */
function withoutObjects(report: Report): Report {
  return { ...report, resources: report.resources.map(({ live, predicted, toApply, ...rest }) => rest) };
}

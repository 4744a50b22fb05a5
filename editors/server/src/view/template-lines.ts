// Finds the line of a chart's template that a line of its output comes from. A template is no YAML, so this goes by indentation.

import { relative } from "../paths.js";
import type { Release } from "../targets/target.js";
import type { Origin, Piece } from "./origins.js";

const ACTION = /\{\{.*?\}\}/;

interface Line {
  /** It counts from 1. */
  number: number;
  /** The keys of the lines that it is indented under. */
  parents: string;
  text: string;
}

export function templateOrigins(release: Release, file: string, text: string): (piece: Piece) => Origin | undefined {
  const own = relative(release.folder, file);
  const documents = documentsOf(text);
  return (piece) => {
    // Helm starts the path with the chart's name, which need not be that of its folder.
    if (piece.resource.range?.template?.replace(/^[^/]*\//, "") !== own) return undefined;
    const rendered = outline(piece.lines, 1);
    const kind = rendered.find(isKind);
    const alike = documents.filter((lines) => lines.some((line) => kind && isKind(line) && canGive(line, kind)));
    const template = alike.length > 0 ? alike.flat() : documents.flat();
    return {
      line: alike.length === 1 ? (template[0]?.number ?? 1) : 1,
      lineOf(number) {
        // It is certain only if one line of the template can give the line, and can give no other.
        const line = rendered.find((it) => it.number === number);
        const [source, ...others] = template.filter((it) => line && canGive(it, line));
        if (!source || others.length > 0) return undefined;
        return rendered.filter((it) => canGive(source, it)).length === 1 ? source.number : undefined;
      },
    };
  };
}

function documentsOf(text: string): Line[][] {
  const lines = text.split(/\r?\n/);
  const starts = [0, ...lines.flatMap((line, index) => (line.startsWith("---") ? [index + 1] : []))];
  return starts.map((start, index) => outline(lines.slice(start, starts[index + 1]), start + 1));
}

/** Leaves out comments, and the lines that start with an action, which can give anything. */
function outline(lines: string[], firstNumber: number): Line[] {
  const found = [];
  let open: { indent: number; key: string }[] = [];
  for (const [index, line] of lines.entries()) {
    const indent = /^[ -]*/.exec(line)?.[0].length ?? 0;
    const text = line.slice(indent).trimEnd();
    if (text === "" || text.startsWith("#") || text.startsWith("{{")) continue;
    open = open.filter((parent) => parent.indent < indent);
    found.push({ number: firstNumber + index, parents: open.map(({ key }) => key).join("\n"), text });
    open.push({ indent, key: text.split(":")[0] ?? "" });
  }
  return found;
}

function isKind({ parents, text }: Line): boolean {
  return parents === "" && text.startsWith("kind:");
}

/** Whether the text around the template's actions is in the rendered line, in order. */
function canGive(template: Line, rendered: Line): boolean {
  if (template.parents !== rendered.parents) return false;
  const [head = "", ...parts] = template.text.split(ACTION).map((part) => part.trim());
  const tail = parts.pop();
  if (tail === undefined) return head === rendered.text;
  if (!rendered.text.startsWith(head)) return false;
  let rest = rendered.text.slice(head.length);
  for (const part of parts) {
    if (!rest.includes(part)) return false;
    rest = rest.slice(rest.indexOf(part) + part.length);
  }
  return rest.endsWith(tail);
}

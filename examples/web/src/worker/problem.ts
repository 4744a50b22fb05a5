// An error in the rules or the settings, at its line if it has one.

import { KubedeltaError, type Range } from "kubedelta";
import { isCollection, isMap, isNode, isScalar, isSeq, LineCounter, type Node, parseAllDocuments } from "yaml";

export interface Problem {
  message: string;
  range?: Range;
}

/** As in `config[0]: Rules:3: ignoreDifferences[1].jsonPointer: unknown field`, where a document starts on line 3. */
const PLACED = /^(?:\w+\[\d+\]: )(?<source>.+?):(?<line>\d+): (?<message>(?<path>(?:\S+: )*).*)$/s;

export function problemOf(error: unknown, parts: ReadonlyMap<string, { text: string }>): Problem {
  if (!(error instanceof KubedeltaError)) throw error;
  const whole = error.message.replace(/^bad option: /, "");
  const { source = "", line: start, path = "", message = "" } = PLACED.exec(whole)?.groups ?? {};
  const text = parts.get(source)?.text;
  if (text === undefined) return { message: whole };
  const line = lineOfField(text, Number(start), path.match(/[\w-]+/g) ?? []);
  return { message, range: { source, start: { line, column: 1 }, end: { line: line + 1, column: 1 } } };
}

/** Follows a path from the document, or the item of a list, that starts on a line. */
function lineOfField(text: string, startLine: number, path: readonly string[]): number {
  const lineCounter = new LineCounter();
  const lineOf = (node: Node) => lineCounter.linePos(node.range?.[0] ?? 0).line;
  const roots = parseAllDocuments(text, { lineCounter }).flatMap(({ contents }) =>
    isSeq(contents) ? contents.items : [contents],
  );
  let node: unknown = roots.find((root) => isCollection(root) && lineOf(root) === startLine);
  let line = startLine;
  // A step that the text lacks is a part of the message's label, and is passed over.
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
    const place = pair?.key ?? (isSeq(node) ? node.items[Number(step)] : undefined);
    if (!isNode(place)) continue;
    line = lineOf(place);
    node = pair ? pair.value : place;
  }
  return line;
}

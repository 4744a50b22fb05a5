// Finds the line of a kustomization's file that a line of its output comes from.

import { isMap, isNode, isScalar, isSeq, LineCounter, type Node, parseAllDocuments } from "yaml";
import type { Overlay } from "../targets/target.js";
import type { Origin, Piece } from "./origins.js";

/** The merge keys of Kubernetes' lists. An item with none of them is known by its whole value. */
const ITEM_KEYS = ["name", "mountPath", "containerPort", "port", "key", "type"];

interface Field {
  /** Lines count from 1. */
  line: number;
  /** It is `undefined` for a map or a list, which an overlay may have added to. */
  value: string | undefined;
  /** Of a literal block, whose lines are the same in both texts. */
  isLiteral: boolean;
}

interface Parsed {
  line: number;
  kind: string;
  name: string;
  namespace: string;
  /** By path, in the order of the text. A path that is there twice has `undefined`. */
  fields: Map<string, Field | undefined>;
}

export function overlayOrigins(overlay: Overlay, text: string): (piece: Piece) => Origin | undefined {
  const documents = parse(text);
  return (piece) => {
    const { kind, name, namespace } = piece.resource;
    const alike = documents.filter((it) => it.kind === kind && it.name !== "" && isNamed(name, it.name, overlay));
    const exact = alike.filter((it) => it.name === name && it.namespace === namespace);
    const [source, ...others] = exact.length > 0 ? exact : alike;
    if (!source || others.length > 0) return undefined;
    let rendered: Parsed | undefined;
    return {
      line: source.line,
      lineOf(line) {
        rendered ??= parse(piece.lines.join("\n"))[0];
        return rendered && sourceLine(line, rendered, source);
      },
    };
  };
}

/** Whether the overlay's prefixes and suffixes can make the rendered name of the one in the source. */
function isNamed(rendered: string, source: string, { namePrefixes, nameSuffixes }: Overlay): boolean {
  if (!rendered.includes(source)) return false;
  const anyOf = (texts: string[]) => `(${texts.map((it) => it.replace(/\W/g, "\\$&")).join("|")})`;
  const repeated = (texts: string[]) => (texts.length > 0 ? `${anyOf(texts)}{0,${texts.length}}` : "");
  return new RegExp(`^${repeated(namePrefixes)}${anyOf([source])}${repeated(nameSuffixes)}$`).test(rendered);
}

/** It is certain only if the source has the same field, and with the same value, which no patch has then replaced. */
function sourceLine(line: number, rendered: Parsed, source: Parsed): number | undefined {
  const fields = [...rendered.fields];
  const [path, field] = fields.findLast(([, it]) => it !== undefined && it.line <= line) ?? [];
  const found = path === undefined ? undefined : source.fields.get(path);
  if (!field || !found || found.value !== field.value) return undefined;
  if (field.line === line) return found.line;
  return field.isLiteral && found.isLiteral
    ? found.line + line - field.line
    : field.value === undefined
      ? undefined
      : found.line;
}

function parse(text: string): Parsed[] {
  const lineCounter = new LineCounter();
  const lineAt = (node: Node) => lineCounter.linePos(node.range?.[0] ?? 0).line;
  return parseAllDocuments(text, { lineCounter, uniqueKeys: false }).flatMap((document) => {
    const { contents } = document;
    if (!isMap(contents)) return [];
    const fields: Parsed["fields"] = new Map();
    const add = (path: string, start: Node, node: unknown) => {
      const value = isMap(node) || isSeq(node) ? undefined : String(node);
      const isLiteral = isScalar(node) && node.type === "BLOCK_LITERAL";
      fields.set(path, fields.has(path) ? undefined : { line: lineAt(start), value, isLiteral });
      addChildren(path, node);
    };
    const addChildren = (path: string, node: unknown) => {
      if (isMap(node)) {
        for (const { key, value } of node.items) if (isNode(key)) add(`${path}\n${key}`, key, value);
      } else if (isSeq(node)) {
        for (const item of node.items) if (isNode(item)) add(`${path}\n[${identity(item)}]`, item, item);
      }
    };
    addChildren("", contents);
    const at = (...path: string[]) => String(contents.getIn(path) ?? "");
    return [
      {
        line: lineAt(contents),
        kind: at("kind"),
        name: at("metadata", "name"),
        namespace: at("metadata", "namespace"),
        fields,
      },
    ];
  });
}

function identity(item: Node): string {
  if (!isMap(item)) return String(item);
  const key = ITEM_KEYS.find((name) => item.has(name));
  // kustomize sorts the keys of a map.
  return key
    ? `${key}=${item.get(key)}`
    : item.items
        .map((pair) => `${pair.key}=${isScalar(pair.value) ? pair.value : ""}`)
        .sort()
        .join();
}

import { html } from "lit-html";

const WORDS = /[\p{L}\p{N}]+|./gsu;

/** A text, with emphasis on what lies between the words that it shares with another at either end. */
export function withEmphasis(text: string, other: string | undefined): unknown {
  if (!other) return text;
  const own: string[] = text.match(WORDS) ?? [];
  const others: string[] = other.match(WORDS) ?? [];
  const shortest = Math.min(own.length, others.length);
  let start = 0;
  while (start < shortest && own[start] === others[start]) start++;
  let end = 0;
  while (start + end < shortest && own.at(-1 - end) === others.at(-1 - end)) end++;

  const [head, middle, tail] = [own.slice(0, start), own.slice(start, own.length - end), own.slice(own.length - end)];
  if ([...head, ...tail].join("").trim() === "") return text;
  return html`${head.join("")}<mark>${middle.join("")}</mark>${tail.join("")}`;
}

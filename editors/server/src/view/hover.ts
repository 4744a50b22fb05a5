import type { Note } from "kubedelta";
import { code, codeBlock, plain } from "./markdown.js";

const MAX_DETAILS = 20;

/** Markdown with the live value, the cause and the effects. */
export function hoverText({ details, effects }: Note, staleness: string | undefined): string {
  const paragraphs = staleness ? [`**Stale:** ${plain(staleness)}.`] : [];
  for (const { title, remark, diff } of details.slice(0, MAX_DETAILS)) {
    paragraphs.push(`${code(title)}  \n${plain(remark)}`);
    if (diff) paragraphs.push(codeBlock(diff, "diff"));
  }
  if (details.length > MAX_DETAILS) paragraphs.push(`And ${details.length - MAX_DETAILS} more.`);
  const listed = effects.slice(0, MAX_DETAILS).map((effect) => `- ${plain(effect)}`);
  if (effects.length > MAX_DETAILS) listed.push(`- and ${effects.length - MAX_DETAILS} more`);
  if (effects.length > 0) paragraphs.push("**Effects**", listed.join("\n"));
  return paragraphs.join("\n\n");
}

// Keeps users' text from being read as markup.

/** What starts markup, an icon or a bare link. Other punctuation is left, since Neovim shows each backslash. */
const MARKUP = /[\\`*_[\]<>&~|$#@]|:(?=\/\/)|(?<=www)\./gi;

export function plain(text: string): string {
  return text.replace(MARKUP, "\\$&").replace(/\s+/g, " ");
}

export function code(text: string): string {
  const fence = fenceFor(text, 1);
  return `${fence} ${text} ${fence}`;
}

export function codeBlock(text: string, language: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** A run of backticks that is longer than any in the text. */
function fenceFor(text: string, shortest: number): string {
  let length = shortest;
  for (const [run] of text.matchAll(/`+/g)) length = Math.max(length, run.length + 1);
  return "`".repeat(length);
}

/** For a status line, a lens and a message, in which VS Code knows icons and links, and no escape for them. */
export function label(text: string): string {
  return text.replaceAll("$(", "$ (").replaceAll("](", "] (");
}

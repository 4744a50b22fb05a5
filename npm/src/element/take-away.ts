import { html, type TemplateResult } from "lit-html";
import { createRef, ref } from "lit-html/directives/ref.js";
import { messageOf } from "../error.js";
import type { TextFile } from "./files.js";

/** Buttons that copy and download a file, which is made only then, and a line that says how it went. */
export function takeAway(make: () => TextFile): TemplateResult {
  const status = createRef<HTMLElement>();
  const say = (text: string) => status.value?.replaceChildren(text);
  const send = async (way: (file: TextFile) => unknown, done: string) => {
    try {
      const file = make();
      await way(file);
      say([done, ...file.caveats].join(" "));
    } catch (error) {
      say(`That failed: ${messageOf(error)}`);
    }
  };
  const forget = () => say("");
  return html`<button type="button" @click=${() => send(copy, "Copied.")} @blur=${forget}>Copy</button>
    <button type="button" @click=${() => send(download, "Downloaded.")} @blur=${forget}>Download</button>
    <span class="status" role="status" ${ref(status)}></span>`;
}

async function copy({ text }: TextFile): Promise<void> {
  if (!navigator.clipboard) throw new Error("only a page on HTTPS may use the clipboard");
  await navigator.clipboard.writeText(text);
}

function download({ fileName, text }: TextFile): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

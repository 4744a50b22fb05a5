// `kubedelta/element`. It has a WebAssembly module of its own, which words reports and cannot diff.

import { inflateSync } from "fflate/browser";
import deflated from "../../generated/element/native_bg.wasm.deflate";
import { KubedeltaReport } from "../element/element.js";
import "../element/jsx.js";
import { provide } from "../runtime.js";

provide(() => inflateSync(deflated));

// A server that renders a page has no registry, and two bundles on one page may each bring this file.
if (typeof customElements !== "undefined" && !customElements.get("kubedelta-report")) {
  customElements.define("kubedelta-report", KubedeltaReport);
}

export type { SelectDetail } from "../element/element.js";
export { fromJson } from "../render.js";
export { KubedeltaReport };

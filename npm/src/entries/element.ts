// `kubedelta/element`. It has no WebAssembly module of its own: the build points "kubedelta-main" at the main entry.

import { KubedeltaReport } from "../element/element.js";

// A server that renders a page has no registry, and two bundles on one page may each bring this file.
if (typeof customElements !== "undefined" && !customElements.get("kubedelta-report")) {
  customElements.define("kubedelta-report", KubedeltaReport);
}

export type { SelectDetail } from "../element/element.js";
export { KubedeltaReport };

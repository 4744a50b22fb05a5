// For browsers and bundles, which may have no URL for a sibling file: the module travels inside the script.

import module from "../../dist/kubedelta.wasm";
import { provide } from "../runtime.js";

provide(() => module);

export * from "../api.js";

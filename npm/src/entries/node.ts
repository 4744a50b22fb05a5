// For Node, which gets the build that is tuned for speed. Reading a file starts sooner than decoding a copy inside
// the script.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { provide } from "../runtime.js";

provide(() => readFileSync(join(__dirname, "kubedelta-node.wasm")));

export * from "../api.js";

// For Node, where reading the file starts sooner than decoding a copy inside the script.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { provide } from "../runtime.js";

provide(() => readFileSync(join(__dirname, "kubedelta-node.wasm")));

export * from "../api.js";

// The worker, which keeps all reading and diffing off the main thread.

import { expose } from "comlink";
import { Comparison, type Request } from "./comparison.js";
import { areVersions, paneOfExport } from "./hints.js";

const comparison = new Comparison();
const api = { compare: (request: Request) => comparison.compare(request), paneOfExport, areVersions };

export type Api = typeof api;
expose(api);

// For hosts that serve, cache or precompile `kubedelta/kubedelta.wasm` themselves.

import { cannotStart, provide, start } from "../runtime.js";

export * from "../api.js";

/** Starts from a `WebAssembly.Module` or the bytes of `kubedelta/kubedelta.wasm`. Later calls do nothing. */
export function initSync(module: object): void {
  provide(() => module);
  start();
}

/** Like `initSync`, but compiles in the background, and also takes a `fetch` response or a promise of any of these. */
export async function init(module: object | PromiseLike<object>): Promise<void> {
  let compiled: WebAssembly.Module;
  try {
    compiled = await compile(module);
  } catch (cause) {
    throw cannotStart(cause);
  }
  initSync(compiled);
}

async function compile(pending: object | PromiseLike<object>): Promise<WebAssembly.Module> {
  const module = await pending;
  if (module instanceof WebAssembly.Module) return module;
  const response = module as Response;
  if (typeof response.arrayBuffer !== "function") return WebAssembly.compile(module as BufferSource);
  if (response.ok === false) throw new Error(`${response.url} answered ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

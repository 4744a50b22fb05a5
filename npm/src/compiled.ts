// The cache of compiled options.

import * as native from "kubedelta-native";
import { instanceNumber } from "./runtime.js";

// Finalizers never run inside a synchronous loop, so they cannot keep memory flat. Compiled options live in a
// bounded cache instead, and a Differ whose entry was dropped compiles it again.
const MAX_COMPILED = 256;
const MAX_COMPILED_TEXT = 32 << 20;

const compiledByOptions = new Map<string, native.Differ>();
/** The length of all keys of that cache together. */
let compiledText = 0;
/** The instance that the cache's differs live in. */
let cachedInstance = 0;

/** The core's differ for options in JSON. It is valid until the next use of this function. */
export function compiled(options: string): native.Differ {
  if (cachedInstance !== instanceNumber()) {
    compiledByOptions.clear();
    compiledText = 0;
    cachedInstance = instanceNumber();
  }
  const known = compiledByOptions.get(options);
  if (known) return known;
  const differ = new native.Differ(options);
  compiledText += options.length;
  // A Map iterates in the order of insertion, so the oldest entries go first.
  for (const [oldest, itsDiffer] of compiledByOptions) {
    if (compiledByOptions.size < MAX_COMPILED && compiledText <= MAX_COMPILED_TEXT) break;
    compiledByOptions.delete(oldest);
    compiledText -= oldest.length;
    itsDiffer.free();
  }
  compiledByOptions.set(options, differ);
  return differ;
}

// gzip only finds repeats within 32 KB, so the module compresses better when like functions lie side by side.
// wasm-opt can move functions but only sorts them by name, so each is named after the place that it should take.

const HEADER_BYTES = 8;
const CODE_SECTION = 10;
const FUNCTION_NAMES = 1;
/** Two functions are alike by the runs of so many bytes that they share. */
const RUN_BYTES = 8;
/** A run that is in more functions than this says nothing about any of them. */
const COMMON_RUN = 200;
/** The pull of a function fades over about this many bytes placed after it. */
const REACH_BYTES = 12_000;

/** A module that has no names, with a name section that sorts like functions together. */
export function withNamesInOrder(module) {
  const imported = WebAssembly.Module.imports(new WebAssembly.Module(module)).filter(({ kind }) => kind === "function");
  const bodies = functionBodies(module);
  const names = places(bodies).flatMap((place, index) => [
    ...unsigned(imported.length + index),
    ...sized(Buffer.from(`f${String(place).padStart(6, "0")}`)),
  ]);
  const section = [...sized(Buffer.from("name")), FUNCTION_NAMES, ...sized([...unsigned(bodies.length), ...names])];
  return Buffer.concat([module, Buffer.from([0, ...sized(section)])]);
}

/** Each function's place. The next is always the one that shares the most with those placed last. */
function places(bodies) {
  const runs = bodies.map(runsOf);
  const holders = new Map();
  for (const [index, own] of runs.entries()) {
    for (const run of own) holders.get(run)?.push(index) ?? holders.set(run, [index]);
  }

  const found = [];
  const pull = new Float64Array(bodies.length);
  const waiting = new Set(bodies.keys());
  const appeal = (index) => pull[index] / (runs[index].size + 30);
  while (waiting.size > 0) {
    const next = [...waiting].reduce((best, index) => (appeal(index) > appeal(best) ? index : best));
    found[next] = bodies.length - waiting.size;
    waiting.delete(next);
    const fade = Math.exp(-bodies[next].length / REACH_BYTES);
    for (const index of waiting) pull[index] *= fade;
    for (const run of runs[next]) {
      const sharers = holders.get(run);
      if (sharers.length < COMMON_RUN) for (const index of sharers) pull[index] += 1 / sharers.length;
    }
  }
  return found;
}

function runsOf(body) {
  const starts = { length: Math.max(0, body.length - RUN_BYTES + 1) };
  return new Set(Array.from(starts, (_, start) => body.toString("latin1", start, start + RUN_BYTES)));
}

function functionBodies(module) {
  let at = HEADER_BYTES;
  const number = () => {
    const byte = module[at++];
    return byte & 0x80 ? (byte & 0x7f) + 0x80 * number() : byte;
  };
  const block = () => {
    const size = number();
    at += size;
    return module.subarray(at - size, at);
  };
  while (module[at++] !== CODE_SECTION) block();
  number(); // The section's size.
  return Array.from({ length: number() }, block);
}

/** LEB128. */
function unsigned(value) {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...unsigned(value >>> 7)];
}

function sized(bytes) {
  return [...unsigned(bytes.length), ...bytes];
}

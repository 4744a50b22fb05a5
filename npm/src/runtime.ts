// The life of the WebAssembly instance and of what lives in it, so that users have nothing to start or free.

import * as native from "kubedelta-native";
import { type ErrorKind, KubedeltaError, messageOf } from "./error.js";

type ModuleSource = WebAssembly.Module | BufferSource;

const CORE_ERRORS: readonly string[] = ["options", "input", "report"] satisfies ErrorKind[];

let findModule: (() => ModuleSource) | undefined;
let started = false;
let restarts = 0;

/** Says where the module comes from. Nothing is read or compiled before the first call. */
export function provide(find: () => ModuleSource): void {
  findModule = find;
}

export function start(): void {
  if (started) return;
  if (!findModule) throw new KubedeltaError("runtime", "kubedelta/slim needs init() or initSync() first");
  try {
    native.initSync({ module: findModule() });
  } catch (cause) {
    throw cannotStart(cause);
  }
  started = true;
}

export function cannotStart(cause: unknown): KubedeltaError {
  // These are the errors by which browsers refuse to compile under a policy.
  const mayBePolicy = cause instanceof Error && ["CompileError", "EvalError"].includes(cause.name);
  const hint = mayBePolicy ? " (a Content-Security-Policy must allow 'wasm-unsafe-eval')" : "";
  return new KubedeltaError("runtime", `cannot start kubedelta.wasm${hint}: ${messageOf(cause)}`, { cause });
}

/** Runs work that calls into the module. Whatever happens, the next call finds a sound instance. */
export function call<T>(work: () => T): T {
  start();
  try {
    return work();
  } catch (cause) {
    if (cause instanceof KubedeltaError) throw cause;
    if (cause instanceof Error && CORE_ERRORS.includes(cause.name)) {
      throw fromCore(cause);
    }
    restart();
    const message = `the call was abandoned, most likely for lack of memory or stack: ${messageOf(cause)}`;
    throw new KubedeltaError("runtime", message, { cause });
  }
}

/** `wasm/src/output.rs` makes the error. */
function fromCore({ name, message, cause }: Error): KubedeltaError {
  if (typeof cause !== "string") return new KubedeltaError(name as ErrorKind, message);
  const [options, reason, at]: [string[], string, [string, number] | null] = JSON.parse(cause);
  const place = at ? { source: at[0], line: at[1] } : undefined;
  return new KubedeltaError(name as ErrorKind, message, { options, reason, place });
}

/** A trap skips Rust's clean-up, so nothing in the old instance can be trusted. */
function restart(): void {
  restarts += 1;
  native.__wbg_reset_state();
}

/** It changes whenever the instance is replaced. */
export function instanceNumber(): number {
  return restarts;
}

/** An object of the module that outlives one call. It is lost if the instance is replaced. */
export class Handle<T extends { free(): void }> {
  readonly #noun: string;
  readonly #instance: number;
  #object: T | undefined;

  /** `noun` names the object in errors. */
  constructor(noun: string, create: () => T) {
    this.#noun = noun;
    this.#object = call(create);
    this.#instance = restarts;
  }

  call<R>(work: (object: T) => R): R {
    const object = this.#object;
    if (!object) throw new KubedeltaError("runtime", `the ${this.#noun} is closed`);
    if (this.#instance !== restarts) {
      throw new KubedeltaError("runtime", `the ${this.#noun} was lost when a call was abandoned; start a new one`);
    }
    return call(() => work(object));
  }

  close(): void {
    if (this.#instance === restarts) this.#object?.free();
    this.#object = undefined;
  }
}

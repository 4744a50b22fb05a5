import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { whyUnreadable } from "./errors.js";

export interface RunOptions {
  signal: AbortSignal;
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string | undefined;
}

export interface Output {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export class CannotRun extends Error {}

/** Runs a program with no shell. It never shares the server's standard input, which carries the protocol. */
export async function run(program: string, args: string[], { input, ...options }: RunOptions): Promise<Output> {
  try {
    const child = spawn(program, args, { ...options, windowsHide: true });
    // A program that fails early closes its input, and its status says so.
    child.stdin.on("error", () => {}).end(input);
    const [[status], stdout, stderr] = await Promise.all([
      once(child, "close"),
      text(child.stdout),
      text(child.stderr),
    ]);
    return { ok: status === 0, stdout, stderr };
  } catch (error) {
    options.signal.throwIfAborted();
    throw new CannotRun(`${program} cannot be run: ${whyUnreadable(error)}`);
  }
}

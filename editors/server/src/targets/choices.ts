// The targets that the user has picked, the latest first. Picking an overlay for one file of a base so picks it for the others.

import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import { listOf, textOf } from "../fields.js";
import type { Target } from "./target.js";

const MAX_CHOICES = 500;
const FILE = path.join(
  process.env.XDG_STATE_HOME || path.join(homedir(), ".local", "state"),
  "kubedelta",
  "choices.json",
);

export class Choices {
  #ids: Promise<string[]> = saved();

  /** It is `undefined` if the user has yet to pick one. */
  async among(targets: Target[]): Promise<Target | undefined> {
    if (targets.length === 1) return targets[0];
    const id = (await this.#ids).find((picked) => targets.some((target) => target.id === picked));
    return targets.find((target) => target.id === id);
  }

  /** If this throws, the choice still holds until the server ends. */
  async keep({ id }: Target): Promise<void> {
    // Another editor may have saved its own choices since.
    const ids = [...new Set([id, ...(await saved()), ...(await this.#ids)])].slice(0, MAX_CHOICES);
    this.#ids = Promise.resolve(ids);
    await mkdir(path.dirname(FILE), { recursive: true });
    await writeFile(`${FILE}.${process.pid}`, JSON.stringify(ids, null, 2));
    await rename(`${FILE}.${process.pid}`, FILE);
  }
}

async function saved(): Promise<string[]> {
  try {
    return listOf(JSON.parse(await readFile(FILE, "utf8"))).map(textOf);
  } catch {
    return [];
  }
}

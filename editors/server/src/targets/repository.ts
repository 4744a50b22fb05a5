// The git repository around a workspace folder. Its files are read, since running git would need trust.

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import * as path from "node:path";
import { ancestors } from "../paths.js";

export class Repository {
  constructor(
    readonly root: string,
    private readonly remotes: string[] = [],
  ) {}

  /** Outside git, the folder stands for the repository. */
  static async around(folder: string): Promise<Repository> {
    const root = [folder, ...ancestors(folder)].find((it) => existsSync(path.join(it, ".git")));
    if (!root) return new Repository(folder);
    const config = await textOrNothing(path.join(await gitFolder(root), "config"));
    const remotes = [...config.matchAll(/^\s*url\s*=\s*(\S+)/gm)].map(([, url = ""]) => ownerAndName(url));
    return new Repository(root, remotes);
  }

  /** An application of another repository may name the same path as one of this. */
  mayBeAt(url: string): boolean {
    return this.remotes.length === 0 || this.remotes.includes(ownerAndName(url));
  }
}

/** In a worktree or a submodule, `.git` is a file that points to the folder. */
async function gitFolder(root: string): Promise<string> {
  const pointer = /^gitdir: (.+)/.exec(await textOrNothing(path.join(root, ".git")));
  const own = path.resolve(root, pointer?.[1] ?? ".git");
  return path.resolve(own, (await textOrNothing(path.join(own, "commondir"))).trim());
}

/** The host is left out, because SSH aliases and mirrors give one repository several. */
function ownerAndName(url: string): string {
  const steps = url.toLowerCase().replace(/(\.git)?\/*$/, "");
  return steps.split(/[/:]/).slice(-2).join("/");
}

function textOrNothing(file: string): Promise<string> {
  return readFile(file, "utf8").catch(() => "");
}

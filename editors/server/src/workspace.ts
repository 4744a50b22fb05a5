// The open files, and the follower of each one's target.

import { readFileSync } from "node:fs";
import * as path from "node:path";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { loadContext } from "./cluster/kubeconfig.js";
import { Plugin } from "./cluster/plugin.js";
import { Follower, type Host } from "./diff/follower.js";
import { isWithin, pathOf } from "./paths.js";
import { Helm } from "./render/helm.js";
import { parseSettings, type Settings } from "./settings.js";
import { Catalogs } from "./targets/catalog.js";
import { Choices } from "./targets/choices.js";
import { chartName, findTargets, type Installed } from "./targets/find.js";
import { inputsOf, type Target } from "./targets/target.js";

/** What the workspace needs of the editor. */
export interface Editor {
  isTrusted: boolean;
  folders(): Promise<string[]>;
  settingsOf(uri: string): Promise<unknown>;
  /** Asks the user. It gives `undefined` if the question is dismissed. */
  pick(targets: Target[]): Promise<Target | undefined>;
  warn(message: string): void;
  draw(file: OpenFile): void;
}

export interface OpenFile {
  document: TextDocument;
  targets: Target[];
  /** It has none while the user has yet to pick a target. */
  follower: Follower | undefined;
  /** How often its target has been looked for. */
  updates: number;
}

/** Why a file is looked at. `command` may ask the user, and `pick` always does. */
type Occasion = "open" | "save" | "command" | "pick";

export class Workspace {
  readonly #files = new Map<string, OpenFile>();
  readonly #followers = new Map<string, Follower>();
  readonly #catalogs = new Catalogs();
  readonly #choices = new Choices();
  readonly #installed: Installed = new Map();
  /** The latest search for a chart's releases, by the chart's folder. */
  readonly #searches = new Map<string, AbortController>();
  readonly #host: Host;

  constructor(private readonly editor: Editor) {
    this.#host = {
      isTrusted: editor.isTrusted,
      textOf: (uri) => this.#files.get(uri)?.document.getText() ?? "",
      changed: (follower) => this.#draw(follower),
    };
  }

  file(uri: string): OpenFile | undefined {
    return this.#files.get(uri);
  }

  /** The files of a follower that have edits which no program has seen. */
  hasUnsavedEdits(follower: Follower): boolean {
    return follower.target.kind !== "manifest" && this.#filesOf(follower).some(differsFromDisk);
  }

  async opened(document: TextDocument): Promise<void> {
    const file = { document, targets: [], follower: undefined, updates: 0 };
    this.#files.set(document.uri, file);
    if (mayBeDeployed(document)) await this.#update(file, "open");
  }

  typed(uri: string): void {
    const file = this.#files.get(uri);
    const follower = file?.follower;
    if (!follower) return;
    follower.typed();
    // A new file is checked from the key that makes it a manifest.
    const isWaiting = follower.state.phase === "idle" && follower.target.kind === "manifest";
    if (isWaiting && follower.settings.onOpen !== "nothing" && isManifest(file.document)) void follower.read();
  }

  async saved(uri: string): Promise<void> {
    const file = this.#files.get(uri);
    if (!file) return;
    this.#catalogs.refresh();
    // The save may have changed what the other open files belong to, and a base may be in several open overlays.
    const saved = pathOf(uri) ?? "";
    const isAffected = ({ follower }: OpenFile) => follower !== undefined && inputsOf(follower.target).includes(saved);
    const affected = [...this.#files.values()].filter((other) => other !== file && isAffected(other));
    if (file.follower || mayBeDeployed(file.document)) affected.unshift(file);
    const started = new Set<Follower>();
    await Promise.all(affected.map((it) => this.#update(it, "save", started)));
  }

  closed(uri: string): void {
    this.#files.delete(uri);
    this.#dropUnused();
  }

  /** Diffs a file against the cluster, now and at each save. */
  async follow(uri: string, occasion: "command" | "pick"): Promise<void> {
    const file = this.#files.get(uri);
    if (!file) throw new Error("the file is not open");
    Plugin.giveUp();
    this.#catalogs.refresh();
    await this.#update(file, occasion);
    // The other files of a base or a chart go by the same choice.
    const others = [...this.#files.values()].filter(
      (other) => other !== file && other.targets.some(sharesFolderWith(file.targets)),
    );
    await Promise.all(others.map((other) => this.#update(other, "open")));
  }

  stop(uri: string): void {
    this.#files.get(uri)?.follower?.stop();
  }

  async settingsChanged(): Promise<void> {
    const started = new Set<Follower>();
    const update = async (file: OpenFile) => {
      const { follower } = file;
      if (!follower?.isFollowed) return this.#update(file, "save", started);
      const settings = await this.#settingsOf(file.document.uri);
      if (JSON.stringify(settings) !== JSON.stringify(follower.settings))
        follower.markStale("the settings have changed");
    };
    await Promise.all([...this.#files.values()].filter(({ targets }) => targets.length > 0).map(update));
  }

  /** Ends every program that is still running. */
  close(): void {
    this.#files.clear();
    this.#dropUnused();
    for (const search of this.#searches.values()) search.abort();
    Plugin.giveUp();
  }

  /** Finds a file's target, and has its follower read. `started` are the followers that just have. */
  async #update(file: OpenFile, occasion: Occasion, started = new Set<Follower>()): Promise<void> {
    const { uri } = file.document;
    const turn = ++file.updates;
    const [settings, folders] = await Promise.all([this.#settingsOf(uri), this.editor.folders()]);
    const find = () => findTargets(uri, settings, this.#catalogs, this.#installed);
    let targets = await find();

    const isAsked = occasion === "command" || occasion === "pick";
    const startsUnasked = settings.onOpen !== "nothing" && targets.every((it) => mayStartUnasked(it, file, folders));
    const diffsOnOpen = occasion === "open" && startsUnasked && settings.onOpen === "diff" && this.editor.isTrusted;
    const isFollowed = isAsked || diffsOnOpen || file.follower?.isFollowed === true;

    let obstacle: unknown;
    const [first] = targets;
    if (isFollowed && first?.kind === "release" && first.isGuessed && (isAsked || !this.#installed.has(first.folder))) {
      const search = this.#restartSearch(first.folder);
      file.follower?.wait();
      obstacle = await this.#findReleases(first.folder, settings, search).catch((error) => error);
      if (search.aborted) return;
      targets = await find();
    }

    const target = await this.#choose(targets, occasion);
    const isOvertaken = !isAsked && turn !== file.updates;
    if (isOvertaken || this.#files.get(uri) !== file) return;
    file.targets = targets;
    const follower = this.#assign(file, target, settings);
    // A file that is opened joins the reading that its target has.
    const joins = occasion === "open" && follower?.state.phase !== "idle" && (follower?.isFollowed || !isFollowed);
    if (!follower || joins || started.has(follower) || !(isFollowed || follower.isFollowed || startsUnasked)) {
      // The file may have come with unsaved edits, which make the others stale too.
      if (follower) this.#draw(follower);
      else this.editor.draw(file);
      return;
    }
    started.add(follower);
    Object.assign(follower, { target, settings, isFollowed: isFollowed || follower.isFollowed });
    await follower.read(obstacle);
  }

  #assign(file: OpenFile, target: Target | undefined, settings: Settings): Follower | undefined {
    file.follower = target && (this.#followers.get(target.id) ?? new Follower(target, settings, this.#host));
    if (file.follower) this.#followers.set(file.follower.target.id, file.follower);
    this.#dropUnused();
    return file.follower;
  }

  async #choose(targets: Target[], occasion: Occasion): Promise<Target | undefined> {
    const kept = await this.#choices.among(targets);
    const mustAsk = occasion === "pick" ? targets.length > 1 : occasion === "command" && !kept;
    const picked = mustAsk ? await this.editor.pick(targets) : undefined;
    if (!picked) return kept;
    await this.#choices
      .keep(picked)
      .catch((error) => this.editor.warn(`the choice could not be saved: ${error.message}`));
    return picked;
  }

  #restartSearch(chart: string): AbortSignal {
    const search = new AbortController();
    this.#searches.get(chart)?.abort();
    this.#searches.set(chart, search);
    return search.signal;
  }

  async #findReleases(chart: string, settings: Settings, signal: AbortSignal): Promise<undefined> {
    if (!this.editor.isTrusted) return;
    this.#installed.delete(chart);
    const context = await loadContext(settings.kubeconfigs, settings.context);
    this.#installed.set(chart, await new Helm(settings, context, signal).releasesOf(chartName(chart)));
  }

  async #settingsOf(uri: string): Promise<Settings> {
    const file = pathOf(uri);
    const [folders, section] = await Promise.all([this.editor.folders(), this.editor.settingsOf(uri)]);
    const around = folders.filter((folder) => file && isWithin(folder, file)).sort((a, b) => b.length - a.length);
    return parseSettings(section, around[0] ?? folders[0] ?? (file ? path.dirname(file) : process.cwd()));
  }

  #filesOf(follower: Follower): OpenFile[] {
    return [...this.#files.values()].filter((file) => file.follower === follower);
  }

  #draw(follower: Follower): void {
    for (const file of this.#filesOf(follower)) this.editor.draw(file);
  }

  #dropUnused(): void {
    for (const [id, follower] of this.#followers) {
      if (this.#filesOf(follower).length > 0) continue;
      this.#followers.delete(id);
      follower.stop();
    }
  }
}

/** An editor restores unsaved edits when it starts, and reloads a changed file with no save, so only the disk can tell. */
function differsFromDisk({ document }: OpenFile): boolean {
  // Editors drop a byte order mark, unify line breaks and add a last one.
  const plain = (text: string) => text.replace(/^\uFEFF|\r/g, "").replace(/\n$/, "");
  try {
    return plain(readFileSync(pathOf(document.uri) ?? "", "utf8")) !== plain(document.getText());
  } catch {
    return true;
  }
}

function mayBeDeployed({ uri, languageId }: TextDocument): boolean {
  return /^(yaml|helm)\b/.test(languageId) || /(\.ya?ml|\.tpl|\/Kustomization)$/.test(uri);
}

/** A program runs unasked only on what is in the workspace, since that is what the user has trusted. */
function mayStartUnasked(target: Target, { document }: OpenFile, folders: string[]): boolean {
  return target.kind === "manifest" ? isManifest(document) : folders.some((folder) => isWithin(folder, target.folder));
}

/** Most YAML is no manifest, and a template for some other tool is not one yet. */
function isManifest(document: TextDocument): boolean {
  const text = document.getText();
  const hasFields = ["apiVersion", "kind", "metadata"].every((field) => new RegExp(`^${field}:`, "m").test(text));
  return hasFields && !/^\s*(\{[{%]|#@)|^\s*(- )?[\w./-]+: +\{\{/m.test(text);
}

function sharesFolderWith(targets: Target[]): (target: Target) => boolean {
  return (target) => "folder" in target && targets.some((other) => "folder" in other && other.folder === target.folder);
}

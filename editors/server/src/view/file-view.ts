import type { Sides } from "kubedelta";
import * as lsp from "vscode-languageserver";
import type { State } from "../diff/state.js";
import { pathOf } from "../paths.js";
import { COMMANDS, type Status } from "../protocol.js";
import type { OpenFile } from "../workspace.js";
import { diagnosticOf, failure, ignoredKubeconfig, wholeLine } from "./diagnostics.js";
import { fixesFor } from "./fixes.js";
import { hoverText } from "./hover.js";
import { label } from "./markdown.js";
import { type Marks, marksInSource, marksOf } from "./marks.js";
import { sidesOf } from "./sides.js";
import { type Subject, statusOf } from "./status.js";

const MAX_PLAN_LENSES = 3;
const MAX_LENS_LENGTH = 100;

/** All that the editor shows of one open file at one moment. */
export class FileView {
  readonly #uri: string;
  readonly #lines: string[];
  readonly #subject: Subject | undefined;
  /** While the cluster is read, this is the state before. */
  readonly #shown: State = { phase: "idle" };
  readonly #marks: Marks = { notes: [], problems: [] };
  /** The marks are of the text as it stands. */
  readonly isCurrent: boolean = true;

  constructor(
    private readonly file: OpenFile,
    hasUnsavedEdits: boolean,
  ) {
    const { document, follower } = file;
    const text = document.getText();
    this.#uri = document.uri;
    this.#lines = text.split(/\r?\n/);
    if (!follower) return;

    const { target, settings, isFollowed, isBehind } = follower;
    let { state } = follower;
    if (state.phase === "known" && hasUnsavedEdits)
      state = { ...state, staleness: "it is rendered again when you save" };
    this.#subject = { target, settings, state, isFollowed, isBehind };
    this.#shown = state.phase === "loading" ? state.last : state;

    const result = "result" in this.#shown ? this.#shown.result : undefined;
    if (!result) return;
    const marks =
      target.kind === "manifest" ? marksOf(result) : marksInSource(target, result, pathOf(this.#uri) ?? "", text);
    // A check takes everything for a creation, so its notes would be wrong.
    this.#marks = this.#shown.phase === "known" ? marks : { ...marks, notes: [] };
    this.isCurrent = target.kind !== "manifest" || result.manifests.text === text;
  }

  status(): Status {
    const subject = this.#subject;
    const notes = this.#marks.notes.map(({ line, lastLine, kind, text }) => ({ line, lastLine, kind, text }));
    const common = { uri: this.#uri, notes, isFollowed: subject?.isFollowed ?? false };
    if (subject)
      return { ...common, target: { id: subject.target.id, name: subject.target.name }, ...statusOf(subject) };
    const text = `kubedelta · deployed in ${this.file.targets.length} ways`;
    return { ...common, target: null, context: null, text, tone: "info", tooltip: "" };
  }

  diagnostics(): lsp.Diagnostic[] {
    const found = this.#marks.problems.map((problem) => diagnosticOf(problem, this.#lines));
    if (!this.#subject) return found;
    const { isFollowed, settings } = this.#subject;
    if (this.#shown.phase === "failed")
      found.unshift(failure(this.#shown, isFollowed, pathOf(this.#uri) ?? "", this.#lines));
    if (isFollowed && settings.ignoresWorkspaceKubeconfig) found.push(ignoredKubeconfig(settings, this.#lines));
    return found;
  }

  hints({ start, end }: lsp.Range): lsp.InlayHint[] {
    return this.#marks.notes
      .filter(({ line }) => start.line < line && line <= Math.min(end.line + 1, this.#lines.length))
      .map(({ line, text }) => ({ position: wholeLine(line, this.#lines).end, label: text, paddingLeft: true }));
  }

  hover(position: lsp.Position): lsp.Hover | null {
    const note = this.#marks.notes.findLast(
      ({ line, lastLine }) => line <= position.line + 1 && position.line < lastLine,
    );
    if (!note || this.#shown.phase !== "known") return null;
    const contents = { kind: lsp.MarkupKind.Markdown, value: hoverText(note, this.#shown.staleness) };
    return { contents, range: wholeLine(position.line + 1, this.#lines) };
  }

  fixes({ start, end }: lsp.Range): lsp.CodeAction[] {
    if (!this.isCurrent) return [];
    return this.#marks.problems
      .filter(({ range }) => range && start.line < range.start.line && range.start.line <= end.line + 1)
      .flatMap((problem) => fixesFor(problem, this.#uri, this.#lines));
  }

  /** The verdict, the target and the start of the plan, above the first line. */
  lenses(): lsp.CodeLens[] {
    const lens = (title: string, command: string): lsp.CodeLens => ({
      range: lsp.Range.create(0, 0, 0, 0),
      command: { title: label(title), command, arguments: [this.#uri] },
    });
    const { targets } = this.file;
    const subject = this.#subject;
    if (!subject) return targets.length > 1 ? [lens(`${this.status().text} · Choose one`, COMMANDS.pick)] : [];
    const { target, state, isFollowed } = subject;
    if (state.phase === "idle" && target.kind === "manifest") return [];

    const { text } = statusOf(subject);
    const lenses = [lens(isFollowed ? text : `${text} · Diff against the cluster`, COMMANDS.read)];
    const keepsValues = this.#shown.phase === "known" && this.#shown.keepsValues;
    const name = keepsValues ? `${target.name} with its deployed values` : target.name;
    if (targets.length > 1) lenses.push(lens(`${name} · Choose another`, COMMANDS.pick));
    else if (target.kind !== "manifest" || target.application) lenses.push(lens(name, COMMANDS.read));

    const plan = this.#shown.phase === "known" ? this.#shown.summary.plan : [];
    for (const { outcome, name, findings } of plan.slice(0, MAX_PLAN_LENSES)) {
      const title = `${outcome} ${name}${findings && `: ${findings}`}`;
      lenses.push(lens(title.length > MAX_LENS_LENGTH ? `${title.slice(0, MAX_LENS_LENGTH)}…` : title, COMMANDS.read));
    }
    if (plan.length > MAX_PLAN_LENSES) lenses.push(lens(`and ${plan.length - MAX_PLAN_LENSES} more`, COMMANDS.read));
    return lenses;
  }

  sides(): Sides | null {
    return this.#subject?.isFollowed ? sidesOf(this.#subject.state) : null;
  }
}

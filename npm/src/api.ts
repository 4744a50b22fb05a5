// Everything public. Each file in `entries/` adds a way to find the WebAssembly module.

export { type Annotations, annotate, type Note, type NoteDetail, type NoteKind } from "./annotations.js";
export type { Answer, ClusterRequest, FetchResponse, Purpose, Reply, Send, Target } from "./cluster.js";
export { type SendArguments, sendRequests } from "./cluster.js";
export type { ClusterArguments, DiffArguments, RepliesArguments, RequestsArguments } from "./differ.js";
export { Differ, diff, load, normalize } from "./differ.js";
export { type ErrorKind, KubedeltaError } from "./error.js";
export { isUnder, type Match, matching } from "./gate.js";
export type { Input, NamedText } from "./input.js";
export type { ApplyMode, DeployerMode, KnownTypeField, Options, Rule } from "./options.js";
export type { Format, RenderOptions, Sides } from "./render.js";
export { explain, explainChanges, fromJson, render, sides, toJson, toYaml } from "./render.js";
export type * from "./report.js";
export type { Session, Slot } from "./session.js";
export { type PlanItem, type Summary, summarize } from "./summary.js";
export { manifestsToApply } from "./to-apply.js";

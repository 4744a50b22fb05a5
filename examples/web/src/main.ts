import "kubedelta/element";
import type { KubedeltaReport } from "kubedelta/element";
import { Comparer } from "./comparer.js";
import { byId, element } from "./dom.js";
import { onFilesGiven, openFiles } from "./files.js";
import { Inputs } from "./inputs.js";
import { findingsOf } from "./marks.js";
import { type Notice, noticesOf, showNotices } from "./notices.js";
import { SAMPLES, type Sample } from "./samples.js";
import { OPTION_LABELS, readOptions, settings } from "./settings.js";
import { Workspace } from "./workspace.js";

const TYPING_PAUSE_MS = 150;

const output = byId("output");
const reportView = byId<KubedeltaReport>("report");
const comparer = new Comparer();
const workspace = new Workspace();
const inputs = new Inputs(workspace, () => update(TYPING_PAUSE_MS));

/** About the sample or the files that were opened last. They stand until the next edit. */
let passingNotices: Notice[] = [];
let timer: number | undefined;
let isComparing = false;
let isOutdated = false;

function update(delay = 0, notices: Notice[] = []): void {
  passingNotices = notices;
  output.ariaBusy = "true";
  if (!workspace.isSample) markSample(undefined);
  clearTimeout(timer);
  timer = setTimeout(() => {
    timer = undefined;
    void compare();
  }, delay);
}

/** The worker gets one request at a time, so that edits which come meanwhile are compared together. */
async function compare(): Promise<void> {
  isOutdated = true;
  if (isComparing) return;
  isComparing = true;
  while (isOutdated) {
    isOutdated = false;
    const result = await comparer.compare(workspace.toCompare(), readOptions());
    // It may hold the Secrets that the user has just hidden, or be about the sample that they have just left.
    if (isOutdated || timer !== undefined) continue;
    reportView.report = result.report;
    inputs.mark(findingsOf(result), result.compared);
    const notices = noticesOf(result, workspace, (range) => inputs.select(range));
    showNotices([...passingNotices, ...notices], () => showWorkspace([]));
    output.ariaBusy = "false";
  }
  isComparing = false;
}

function showWorkspace(notices: Notice[]): void {
  inputs.showPane(inputs.pane);
  update(0, notices);
}

function markSample(chosen: Sample | undefined): void {
  for (const [sample, button] of sampleButtons) button.ariaPressed = String(sample === chosen);
}

function showSample(sample: Sample): void {
  if (workspace.hasOwnWork && !confirm("What you opened and typed will be lost. Go on?")) return;
  workspace.reset(sample.texts);
  settings.reset();
  reportView.report = undefined;
  reportView.reset();
  markSample(sample);
  inputs.showPane("Manifests");
  update(0, sample.about ? [{ tone: "plain", text: sample.about }] : []);
}

onFilesGiven(async (files) => {
  output.ariaBusy = "true";
  const paneOfExport = (text: string) => comparer.paneOfExport(text);
  showWorkspace(await openFiles(files, { workspace, pane: inputs.pane, paneOfExport }));
});
settings.oninput = () => update(TYPING_PAUSE_MS, passingNotices);
settings.onsubmit = (event) => event.preventDefault();
reportView.optionLabels = OPTION_LABELS;
reportView.addEventListener("kubedelta-select", ({ detail }) => inputs.select(detail.range));
// Nothing is stored, since any text may hold a Secret. So the browser asks before the work is lost.
addEventListener("beforeunload", (event) => {
  if (workspace.hasOwnWork) event.preventDefault();
});

const sampleButtons = new Map(
  SAMPLES.map((sample) => [sample, element("button", { onclick: () => showSample(sample) }, sample.title)]),
);
byId("samples").append(...sampleButtons.values());
if (SAMPLES[0]) showSample(SAMPLES[0]);

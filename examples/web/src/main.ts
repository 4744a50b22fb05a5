import "kubedelta/element";
import type { KubedeltaReport } from "kubedelta/element";
import { Comparer } from "./comparer.js";
import { byId, element } from "./dom.js";
import { openFiles } from "./files.js";
import { Inputs } from "./inputs.js";
import { findingsOf } from "./marks.js";
import { type Notice, noticesOf, showNotices } from "./notices.js";
import { PANES, type Pane } from "./panes.js";
import { onFilesGiven } from "./pickers.js";
import { SAMPLES, type Sample } from "./samples.js";
import { isSavedReport, readSavedReport } from "./saved-report.js";
import { OPTION_LABELS, readOptions, resetSettings, settings } from "./settings.js";
import { Workspace } from "./workspace.js";

const TYPING_PAUSE_MS = 150;

const output = byId("output");
const reportView = byId<KubedeltaReport>("report");
const comparer = new Comparer();
const workspace = new Workspace();
const inputs = new Inputs(workspace, onEdit);

/** About the sample or the files that were opened last. They stand until the next edit. */
let passingNotices: Notice[] = [];
let timer: number | undefined;
let isComparing = false;
let isOutdated = false;
let showsSavedReport = false;
/** The settings were made while a sample was showing, and go with it. */
let areSettingsOfSample = false;

/** `replacedPane` is the pane whose whole text the edit replaced. */
function onEdit(replacedPane?: Pane): void {
  // The sample's manifests outlast a new Live, since the user is about to replace them too, or is trying them out.
  if (replacedPane === "Live") update(TYPING_PAUSE_MS, leaveSample(PANES.filter((pane) => pane !== "Manifests")));
  else update(TYPING_PAUSE_MS, replacedPane === "Manifests" ? leaveSample() : []);
}

/** A sample's rule or setting would hide a change in the user's own objects. */
function leaveSample(panes: readonly Pane[] = PANES): Notice[] {
  const hadTexts = workspace.dropSample(panes);
  const hadSettings = areSettingsOfSample && resetSettings();
  areSettingsOfSample = false;
  if (hadSettings) return [{ tone: "info", text: "The sample is gone, and the settings are back at their defaults." }];
  return hadTexts ? [{ tone: "plain", text: "The rest of the sample is gone." }] : [];
}

function update(delay = 0, notices: Notice[] = []): void {
  if (showsSavedReport) clearReport();
  showsSavedReport = false;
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
    const result = await comparer.compare(workspace.toCompare(), readOptions(), workspace.removesEverything);
    // It may hold the Secrets that the user has just hidden, or be about the sample that they have just left.
    if (isOutdated || timer !== undefined || showsSavedReport) continue;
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

function clearReport(): void {
  reportView.report = undefined;
  reportView.reset();
}

async function showSavedReport(file: File): Promise<void> {
  output.ariaBusy = "true";
  const { report, notice } = await readSavedReport(file);
  // Beside the report, a sample would pass for its input.
  if (report && workspace.isSample) leaveSample();
  markSample(undefined);
  inputs.showPane(inputs.pane);
  showsSavedReport = true;
  clearReport();
  reportView.report = report;
  showNotices([notice], () => showWorkspace([]));
  output.ariaBusy = "false";
}

function markSample(chosen: Sample | undefined): void {
  for (const [sample, button] of sampleButtons) button.ariaPressed = String(sample === chosen);
}

function showSample(sample: Sample): void {
  if (workspace.hasOwnWork && !confirm("What you opened and typed will be lost. Go on?")) return;
  workspace.reset(sample.texts);
  resetSettings();
  areSettingsOfSample = workspace.isFilled("Manifests");
  clearReport();
  markSample(sample);
  inputs.showPane("Manifests");
  update(0, sample.about ? [{ tone: "plain", text: sample.about }] : []);
}

onFilesGiven({
  report: showSavedReport,
  async files(files, folderName) {
    output.ariaBusy = "true";
    const only = files.length === 1 && folderName === undefined ? files[0] : undefined;
    if (only && (await isSavedReport(only))) return showSavedReport(only);
    showWorkspace(await openFiles(files, { workspace, comparer, pane: inputs.pane, folderName, leaveSample }));
  },
});
settings.oninput = () => update(TYPING_PAUSE_MS, passingNotices);
settings.onsubmit = (event) => event.preventDefault();
reportView.optionLabels = OPTION_LABELS;
reportView.addEventListener("kubedelta-select", ({ detail }) => {
  // A saved report's ranges are in other texts, though those may have the same names.
  if (!showsSavedReport) inputs.select(detail.range);
});
// Nothing is stored, since any text may hold a Secret. So the browser asks before the work is lost.
addEventListener("beforeunload", (event) => {
  if (workspace.hasOwnWork) event.preventDefault();
});

const sampleButtons = new Map(
  SAMPLES.map((sample) => [sample, element("button", { onclick: () => showSample(sample) }, sample.title)]),
);
byId("samples").append(...sampleButtons.values());
if (SAMPLES[0]) showSample(SAMPLES[0]);

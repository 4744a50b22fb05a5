import { type ApplyMode, diff, KubedeltaError } from "kubedelta";
import { byId, element } from "./dom.js";
import { Panes } from "./panes.js";
import { reportView } from "./report.js";
import { SAMPLES, type Sample } from "./samples.js";

const TYPING_PAUSE_MS = 120;

const apply = byId<HTMLSelectElement>("apply");
const prune = byId<HTMLInputElement>("prune");
const reveal = byId<HTMLInputElement>("reveal");

let pending: number | undefined;
const panes = new Panes(() => {
  markSample(undefined);
  clearTimeout(pending);
  pending = setTimeout(update, TYPING_PAUSE_MS);
});

function result(): HTMLElement[] {
  const desired = panes.read("Manifests");
  if (!desired) return [element("p", { className: "note" }, "Paste or drop manifests to begin, or pick a sample.")];
  try {
    const report = diff(
      { desired, live: panes.read("Live"), previous: panes.read("Previous"), dryRun: panes.read("Dry run") },
      {
        config: panes.read("Rules"),
        schemas: panes.read("CRDs"),
        // What is left unset here can still come from the rules.
        apply: (apply.value as ApplyMode) || undefined,
        prune: prune.checked || undefined,
        revealSecrets: reveal.checked,
        objects: true,
      },
    );
    return reportView(report, (range) => panes.select(range));
  } catch (error) {
    if (!(error instanceof KubedeltaError)) throw error;
    return [element("p", { className: "diagnostic error" }, error.message)];
  }
}

function update(): void {
  byId("report").replaceChildren(...result());
}

function markSample(chosen: Sample | undefined): void {
  for (const [sample, button] of sampleButtons) button.ariaPressed = String(sample === chosen);
  const about = byId("about");
  about.textContent = chosen?.about ?? "";
  about.hidden = !chosen?.about;
}

function showSample(sample: Sample): void {
  panes.fill(sample.texts);
  markSample(sample);
  update();
}

const sampleButtons = new Map(
  SAMPLES.map((sample) => [sample, element("button", { onclick: () => showSample(sample) }, sample.title)]),
);
byId("samples").append(...sampleButtons.values());
for (const control of [apply, prune, reveal]) control.onchange = update;
if (SAMPLES[0]) showSample(SAMPLES[0]);

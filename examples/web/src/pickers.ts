// The ways in which files reach the page: its three buttons, and a drop anywhere.

import { byId } from "./dom.js";

const MANIFEST_NAME = /\.(ya?ml|json)$/i;

export interface Receiver {
  /** `folder` is the name of the folder that the files are the whole of. */
  files(files: File[], folder?: string): void;
  report(file: File): void;
}

export function onFilesGiven(receiver: Receiver): void {
  onPicked("files", (files) => receiver.files(files));
  onPicked("saved-report", ([file]) => file && receiver.report(file));
  onPicked("folder", (files) => {
    const manifests = files.filter(({ name }) => MANIFEST_NAME.test(name));
    receiver.files(manifests, files[0]?.webkitRelativePath.split("/")[0]);
  });
  document.ondragover = (event) => event.preventDefault();
  const onDrop = (event: DragEvent) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    // CodeMirror would paste the file into the text that it shows.
    event.stopPropagation();
    receiver.files(Array.from(event.dataTransfer.files));
  };
  document.addEventListener("drop", onDrop, { capture: true });
}

function onPicked(id: string, open: (files: File[]) => void): void {
  const picker = byId<HTMLInputElement>(id);
  picker.onchange = () => {
    const files = Array.from(picker.files ?? []);
    picker.value = "";
    open(files);
  };
}

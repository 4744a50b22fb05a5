// The tag in React's JSX. These types name nothing of React's, so they also hold where it is not installed.

import type { Report } from "../report.js";
import type { KubedeltaReport, SelectDetail } from "./element.js";

interface OwnProps {
  report?: Report | null | undefined;
  optionLabels?: Readonly<Record<string, string>> | null | undefined;
  "onkubedelta-select"?: ((event: CustomEvent<SelectDetail>) => void) | undefined;
  ref?: { current: HTMLElement | null } | ((element: KubedeltaReport | null) => void) | null | undefined;
}

type CommonProps<Tags> = Omit<Tags[keyof Tags & "div"], "ref">;

interface OwnTags {
  "kubedelta-report": OwnProps & CommonProps<React.JSX.IntrinsicElements>;
}

declare global {
  namespace React.JSX {
    // A host may have declared the tag itself. That can override an inherited member, but would clash with a direct one.
    interface IntrinsicElements extends OwnTags {}
  }
}

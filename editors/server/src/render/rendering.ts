import type { Options } from "kubedelta";

export interface Rendering {
  text: string;
  /** What the way of rendering says about the deploy. */
  options: Options;
  /** Helm used the values that the release has. */
  keepsValues?: boolean;
}

/** The program ran, and refused the files. */
export class RenderError extends Error {
  constructor(
    message: string,
    /** The template that Helm names, from the chart's folder. */
    readonly place?: { template: string; line: number } | undefined,
  ) {
    super(message);
  }
}

/** A program's error, up to where Go prints a map or an object, which may be a Secret. */
export function errorIn(stderr: string): string {
  const error = stderr.slice(Math.max(0, stderr.search(/^error: /im))).replace(/^error: /i, "");
  return error.replace(/(map\[|\{"|value \(|literal source).*/s, "…").trim() || "it gave no reason";
}

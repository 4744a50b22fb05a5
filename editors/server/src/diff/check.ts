import { type Diagnostic, Differ, type NamedText, type Options, type Report, type Session } from "kubedelta";
import type { Manifests } from "./state.js";

/** Checks manifests with no cluster, as the creation of each. */
export class Check {
  readonly #session: Session;

  constructor(options: Options, snapshot: NamedText | undefined) {
    this.#session = new Differ(options).session();
    if (snapshot) this.#session.set("clusterState", withoutQuotas(snapshot));
  }

  diff(manifests: Manifests): Report {
    this.#session.set("desired", manifests);
    return withDiagnostics(this.#session.diff(), isFault);
  }

  close(): void {
    this.#session.close();
  }
}

/** A quota's usage already counts what is deployed, so its creation would count twice and be refused. */
function withoutQuotas({ source, text }: NamedText): NamedText {
  const documents = (typeof text === "string" ? text : new TextDecoder().decode(text)).split(/^(?=---)/m);
  const isQuota = (document: string) => /^kind: ResourceQuota(List)?\s*$/m.test(document);
  // The lines stay, for the places of faults in what follows.
  return { source, text: documents.map((it) => (isQuota(it) ? it.replace(/.+/g, "") : it)).join("") };
}

/** The others are about the comparison, and a check shows none. */
function isFault({ code, severity }: Diagnostic): boolean {
  return severity !== "info" && code !== "missing-schema" && code !== "rule-unmatched";
}

export function withDiagnostics(report: Report, isKept: (diagnostic: Diagnostic) => boolean): Report {
  return {
    ...report,
    diagnostics: report.diagnostics.filter(isKept),
    resources: report.resources.map((resource) => ({ ...resource, diagnostics: resource.diagnostics.filter(isKept) })),
  };
}

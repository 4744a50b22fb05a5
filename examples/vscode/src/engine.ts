import { type ClusterRequest, Differ, type NamedText, type Reply, type Report } from "kubedelta";

/** The core, with the inputs that it holds between one key and the next. */
export class Engine {
  readonly #differ: Differ;
  #desired: NamedText = { source: "", text: "" };
  #replies: readonly Reply[] = [];

  constructor(
    config: NamedText[],
    private readonly defaultNamespace: string | undefined,
  ) {
    this.#differ = new Differ({ config, objects: true });
  }

  setManifest(source: string, text: string): void {
    this.#desired = { source, text };
  }

  setReplies(replies: readonly Reply[]): void {
    this.#replies = replies;
  }

  requests(options: { serverDryRun: boolean }): ClusterRequest[] {
    return this.#differ.requests({ ...this.#inputs(), ...options });
  }

  diff(): Report {
    return this.#differ.diffReplies(this.#inputs());
  }

  close(): void {
    this.#replies = [];
  }

  #inputs() {
    return { desired: this.#desired, replies: this.#replies, defaultNamespace: this.defaultNamespace };
  }
}

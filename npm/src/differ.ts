import * as native from "kubedelta-native";
import { type ClusterRequest, type Reply, type Send, sendAll } from "./cluster.js";
import { checkArguments, KubedeltaError } from "./error.js";
import { type Input, toNative } from "./input.js";
import { parse, stringify } from "./json.js";
import type { Options } from "./options.js";
import type { JsonObject, Report } from "./report.js";
import { call, compiled } from "./runtime.js";

export interface DiffArguments {
  /** The manifests. */
  desired: Input;
  /** What the cluster holds. A manifest with no match here is a creation. */
  live?: Input | null | undefined;
  /** The server's dry runs of the manifests, where the host has them: objects, refusals, texts or whole replies. */
  dryRun?: Input | null | undefined;
}

export interface RepliesArguments {
  desired: Input;
  /** The replies to every round so far. */
  replies: readonly Reply[];
}

export interface RequestsArguments extends RepliesArguments {
  /** Also ask for dry runs, which need permission to write. */
  serverDryRun?: boolean | undefined;
}

export interface ClusterArguments extends Omit<RequestsArguments, "replies"> {
  send: Send;
  /** How many requests may be under way at once. 8 by default. */
  concurrency?: number | undefined;
}

const DIFF_ARGUMENTS = ["desired", "live", "dryRun"];

/** Options, compiled once for any number of diffs. It holds nothing that has to be freed. */
export class Differ {
  readonly #options: string;

  /** Throws a `KubedeltaError` for bad options. */
  constructor(options?: Options | null) {
    this.#options = stringify(options, "options");
    call(() => compiled(this.#options));
  }

  /** What applying `desired` will change. Bad input is a diagnostic in the report, not an exception. */
  diff(given: DiffArguments): Report {
    checkArguments(given, DIFF_ARGUMENTS);
    const { desired, live, dryRun } = given;
    return call(() => {
      const inputs = [toNative(desired), toNative(live), toNative(dryRun)] as const;
      return parse(compiled(this.#options).diff(...inputs));
    });
  }

  /** The objects as the server would store them, less status and bookkeeping. */
  normalize(objects: Input): JsonObject[] {
    return this.#run(objects, (differ, input) => differ.normalize(input));
  }

  /** The next round of requests to the cluster. It is empty once the replies are enough for `diffReplies`. */
  requests(given: RequestsArguments): ClusterRequest[] {
    checkArguments(given, ["desired", "replies", "serverDryRun"]);
    const { desired, replies, serverDryRun } = given;
    return this.#run(desired, (differ, input) => differ.requests(input, replies, serverDryRun === true));
  }

  /** The report, from the replies to every round of `requests`. */
  diffReplies(given: RepliesArguments): Report {
    checkArguments(given, ["desired", "replies"]);
    return this.#run(given.desired, (differ, input) => differ.diffReplies(input, given.replies));
  }

  /** Diffs manifests against the cluster that `send` reaches. Nothing is written to it. */
  async diffCluster(given: ClusterArguments): Promise<Report> {
    checkArguments(given, ["desired", "send", "serverDryRun", "concurrency"]);
    const { desired, send, serverDryRun, concurrency = 8 } = given;
    if (typeof send !== "function") throw new KubedeltaError("options", "send must be a function");
    if (!(concurrency >= 1)) throw new KubedeltaError("options", "concurrency must be at least 1");
    let replies: Reply[] = [];
    for (;;) {
      const requests = this.requests({ desired, replies, serverDryRun });
      if (requests.length === 0) return this.diffReplies({ desired, replies });
      replies = replies.concat(await sendAll(requests, send, concurrency));
    }
  }

  /** The input is converted first, since a getter in it could push these options out of the cache. */
  #run<T>(input: Input, work: (differ: native.Differ, input: native.Input) => string): T {
    return call(() => {
      const converted = toNative(input);
      return parse(work(compiled(this.#options), converted));
    });
  }
}

/** What applying `desired` will change. Bad input is a diagnostic in the report, not an exception. */
export function diff(given: DiffArguments, options?: Options | null): Report {
  checkArguments(given, DIFF_ARGUMENTS); // First, or diff(desired, live) would be told of bad options.
  return new Differ(options).diff(given);
}

/** The objects as the server would store them, less status and bookkeeping. */
export function normalize(objects: Input, options?: Options | null): JsonObject[] {
  return new Differ(options).normalize(objects);
}

/** The objects in an input, read as kubectl reads them, with `List`s flattened. Throws on bad input. */
export function load(input: Input): JsonObject[] {
  return call(() => parse(native.load(toNative(input))));
}

import * as native from "kubedelta-native";
import { type ClusterRequest, type Reply, type SendArguments, sendRound, transportOf } from "./cluster.js";
import { compiled } from "./compiled.js";
import { checkArguments, KubedeltaError } from "./error.js";
import { type Input, toNative } from "./input.js";
import { parse, stringify } from "./json.js";
import type { Options } from "./options.js";
import type { JsonObject, Report, Resource } from "./report.js";
import { call, Handle } from "./runtime.js";
import { Session } from "./session.js";
import { keepWithheld, type Withheld } from "./to-apply.js";

/** What every kind of diff is told about the deploy. */
interface DeployArguments {
  /** The manifests. */
  desired: Input;
  /** What was deployed last: manifests, or Helm's release Secrets. What it has and `desired` lacks is pruned. */
  previous?: Input | null | undefined;
  /**
   * Objects that bear on the deploy and are no part of it, such as policies, quotas and CRDs. A typed list among them, such
   * as a `SecretList`, also proves that there is no other object of its kind. A diff against a cluster reads them itself,
   * unless they are given here.
   */
  clusterState?: Input | null | undefined;
  /** The host's own default, such as a kubeconfig context's. It serves where neither options nor `config` set one. */
  defaultNamespace?: string | null | undefined;
}

export interface DiffArguments extends DeployArguments {
  /**
   * What the cluster holds. A manifest with no match here is a creation. Where it is left out, rather than empty,
   * the cluster is taken to hold what deploying `previous` would store.
   */
  live?: Input | null | undefined;
  /** The server's dry runs of the manifests, where the host has them: objects, refusals, texts or whole replies. */
  dryRun?: Input | null | undefined;
}

export interface RepliesArguments extends DeployArguments {
  /** The replies to every round so far. */
  replies: readonly Reply[];
}

export interface RequestsArguments extends RepliesArguments {
  /** Also ask for dry runs, which need permission to write. */
  serverDryRun?: boolean | undefined;
}

export interface ClusterArguments extends Omit<RequestsArguments, "replies">, SendArguments {}

const DIFF_ARGUMENTS = ["desired", "live", "dryRun", "previous", "clusterState", "defaultNamespace"];
const REPLIES_ARGUMENTS = ["desired", "replies", "previous", "clusterState", "defaultNamespace"];
const REQUESTS_ARGUMENTS = [...REPLIES_ARGUMENTS, "serverDryRun"];
const CLUSTER_ARGUMENTS = [
  "desired",
  "send",
  "previous",
  "clusterState",
  "defaultNamespace",
  "serverDryRun",
  "concurrency",
  "retryTimeout",
];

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
    return inBatches((take) => this.#withDeploy(given, (differ, deploy) => differ.diff(deploy, take)));
  }

  /** A session with these options, for diffs that follow one another. It holds nothing yet. */
  session(given: Pick<DeployArguments, "defaultNamespace"> = {}): Session {
    checkArguments(given, ["defaultNamespace"]);
    return new Session(this.#options, defaultNamespaceOf(given));
  }

  /** The objects as the server would store them, less status and bookkeeping. */
  normalize(objects: Input): JsonObject[] {
    return call(() => {
      const input = toNative(objects);
      return parse(compiled(this.#options).normalize(input));
    });
  }

  /** The next round of requests to the cluster. It is empty once the replies are enough for `diffReplies`. */
  requests(given: RequestsArguments): ClusterRequest[] {
    checkArguments(given, REQUESTS_ARGUMENTS);
    const { replies, serverDryRun } = given;
    return this.#withDeploy(given, (differ, deploy) => differ.requests(deploy, replies, serverDryRun === true));
  }

  /** The report, from the replies to every round of `requests`. */
  diffReplies(given: RepliesArguments): Report {
    checkArguments(given, REPLIES_ARGUMENTS);
    const { replies } = given;
    return inBatches((take) => this.#withDeploy(given, (differ, deploy) => differ.diffReplies(deploy, replies, take)));
  }

  /** Diffs manifests against the cluster that `send` reaches. Nothing is written to it. */
  async diffCluster(given: ClusterArguments): Promise<Report> {
    checkArguments(given, CLUSTER_ARGUMENTS);
    const transport = transportOf(given);
    const diff = new Handle("diff", () => {
      const deploy = toNativeDeploy(given);
      return new native.ClusterDiff(
        compiled(this.#options),
        deploy,
        given.serverDryRun === true,
        transport.retryTimeout,
      );
    });
    try {
      for (;;) {
        const requests = diff.call((it) => parse<ClusterRequest[]>(it.nextRound()));
        if (requests.length === 0) return inBatches((take) => diff.call((it) => parse(it.report(take))));
        await sendRound(requests, transport, (...attempt) => diff.call((it) => it.receive(...attempt)));
      }
    } finally {
      diff.close();
    }
  }

  /** Converts the inputs, runs the work on them and parses the JSON that it returns. */
  #withDeploy<T>(given: DiffArguments, work: (differ: native.Differ, deploy: native.Deploy) => string): T {
    return call(() => {
      const deploy = toNativeDeploy(given);
      return parse(work(compiled(this.#options), deploy));
    });
  }
}

/** Call this before `compiled`, since a getter in an input could push the options out of the cache. */
function toNativeDeploy(given: DiffArguments): native.Deploy {
  const { desired, live, dryRun, previous, clusterState } = given;
  const defaultNamespace = defaultNamespaceOf(given);
  return new native.Deploy(
    toNative(desired),
    toNativeIfGiven(live),
    toNativeIfGiven(dryRun),
    toNativeIfGiven(previous),
    toNativeIfGiven(clusterState),
    defaultNamespace,
  );
}

/** Puts together a report whose resources, if they are many, come ahead of it in batches of JSON. */
function inBatches(diff: (take: (json: string) => void) => [Report, Withheld]): Report {
  const batches: Resource[][] = [];
  const [report, withheld] = diff((json) => batches.push(parse(json)));
  if (batches.length > 0) report.resources = batches.flat();
  keepWithheld(report, withheld);
  return report;
}

function defaultNamespaceOf(given: Pick<DeployArguments, "defaultNamespace">): string | undefined {
  const namespace = given.defaultNamespace ?? undefined;
  if (namespace !== undefined && typeof namespace !== "string") {
    throw new KubedeltaError("options", "defaultNamespace must be a string");
  }
  return namespace;
}

function toNativeIfGiven(input: Input | null | undefined): native.Input | undefined {
  return input === undefined || input === null ? undefined : toNative(input);
}

/** What applying `desired` will change. Bad input is a diagnostic in the report, not an exception. */
export function diff(given: DiffArguments, options?: Options | null): Report {
  // This comes first, or a call of diff(desired, live) would be told that its options are bad.
  checkArguments(given, DIFF_ARGUMENTS);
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

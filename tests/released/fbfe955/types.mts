// A TypeScript program written for commit fbfe955: `previous`, effects, a gate, a refusal and a session.

import type * as K from "kubedelta";
import { Differ, matching, sendRequests } from "kubedelta";

const deployer: K.DeployerMode = "helm3";
const options: K.Options = { deployer, release: "shop", kubernetesVersion: "1.33", exclude: [{ kind: "Secret" }] };
const differ = new Differ(options);
const report: K.Report = differ.diff({ desired: "", previous: "", defaultNamespace: "shop" });

const codes: (K.EffectCode | K.Code)[] = ["loses-data", "dangling", "immutable-field", "deletions-unknown"];
const matches: K.Match[] = matching(report, codes);
export const isClosed: boolean = !report.ok || matches.length > 0;
export const named: (string | undefined)[] = matches.map(({ resource }) => resource);

const effects: K.Effect[] = report.resources.flatMap((resource) => resource.effects ?? []);
export const paths: (string | undefined)[] = effects.map(({ path }) => path);
export const fields: (string | undefined)[] = report.resources.flatMap((it) =>
  it.diagnostics.map(({ field }) => field),
);

const send: K.Send = (request): K.Answer => ({ status: 429, body: request.url, retryAfter: "1" });
const transport: K.SendArguments = { send, concurrency: 2, retryTimeout: 1000 };
const slot: K.Slot = "previous";

export async function follow(): Promise<K.Report> {
  const session: K.Session = differ.session({ defaultNamespace: "shop" });
  session.set(slot, { source: "last.yaml", text: "" }, "last");
  const replies: K.Reply[] = await sendRequests(session.requests({ serverDryRun: false }), transport);
  session.setReplies(session.delete(slot, "last") ? replies : null);
  const latest = session.diff();
  session.close();
  return latest.ok ? latest : differ.diffCluster({ desired: "", previous: "", ...transport });
}

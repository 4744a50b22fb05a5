// What a chart sees as `.Capabilities`.

import { type Fields, fieldsOf, listOf, textOf } from "../fields.js";
import type { Connection } from "./connection.js";

/** Aggregated discovery lists every kind in one reply. It is `v2beta1` before Kubernetes 1.30. */
const AGGREGATED = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .join(",");

export interface Capabilities {
  kubeVersion: string;
  /** Both `apps/v1` and `apps/v1/Deployment`. */
  apiVersions: string[];
}

export async function readCapabilities(connection: Connection): Promise<Capabilities> {
  const get = async (url: string, accept?: string): Promise<Fields> => {
    const { status, body } = await connection.send({ method: "GET", url, accept });
    if (status !== 200)
      throw new Error(`the cluster's ${url} cannot be read (status ${status}), and the chart needs it`);
    return fieldsOf(JSON.parse(body));
  };
  const [version, ...lists] = await Promise.all([get("/version"), get("/api", AGGREGATED), get("/apis", AGGREGATED)]);

  const apiVersions = [];
  for (const group of lists.flatMap(({ items }) => listOf(items).map(fieldsOf))) {
    for (const served of listOf(group.versions).map(fieldsOf)) {
      const apiVersion = [fieldsOf(group.metadata).name, served.version].filter(Boolean).join("/");
      const kinds = listOf(served.resources).map((resource) => fieldsOf(fieldsOf(resource).responseKind).kind);
      apiVersions.push(apiVersion, ...kinds.filter(Boolean).map((kind) => `${apiVersion}/${kind}`));
    }
  }
  return { kubeVersion: textOf(version.gitVersion), apiVersions };
}

// The options of one target's diff.

import type { JsonObject, NamedText, Options } from "kubedelta";
import { fieldsOf } from "../fields.js";
import { readNamedFile, type Settings } from "../settings.js";
import { destinationNamespace, isApplication, objectsIn } from "../targets/applications.js";
import type { Target } from "../targets/target.js";

export async function optionsFor(target: Target, manifests: string, settings: Settings): Promise<Options> {
  const files = await Promise.all(settings.configFiles.map((file) => readNamedFile(file, "config", settings)));
  const { application } = target;
  if (application?.obstacle) throw new Error(application.obstacle);
  if (application) {
    // This comes last, so that the user's own `prune` wins.
    const prune = application.isWhole && target.kind !== "manifest" ? [{ prune: true }] : [];
    return { config: [...files.flatMap(withoutApplications), application.object, ...prune] };
  }
  const isNobodys = target.kind === "release" || isForeign(files, manifests);
  return { config: isNobodys ? files.flatMap(withoutApplications) : files };
}

/**
 * The core takes the only application in `config` to own every manifest. But the setting is for all files of a workspace, so
 * here that application must not hide a change in another namespace. Among several, the core finds the owner itself.
 */
function isForeign(files: NamedText[], manifests: string): boolean {
  const [only, ...others] = files.flatMap((file) => objectsIn(file)).filter(isApplication);
  const destination = only && others.length === 0 ? destinationNamespace(only) : "";
  if (!destination) return false;
  const namespaces = objectsIn(manifests).flatMap(({ metadata }) => fieldsOf(metadata).namespace ?? []);
  return namespaces.length > 0 && !namespaces.includes(destination);
}

function withoutApplications(file: NamedText): (JsonObject | NamedText)[] {
  const objects = objectsIn(file);
  return objects.some(isApplication) ? objects.filter((object) => !isApplication(object)) : [file];
}

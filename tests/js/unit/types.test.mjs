// The TypeScript types against the Rust ones: the names of all fields and words, and the values of real reports.

import { join } from "node:path";
import { test } from "node:test";
import { readFixtures, requireBuilt, root, run, scratchFolder, tsc, writeFiles } from "../support.mjs";

const { Differ, toJson } = requireBuilt("kubedelta");

function typeCheck(lines) {
  const folder = scratchFolder();
  const api = JSON.stringify(join(root, "npm", "dist", "types", "api.js"));
  writeFiles(folder, { "check.ts": [`import type * as K from ${api};`, ...lines].join("\n") });
  run(tsc, ["--strict", "--noEmit", "--module", "preserve", "--target", "es2022", "check.ts"], { cwd: folder });
}

test("each type has exactly the fields or words of its Rust twin", () => {
  const { fields, words } = JSON.parse(run("cargo", ["run", "-q", "-p", "kubedelta-tests", "--bin", "public-types"]));
  // `Request` is a global of the DOM's.
  const inTypeScript = (type) => (type === "Request" ? "ClusterRequest" : type);
  const exactly = (type, names) =>
    `(${JSON.stringify(Object.fromEntries(names.map((name) => [name, 0])))}) satisfies Record<${type}, 0>;`;
  typeCheck([
    ...Object.entries(fields).map(([type, names]) => exactly(`keyof K.${inTypeScript(type)}`, names)),
    ...Object.entries(words).map(([type, names]) => exactly(`K.${type}`, names)),
  ]);
});

test("every fixture's options, report and requests fit their types", () => {
  typeCheck(
    readFixtures().flatMap(([, { input, options = {} }]) => {
      const differ = new Differ({ ...options, objects: true });
      const requests = differ.requests({ desired: input.desired, replies: [] });
      return [
        `(${toJson(options)}) satisfies K.Options;`,
        `(${toJson(differ.diff(input))}) satisfies K.Report;`,
        `(${toJson(requests)}) satisfies K.ClusterRequest[];`,
      ];
    }),
  );
});

// Diffs the cases on standard input with one build, renders them in every way, and prints the reports by name.

import { text } from "node:stream/consumers";
import { builds } from "./support.mjs";

const { diff, render, sides, toJson, toYaml } = builds()[process.argv[2]];
const reports = {};
for (const { name, desired, live, options } of JSON.parse(await text(process.stdin))) {
  try {
    const report = diff({ desired, live }, options);
    for (const format of ["text", "unified", "markdown", "html"]) render(report, format);
    for (const resource of report.resources) sides(resource);
    toYaml(report);
    reports[name] = report;
  } catch (cause) {
    throw new Error(name, { cause });
  }
}
console.log(toJson(reports));

// Large inputs of the shapes that real ones have, for the benchmark.

import { requireBuilt } from "../js/support.mjs";

const { normalize, toYaml } = requireBuilt("kubedelta");

const WORDS = `the a of to is when that field value pod endpoint secret must be used for each scrape target label
  default namespace selector defines configuration optional requires version connection interval`.split(/\s+/);
const MANAGER = "deployer";

let state = 1;

function random(below) {
  state = (state * 48271) % 2147483647;
  return state % below;
}

const times = (count, make) => Array.from({ length: count }, (_, number) => make(number));
const sentence = () => `${times(6 + random(9), () => WORDS[random(WORDS.length)]).join(" ")}.`;
const prose = () => times(1 + random(4), sentence).join("\n");

function schema(depth) {
  if (depth === 0) return { description: prose(), type: ["string", "integer", "boolean"][random(3)] };
  const properties = times(7, (number) => [`${WORDS[number]}Field`, schema(number < 4 ? depth - 1 : 0)]);
  return { description: prose(), type: "object", properties: Object.fromEntries(properties) };
}

function definition(number) {
  const openAPIV3Schema = { type: "object", properties: { spec: schema(4), template: schema(4) } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `kind${number}s.example.com` },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: `Kind${number}`, plural: `kind${number}s` },
      versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}

function namespaced(apiVersion, kind, name, more) {
  return { apiVersion, kind, metadata: { name, namespace: "shop", labels: { app: name } }, ...more };
}

function dashboard(number) {
  const panel = (id) => ({ id, title: sentence(), grid: { x: random(24), y: id }, targets: [{ expr: prose() }] });
  const data = { "dashboard.json": JSON.stringify({ panels: times(70, panel) }, null, 4) };
  return namespaced("v1", "ConfigMap", `dashboard-${number}`, { data });
}

function workload(number) {
  const name = `app-${number}`;
  const env = times(8, (item) => ({ name: `SETTING_${item}`, value: WORDS[item] }));
  const containers = [{ name: "app", image: `example.com/${name}:1.0`, env }];
  const template = { metadata: { labels: { app: name } }, spec: { containers } };
  const spec = { replicas: 2, selector: { matchLabels: { app: name } }, template };
  const rules = [{ apiGroups: [""], resources: ["pods", "services"], verbs: ["get", "list"] }];
  return [
    namespaced("apps/v1", "Deployment", name, { spec }),
    namespaced("v1", "ServiceAccount", name),
    namespaced("rbac.authorization.k8s.io/v1", "Role", name, { rules }),
  ];
}

/** What a server-side apply of a value owns. */
function fieldsOf(value, key) {
  if (key === "containers" || key === "env") {
    return Object.fromEntries(value.map((item) => [`k:{"name":"${item.name}"}`, { ".": {}, ...fieldsOf(item) }]));
  }
  if (typeof value !== "object" || Array.isArray(value) || key === "selector") return {};
  return Object.fromEntries(Object.entries(value).map(([name, child]) => [`f:${name}`, fieldsOf(child, name)]));
}

function deployed({ apiVersion, kind, metadata, ...content }, stored, number) {
  const fieldsV1 = fieldsOf({ ...content, ...(metadata.labels && { metadata: { labels: metadata.labels } }) });
  const managedFields = [{ apiVersion, fieldsType: "FieldsV1", fieldsV1, manager: MANAGER, operation: "Apply" }];
  const bookkeeping = { uid: `uid-${number}`, resourceVersion: "1", managedFields };
  return { ...stored, metadata: { ...stored.metadata, ...bookkeeping }, ...(content.spec && { status: {} }) };
}

const stream = (objects) => objects.map((object) => `---\n${toYaml(object)}`).join("");

/** A monitoring stack's YAML, which is mostly CRDs and dashboards, and that of its live objects. Nothing differs. */
export function release() {
  const manifests = [...times(10, definition), ...times(33, dashboard), ...times(30, workload).flat()];
  const live = normalize(manifests).map((stored, number) => deployed(manifests[number], stored, number));
  return { desired: stream(manifests), live: stream(live) };
}

/** JSON of very many small ConfigMaps, each of which changes. */
export function crowd(count) {
  const lines = (level) =>
    times(count, (number) => JSON.stringify(namespaced("v1", "ConfigMap", `c${number}`, { data: { level } }))).join(
      "\n",
    );
  return { desired: lines("debug"), live: lines("info") };
}

const ADMISSION = "admissionregistration.k8s.io/v1";

/** Checks of the sorts that policy libraries have. Each takes a number, so that no two policies share an expression. */
const CHECKS = [
  (n) => `variables.containers.all(c, !c.image.endsWith(':latest') && !c.image.startsWith('bad${n}.io/'))`,
  (n) => `variables.containers.all(c, c.image.matches('^(example[.]com|mirror${n}[.]io)/[a-z0-9-]+:[0-9.]+$'))`,
  (n) => `variables.containers.all(c, c.?env.orValue([]).all(e, !e.name.lowerAscii().contains('secret${n}')))`,
  (n) => `variables.containers.all(c, !('CAP${n}' in c.?securityContext.?capabilities.?add.orValue([])))`,
  (n) =>
    `variables.containers.all(c, quantity(c.resources.?limits.?memory.orValue('0')).isLessThan(quantity('${n}Gi')))`,
  (n) => `object.metadata.?labels.orValue({}).all(k, k != 'old${n}') &&
    (namespaceObject == null || namespaceObject.metadata.name != 'closed')`,
];

/** A policy for every object and every pod, and its binding. Only the first finds fault, and it only warns. */
function policy(number) {
  const metadata = { name: `policy-${number}` };
  const containers = `object.kind == 'Pod' ? object.spec.containers
    : object.kind == 'Deployment' ? object.spec.template.spec.containers : []`;
  const expression = number === 0 ? "object.kind != 'Deployment'" : CHECKS[number % CHECKS.length](number);
  const rule = { apiGroups: ["*"], apiVersions: ["*"], operations: ["CREATE", "UPDATE"], resources: ["*"] };
  const spec = {
    matchConstraints: { resourceRules: [rule] },
    variables: [{ name: "containers", expression: containers }],
    validations: [{ expression, messageExpression: "object.metadata.name + ' is not allowed'" }],
  };
  const binding = { policyName: metadata.name, validationActions: [number === 0 ? "Warn" : "Deny"] };
  return [
    { apiVersion: ADMISSION, kind: "ValidatingAdmissionPolicy", metadata, spec },
    { apiVersion: ADMISSION, kind: "ValidatingAdmissionPolicyBinding", metadata, spec: binding },
  ];
}

/** The YAML of 1,000 new objects, and the cluster's state with so many policies. */
export function guardedRelease() {
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } };
  return {
    desired: stream(times(334, workload).flat().slice(0, 1000)),
    live: [],
    stateWith: (count) => stream([namespace, ...times(count, policy).flat()]),
  };
}

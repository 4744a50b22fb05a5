"""Admission policies against a real server. Each case has a namespace of its own, to which its binding is held."""

import contextlib
import dataclasses
import re

import kubedelta
import pytest

from .cluster import start, wait_for
from .scorer import essence

GROUP = "admissionregistration.k8s.io"
MANAGER = "deployer"
KINDS = ("ValidatingAdmissionPolicy", "MutatingAdmissionPolicy")
BIG = "object.spec.replicas < 3"
MISSING = "object.spec.nothing == 1"
CONFIG_MAPS = {"apiVersion": "v1", "kind": "ConfigMap"}


@dataclasses.dataclass
class Case:
    policy: dict
    binding: dict = dataclasses.field(default_factory=dict)
    rule: dict = dataclasses.field(default_factory=dict)
    constraints: dict = dataclasses.field(default_factory=dict)


def validating(expression, validation=None, *, action="Deny", binding=None, rule=None, constraints=None, **policy):
    validations = [{"expression": expression} | (validation or {})]
    binding = {"validationActions": [action]} | (binding or {})
    return Case({"validations": validations} | policy, binding, rule or {}, constraints or {})


def with_params(reference, action="Deny", **more):
    binding = {"paramRef": {"parameterNotFoundAction": "Deny"} | reference}
    expression = "object.spec.replicas <= int(params.data.max)"
    return validating(expression, action=action, binding=binding, paramKind=CONFIG_MAPS, **more)


def conditions(*expressions):
    return [{"name": f"c{index}", "expression": text} for index, text in enumerate(expressions)]


def mutating(*expressions, **policy):
    def mutation(text):
        patch_type, key = ("JSONPatch", "jsonPatch") if text[0] == "[" else ("ApplyConfiguration", "applyConfiguration")
        return {"patchType": patch_type, key: {"expression": text}}

    return Case({"mutations": list(map(mutation, expressions)), "reinvocationPolicy": "Never"} | policy)


def patch(*operations):
    return "[" + ", ".join(f"JSONPatch{{{it}}}" for it in operations) + "]"


def in_pod(fields):
    return (
        f"Object{{spec: Object.spec{{template: Object.spec.template{{spec: Object.spec.template.spec{{{fields}}}}}}}}}"
    )


ANY = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"]}
ARGS = "/spec/template/spec/containers/0/args"
COUNT_UP = "Object{spec: Object.spec{minReadySeconds: object.spec.?minReadySeconds.orValue(0) + 1}}"

CASES = {
    "message": validating(BIG, {"message": "too big"}),
    "computed-message": validating(BIG, {"messageExpression": "'has ' + string(object.spec.replicas)"}),
    "failed-message": validating(BIG, {"messageExpression": "string(object.nothing)", "message": "fixed"}),
    "no-optional": validating("object == null || object.spec.replicas.orValue(0) < 3"),
    "warn": validating(BIG, action="Warn"),
    "audit": validating(BIG, action="Audit"),
    "error": validating(MISSING),
    "error-warns": validating(MISSING, action="Warn"),
    "error-ignored": validating(MISSING, failurePolicy="Ignore"),
    "annotation-error": validating(
        "true", action="Audit", auditAnnotations=[{"key": "k", "valueExpression": "string(object.spec.nothing)"}]
    ),
    "variables": validating(
        "variables.b",
        variables=[
            {"name": "unread", "expression": MISSING},
            {"name": "a", "expression": "object.spec.replicas"},
            {"name": "b", "expression": "variables.a < 3"},
        ],
    ),
    "condition": validating("false", matchConditions=conditions("request.operation == 'DELETE'")),
    "condition-error": validating("true", matchConditions=conditions(MISSING)),
    "condition-outweighs-error": validating("false", matchConditions=conditions(MISSING, "false")),
    "condition-has-no-namespace": validating("false", matchConditions=conditions("namespaceObject == null")),
    "old-object": validating("oldObject == null || object == null || object.spec == oldObject.spec"),
    "bookkeeping": validating("oldObject == null || has(oldObject.status) && oldObject.metadata.generation > 1"),
    "defaults": validating("object == null || object.spec.strategy.type != 'RollingUpdate'"),
    "request": validating(
        "false",
        {
            "messageExpression": "[request.operation, request.name, request.namespace, request.kind.kind, "
            "request.resource.resource, request.requestKind.group, namespaceObject.metadata.name].join(' ')"
        },
    ),
    "operation": validating("false", rule={"operations": ["UPDATE"]}),
    "scope": validating("false", rule={"scope": "Cluster"}),
    "names": validating("false", rule={"resourceNames": ["big"]}),
    "subresource": validating("false", rule={"resources": ["deployments/scale"]}),
    "any-subresource": validating("false", rule={"resources": ["deployments/*"]}),
    "excluded": validating(
        "false", constraints={"excludeResourceRules": [ANY | {"resources": ["*"], "resourceNames": ["big"]}]}
    ),
    "object-selector": validating("false", constraints={"objectSelector": {"matchLabels": {"size": "1"}}}),
    "namespace-selector": validating("false", constraints={"namespaceSelector": {"matchLabels": {"a": "b"}}}),
    "equivalent": validating(
        "object.spec.targetCPUUtilizationPercentage < 50",
        rule={"apiVersions": ["v1"], "resources": ["horizontalpodautoscalers"]},
    ),
    "exact": validating(
        "false",
        rule={"apiVersions": ["v1"], "resources": ["horizontalpodautoscalers"]},
        constraints={"matchPolicy": "Exact"},
    ),
    "params": with_params({"name": "limits"}),
    "params-selected": with_params({"selector": {}}),
    "params-missing": with_params({"name": "nothing"}, "Warn"),
    "params-missing-allowed": with_params({"name": "nothing", "parameterNotFoundAction": "Allow"}),
    "params-missing-ignored": with_params({"name": "nothing"}, failurePolicy="Ignore"),
    "params-unbound": validating("params != null", paramKind=CONFIG_MAPS),
    "merge-and-default": mutating(
        in_pod("containers: [Object.spec.template.spec.containers{name: 'side', image: 'side'}]"),
        "Object{metadata: Object.metadata{labels: {'pull': object.spec.template.spec.containers[0].imagePullPolicy}}}",
    ),
    "merge-atomic": mutating(in_pod("tolerations: [Object.spec.template.spec.tolerations{operator: 'Exists'}]")),
    "merge-unknown-field": mutating(in_pod("nothing: 1"), COUNT_UP, failurePolicy="Ignore"),
    "invalid-result": mutating("Object{spec: Object.spec{replicas: -1}}"),
    "once": mutating(COUNT_UP),
    "reinvoked": mutating(COUNT_UP, reinvocationPolicy="IfNeeded"),
    "mutation-condition": mutating(COUNT_UP, matchConditions=conditions(BIG)),
    "json-operations": mutating(
        patch(
            f"op: 'add', path: '{ARGS}', value: ['a', 'b']",
            f"op: 'add', path: '{ARGS}/-', value: 'c'",
            f"op: 'add', path: '{ARGS}/-2', value: 'd'",
            f"op: 'copy', from: '{ARGS}/0', path: '/metadata/labels/' + jsonpatch.escapeKey('a.io/b')",
            f"op: 'move', from: '{ARGS}/0', path: '{ARGS}/2'",
            f"op: 'remove', path: '{ARGS}/1'",
            "op: 'remove', path: '/spec/strategy'",
        )
    ),
    "json-test": mutating(
        patch("op: 'add', path: '/spec/paused', value: true", "op: 'test', path: '/spec/replicas', value: 1")
    ),
    "json-replace-missing": mutating(patch("op: 'replace', path: '/spec/paused', value: true")),
    "json-remove-missing": mutating(patch("op: 'remove', path: '/spec/paused'")),
    "json-missing-parent": mutating(patch("op: 'add', path: '/spec/a/b', value: 1")),
    "json-unknown-field": mutating(patch("op: 'add', path: '/spec/a', value: 1"), failurePolicy="Ignore"),
}


def version_of(server, kind):
    is_beta = kind.startswith("Mutating") and int(server.release.split(".")[1]) < 36
    return f"{GROUP}/{'v1beta1' if is_beta else 'v1'}"


def configuration(server, name, case):
    kind = KINDS["mutations" in case.policy]
    head = {"apiVersion": version_of(server, kind), "metadata": {"name": name}}
    rule = ANY | {"resources": ["deployments"]} | ({"operations": ["CREATE", "UPDATE"]} if kind == KINDS[1] else {})
    constraints = {"resourceRules": [rule | case.rule]} | case.constraints
    selector = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}}
    return [
        head | {"kind": kind, "spec": case.policy | {"matchConstraints": constraints}},
        head | {"kind": f"{kind}Binding", "spec": case.binding | {"policyName": name, "matchResources": selector}},
    ]


def deployment(namespace, name, replicas):
    labels = {"app": "web"}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}}
    metadata = {"name": name, "namespace": namespace, "labels": {"size": str(replicas)}}
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}


def autoscaler(namespace):
    metric = {
        "type": "Resource",
        "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 70}},
    }
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "old"},
        "maxReplicas": 2,
        "metrics": [metric],
    }
    metadata = {"name": "old", "namespace": namespace}
    return {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": metadata, "spec": spec}


@pytest.fixture(scope="module")
def server(require):
    """A server of its own, with every case's policy in force."""
    flags = {"feature-gates": "MutatingAdmissionPolicy=true", "runtime-config": f"{GROUP}/v1beta1=true"}
    with contextlib.ExitStack() as stack:
        running = require(lambda: stack.enter_context(start(extra_flags=flags)))
        client = running.client
        last = {"last-validating": validating("false"), "last-mutating": mutating(COUNT_UP)}
        for name, case in (CASES | last).items():
            client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}).expect()
            limits = {"metadata": {"name": "limits", "namespace": name}, "data": {"max": "2"}}
            client.create(CONFIG_MAPS | limits).expect()
            client.apply(deployment(name, "old", 1), MANAGER).expect()
            for manifest in configuration(running, name, case):
                client.create(manifest).expect()

        def dry_run(namespace):
            return client.apply(deployment(namespace, "new", 1), MANAGER, dry_run=True)

        wait_for(lambda: not dry_run("last-validating").ok, "the validating policies")
        wait_for(lambda: '"minReadySeconds":1' in dry_run("last-mutating").text, "the mutating policies")
        wait_for(lambda: dry_run("params").ok, "the params")
        yield running


@pytest.fixture(scope="module")
def state(server):
    kinds = [(version_of(server, kind), kind + suffix) for kind in KINDS for suffix in ("", "Binding")]
    kinds += [(f"{GROUP}/v1", f"{phase}WebhookConfiguration") for phase in ("Mutating", "Validating")]
    kinds += [("v1", kind) for kind in ("Namespace", "ConfigMap", "ResourceQuota")]
    paths = (server.client.collection({"apiVersion": version, "kind": kind, "metadata": {}}) for version, kind in kinds)
    return [server.client.request("GET", path.replace("/namespaces/default/", "/")).expect() for path in paths]


def assert_same(reply, resource, name):
    notes = resource["diagnostics"]
    assert resource["refused"] == (not reply.ok), (reply.text, notes)
    assert any(it["code"] == "admission-warning" for it in notes) == any(name in it for it in reply.warnings)
    said = re.search("ValidatingAdmissionPolicy .* denied request: (.*)", "" if reply.ok else reply.body["message"])
    if said and "resulted in error" not in said[1]:
        reason = said[1].removeprefix("failed to configure binding: ")
        assert [it["policy"] for it in notes if it["message"].endswith(reason)] == [name], (reason, notes)


@pytest.mark.parametrize("name", CASES)
def test_a_policy_does_what_it_does_on_the_server(server, state, name):
    client, gates = server.client, {"MutatingAdmissionPolicy": True}
    options = {
        "apply": "server",
        "field_manager": MANAGER,
        "kubernetes_version": server.release,
        "feature_gates": gates,
    }
    differ = kubedelta.Differ(objects=True, **options)
    old = deployment(name, "old", 1)
    live = client.get(old).expect()
    writes = [(deployment(name, "small", 1), []), (deployment(name, "big", 5), []), (autoscaler(name), [])]
    for desired, before in [*writes, (old, [live]), (deployment(name, "old", 5), [live])]:
        reply = client.apply(desired, MANAGER, force=True, dry_run=True)
        report = differ.diff(desired, before, cluster_state=state).to_dict()
        assert_same(reply, report["resources"][0], name)
        assert not any("the policy" in it["message"] for it in report["unchecked"])
        if reply.ok:
            assert essence(report["resources"][0]["predicted"]) == essence(reply.body)

    other = CONFIG_MAPS | {"metadata": {"name": "other", "namespace": name}}
    report = kubedelta.Differ(prune=True, **options).diff(other, [live], previous=[other, old], cluster_state=state)
    deleted = report.to_dict()["resources"][-1]
    assert deleted["status"] == "pruned"
    assert_same(client.request("DELETE", client.url(old), dryRun="All"), deleted, name)


@pytest.mark.parametrize(
    "case",
    [
        validating("object.spec <"),
        validating("objects.spec == 1"),
        validating("params.data == 1"),
        validating("variables.b", variables=[{"name": "a", "expression": "true"}]),
        validating("true", {"messageExpression": "'a' + objects.name"}),
        validating("true", matchConditions=conditions("nothing(object)")),
        mutating("Object{spec: nothing}"),
    ],
)
def test_a_policy_that_does_not_compile_is_refused(server, case):
    policy = configuration(server, "broken", case)[0]
    causes = server.client.create(policy, dry_run=True).body["details"]["causes"]
    differ = kubedelta.Differ(kubernetes_version=server.release, feature_gates={"MutatingAdmissionPolicy": True})
    notes = differ.diff(policy, []).to_dict()["resources"][0]["diagnostics"]
    assert {it["field"] for it in notes if it["severity"] == "error"} == {it["field"] for it in causes}

"""Has a real server and kubedelta evaluate the same expressions, and counts where they agree."""

import collections
import random
import re

from ..cluster import wait_for
from . import generator

MANAGER = "gitops"
RULES_PER_ROUND = 200
UPDATES_PER_ROUND = 3
ERROR, UNKNOWN, NOT_SHOWN = "an error", "unknown", "a value that no message can show"


def rule(number, expression):
    """It fails whatever the expression gives, with a message that has its number and the value."""
    return {
        "rule": f"self == oldSelf && false || size([{expression}]) == 0",
        "message": f"#{number}#",
        "messageExpression": f"'#{number}#=%s;'.format([{expression}])",
    }


def definition(group, rules):
    spec = generator.spec_schema() | {"x-kubernetes-validations": rules}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"probes.{group}"},
        "spec": {
            "group": group,
            "names": {"plural": "probes", "kind": "Probe"},
            "scope": "Cluster",
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def result_in(message):
    """The rule's number, and what its expression gave."""
    match = re.search(r"(evaluating rule: |for rule: )?#(\d+)#(?:=(.*);)?", message, re.DOTALL)
    return int(match[2]), ERROR if match[1] else NOT_SHOWN if match[3] is None else match[3]


def causes(reply):
    return [] if reply.ok else reply.body["details"]["causes"]


def rule_number(cause):
    match = re.search(r"x-kubernetes-validations\[(\d+)\]", cause["field"])
    return match and int(match[1])


class Rounds:
    def __init__(self, cluster, seed):
        self.client, self.release = cluster.client, cluster.release
        self.seed, self.rng = seed, random.Random(seed)
        self.counts = collections.Counter()
        self.faults = []

    def diagnostics(self, desired, live, **options):
        import kubedelta

        options |= {
            "kubernetes_version": self.release,
            "reveal_secrets": True,
            "apply": "server",
            "field_manager": MANAGER,
        }
        report = kubedelta.Differ(**options).diff(desired, live).to_dict()
        return report["diagnostics"] + [it for resource in report["resources"] for it in resource["diagnostics"]]

    def play(self):
        self.counts["rounds"] += 1
        group = f"round{self.counts['rounds']}.seed{self.seed}.example.com"
        expressions = [generator.expression(self.rng) for _ in range(RULES_PER_ROUND)]
        self.compare_compiling(group, [generator.damaged(self.rng, text) for text in expressions])
        self.compare_values(group, self.compare_compiling(group, expressions))

    def compare_compiling(self, group, expressions):
        """Returns the expressions that the server takes. It also refuses some for their types or their cost."""
        rules = [rule(number, text) for number, text in enumerate(expressions)]
        refused = collections.defaultdict(str)
        for cause in causes(self.client.create(definition(group, rules), dry_run=True)):
            refused[rule_number(cause)] += cause["message"]
        for number, text in enumerate(expressions):
            found = self.diagnostics(definition(group, [rules[number]]), [])
            errors = [it["message"] for it in found if it["severity"] == "error"]
            is_foreseeable = re.search("Syntax error|undeclared reference|reserved identifier", refused.get(number, ""))
            if errors and number not in refused:
                self.faults.append(f"{text}\n  the server compiles it, but: {errors[0]}")
            elif is_foreseeable and not errors:
                self.faults.append(f"{text}\n  is not refused, but the server says: {refused[number][-300:]}")
            elif is_foreseeable:
                self.counts["refusals of an expression foreseen"] += 1
        return [text for number, text in enumerate(expressions) if number not in refused]

    def compare_values(self, group, expressions):
        """Each rule names `oldSelf`, so an object can be created, and every update of it is refused."""
        crd = definition(group, [rule(number, text) for number, text in enumerate(expressions)])
        self.client.create(crd).expect()
        for index in range(UPDATES_PER_ROUND):
            head = {"apiVersion": f"{group}/v1", "kind": "Probe", "metadata": {"name": f"probe{index}"}}
            first, second = (head | {"spec": generator.spec(self.rng)} for _ in range(2))
            wait_for(lambda first=first: self.client.apply(first, MANAGER).ok, "the CRD to be served")
            live = self.client.get(first).expect()
            for cause in causes(self.client.apply(second, MANAGER, dry_run=True)):
                if "#" in cause["message"]:
                    number, wanted = result_in(cause["message"])
                    self.compare_value(definition(group, [rule(number, expressions[number])]), second, live, wanted)
                else:
                    self.counts["updates refused for their schema"] += 1
        self.client.delete(crd)

    def compare_value(self, crd, desired, live, wanted):
        found = self.diagnostics(desired, live, schemas=[crd])
        errors = [it["message"] for it in found if it["severity"] == "error"]
        result = result_in(errors[0])[1] if errors else None
        if any(it["code"] == "cel-not-evaluated" for it in found) or (
            result == NOT_SHOWN and wanted not in (result, ERROR)
        ):
            self.counts[UNKNOWN] += 1
        elif result == wanted:
            self.counts["same error" if result == ERROR else "same value"] += 1
        else:
            [its_rule] = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"][
                "x-kubernetes-validations"
            ]
            self.faults.append(
                f"{its_rule['messageExpression']}\n  gives {result}, and the server {wanted}\n"
                f"  self: {desired['spec']}\n  oldSelf: {live['spec']}"
            )

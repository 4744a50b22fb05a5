"""CEL against a real server: a short round of generated expressions, and where the rules of a CRD are run."""

import copy

from .cel.rounds import MANAGER, UNKNOWN, Rounds, causes, definition
from .cluster import wait_for

SEED = 1


def test_generated_expressions_give_what_the_server_gives(cluster):
    rounds = Rounds(cluster, SEED)
    for _ in range(3):
        rounds.play()
    counts = rounds.counts
    assert rounds.faults == []
    assert min(counts["same error"], counts["refusals of an expression foreseen"]) > 50
    assert counts["same value"] > max(500, 10 * counts[UNKNOWN])


def with_rule(schema, text, **more):
    return schema | {"x-kubernetes-validations": [{"rule": text} | more]}


def strict_root(is_strict):
    """The schema before and after it has rules."""
    rule = with_rule if is_strict else lambda schema, *_, **__: schema
    integer = {"type": "integer"}
    small = rule(integer, "self < 5")
    item = {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}, "size": small}}
    keyed = {"type": "array", "items": item, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
    pair = {"type": "object", "properties": {"a": integer, "b": integer}}
    late = {"type": "object", "properties": {"a": integer, "b": integer | ({"default": 1} if is_strict else {})}}
    entries = {"type": "object", "maxProperties": 9, "additionalProperties": small}
    properties = {
        "other": integer,
        "size": small,
        "keyed": rule(keyed, "size(self) < 2"),
        "plain": {"type": "array", "items": small},
        "entries": rule(entries, "!('x.y' in self)", fieldPath="['x.y']"),
        "open": rule(pair | {"x-kubernetes-preserve-unknown-fields": True}, "self.a < 5", fieldPath=".a"),
        "partial": rule(pair, "self.a < self.b"),
        "rising": rule(integer, "self > oldSelf"),
        "once": rule(integer, "oldSelf.hasValue() || self == 0", optionalOldSelf=True),
        "late": rule(late, "self == oldSelf"),
        "mode": {"type": "string", "enum": ["on"]},
        "word": {"type": "string", "pattern": "^a"},
        "atRoot": integer,
    }
    root = {"type": "object", "properties": {"spec": {"type": "object", "properties": properties}, "status": pair}}
    return rule(root, "!has(self.spec.atRoot) || has(self.status) && self.spec.atRoot == self.status.a")


KEYED = [{"name": "a", "size": 9}, {"name": "b"}]

#: What is stored before the CRD has rules, and what is then applied.
UPDATES = [
    ({"size": 9}, {"size": 9, "other": 1}),
    ({"size": 9}, {"size": 8}),
    ({"keyed": KEYED}, {"keyed": KEYED[::-1]}),
    ({"keyed": KEYED}, {"keyed": [KEYED[0], {"name": "c", "size": 9}]}),
    ({"plain": [9]}, {"plain": [9], "other": 1}),
    ({"plain": [9]}, {"plain": [9, 1]}),
    ({"entries": {"a": 9}}, {"entries": {"a": 9, "x.y": 9}}),
    ({"open": {"a": 9}}, {"open": {"a": 9}, "other": 1}),
    ({"open": {"a": 9, "unknown": 1}}, {"open": {"a": 9, "unknown": 1}, "other": 1}),
    ({"partial": {"a": 1}}, {"partial": {"a": 1}, "other": 1}),
    ({"rising": 1}, {"rising": 1}),
    ({"other": 1}, {"rising": 1, "once": 1}),
    ({"once": 1}, {"once": 2}),
    ({"late": {"a": 1}}, {"late": {"a": 1}, "other": 1}),
    ({"late": {"a": 1}}, {"late": {"a": 2}}),
    ({"other": 1}, {"size": 9, "mode": "off"}),
    ({"other": 1}, {"size": 9, "word": "b"}),
    ({"other": 1}, {"atRoot": 7}),
    ({"atRoot": 1}, {"atRoot": 1}),
]


def test_rules_refuse_the_fields_that_the_server_refuses(cluster):
    client, group = cluster.client, "placement.example.com"

    def crd(is_strict):
        whole = definition(group, [])
        whole["spec"]["versions"][0] |= {
            "schema": {"openAPIV3Schema": strict_root(is_strict)},
            "subresources": {"status": {}},
        }
        return whole

    def probe(index, spec):
        return {
            "apiVersion": f"{group}/v1",
            "kind": "Probe",
            "metadata": {"name": f"probe{index}"},
            "spec": copy.deepcopy(spec),
        }

    client.apply(crd(False), MANAGER).expect()
    lives = []
    for index, (stored, _) in enumerate(UPDATES):
        first = probe(index, stored)
        wait_for(lambda first=first: client.apply(first, MANAGER).ok, "the CRD to be served")
        lives.append(client.patch(first, {"status": {"a": 7}}, "controller", subresource="status").expect())
    client.apply(crd(True), MANAGER).expect()
    wait_for(lambda: not client.apply(probe("new", {"size": 9}), MANAGER, dry_run=True).ok, "the rules to be in force")

    rounds = Rounds(cluster, SEED)
    for index, (live, (_, spec)) in enumerate(zip(lives, UPDATES, strict=True)):
        desired = probe(index, spec)
        refused = causes(client.apply(desired, MANAGER, dry_run=True))
        wanted = {it["field"] for it in refused if "were not checked" not in it["message"]}
        found = rounds.diagnostics(desired, live, schemas=[crd(True)])
        assert {it["field"] for it in found if it["severity"] == "error"} == wanted, (live["spec"], spec, refused)
    client.delete(crd(True))

"""A short round of slips on a real server. `python -m tests.server.slips` plays long ones."""

import copy

import pytest

from .cluster import start, wait_for
from .custom import version
from .slips import MANAGER, SlipRecorder, SlipScorer, causes

SEED = 1


@pytest.fixture(scope="module")
def played(cluster):
    """On a server of its own, since a round leaves cluster-wide objects behind. `cluster` decides on skipping."""
    with start(cluster.release) as own:
        recorder = SlipRecorder(own.client, SEED, slips_per_manifest=8)
        cases = list(recorder.round())
    scorer = SlipScorer(cluster.release)
    for case in cases:
        scorer.add(case)
    return recorder.coverage.kinds, cases, scorer


def test_refusals_are_foreseen_and_none_is_false(played):
    _, _, scorer = played
    assert scorer.passes(), "\n".join(scorer.lines(show=20))


def test_every_kind_has_slips_and_both_answers_are_common(played):
    kinds, cases, scorer = played
    assert {str(kind) for kind in kinds} < {case["kind"] for case in cases}
    assert min(scorer.tried["refusal foreseen"], scorer.tried["no false refusal"]) > len(cases) / 4


def test_the_scorer_notices_a_false_refusal_and_a_missed_one(played):
    _, cases, scorer = played
    foreseen = next(case for case in cases if case["refused"] and scorer.errors(case))
    assert dict(scorer.checks(foreseen | {"refused": None}))["no false refusal"]
    accepted = next(case for case in cases if not case["refused"])
    assert dict(scorer.checks(accepted | {"refused": foreseen["refused"]}))["refusal foreseen"]


def test_ratcheting_lets_pass_what_the_server_lets_pass(cluster, namespace):
    """The object is stored first, and its schema made stricter afterwards."""
    client, group = cluster.client, "ratchet.example.com"

    def definition(limits):
        text = {"type": "string"} | limits
        item = {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}, "text": text}}
        keys = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
        properties = {
            "text": text,
            "other": {"type": "string"},
            "keyed": {"type": "array", "items": item} | keys,
            "plain": {"type": "array", "items": text},
            "entries": {"type": "object", "additionalProperties": text},
        }
        root = {"type": "object", "properties": {"spec": {"type": "object", "properties": properties}}}
        spec = {"group": group, "names": {"plural": "dials", "kind": "Dial"}, "scope": "Namespaced"}
        return {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"dials.{group}"},
            "spec": spec | {"versions": [version("v1", root, {}, storage=True)]},
        }

    long, keyed = "too long", [{"name": "a", "text": "too long"}]
    stored = {"apiVersion": f"{group}/v1", "kind": "Dial", "metadata": {"name": "dial", "namespace": namespace}}
    stored["spec"] = {"text": long, "keyed": keyed, "plain": [long], "entries": {"a": long}}
    client.apply(definition({}), MANAGER).expect()
    wait_for(lambda: client.apply(stored, MANAGER).ok, "the CRD to be served")
    strict = definition({"maxLength": 3})
    client.apply(strict, MANAGER).expect()

    def case(edit):
        desired = copy.deepcopy(stored)
        desired["spec"] |= edit
        reply = client.apply(desired, MANAGER, dry_run=True)
        return {"desired": desired, "live": client.get(stored).expect(), "crd": strict, "refused": causes(reply)}

    wait_for(lambda: case({"text": "still too long"})["refused"], "the stricter schema to be in force")
    scorer = SlipScorer(cluster.release)
    for edit in (
        {"other": "new"},
        {"text": "still too long"},
        {"keyed": [{"name": "b", "text": "ok"}, *keyed]},
        {"keyed": [{"name": "b", "text": long}]},
        {"plain": [long, "ok"]},
        {"entries": {"a": long, "b": "ok"}},
        {"entries": {"b": long}},
    ):
        assert [fault for _, fault in scorer.checks(case(edit)) if fault] == [], edit
    client.delete(strict)

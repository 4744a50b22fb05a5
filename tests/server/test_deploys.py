"""A short round of release histories. `python -m tests.server.deploys` plays long ones."""

import copy
import functools

import pytest

from .cluster import start
from .deploys.authors import release_kinds
from .deploys.history import ReleaseHistory
from .deploys.hooks import HookHistory
from .deploys.scorer import Scorer, by_name, checks, true_status
from .deploys.ways import WAYS, way_of
from .programs import go_program

INVALID = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "Not Valid"}}
SEED = 2
#: Between them these have every way and every outcome.
NUMBERS = (0, 1, 2, 4, 5, 6, 7, 9, 10, 15, 17, 63)
HOOK_NUMBERS = (0, 2, 3, 7, 8, 9, 21)


@pytest.fixture(scope="module")
def records_of(cluster, helm, require):
    """A function from a way to its records. The fixtures that it takes decide on skipping.

    The server is its own, so that no other test holds an address that a history asks for.
    """
    helm(3)
    helm(4)
    with start() as own:
        kinds = release_kinds(own.client, SEED)

        @functools.cache
        def play(way):
            if way == "flux":
                require(go_program)
            return [ReleaseHistory(own, kinds, SEED, number).play() for number in NUMBERS if way_of(number) == way]

        yield play


@pytest.mark.parametrize("way", WAYS)
def test_predictions_equal_what_the_tool_does(way, records_of):
    scorer = Scorer()
    for record in records_of(way):
        scorer.add(record)
    assert not scorer.mismatches, "\n".join(scorer.mismatches)
    assert scorer.tried[way]["exact"] > 0


def test_the_round_has_every_outcome(records_of):
    scorer = Scorer()
    for way in WAYS.keys() - {"flux"}:
        for record in records_of(way):
            scorer.add(record)
    assert scorer.statuses.keys() == {"created", "modified", "unchanged", "pruned", "replaced"}
    assert scorer.tried["all"]["refusal foreseen"] > 0


def test_hooks_are_predicted_as_helm_runs_them(cluster, helm):
    helm(3)
    helm(4)
    scorer = Scorer()
    with start() as own:
        kinds = release_kinds(own.client, SEED)
        for number in HOOK_NUMBERS:
            scorer.add(HookHistory(own, kinds, SEED, number).play())
    assert not scorer.mismatches, "\n".join(scorer.mismatches)
    assert scorer.statuses.keys() >= {"created", "pruned", "replaced"}
    assert scorer.tried["all"]["refusal foreseen"] > 0


def failed_measures(record):
    return {measure for measure, fault in checks(record) if fault}


def test_the_scorer_notices_each_sort_of_wrong_prediction(records_of):
    record = next(record for record in records_of("helm3") if not record["refused"])
    live = by_name(record["live"])

    def with_surprise_in(status):
        tampered = copy.deepcopy(record)
        stored = by_name(tampered["after"])
        name = next(name for name in stored if true_status(live.get(name), stored[name]) == status)
        stored[name]["surprise"] = 1
        return tampered

    assert failed_measures(with_surprise_in("modified")) == {"exact"}
    assert failed_measures(with_surprise_in("unchanged")) == {"change seen", "verdict", "exact"}
    assert failed_measures(record | {"refused": "no"}) == {"refusal foreseen"}
    assert "no false error" in failed_measures(record | {"desired": [*record["desired"], INVALID]})

"""A short round of the differential test. `python -m tests.server.differential` plays long ones."""

import itertools
from pathlib import Path

import pytest

from .catalog import openapi_documents
from .cluster import start
from .mismatches import KNOWN, name_of
from .programs import NEWEST_PACKAGED, OLDEST_PACKAGED
from .recorder import Recorder
from .scorer import MEASURES, Scorer, is_tried_with_openapi, true_status

SEED = 1


@pytest.fixture(scope="module", params=[OLDEST_PACKAGED, NEWEST_PACKAGED])
def played(request, cluster):
    """On a server of its own, since histories leave cluster-wide objects behind. `cluster` decides on skipping."""
    with start(request.param) as own:
        documents = openapi_documents(own.client)
        recorder, scorer = Recorder(own, documents, SEED), Scorer(documents)
        cases = list(recorder.batch(20))
    for case in cases:
        scorer.add(case)
    return recorder.coverage, cases, scorer


def test_every_measure_holds_but_for_the_known_mismatches(played):
    _, _, scorer = played
    assert scorer.passes(), "\n".join(scorer.mismatches())


def test_every_kind_is_applied_and_most_applies_change_something(played):
    coverage, cases, scorer = played
    assert {str(kind) for kind in coverage.kinds} <= {case["kind"] for case in cases if "applied" in case}
    assert scorer.statuses["modified"] > scorer.statuses["unchanged"] > 0
    assert scorer.tried.keys() == set(MEASURES)


def spoil_what_was_stored(case):
    if case["live"] and "applied" in case:
        return case | {"applied": case["applied"] | {"surprise": 1}}
    return None


def spoil_the_conflicts(case):
    if "applied" in case and case.get("conflicts") == []:
        return case | {"conflicts": [["stranger", ".surprise"]]}
    return None


def spoil_the_verdict(case):
    """The apply changed nothing, but the server is said to have stored something else."""
    if case["live"] and "applied" in case and true_status(case) == "unchanged":
        return spoil_what_was_stored(case)
    return None


def pretend_a_refusal(case):
    if case["live"] and "applied" in case:
        return case | {"refused": 'Thing "a" is invalid: [field is immutable]'}
    return None


@pytest.mark.parametrize(
    ("measure", "spoil"),
    [
        ("exact", spoil_what_was_stored),
        ("exact from OpenAPI", spoil_what_was_stored),
        ("conflicts", spoil_the_conflicts),
        ("verdict", spoil_the_verdict),
        ("change seen", spoil_the_verdict),
        ("immutable flagged", pretend_a_refusal),
    ],
)
def test_one_wrong_case_fails_the_round(played, measure, spoil):
    _, cases, scorer = played
    # With this id, a case is among those that are also predicted from OpenAPI.
    number = next(number for number in itertools.count() if is_tried_with_openapi(number))
    spoilt = next(filter(None, (spoil(case) for case in cases if "crd" not in case)))
    strict = Scorer(scorer.documents)
    strict.add(spoilt | {"id": number})
    assert strict.faults[measure]
    assert not strict.passes()


def test_each_known_mismatch_is_documented():
    documentation = (Path(__file__).parents[2] / "docs" / "accuracy.md").read_text()
    for mismatch in itertools.chain(*KNOWN.values()):
        assert f"`{name_of(mismatch)}`" in documentation

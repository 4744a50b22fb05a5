"""A short round of the differential test. `python -m tests.server.differential` plays long ones."""

import pytest

from .catalog import openapi_documents
from .cluster import start
from .recorder import Recorder
from .scorer import Scorer

SEED = 1


@pytest.fixture(scope="module")
def played(cluster):
    """On a server of its own, since histories leave cluster-wide objects behind. `cluster` decides on skipping."""
    with start() as own:
        documents = openapi_documents(own.client)
        recorder, scorer = Recorder(own, documents, SEED), Scorer(documents)
        cases = list(recorder.batch(40))
    for case in cases:
        scorer.add(case)
    return recorder.coverage, cases, scorer


def test_predictions_equal_what_the_server_stores(played):
    _, _, scorer = played
    assert scorer.passes(), "\n".join(scorer.mismatches())


def test_every_kind_is_applied_and_most_applies_change_something(played):
    coverage, cases, scorer = played
    assert {str(kind) for kind in coverage.kinds} <= {case["kind"] for case in cases if "applied" in case}
    assert scorer.statuses["modified"] > scorer.statuses["unchanged"] > 0
    assert {"conflicts", "immutable flagged", "exact from OpenAPI"} <= scorer.tried.keys()


def test_the_scorer_notices_a_wrong_prediction(played):
    _, cases, scorer = played
    case = next(case for case in cases if case["live"] and "applied" in case)
    tampered = case | {"applied": case["applied"] | {"surprise": 1}}
    assert "/surprise" in dict(Scorer(scorer.documents).checks(tampered))["exact"]

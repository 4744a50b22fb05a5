"""A large diff uses several threads, which must not outlive it."""

import multiprocessing

import kubedelta
import pytest
from samples import config_map


def count_created():
    report = kubedelta.diff([config_map(f"c{number}") for number in range(400)], [])
    return sum(resource.status == "created" for resource in report.resources)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
def test_a_forked_worker_diffs_after_its_parent_has():
    assert count_created() == 400
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_created).get(timeout=120) == 400

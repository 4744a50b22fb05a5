"""The shared fixtures give the same report in Python as in Rust."""

import json
import subprocess

import kubedelta
import pytest
from samples import ROOT, fixture_arguments

FIXTURES = sorted((ROOT / "tests" / "fixtures").glob("*.json"))


@pytest.fixture(scope="module")
def rust_reports():
    command = ["cargo", "run", "-q", "-p", "kubedelta-tests", "--bin", "fixture-reports"]
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)


def test_rust_ran_every_fixture(rust_reports):
    assert FIXTURES
    assert sorted(rust_reports) == sorted(path.stem for path in FIXTURES)


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_the_report_is_rusts(path, rust_reports):
    inputs, options = fixture_arguments(path)
    report = kubedelta.diff(**inputs, **options)
    # As text, because Python takes 1, 1.0 and True for equal.
    assert json.dumps(report.to_dict(), sort_keys=True) == json.dumps(rust_reports[path.stem], sort_keys=True)

    assert kubedelta.Report.from_json(report.to_json()) == report
    assert bool(report.render("unified")) == report.changed
    assert str(report).splitlines()[-1].startswith("No changes") != report.changed

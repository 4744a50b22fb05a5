"""The package's types against the native module, the core's own description of its types, and real results."""

import json
import subprocess
import sys
import types
import typing

import kubedelta
import pytest
from kubedelta import _words
from kubedelta._options import camel_case
from kubedelta._record import Field, Record
from samples import ROOT, fixture_arguments

RECORDS = [
    "Resource",
    "Effect",
    "Change",
    "InnerChange",
    "SourceChange",
    "SourceUser",
    "Conflict",
    "Diagnostic",
    "Match",
    "Unchecked",
    "Range",
    "Position",
    "Request",
    "Reply",
]


@pytest.fixture(scope="module")
def core():
    """The `fields` of each struct and the `words` of each enum, as serde has them."""
    command = ["cargo", "run", "-q", "-p", "kubedelta-tests", "--bin", "public-types"]
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)


def fields_of(record_type):
    return {name: member for name, member in vars(record_type).items() if isinstance(member, Field)}


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_has_the_cores_fields(core, name):
    assert {field.key for field in fields_of(getattr(kubedelta, name)).values()} == set(core["fields"][name])


def test_the_report_and_the_options_have_the_cores_fields(core):
    properties = [name for name, member in vars(kubedelta.Report).items() if isinstance(member, property)]
    assert set(map(camel_case, properties)) == set(core["fields"]["Report"])
    assert set(map(camel_case, kubedelta.Options.__annotations__)) == set(core["fields"]["Options"])


def test_each_enum_has_the_cores_words(core):
    declared = {name: set(typing.get_args(getattr(_words, name))) for name in core["words"]}
    assert declared == {name: set(words) for name, words in core["words"].items()}


def fits(value, declared):
    origin, arguments = typing.get_origin(declared), typing.get_args(declared)
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, option) for option in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin is list:
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(fits(item, arguments[1]) for item in value.values())
    return declared is typing.Any or type(value) is declared


def with_nested(record):
    """The record, and those in it at every depth."""
    yield record
    for name in fields_of(type(record)):
        value = getattr(record, name)
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, Record):
                yield from with_nested(item)


def test_real_results_fit_the_declared_types():
    results = []
    for path in (ROOT / "tests" / "fixtures").glob("*.json"):
        inputs, options = fixture_arguments(path)
        differ = kubedelta.Differ(**options)
        report = differ.diff(**inputs | {"desired": kubedelta.to_yaml(inputs["desired"])})
        requests = differ.requests(inputs["desired"])
        results += [*report.matching("restarts", "rule-unmatched", "deletes"), *report.unchecked]
        results += [*report.resources, *report.diagnostics, *requests, *(each.reply(404, "") for each in requests)]

    seen = set()
    for record in (nested for result in results for nested in with_nested(result)):
        seen.add(type(record).__name__)
        for name, field in fields_of(type(record)).items():
            # A list of records takes its type from the class that makes its items, so that one cannot be wrong.
            (declared,) = typing.get_args(getattr(field, "__orig_class__", Field[list[typing.Any]]))
            assert fits(getattr(record, name), declared), f"{type(record).__name__}.{name} of {record!r}"
    assert seen >= set(RECORDS) - {"InnerChange"}


def test_the_stub_matches_the_native_module():
    command = [sys.executable, "-m", "mypy.stubtest", "kubedelta._native"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr

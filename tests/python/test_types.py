"""The package's types against the native module, and against the Rust types that they mirror."""

import re
import subprocess
import sys
import typing

import kubedelta
import pytest
from samples import ROOT

SOURCES = ("report.rs", "options/mod.rs", "cluster/message.rs")
RUST = "\n".join((ROOT / "core" / "src" / path).read_text(encoding="utf-8") for path in SOURCES)


def rust_fields(name):
    """Each serialized field of a public struct, with its type."""
    (body,) = re.findall(rf"pub struct {name} {{(.*?)\n}}", RUST, re.DOTALL)
    fields = {}
    for attributes, field, rust_type in re.findall(r"((?:#\[.*\]\s+)*)pub (\w+): (.*),", body):
        renamed = re.search(r'rename = "(\w+)"', attributes)
        if "serde(skip)" not in attributes:
            fields[renamed[1] if renamed else field] = rust_type
    return fields


def rust_words(name):
    found = re.search(rf"\n    {name} {{\n(.*?)\n    }}", RUST, re.DOTALL)
    return found and tuple(re.findall(r'= "(.*)",', found[1]))


@pytest.mark.parametrize(
    "name", ["Resource", "Change", "Conflict", "Diagnostic", "Range", "Position", "Request", "Reply"]
)
def test_a_result_type_mirrors_rusts(name):
    members = vars(getattr(kubedelta, name)).items()
    fields = {attribute.rstrip("_"): field for attribute, field in members if hasattr(field, "key")}
    assert list(fields) == list(rust_fields(name))
    for attribute, rust_type in rust_fields(name).items():
        (declared,) = typing.get_args(getattr(fields[attribute], "__orig_class__", list[object]))
        if declared is not typing.Any:
            assert (type(None) in typing.get_args(declared)) == rust_type.startswith("Option<"), attribute
        if typing.get_origin(declared) is typing.Literal:
            assert typing.get_args(declared) == rust_words(rust_type), attribute


def test_the_report_and_the_options_mirror_rusts():
    properties = [name for name, member in vars(kubedelta.Report).items() if isinstance(member, property)]
    assert properties == list(rust_fields("Report"))
    assert set(kubedelta.Options.__annotations__) == set(rust_fields("Options"))


def test_stubtest_is_clean():
    command = [sys.executable, "-m", "mypy.stubtest", "kubedelta"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr

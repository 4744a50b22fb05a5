"""Input past a limit is refused by name, in a process that the system would kill if it did the work instead."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from samples import ROOT, config_map

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")

MEMORY_KIB = 512 << 10
CPU_SECONDS = 60
# The promise is 512 KiB. The tests run unoptimised builds, whose frames are several times as large.
STACK_KIB = int(os.environ.get("KUBEDELTA_STACK_KIB", "2048"))
MAX_TEXT_BYTES = 1 << 30


def capped(folder, *command, memory_kib=MEMORY_KIB, stdin=None):
    """The report that a command prints."""
    caps = f'ulimit -v {memory_kib} -t {CPU_SECONDS} -s {STACK_KIB} && exec "$@"'
    command = ["bash", "-c", caps, "-", *command]
    done = subprocess.run(command, cwd=folder, stdin=stdin, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1, 2), done.stderr
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def in_the_command(program, folder, case):
    (folder / "desired.yaml").write_text(case["desired"])
    (folder / "live.yaml").write_text(case["live"])
    (folder / "options.json").write_text(json.dumps(case["options"]))
    flags = ["-f", "desired.yaml", "--live", "live.yaml", "--config", "options.json", "-o", "json"]
    return capped(folder, program, "diff", *flags)


def in_python(_program, folder, case):
    (folder / "case.json").write_text(json.dumps(case))
    return capped(folder, sys.executable, Path(__file__).with_name("limited_host.py"), "case.json", str(STACK_KIB))


def messages(report):
    return "\n".join(each["message"] for holder in (report, *report["resources"]) for each in holder["diagnostics"])


@pytest.fixture(scope="module")
def cases():
    """They are written in tests/src/limits.rs."""
    command = ["cargo", "run", "-q", "-p", "kubedelta-tests", "--bin", "limit-cases"]
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)


@pytest.mark.parametrize("host", [in_the_command, in_python])
def test_input_at_and_past_the_limits(program, tmp_path, cases, host):
    for case in cases:
        print(case["name"])
        report = host(program, tmp_path, case)
        if case["refusal"]:
            assert case["refusal"] in messages(report)
        else:
            assert "limit of" not in messages(report)
        assert [each["status"] for each in report["resources"] if each["name"] == "after"] == ["modified"]


@pytest.fixture
def too_long(tmp_path):
    """A file past the limit, which takes no room on the disk."""
    path = tmp_path / "long.yaml"
    path.touch()
    os.truncate(path, MAX_TEXT_BYTES + 1)
    return path


def test_the_command_does_not_read_a_file_past_the_limit(program, tmp_path, too_long):
    (tmp_path / "short.json").write_text(json.dumps(config_map()))
    report = capped(tmp_path, program, "diff", "-f", tmp_path, "--live", os.devnull, "-o", "json")
    assert f"{too_long.name}: cannot be read: it is longer than the limit of {MAX_TEXT_BYTES}" in messages(report)
    assert len(report["resources"]) == 1


def test_the_command_reads_standard_input_only_as_far_as_the_limit(program, tmp_path):
    command = [program, "diff", "-f", "-", "--live", os.devnull, "-o", "json"]
    with Path("/dev/zero").open("rb") as endless:
        report = capped(tmp_path, *command, memory_kib=MEMORY_KIB + (MAX_TEXT_BYTES >> 10), stdin=endless)
    assert f"limit of {MAX_TEXT_BYTES}" in messages(report)


@pytest.mark.parametrize(
    ("given", "copies"),
    [
        ("pathlib.Path('long.yaml')", 0),
        ("open('long.yaml')", 0),
        (f"bytes({MAX_TEXT_BYTES + 1})", 1),
        (f"memoryview(bytes({MAX_TEXT_BYTES + 1}))", 1),
        ("open('/dev/zero', 'rb')", 1),
    ],
)
def test_python_does_not_copy_a_text_past_the_limit(too_long, given, copies):
    script = f"import kubedelta, pathlib; print(kubedelta.diff({given}).to_json())"
    memory_kib = MEMORY_KIB + copies * (MAX_TEXT_BYTES >> 10)
    report = capped(too_long.parent, sys.executable, "-c", script, memory_kib=memory_kib)
    assert f"limit of {MAX_TEXT_BYTES}" in messages(report)


def test_python_raises_an_ordinary_exception_when_the_core_runs_out_of_memory(tmp_path):
    script = """
import json, kubedelta
text = '{"a": [' + ("[" + "0," * 200_000 + "0],") * 60 + "0]}"
try:
    kubedelta.diff(text)
except Exception as error:
    print(json.dumps(repr(error)))
"""
    assert "lack of memory" in capped(tmp_path, sys.executable, "-c", script, memory_kib=256 << 10)


def test_an_object_of_the_largest_size_that_a_server_takes(program, tmp_path):
    large = config_map(**{f"key-{number}": "v" * 80 for number in range(30_000)})
    case = {"desired": json.dumps(large), "live": json.dumps(config_map(mode="off")), "options": {"objects": False}}
    (resource,) = in_the_command(program, tmp_path, case)["resources"]
    assert len(resource["changes"]) == 30_000

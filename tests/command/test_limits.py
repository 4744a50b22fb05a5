"""Input past a limit is refused by name, in a process that the system would kill if it did the work instead."""

import json
import subprocess
import sys

import pytest
from samples import config_map

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")

MEMORY_BYTES = 512 << 20
CPU_SECONDS = 60
HEAD = "apiVersion: example.com/v1\nkind: Gadget\nmetadata: {name: g}\n"


def capped(program, folder, desired, *flags):
    """The report of the command on a manifest, against a live ConfigMap."""
    (folder / "desired.yaml").write_text(desired)
    (folder / "live.json").write_text(json.dumps(config_map(mode="off")))
    caps = f'ulimit -v {MEMORY_BYTES >> 10} -t {CPU_SECONDS} && exec "$@"'
    command = ["bash", "-c", caps, "-", program, "diff", "-f", "desired.yaml", "--live", "live.json", "-o", "json"]
    done = subprocess.run([*command, *flags], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode in (1, 2), done.stderr
    return json.loads(done.stdout)


def doubling_aliases(leaf):
    return f"{HEAD}l0: &l0 [{leaf}]\n" + "".join(f"l{n}: &l{n} [*l{n - 1}, *l{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    "text",
    [doubling_aliases("1"), doubling_aliases("x" * 1_000_000), "[" * 5_000_000, HEAD + "spec: " + "{a: " * 1_000_000],
    ids=["aliased values", "aliased bytes", "nested JSON", "nested YAML"],
)
def test_a_manifest_past_a_limit(program, tmp_path, text):
    (diagnostic,) = capped(program, tmp_path, text)["diagnostics"]
    assert diagnostic["code"] == "unreadable-input"
    assert "limit of" in diagnostic["message"]


@pytest.mark.parametrize("expression", ["repeat(.data)", 'select("x" * 4e9)', "select([range(1e12)])"])
def test_a_rule_past_the_limit(program, tmp_path, expression):
    (tmp_path / "rules.json").write_text(json.dumps([{"jqPathExpressions": [expression]}]))
    (resource,) = capped(program, tmp_path, json.dumps(config_map()), "--config", "rules.json")["resources"]
    assert [each["code"] for each in resource["diagnostics"] if "limit of" in each["message"]] == ["rule-failed"]
    assert resource["status"] == "modified"


def test_an_object_of_the_largest_size_that_a_server_takes(program, tmp_path):
    large = config_map(**{f"key-{number}": "v" * 80 for number in range(30_000)})
    (resource,) = capped(program, tmp_path, json.dumps(large))["resources"]
    assert len(resource["changes"]) == 30_000

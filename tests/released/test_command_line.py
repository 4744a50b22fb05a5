"""Command lines written for commit 16524c5. Together they use every flag of that commit."""

import json
import subprocess
from pathlib import Path

import pytest

INPUTS, SAVED = (Path(__file__).parent / folder for folder in ("inputs", "saved"))
FILES = ("--filename", "desired.yaml", "--live", "live.yaml", "--dry-run", "dry-run.yaml")
CONFIG = ("--config", SAVED / "options.json")
# The same options as in that file.
FLAGS = (
    *("--apply", "server", "--field-manager", "pipeline", "--migrate-client-side=false", "--namespace", "shop"),
    *("--schemas", "crd.yaml", "--feature-gates", "ContainerStopSignals=true", "--hand-tools", "kubectl-*,k9s"),
    *("--known-type-fields", "{group: shop.test, kind: Widget, field: spec.memory, type: core/Quantity}"),
    *("--ignore-differences", "{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}"),
    *("--ignore-aggregated-roles", "--include-mutation-webhook", "--argocd-annotations=false", "--prune"),
    *("--count-unmanaged=false", "--objects", "--mask", ".data.token", "--reveal-secrets=false"),
)
OTHER_SPELLINGS = (
    *("--server-side", "--field-manager=pipeline", "-n", "shop", "--schema", "crd.yaml", "--prune=true"),
    *("--ignore", ".spec.replicas", "--include-mutation-webhook=true", "--mask", "{path: .data.token}"),
)


@pytest.fixture(scope="module")
def program():
    command = ["cargo", "build", "-q", "-p", "kubedelta-cli", "--message-format=json-render-diagnostics"]
    built = subprocess.run(command, cwd=INPUTS, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return Path(next(filter(None, (json.loads(line).get("executable") for line in built))))


@pytest.fixture
def run(program, tmp_path):
    def run(*arguments, stdin=""):
        """With nothing on PATH, so that no mistake can reach a cluster."""
        options = {"cwd": INPUTS, "env": {"PATH": str(tmp_path)}, "capture_output": True, "text": True}
        return subprocess.run([program, *arguments], input=stdin, check=False, **options)

    return run


def verdicts(text):
    resources = json.loads(text)["resources"]
    return [(each["name"], each["status"], [change["path"] for change in each["changes"]]) for each in resources]


@pytest.mark.parametrize("options", [CONFIG, FLAGS, OTHER_SPELLINGS])
def test_the_options_give_the_saved_changes(run, options):
    done = run("diff", *FILES, *options, "--output", "json")
    assert done.returncode == 1, done.stderr
    assert verdicts(done.stdout) == verdicts((SAVED / "report.json").read_bytes())
    assert "new-token" not in done.stdout


@pytest.mark.parametrize("name", ["text", "unified", "markdown", "html"])
def test_each_format_shows_the_changes(run, name):
    output = ("-o", name, "--color", "never", "--context-lines", "1", "--max-length", "65536", "--exit-zero")
    done = run("diff", *FILES, *CONFIG, *output)
    assert done.returncode == 0, done.stderr
    assert all(part in done.stdout for part in ("shop:1", "shop:2", "(masked: after)", "old"))


def test_exit_codes_standard_input_and_help(run):
    manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: same, namespace: shop}, data: {mode: slow}}"
    assert run("diff", "-f", "-", "--live", "live.yaml", stdin=manifest).returncode == 0
    assert run("diff", "-f", "-", "--live", "live.yaml", stdin="a: [").returncode == 2
    assert "\x1b[" in run("diff", *FILES, *CONFIG, "--color=always", "-U1").stdout
    for flag in ("--help", "-h", "--version", "-V"):
        done = run(flag)
        assert (done.returncode, "kubedelta" in done.stdout) == (0, True)


def test_a_cluster_is_read_directly_and_under_kubectl_diff(program, cluster, namespace, monkeypatch):
    manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": namespace}}
    cluster.kubectl("apply", "-f", "-", stdin=manifest | {"data": {"mode": "slow"}})
    edited = manifest | {"data": {"mode": "fast"}}

    chosen = ("--kubeconfig", cluster.kubeconfig, "--context", "test", "--kubectl", cluster.kubectl_program)
    flags = (*chosen, "--request-timeout", "60s", "--server-dry-run", "-o", "json")
    direct = cluster.run(program, "diff", "-f", "-", *flags, stdin=edited, check=False)
    assert (direct.returncode, verdicts(direct.stdout)) == (1, [("a", "modified", [".data.mode"])])
    assert json.loads(direct.stdout)["resources"][0]["method"] == "dry-run"

    monkeypatch.setenv("KUBECTL_EXTERNAL_DIFF", f"{program} -o json")
    external = cluster.kubectl("diff", "-f", "-", stdin=edited, check=False)
    assert (external.returncode, verdicts(external.stdout)) == (1, verdicts(direct.stdout))

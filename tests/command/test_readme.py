"""The README's commands, run as they are written there."""

import os
import re
import subprocess

import pytest
from samples import ROOT


@pytest.fixture
def shop(cluster):
    """The namespace that the commands name. With no controllers it could never be deleted, so it is only emptied."""
    cluster.client.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}, "test").expect()
    yield
    cluster.kubectl("--namespace=shop", "delete", "deployments,networkpolicies,poddisruptionbudgets,secrets", "--all")


def run_from_readme(pattern, environment, *programs):
    lines = (ROOT / "README.md").read_text().splitlines()
    (command,) = {line for line in lines if re.match(pattern, line)}
    path = os.pathsep.join([*(str(program.parent) for program in programs), environment["PATH"]])
    options = {"cwd": ROOT, "env": environment | {"PATH": path}, "capture_output": True, "text": True}
    return subprocess.run(["/bin/sh", "-c", command], check=False, **options)


def headings(done):
    """The status, kind and name of each resource in the plan."""
    return re.findall(r"^ +((?:created|modified|pruned|replaced|refused|error) \S+ \S+)", done.stdout, re.MULTILINE)


@pytest.mark.parametrize("major", [3, 4])
@pytest.mark.usefixtures("shop")
def test_a_helm_upgrade(program, cluster, helm, major):
    cluster.run(helm(major), "install", "shop", ROOT / "examples" / "chart", "--namespace=shop")
    done = run_from_readme("kubedelta helm shop ", cluster.environment(read_only=True), program, helm(major))
    assert (done.returncode, headings(done)) == (1, ["pruned NetworkPolicy.networking.k8s.io shop/shop-isolation"])


def test_a_pull_request_with_no_cluster(program):
    done = run_from_readme("kubedelta diff .* --no-cluster", {"PATH": str(program.parent)})
    assert done.returncode == 1, done.stderr
    assert headings(done) == ["pruned PodDisruptionBudget.policy shop/web-budget", "modified Deployment.apps shop/web"]
    assert "shop:1.5" in done.stdout
    assert "securityContext" in done.stdout
    assert "cpu" not in done.stdout, "500m and 0.5 are one quantity"


@pytest.mark.usefixtures("shop")
def test_a_drift_audit(program, cluster):
    def audit():
        return run_from_readme(r"kubedelta diff -f (\S+) --previous \1", cluster.environment(read_only=True), program)

    cluster.kubectl("apply", "-f", ROOT / "examples" / "revisions" / "main.yaml")
    assert audit().returncode == 0
    cluster.kubectl("--namespace=shop", "scale", "deployment", "web", "--replicas=0")
    cluster.kubectl("--namespace=shop", "delete", "poddisruptionbudget", "web-budget")
    done = audit()
    assert done.returncode == 1, done.stderr
    assert headings(done) == ["modified Deployment.apps shop/web", "created PodDisruptionBudget.policy shop/web-budget"]
    assert re.search(r"\.spec\.replicas +\(drift", done.stdout)


def test_the_sample_is_what_the_command_prints(program):
    readme = (ROOT / "README.md").read_text()
    arguments, sample = re.search(r"cargo run --quiet -- (.*)\n```\n\n```text\n((?s:.*?))```", readme).groups()
    done = subprocess.run([program, *arguments.split()], cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout == sample

"""The programs in examples/python and the benchmark, run as their users run them."""

import json
import subprocess
import sys

import kubedelta
import pytest
from samples import ROOT, applied, config_map, deployment, listed, widget, widget_definition

EXAMPLES = ROOT / "examples" / "python"


@pytest.fixture
def gate(cluster, tmp_path):
    def gate(manifest, *flags):
        (tmp_path / "web.json").write_text(json.dumps(manifest))
        command = (sys.executable, EXAMPLES / "drift_gate.py", tmp_path / "web.json", *flags)
        return cluster.run(*command, read_only=True, check=False)

    return gate


def test_the_drift_gate_passes_new_manifests_and_stops_drift(cluster, namespace, tmp_path, gate):
    deployed, previous, comment = deployment(namespace=namespace), tmp_path / "main.json", tmp_path / "comment.md"
    cluster.kubectl("apply", "-f", "-", stdin=deployed)
    previous.write_text(json.dumps(deployed))
    proposed = listed(deployment(namespace=namespace, image="nginx:1.28"), config_map(namespace=namespace))

    assert gate(proposed, "--previous", previous, "--markdown", comment).returncode == 0
    assert "nginx:1.28" in comment.read_text()
    cluster.client.patch(deployed, {"spec": {"replicas": 5}}, "kubectl-edit").expect()
    stopped = gate(proposed, "--previous", previous)
    assert stopped.returncode == 1
    assert "Deployment web: .spec.replicas (drift: kubectl-edit changed this)" in stopped.stdout
    assert gate({"kind": "Deployment"}).returncode == 2


@pytest.mark.parametrize("apply", ["--server-side=false", "--server-side"])
def test_the_drift_gate_stops_a_scale_to_zero_and_a_deletion(cluster, namespace, gate, apply):
    deployed = deployment(namespace=namespace)
    cluster.kubectl("apply", apply, "-f", "-", stdin=deployed)
    assert gate(deployed).returncode == 0

    cluster.kubectl("scale", "deployment/web", "--replicas=0", "-n", namespace)
    scaled = gate(deployed)
    assert (scaled.returncode, "Deployment web: .spec.replicas (drift" in scaled.stdout) == (1, True), scaled.stdout

    cluster.client.delete(deployed).expect()
    deleted = gate(deployed)
    assert (deleted.returncode, "Deployment web: is missing" in deleted.stdout) == (1, True), deleted.stdout


def test_the_audit_reports_each_cluster_despite_a_broken_dump(tmp_path):
    (tmp_path / "web.json").write_text(json.dumps(deployment()))
    (tmp_path / "dumps").mkdir()
    for name, replicas in {"east": 2, "north": 4, "west": 5}.items():
        (tmp_path / "dumps" / name).write_text(json.dumps(applied(deployment(replicas))))
    (tmp_path / "dumps" / "south").write_text('{"kind": ')
    command = [sys.executable, EXAMPLES / "fleet_audit.py", "web.json", "dumps", "--reports", "out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert [line.split(". ")[0] for line in done.stdout.splitlines()] == [
        "east: No changes",
        "north: Changes found",
        "south: Errors found",
        "west: Changes found",
        "differs in 2 of 4 clusters: Deployment web .spec.replicas",
    ], done.stderr
    assert done.returncode == 2
    saved = kubedelta.Report.from_json((tmp_path / "out" / "west.report.json").read_bytes())
    assert saved.resources[0].changes[0].before == 5


def test_the_benchmark_prints_its_measurements(tmp_path):
    cases = [{"desired": each, "live": applied(each), "apply": "client"} for each in (deployment(), widget("a.test"))]
    (tmp_path / "cases").write_text("\n".join(map(json.dumps, cases)))
    (tmp_path / "crds").write_text(json.dumps([widget_definition("a.test")]))
    command = [sys.executable, ROOT / "tests" / "bench" / "python_bench.py", "cases", "crds"]
    measured = json.loads(subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout)
    assert measured["cases"] == 2
    timed = ("yaml", "unchanged", "readUnchanged", "diff", "diffToDict", "jsonLoads")
    assert measured.keys() == {"cases", "python", *(f"{name}Micros" for name in timed)}

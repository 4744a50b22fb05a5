"""The programs in examples/python and the benchmark, run as their users run them."""

import json
import subprocess
import sys

import kubedelta
from samples import ROOT, applied, deployment, widget, widget_definition

EXAMPLES = ROOT / "examples" / "python"


def test_the_drift_gate_passes_new_manifests_and_stops_drift(cluster, namespace, tmp_path):
    manifest, comment = tmp_path / "web.json", tmp_path / "comment.md"
    cluster.kubectl("apply", "-f", "-", stdin=deployment(namespace=namespace))
    manifest.write_text(json.dumps(deployment(namespace=namespace, image="nginx:1.28")))

    def gate():
        program = (sys.executable, EXAMPLES / "drift_gate.py")
        return cluster.run(*program, manifest, "--markdown", comment, read_only=True, check=False)

    assert gate().returncode == 0
    assert "nginx:1.28" in comment.read_text()
    cluster.client.patch(deployment(namespace=namespace), {"spec": {"replicas": 5}}, "kubectl-edit").expect()
    stopped = gate()
    assert stopped.returncode == 1
    assert "Deployment web: .spec.replicas (drift: kubectl-edit changed this)" in stopped.stdout
    manifest.write_text("{")
    assert gate().returncode == 2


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
    assert measured.keys() == {"cases", "python", "diffMicros", "diffToDictMicros", "jsonLoadsMicros"}

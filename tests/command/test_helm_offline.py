"""`kubedelta helm --no-cluster`."""

import functools
import http.server
import json
import threading

import pytest
from samples import config_map, widget_definition

SETTINGS = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {mode: "{{ .Values.mode }}", isUpgrade: "{{ .Release.IsUpgrade }}"}
"""


def chart(folder="chart", version="1.0.0", **fields):
    return {
        f"{folder}/Chart.yaml": {"apiVersion": "v2", "name": folder, "version": version, **fields},
        f"{folder}/values.yaml": {"mode": "slow"},
        f"{folder}/templates/settings.yaml": SETTINGS,
        f"{folder}/templates/extra.yaml": config_map("extra", None),
    }


@pytest.mark.parametrize("major", [3, 4])
def test_two_revisions_of_a_chart_and_its_values(repository, helm, major):
    repository.create(chart() | {"production.yaml": {"mode": "slow"}, "chart/crds/a.yaml": widget_definition("a.test")})
    repository.write({".gitignore": "local.yaml\n", "local.yaml": {"unused": 1}})
    upgrade = ("helm", "shop", "chart", "-f", "production.yaml", "-f", "local.yaml", f"--helm={helm(major)}")
    assert repository.changes(*upgrade) == {}
    # An upgrade leaves the CRDs of crds/ alone.
    repository.write(
        {"production.yaml": {"mode": "fast"}, "chart/templates/extra.yaml": None, "chart/crds/a.yaml": None}
    )
    assert repository.changes(*upgrade) == {"settings": "modified", "extra": "pruned"}


def test_a_chart_on_one_side_only(repository):
    repository.create(chart("old"))
    repository.git("rm", "-r", "old")
    repository.write(chart("new"))
    assert repository.changes("helm", "shop", "new") == {"settings": "created", "extra": "created"}
    assert repository.changes("helm", "shop", "old") == {"settings": "pruned", "extra": "pruned"}


def test_a_broken_base_is_no_empty_release(repository):
    repository.create(chart() | {"chart/templates/extra.yaml": '{{ fail "Zq7" }}'}).write(chart())
    said = repository.failure("helm", "shop", "chart")
    assert "templates/extra.yaml" in said
    assert "Zq7" not in said


def test_the_base_gets_the_subcharts_that_git_ignores(repository):
    dependencies = [{"name": "db", "version": "1.0.0", "repository": "file://../db"}]
    parent = {"chart/Chart.yaml": chart(dependencies=dependencies)["chart/Chart.yaml"], ".gitignore": "*.tgz\n"}
    repository.create(parent | chart("db")).write({"db/templates/extra.yaml": None})
    assert repository.run("helm", "dependency", "update", "chart").returncode == 0
    assert repository.changes("helm", "shop", "chart") == {"extra": "pruned"}


def test_two_sets_of_values(repository):
    repository.create(chart() | {"old.yaml": {"mode": "fast"}})
    changes = functools.partial(repository.changes, "helm", "shop", "chart", base=None)
    assert changes("--previous-values=old.yaml") == changes("--previous-set=mode=fast") == {"settings": "modified"}
    assert changes("--previous-values=old.yaml", "--set=mode=fast") == {}
    assert changes("--previous-values=old.yaml", "--set=mode=other") == {"settings": "modified"}
    assert "--base" in repository.failure("helm", "shop", "chart", base=None)
    assert "local chart" in repository.failure("helm", "shop", "chart", "--previous-version=0.9.0", base=None)
    assert "needs the cluster" in repository.failure("helm", "shop", "chart", "--reuse-values")


def test_two_versions_of_a_chart(repository):
    repository.create(chart())
    repository.run("helm", "package", "chart", "--destination=charts")
    repository.write(chart(version="2.0.0") | {"chart/templates/extra.yaml": None})
    repository.run("helm", "package", "chart", "--destination=charts")
    repository.run("helm", "repo", "index", "charts")
    archives = ("charts/chart-2.0.0.tgz", "--previous-chart=charts/chart-1.0.0.tgz")
    assert repository.changes("helm", "shop", *archives, base=None) == {"extra": "pruned"}

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=repository.root / "charts")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        remote = ("helm", "shop", "chart", f"--repo=http://127.0.0.1:{server.server_port}", "--version=2.0.0")
        assert repository.changes(*remote, "--previous-version=1.0.0", base=None, folder="charts") == {
            "extra": "pruned"
        }
        assert "git tracks neither" in repository.failure(*remote, folder="charts")
        server.shutdown()


def test_a_random_value_is_explained(repository):
    random = SETTINGS.replace("settings", "random").replace(".Values.mode", "uuidv4")
    repository.create(chart() | {"chart/templates/random.yaml": random})
    repository.write({"chart/values.yaml": {"mode": "fast"}})
    resources = json.loads(repository.preview("helm", "shop", "chart").stdout)["resources"]
    explained = {it["name"]: "differently each time" in json.dumps(it["diagnostics"]) for it in resources}
    assert explained == {"random": True, "settings": False, "extra": False}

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


def test_a_chart_sees_the_apis_that_every_cluster_has(repository):
    apis = ("policy/v1/PodDisruptionBudget", "apiregistration.k8s.io/v1")
    test = " ".join(f'(.Capabilities.APIVersions.Has "{api}")' for api in apis)
    template = f"{{{{ if and {test} }}}}\n{json.dumps(config_map('modern', None))}\n{{{{ end }}}}"
    repository.create(chart()).write({"chart/templates/modern.yaml": template})
    assert repository.changes("helm", "shop", "chart") == {"modern": "created"}


def test_a_chart_on_one_side_only(repository):
    repository.create(chart("old")).write(chart("new"))
    assert repository.changes("helm", "shop", "new") == {"settings": "created", "extra": "created"}
    repository.git("rm", "-r", "old")
    assert repository.changes("helm", "shop", "new") == {}, "it was moved"
    assert repository.changes("helm", "shop", "old") == {"settings": "pruned", "extra": "pruned"}


def test_a_broken_base_is_no_empty_release(repository):
    repository.create(chart() | {"chart/templates/extra.yaml": '{{ fail "Zq7" }}'}).write(chart())
    said = repository.failure("helm", "shop", "chart")
    assert "templates/extra.yaml" in said
    assert "Zq7" not in said


@pytest.mark.parametrize("major", [3, 4])
def test_both_revisions_get_the_subcharts_of_a_fresh_clone(repository, helm, major):
    def parent(name, child):
        dependencies = [{"name": child, "version": "1.0.0", "repository": f"file://../{child}"}]
        return {f"{name}/Chart.yaml": chart(name, dependencies=dependencies)[f"{name}/Chart.yaml"]}

    repository.create(parent("chart", "db") | parent("db", "store") | chart("store") | {".gitignore": "*.tgz\n"})
    for name in ["db", "chart"]:
        assert repository.run("helm", "dependency", "update", name).returncode == 0
    repository.write({"store/templates/extra.yaml": None, "db/charts/store-1.0.0.tgz": None})
    before = repository.fingerprint()
    upgrade = ("helm", "shop", "chart", f"--helm={helm(major)}")
    assert repository.changes(*upgrade) == {"extra": "pruned"}
    assert repository.fingerprint() == before

    # An archive that git tracks is what gets deployed.
    repository.git("add", "--force", "chart")
    repository.git("commit", "--message=Vendor")
    assert repository.changes(*upgrade, base="HEAD") == {}


def test_a_post_renderer_reads_its_own_revision_and_loses_no_object(repository, helm):
    script = "#!/bin/sh\ncat > /dev/null; cat objects.yaml\n"
    repository.create(chart() | {"post.sh": script, "objects.yaml": config_map("old"), ".gitignore": "local.yaml"})
    (repository.root / "post.sh").chmod(0o755)
    repository.commit()
    repository.write({"objects.yaml": config_map("new"), "local.yaml": {"unused": 1}})
    upgrade = ("helm", "shop", "chart", "-f", "local.yaml", "--post-renderer=./post.sh", f"--helm={helm(3)}")
    assert repository.changes(*upgrade, base="HEAD") == {"old": "pruned", "new": "created"}


def test_a_chart_that_stops_rendering_as_an_upgrade_is_an_error(repository):
    refusal = {"chart/templates/migrate.yaml": '{{ if .Release.IsUpgrade }}{{ fail "no" }}{{ end }}'}
    repository.create(chart()).commit(refusal)
    assert "templates/migrate.yaml" in repository.failure("helm", "shop", "chart")
    assert repository.changes("helm", "shop", "chart", base="HEAD") == {}


def test_an_edit_of_the_config_leaves_the_rendering_unchecked(repository):
    def config(revision):
        spec = {"source": {"path": "chart", "targetRevision": revision}}
        return {"app.yaml": {"kind": "Application", "metadata": {"name": "shop"}, "spec": spec}}

    repository.create(chart() | config("main")).write(config("v1"))
    assert "rendering" in repository.unchecked("helm", "shop", "chart", "--config=app.yaml")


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

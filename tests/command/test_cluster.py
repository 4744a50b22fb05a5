"""The command against a real API server, through the real kubectl."""

import json
import os
import shlex
import socket

import pytest
from samples import config_map, deployment, diagnostics, listed, secret, statuses, widget, widget_definition
from server.cluster import wait_for


@pytest.fixture
def diff(program, cluster):
    def diff(manifests, *flags, read_only=False):
        command = (program, "diff", "-f", "-", "-o", "json", *flags)
        done = cluster.run(*command, stdin=listed(*manifests), read_only=read_only, check=False)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return diff


@pytest.fixture
def wrapper(cluster, tmp_path):
    """Makes a kubectl that runs a line of shell first, and gives the flag that selects it."""

    def wrapper(line):
        script = tmp_path / "kubectl"
        script.write_text(f'#!/bin/sh\n{line}\nexec {shlex.quote(str(cluster.kubectl_program))} "$@"\n')
        script.chmod(0o755)
        return f"--kubectl={script}"

    return wrapper


def resource(report, name):
    return next(each for each in report["resources"] if each["name"] == name)


def said(report):
    return " ".join(each["message"] for each in diagnostics(report))


@pytest.mark.parametrize("how", ["--server-side=false", "--server-side=true"])
@pytest.mark.parametrize("flags", [(), ("--server-dry-run",)], ids=["offline", "dry-run"])
def test_it_finds_drift_and_writes_nothing(diff, cluster, namespace, how, flags):
    web, same, new = deployment(namespace=namespace), config_map("same", namespace), config_map("new", namespace)
    cluster.kubectl("apply", how, "-f", "-", stdin=listed(web, same))
    before = cluster.client.patch(web, {"spec": {"replicas": 5}}, "kubectl-edit").expect()
    itself = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}
    report = diff([web, same, new, itself], *flags)
    assert report["ok"], said(report)
    assert statuses(report) == {"web": "modified", "same": "unchanged", "new": "created", namespace: "unchanged"}
    (change,) = resource(report, "web")["changes"]
    assert (change["path"], change["cause"], change["owners"]) == (".spec.replicas", "drift", ["kubectl-edit"])
    assert {each["method"] for each in report["resources"]} == {"dry-run" if flags else "offline"}
    assert (cluster.client.get(web).expect(), cluster.client.get(new).status) == (before, 404)


def test_custom_resources_come_with_their_crds_and_an_unknown_kind_loses_no_other(diff, cluster, namespace):
    group = f"{namespace}.test"
    cluster.client.create(widget_definition(group)).expect()
    cluster.client.apply(widget(group, namespace, size=9, colour="red"), "gitops").expect()
    unknown = widget("nowhere.test") | {"metadata": {"name": "unknown"}}
    report = diff([unknown, widget(group, namespace, colour="red")], read_only=True)
    (change,) = resource(report, "knob")["changes"]
    assert (change["cause"], change["after"]) == ("default", 3)
    assert resource(report, "unknown")["diagnostics"]


def test_a_set_that_brings_its_own_namespace_and_crd_is_all_created(diff, wrapper, tmp_path):
    new = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "not-yet"}}
    manifests = [new, widget_definition("not-yet.test")]
    for number in range(20):
        manifests.append(config_map(f"c{number}", "not-yet"))
        manifests.append(widget("not-yet.test") | {"metadata": {"name": f"w{number}", "namespace": "not-yet"}})
    report = diff(manifests, "--server-dry-run", wrapper(f"echo run >> {tmp_path / 'log'}"))
    assert len((tmp_path / "log").read_text().split()) <= 8
    assert (report["ok"], set(statuses(report).values())) == (True, {"created"}), said(report)


def test_many_objects_take_few_runs_of_kubectl(diff, cluster, namespace, wrapper, tmp_path):
    manifests = [config_map(f"c{number}", namespace) for number in range(120)]
    for manifest in manifests[::2]:
        cluster.client.apply(manifest, "gitops").expect()
    log = tmp_path / "log"
    for read_only, method in [(False, "dry-run"), (True, "offline")]:
        log.write_text("")
        report = diff(manifests, wrapper(f'echo "$*" >> {log}'), "--server-dry-run", read_only=read_only)
        assert list(statuses(report).values()) == ["unchanged", "created"] * 60
        assert (report["ok"], {each["method"] for each in report["resources"]}) == (True, {method})
        assert ("forbidden" in said(report)) == read_only
        runs = log.read_text().splitlines()
        assert len(runs) <= 8
        assert all(run.startswith(("get ", "config view ", "apply --dry-run=server ")) for run in runs)


def test_a_forbidden_kind_is_an_error_and_loses_no_other(diff, cluster, namespace, wrapper):
    manifests = [secret("hunter2", namespace), config_map("old", namespace), config_map("new", namespace)]
    cluster.kubectl("apply", "-f", "-", stdin=listed(*manifests[:2]))
    cluster.kubectl("-n", namespace, "create", "role", "maps", "--verb=get", "--resource=configmaps")
    cluster.kubectl("-n", namespace, "create", "rolebinding", "maps", "--role=maps", "--user=guest")
    may_read = ("-n", namespace, "--as=guest", "auth", "can-i", "get", "configmaps")
    wait_for(lambda: cluster.kubectl(*may_read, check=False).returncode == 0, "the role to take effect")
    report = diff(manifests, wrapper('set -- "$@" --as=guest'))
    assert statuses(report) == {"login": "error", "old": "unchanged", "new": "created"}
    assert 'cannot get resource "secrets"' in said(report)


def test_a_refusal_and_a_warning_land_on_their_own_resources(diff, cluster, namespace):
    frozen = secret("hunter1", namespace) | {"immutable": True}
    cluster.kubectl("apply", "-f", "-", stdin=frozen)
    cluster.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted")
    maps = [config_map(name, namespace) for name in "abc"]
    report = diff([*maps, frozen | secret("hunter2", namespace), deployment(namespace=namespace)], "--server-dry-run")
    codes = {each["name"]: {found["code"] for found in each["diagnostics"]} for each in report["resources"]}
    assert "dry-run-rejected" in codes.pop("login")
    assert codes == {"a": set(), "b": set(), "c": set(), "web": {"server-warning"}}
    assert 'would violate PodSecurity "restricted:latest"' in said(report)
    assert "hunter" not in json.dumps(report)


@pytest.mark.parametrize(
    "failure", ["exit 1", "echo junk; exit 0", "echo 'Unable to connect to the server: EOF' >&2; exit 1"]
)
def test_a_failed_read_is_never_a_creation(diff, wrapper, failure):
    flag = wrapper(f'case "$*" in *--filename*) {failure};; esac')
    assert statuses(diff([config_map("a"), config_map("b")], flag)) == {"a": "error", "b": "error"}


def test_a_kind_that_kubectl_failed_to_discover_is_not_taken_for_absent(diff, cluster, namespace, wrapper):
    cluster.client.apply(config_map("old", namespace), "gitops").expect()
    complaint = shlex.quote('error: no matches for kind "ConfigMap" in version "v1"')
    flag = wrapper(f'case "$*" in *--filename*) echo {complaint} >&2; exit 1;; esac')
    report = diff([config_map(name, namespace) for name in ("new", "old")], flag)
    assert statuses(report) == {"new": "created", "old": "unchanged"}


def test_context_and_kubeconfig_choose_the_cluster_and_the_namespace(diff, program, cluster, namespace, tmp_path):
    manifest = config_map(namespace=None)
    cluster.kubectl("apply", "-n", namespace, "-f", "-", stdin=manifest)
    config = json.loads(cluster.kubeconfig.read_text())
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = config["clusters"][0]["cluster"] | {"server": f"https://127.0.0.1:{closed.getsockname()[1]}"}
        config["clusters"].append({"name": "down", "cluster": server})
        for name, context in {"team": {"cluster": "test", "namespace": namespace}, "down": {"cluster": "down"}}.items():
            config["contexts"].append({"name": name, "context": context | {"user": "test"}})
        (tmp_path / "config").write_text(json.dumps(config))
        for flags, expected in {
            "--context=test": "created",
            "--context=team": "unchanged",
            "--context=team -n default": "created",
            "--context=down": "error",
        }.items():
            report = diff([manifest], "--kubeconfig", tmp_path / "config", *flags.split())
            assert statuses(report) == {"settings": expected}, flags
    done = cluster.run(program, "diff", "-f", "-", "--context=typo", stdin=manifest, check=False)
    assert done.returncode == 2
    assert "typo" in done.stderr


def test_long_work_shows_progress(program, cluster, wrapper):
    flag = wrapper('case "$*" in *--filename*) sleep 5;; esac')
    done = cluster.run(program, "diff", "-f", "-", flag, stdin=config_map(), check=False)
    assert "kubedelta: reading the cluster, 0 of 1" in done.stderr
    assert done.stdout.startswith("created ConfigMap")


@pytest.mark.parametrize("major", [3, 4])
def test_helm_template_pipes_in(program, cluster, namespace, helm, tmp_path, major):
    release, label = ("shop", tmp_path / "shop", "-n", namespace), "--set=podLabels.tier=gold"
    cluster.run(helm(major), "create", tmp_path / "shop")
    cluster.run(helm(major), "install", *release, label)

    def diff(value, *flags):
        manifests = cluster.run(helm(major), "template", *release, "--no-hooks", value).stdout
        return cluster.run(program, "diff", "-f", "-", "-n", namespace, *flags, stdin=manifests, check=False)

    for flags, basis in [((), "predicted offline"), (("--server-dry-run",), "from a dry run")]:
        assert (same := diff(label, *flags)).returncode == 0, same.stdout
        shown = diff("--set=replicaCount=4", *flags).stdout
        for part in (basis, "- 1\n    + 4\n", "    - gold\n"):
            assert part in shown


@pytest.mark.parametrize("how", ["--server-side=false", "--server-side=true"])
def test_kubectl_diff_can_use_it(program, cluster, namespace, how):
    def kubectl_diff(*manifests):
        setting = "KUBECTL_EXTERNAL_DIFF=kubedelta -o json"
        path = f"PATH={program.parent}{os.pathsep}{os.environ['PATH']}"
        command = ("env", setting, path, cluster.kubectl_program, "diff", how, "-f", "-")
        done = cluster.run(*command, stdin=listed(*manifests), check=False)
        return done.returncode, json.loads(done.stdout)

    first = [deployment(namespace=namespace), secret("hunter1", namespace), config_map("map", namespace, a="1", b="2")]
    cluster.kubectl("apply", how, "-f", "-", stdin=listed(*first))
    code, report = kubectl_diff(*first)
    assert (code, diagnostics(report)) == (0, [])

    second = [deployment(3, namespace), secret("hunter2", namespace), config_map("map", namespace, a="1")]
    code, report = kubectl_diff(*second, config_map("new", namespace))
    assert (code, diagnostics(report), statuses(report)["new"]) == (1, [], "created")
    changes = {change["path"]: change["cause"] for each in report["resources"] for change in each["changes"]}
    assert changes == dict.fromkeys((".spec.replicas", ".data.password", ".data.b"), "manifest")

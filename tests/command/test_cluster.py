"""The command against a real API server, through the real kubectl."""

import json
import os
import socket

import pytest
from command.reports import changes, codes, resource, said
from samples import config_map, deployment, diagnostics, listed, secret, statuses, widget, widget_definition
from server.cluster import wait_for


@pytest.mark.parametrize("how", ["--server-side=false", "--server-side=true"])
@pytest.mark.parametrize("flags", [(), ("--server-dry-run",)], ids=["offline", "dry-run"])
def test_it_finds_drift_and_writes_nothing(diff, kubectl, cluster, namespace, how, flags):
    web, same, new = deployment(namespace=namespace), config_map("same", namespace), config_map("new", namespace)
    cluster.kubectl("apply", how, "-f", "-", stdin=listed(web, same))
    before = cluster.client.patch(web, {"spec": {"replicas": 5}}, "kubectl-edit").expect()
    itself = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}
    report = diff([web, same, new, itself], kubectl(), *flags)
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


def test_a_set_that_brings_its_own_namespace_and_crd_is_all_created(diff, kubectl):
    new = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "not-yet"}}
    manifests = [new, widget_definition("not-yet.test")]
    for number in range(2):
        manifests.append(config_map(f"c{number}", "not-yet"))
        manifests.append(widget("not-yet.test") | {"metadata": {"name": f"w{number}", "namespace": "not-yet"}})
    report = diff(manifests, "--server-dry-run", kubectl())
    assert (report["ok"], set(statuses(report).values())) == (True, {"created"}), said(report)


def test_many_objects_take_one_proxy(diff, cluster, namespace, wrapper, tmp_path):
    manifests = [config_map(f"c{number}", namespace) for number in range(120)]
    for manifest in manifests[::2]:
        cluster.client.apply(manifest, "gitops").expect()
    log = tmp_path / "log"
    for read_only, method in [(False, "dry-run"), (True, "offline")]:
        log.write_text("")
        report = diff(manifests, wrapper(f'echo "$1" >> {log}'), "--server-dry-run", read_only=read_only)
        assert list(statuses(report).values()) == ["unchanged", "created"] * 60
        assert (report["ok"], {each["method"] for each in report["resources"]}) == (True, {method})
        assert ("forbidden" in said(report)) == read_only
        assert log.read_text().split() == ["config", "proxy"]


def test_a_forbidden_kind_is_an_error_and_loses_no_other(diff, cluster, namespace, kubectl):
    manifests = [secret("hunter2", namespace), config_map("old", namespace), config_map("new", namespace)]
    cluster.kubectl("apply", "-f", "-", stdin=listed(*manifests[:2]))
    cluster.kubectl("-n", namespace, "create", "role", "maps", "--verb=get", "--resource=configmaps")
    cluster.kubectl("-n", namespace, "create", "rolebinding", "maps", "--role=maps", "--user=guest")
    may_read = ("-n", namespace, "--as=guest", "auth", "can-i", "get", "configmaps")
    wait_for(lambda: cluster.kubectl(*may_read, check=False).returncode == 0, "the role to take effect")
    report = diff(manifests, kubectl('set -- "$@" --as=guest'))
    assert statuses(report) == {"login": "error", "old": "unchanged", "new": "created"}
    assert 'cannot get resource "secrets"' in said(report)


def test_a_refusal_and_a_warning_land_on_their_own_resources(diff, kubectl, cluster, namespace):
    frozen = secret("hunter1", namespace) | {"immutable": True}
    cluster.kubectl("apply", "-f", "-", stdin=frozen)
    cluster.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted")
    maps = [config_map(name, namespace) for name in "abc"]
    manifests = [*maps, frozen | secret("hunter2", namespace), deployment(namespace=namespace)]
    report = diff(manifests, kubectl(), "--server-dry-run")
    found = {each["name"]: codes(each) for each in report["resources"]}
    assert "dry-run-rejected" in found.pop("login")
    assert found == {"a": set(), "b": set(), "c": set(), "web": {"server-warning"}}
    assert 'would violate PodSecurity "restricted:latest"' in said(report)
    assert "hunter" not in json.dumps(report)


def test_an_unforced_conflict_is_an_error(diff, kubectl, cluster, namespace):
    cluster.client.apply(config_map(namespace=namespace, mode="theirs"), "them").expect()
    manifests, flags = [config_map(namespace=namespace, mode="ours")], (kubectl(), "--field-manager=us")
    for way in ((), ("--server-dry-run",)):
        forced = diff(manifests, *flags, *way)
        assert (forced["ok"], changes(forced)) == (True, {("settings", ".data.mode"): "ours"})
        unforced = diff(manifests, *flags, *way, "--force-conflicts=false")
        assert not unforced["ok"]
        assert "them" in said(unforced)


def test_prune_reports_what_the_deployer_tracks(diff, cluster, namespace, tmp_path):
    def tracked(name):
        manifest = config_map(name, namespace)
        mark = {"argocd.argoproj.io/tracking-id": f"shop:/ConfigMap:{namespace}/{name}"}
        return manifest | {"metadata": manifest["metadata"] | {"annotations": mark}}

    for manifest in (tracked("kept"), tracked("dropped"), config_map("stranger", namespace)):
        cluster.client.apply(manifest, "argocd-controller").expect()
    flags = ("--deployer=argocd", "--namespace", namespace)
    report = diff([config_map("kept", namespace)], *flags, "--prune", read_only=True)
    assert statuses(report) == {"kept": "unchanged", "dropped": "pruned"}, said(report)
    assert statuses(diff([config_map("kept", namespace)], *flags)) == {"kept": "unchanged"}


def test_kustomizations_are_built(program, cluster, tmp_path):
    for revision, mode in {"old": "slow", "new": "fast"}.items():
        (tmp_path / revision).mkdir()
        (tmp_path / revision / "map.yaml").write_text(json.dumps(config_map(mode=mode)))
        (tmp_path / revision / "kustomization.yaml").write_text("{namePrefix: eu-, resources: [map.yaml]}")
    command = (program, "diff", "-k", tmp_path / "new", "--previous", tmp_path / "old", "--no-cluster", "-o", "json")
    assert changes(json.loads(cluster.run(*command, check=False).stdout)) == {("eu-settings", ".data.mode"): "fast"}

    (tmp_path / "new" / "map.yaml").unlink()
    done = cluster.run(*command, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "map.yaml" in done.stderr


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
    causes = {change["path"]: change["cause"] for each in report["resources"] for change in each["changes"]}
    assert causes == dict.fromkeys((".spec.replicas", ".data.password", ".data.b"), "manifest")

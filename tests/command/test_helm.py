"""`kubedelta helm` with real Helm 3 and 4."""

import json
import random
import re
import shutil

import pytest
from command.reports import changes, codes, resource, said
from samples import ROOT, config_map, diagnostics, statuses, widget, widget_definition

ALL_UNCHANGED = {"shop": "unchanged", "shop-database": "unchanged", "shop-isolation": "unchanged"}


class Shop:
    """A copy of the example chart, as the release `shop`."""

    def __init__(self, program, cluster, helm_program, namespace, folder):
        self.program, self.cluster, self.helm_program, self.namespace = program, cluster, helm_program, namespace
        self.chart = shutil.copytree(ROOT / "examples" / "chart", folder / "chart")

    def add(self, path, content):
        (self.chart / path).parent.mkdir(parents=True, exist_ok=True)
        (self.chart / path).write_text(content if isinstance(content, str) else json.dumps(content))

    def deploy(self, *flags, check=True):
        command = (self.helm_program, "upgrade", "--install", "shop", self.chart, "-n", self.namespace, *flags)
        return self.cluster.run(*command, check=check)

    def run(self, *flags, environment=(), **options):
        """With read-only credentials, unless a flag names others."""
        release = ("shop", self.chart, "-n", self.namespace, f"--helm={self.helm_program}", "-o", "json")
        command = ("env", *environment, self.program, "helm", *release, *flags)
        return self.cluster.run(*command, read_only=True, check=False, **options)

    def diff(self, *flags, **options):
        done = self.run(*flags, **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)


@pytest.fixture(params=[3, 4], ids=["helm3", "helm4"])
def major(request):
    return request.param


@pytest.fixture
def shop(program, cluster, helm, major, namespace, tmp_path):
    return Shop(program, cluster, helm(major), namespace, tmp_path)


def test_an_install_then_nothing_then_an_upgrade(shop, major):
    assert statuses(shop.diff()) == dict.fromkeys(ALL_UNCHANGED, "created")
    shop.deploy()
    same = shop.diff("--install", "--atomic", "--wait", "--timeout", "5m")
    assert (statuses(same), diagnostics(same)) == (ALL_UNCHANGED, [])
    assert {each["deployer"] for each in same["resources"]} == {f"helm{major}"}
    report = shop.diff("--set", "networkPolicy=false", "-f", "-", stdin="replicas: 3")
    assert statuses(report) == ALL_UNCHANGED | {"shop": "modified", "shop-isolation": "pruned"}
    assert changes(report) == {("shop", ".spec.replicas"): 3}


def test_old_values_are_reused_as_helm_reuses_them(shop):
    shop.deploy("--set=replicas=5")
    reset, image = {("shop", ".spec.replicas"): 2}, {("shop", '.spec.template.spec.containers[name="app"].image'): "x"}
    assert changes(shop.diff()) == {}
    assert changes(shop.diff("--reset-values")) == reset
    assert changes(shop.diff("--set=image=x")) == reset | image
    assert changes(shop.diff("--set=image=x", "--reuse-values")) == image


def test_templates_see_the_release_and_the_cluster(shop):
    facts = config_map(
        "facts",
        None,
        upgrade="{{ .Release.IsUpgrade }}",
        revision="{{ .Release.Revision }}",
        version="{{ .Capabilities.KubeVersion.Version }}",
        kinds="{{ .Capabilities.APIVersions.Has `apps/v1/Deployment` }}",
    )
    shop.add("templates/facts.yaml", facts)
    shop.deploy()
    assert changes(shop.diff()) == {("facts", ".data.upgrade"): "true", ("facts", ".data.revision"): "2"}


def test_the_hooks_that_would_run_are_named(shop):
    for event in ("pre-install", "pre-upgrade", "test"):
        hook = config_map(f"on-{event}", None)
        hook["metadata"]["annotations"] = {"helm.sh/hook": event}
        shop.add(f"templates/{event}.yaml", hook)
    shop.deploy()
    # The install did not run this hook, so the first upgrade leaves a new object behind.
    assert statuses(shop.diff()) == ALL_UNCHANGED | {"on-pre-upgrade": "created"}
    shop.deploy()
    report = shop.diff()
    assert (report["changed"], statuses(report)) == (False, ALL_UNCHANGED)
    assert [each["code"] for each in diagnostics(report)] == ["hook-skipped"]
    assert "on-pre-upgrade" in said(report)
    assert diagnostics(shop.diff("--no-hooks")) == []


def test_crds_are_installed_first_and_never_upgraded(shop, cluster, namespace):
    group, other = f"{namespace}.test", f"other.{namespace}.test"
    documents = [f"---\n# Source: shop/templates/x.yaml\n{json.dumps(widget_definition(g))}\n" for g in (group, other)]
    shop.add("crds/widgets.yaml", "".join(documents))
    shop.add("charts/off/Chart.yaml", {"apiVersion": "v2", "name": "off", "version": "1.0.0"})
    shop.add("charts/off/crds/widgets.yaml", widget_definition(f"off.{group}"))
    shop.add("charts/off/values.yaml", {"enabled": False})
    dependency = {"name": "off", "version": "1.0.0", "condition": "off.enabled"}
    shop.add("Chart.yaml", {"apiVersion": "v2", "name": "shop", "version": "1.0.0", "dependencies": [dependency]})
    knob = json.dumps(widget(group, namespace, colour="red"))
    shop.add(
        "templates/knob.yaml", "{{ if .Capabilities.APIVersions.Has `" + group + "/v1/Widget` }}" + knob + "{{ end }}"
    )

    report = shop.diff()
    names = [*ALL_UNCHANGED, "knob", f"widgets.{group}", f"widgets.{other}"]
    assert (report["ok"], statuses(report)) == (True, dict.fromkeys(names, "created")), said(report)
    assert set(statuses(shop.diff("--skip-crds"))) == set(ALL_UNCHANGED)
    assert "--values cannot read the pipe" in shop.run("-f", "-", stdin="").stderr

    shop.deploy()
    # Helm 4 may render before the new kind is served. The read waits until it is.
    if cluster.client.get(widget(group, namespace)).status == 404:
        shop.deploy()
    shop.add("crds/widgets.yaml", json.dumps(widget_definition(group)).replace("colour", "shade"))
    shop.add("crds/later.yaml", widget_definition(f"later.{group}"))
    report = shop.diff()
    assert statuses(report) == ALL_UNCHANGED | {"knob": "unchanged"}
    (warning,) = [each["message"] for each in diagnostics(report) if each["code"] == "resource-skipped"]
    assert f"a CRD with changes (widgets.{group}) and a CRD that the cluster lacks (widgets.later.{group})" in warning


def test_a_crd_that_moves_to_the_crds_folder_is_deleted(shop, cluster, namespace):
    definition = widget_definition(f"{namespace}.test")
    shop.add("templates/widgets.yaml", definition)
    shop.deploy()
    shop.add("templates/widgets.yaml", "")
    shop.add("crds/widgets.yaml", definition)
    report = shop.diff()
    assert statuses(report) == ALL_UNCHANGED | {definition["metadata"]["name"]: "pruned"}
    assert "resource-skipped" not in [each["code"] for each in diagnostics(report)]
    shop.deploy()
    after = cluster.client.get(definition)
    assert after.status == 404 or "deletionTimestamp" in after.body["metadata"]


def test_a_stray_file_can_make_the_release_too_big(shop):
    shop.add("old-build.txt", random.Random(1).randbytes(900_000).hex())
    report = shop.diff()
    assert (report["ok"], "over 1 MiB" in said(report)) == (False, True)
    with pytest.raises(RuntimeError, match="Too long"):
        shop.deploy()


def test_a_hook_that_holds_data_is_reported_unchanged(shop, namespace):
    metadata = {"name": f"{namespace}-addons", "annotations": {"helm.sh/hook": "post-install,post-upgrade"}}
    shop.add("templates/addons.yaml", {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    shop.deploy()
    (hook,) = [each for each in shop.diff("--server-dry-run")["resources"] if each["kind"] == "Namespace"]
    assert (hook["status"], [each["code"] for each in hook["effects"]]) == ("replaced", ["loses-data", "deletes"])


def test_an_install_over_existing_crds_does_what_helm_does(shop, cluster, namespace):
    definition = widget_definition(f"{namespace}.test")
    cluster.client.create(definition).expect()
    definition["spec"]["names"]["shortNames"] = [namespace.replace("-", "")]
    shop.add("crds/widgets.yaml", definition)
    report = shop.diff()
    assert report["ok"], said(report)
    shop.deploy()
    was_changed = "shortNames" in cluster.client.get(definition).expect()["spec"]["names"]
    assert ((definition["metadata"]["name"], ".spec.names.shortNames") in changes(report)) == was_changed


def test_a_missing_namespace_needs_create_namespace(shop):
    shop.namespace += "-new"
    assert not shop.diff()["ok"]
    report = shop.diff("--create-namespace")
    assert (report["ok"], set(statuses(report).values())) == (True, {"created"}), said(report)


def test_a_strangers_object_needs_take_ownership(shop, cluster, namespace):
    shop.deploy()
    cluster.client.create(config_map(namespace=namespace)).expect()
    shop.add("templates/settings.yaml", config_map(namespace=None))
    refused = shop.run()
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "invalid ownership metadata" in refused.stderr
    report = shop.diff("--take-ownership")
    assert (report["ok"], statuses(report)["settings"]) == (True, "modified"), said(report)


def test_force_replaces_what_was_added_by_hand(shop, major, cluster, namespace):
    flags = ("--force",) if major == 3 else ("--force-replace", "--server-side=false")
    shop.deploy(*flags)
    cluster.kubectl("-n", namespace, "label", "deployment", "shop", "note=mine")
    assert changes(shop.diff()) == {}
    assert changes(shop.diff(*flags)) == {("shop", ".metadata.labels.note"): None}
    shop.deploy(*flags)
    assert "mine" not in cluster.kubectl("-n", namespace, "get", "deployment", "shop", "-o", "json").stdout


@pytest.mark.parametrize("major", [4])
def test_helm_4_refuses_a_conflict_unless_forced_or_client_side(shop, cluster, namespace):
    shop.deploy()
    cluster.kubectl("-n", namespace, "scale", "deployment", "shop", "--replicas=7")
    assert not shop.diff()["ok"]
    assert shop.deploy(check=False).returncode != 0
    for flag, how in {"--force-conflicts": "server", "--server-side=false": "client"}.items():
        report = shop.diff(flag)
        assert (report["ok"], changes(report)) == (True, {("shop", ".spec.replicas"): 2}), said(report)
        assert resource(report, "shop")["apply"] == how


def test_it_writes_nothing_even_as_an_admin(shop, gateway, kubectl):
    flags = (gateway.flag, kubectl(), "--server-dry-run", "--create-namespace", "--description", "--dry-run=none")
    assert set(statuses(shop.diff(*flags)).values()) == {"created"}
    shop.deploy()
    report = shop.diff(*flags, "--set=replicas=3,networkPolicy=false")
    assert (changes(report), resource(report, "shop")["method"]) == ({("shop", ".spec.replicas"): 3}, "dry-run")
    assert codes(resource(report, "shop")) == set()
    assert any("/secrets" in url for _, url in gateway.requests)
    assert gateway.writes() == []


@pytest.mark.parametrize("major", [3])
def test_helm_and_kubectl_use_the_same_context_and_user(shop, cluster, namespace, tmp_path):
    shop.deploy()
    config = json.loads(cluster.kubeconfig.read_text())
    config["contexts"].append({"name": "team", "context": {"cluster": "test", "user": "test", "namespace": namespace}})
    config["current-context"] = "unknown"
    (tmp_path / "config").write_text(json.dumps(config))
    shop.namespace, kubeconfig = "", f"--kubeconfig={tmp_path / 'config'}"
    assert statuses(shop.diff(kubeconfig, "--kube-context", "team")) == ALL_UNCHANGED

    environment = ("HELM_KUBECONTEXT=team", "HELM_KUBEASUSER=reader")
    report = shop.diff(kubeconfig, "--server-dry-run", environment=environment)
    assert statuses(report) == ALL_UNCHANGED
    assert 'User "reader" cannot' in said(report)


@pytest.mark.parametrize("major", [3])
@pytest.mark.parametrize(
    "given",
    [
        "--dry-run=none",
        "--hide-secret",
        "--unheard-of",
        "--force-conflicts",
        "HELM_DRIVER=configmap",
        "HELM_KUBETOKEN=x",
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(shop, given):
    done = shop.run(given) if given.startswith("--") else shop.run(environment=[given])
    assert (done.returncode, done.stdout) == (2, "")
    assert given.split("=")[0] in done.stderr


def test_every_flag_of_helm_upgrade_is_known(program, cluster, helm, major):
    usage = cluster.run(helm(major), "upgrade", "--help").stdout
    flags = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", usage[usage.index("\nFlags:") :], re.MULTILINE)
    assert "--reuse-values" in flags
    # With no release and no chart, it stops at the command line.
    complaints = {flag: cluster.run(program, "helm", flag, check=False).stderr for flag in flags}
    assert [flag for flag, complaint in complaints.items() if "unexpected argument" in complaint] == []


@pytest.mark.parametrize(
    "template",
    [
        '{{ fail (printf "cannot use %s" .Values.password) }}',
        '{{ fail (printf "cannot use %s" (.Values.password | b64enc)) }}',
        '{{ fail (printf "cannot use %v" (dict "a" (reverse (splitList "-" .Values.password)))) }}',
    ],
)
def test_helms_refusal_is_shown_without_a_secret(shop, template):
    shop.add("templates/refusal.yaml", template)
    done = shop.run("--set", "password=planted-word")
    assert done.returncode == 2
    assert all(part in done.stderr for part in ("templates/refusal.yaml:1:", "withheld", "--reveal-secrets")), (
        done.stderr
    )
    assert "cannot use" in shop.run("--set", "password=planted-word", "--reveal-secrets").stderr
    assert "planted" not in done.stderr
    assert "cGxhbnRlZ" not in done.stderr

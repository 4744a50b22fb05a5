"""What the command says of a `kubectl apply`, judged by running that apply."""

import pytest
from command.reports import codes, resource, said
from samples import config_map, listed, statuses, widget, widget_definition
from server.cluster import start


@pytest.fixture(scope="module")
def cluster(require):
    """A server of its own, since `kubectl apply --prune --all` deletes other tests' namespaces."""
    manager = start()
    yield require(manager.__enter__)
    manager.__exit__(None, None, None)


@pytest.fixture
def apply(cluster, monkeypatch):
    monkeypatch.setenv("KUBECTL_APPLYSET", "true")

    def apply(manifests, *flags, check=True):
        return cluster.kubectl("apply", "-f", "-", *flags, stdin=listed(*manifests), check=check)

    return apply


def labelled(manifest, **labels):
    return manifest | {"metadata": manifest["metadata"] | {"labels": labels}}


def namespace_named(name):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def outcomes(done):
    """kubectl's lines, such as `configmap/old pruned`, as statuses by name."""
    lines = (line.split("/", 1)[1].split()[:2] for line in done.stdout.splitlines())
    return {name: {"configured": "modified"}.get(word, word) for name, word in lines}


def test_a_selector_limits_what_is_applied_and_pruned(diff, apply, namespace):
    old = [labelled(config_map(name, namespace), set=namespace) for name in ("stays", "goes", "relabelled")]
    apply([*old, labelled(config_map("neighbour", namespace), set="other")])
    manifests = [old[0], labelled(old[2], set="other"), config_map("unselected", namespace)]
    flags = ("--prune", "-l", f"set in ({namespace})")
    expected = {"stays": "unchanged", "goes": "pruned", "relabelled": "pruned"}
    assert statuses(diff(manifests, *flags)) == outcomes(apply(manifests, *flags)) == expected

    report = diff(manifests[1:], *flags)
    assert (codes(report), report["resources"]) == ({"deploy-refused"}, [])
    assert "no objects passed" in apply(manifests[1:], *flags, check=False).stderr


@pytest.mark.parametrize("parent", ["shop", "configmaps/shop"])
def test_an_applyset_labels_its_members_and_prunes_only_those(diff, apply, namespace, parent):
    flags = ("--prune", f"--applyset={parent}", "-n", namespace)
    stays, adopted = config_map("stays", namespace), config_map("adopted", namespace)
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "account"}}
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": namespace}}
    apply([adopted, config_map("neighbour", namespace)])
    first = [stays, account, role]
    assert statuses(diff(first, *flags)) == outcomes(apply(first, *flags))

    expected = {"stays": "unchanged", "adopted": "modified", "account": "pruned", namespace: "pruned"}
    assert statuses(diff([stays, adopted], *flags)) == outcomes(apply([stays, adopted], *flags)) == expected

    own_label = [labelled(stays, **{"applyset.kubernetes.io/part-of": "mine"})]
    assert resource(diff(own_label, *flags), "stays")["refused"]
    assert "already set" in apply(own_label, *flags, check=False).stderr


def test_prune_takes_namespaces_too(diff, apply, namespace):
    manifests = [config_map("stays", namespace)]
    apply([*manifests, namespace_named("bystander")])
    report = diff(manifests, "--prune")
    assert statuses(report) == outcomes(apply(manifests, "--prune", "--all", "--dry-run=server"))
    assert "loses-data" in {effect["code"] for effect in resource(report, "bystander")["effects"]}


def test_a_namespace_must_come_before_its_objects(diff, apply):
    manifests = [config_map("early", "ordered"), namespace_named("ordered"), config_map("late", "ordered")]
    report = diff(manifests, "--deployer=kubectl")
    assert [each["refused"] for each in report["resources"]] == [True, False, False]
    assert set(outcomes(apply(manifests, check=False))) == {"ordered", "late"}
    assert diff(manifests, "--deployer=kubectl")["ok"]
    apply(manifests)


def test_a_crd_must_exist_before_the_apply(diff, apply, namespace):
    manifests = [widget_definition(f"{namespace}.test"), widget(f"{namespace}.test", namespace)]
    assert resource(diff(manifests, "--deployer=kubectl"), "knob")["refused"]
    assert "no matches for kind" in apply(manifests, check=False).stderr


def test_the_namespace_flag_must_match_the_manifests(diff, apply, namespace):
    manifests = [config_map("here", namespace), config_map("elsewhere", "default")]
    report = diff(manifests, "--deployer=kubectl", "-n", namespace)
    assert [codes(each) for each in report["resources"]] == [set(), {"namespace-mismatch"}]
    assert set(outcomes(apply(manifests, "-n", namespace, check=False))) == {"here"}


@pytest.mark.parametrize("how", ["--server-side=false", "--server-side"])
def test_a_dry_run_does_not_refuse_what_the_new_crd_allows(diff, apply, cluster, namespace, how):
    group = f"{namespace}.test"
    old, new = widget_definition(group), widget_definition(group)
    schema = new["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    schema["properties"]["spec"]["properties"]["weight"] = {"type": "integer"}
    apply([old], how)
    cluster.client.collection(widget(group))
    apply([widget(group, namespace)], how)

    def report(*manifests):
        return diff(manifests, "--server-dry-run")

    heavy = widget(group, namespace, weight=5)
    assert not report(old, heavy)["ok"]
    assert not report(new, widget(group, namespace, weight="five"))["ok"]
    accepted = report(new, heavy)
    assert (accepted["ok"], statuses(accepted)["knob"]) == (True, "modified"), said(accepted)


@pytest.mark.parametrize("how", [(), ("--server-side",)], ids=["client", "server"])
@pytest.mark.parametrize("is_custom", [False, True], ids=["built-in", "custom"])
def test_a_saved_resource_version_or_uid_is_a_condition(diff, apply, cluster, namespace, how, is_custom):
    group = f"{namespace}.test"
    plain = widget(group, namespace) if is_custom else config_map("saved", namespace)
    cluster.client.create(widget_definition(group)).expect()
    cluster.client.collection(plain)
    apply([plain], *how)
    saved = cluster.client.get(plain).expect()["metadata"]

    def is_accepted(step, **metadata):
        manifest = labelled(plain | {"metadata": plain["metadata"] | metadata}, step=step)
        report = diff([manifest], *how)
        assert report["ok"] == (apply([manifest], *how, check=False).returncode == 0), (step, said(report))
        return report["ok"]

    assert not is_accepted("foreign", uid="00000000-0000-4000-8000-000000000000")
    assert is_accepted("current", resourceVersion=saved["resourceVersion"], uid=saved["uid"])
    assert not is_accepted("stale", resourceVersion=saved["resourceVersion"])
    assert is_accepted("cleaned") == (bool(how) or not is_custom)


def test_the_view_role_gives_one_line_for_what_it_may_not_read(program, cluster, apply, namespace):
    secrets = [
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "namespace": namespace}} for name in "abc"
    ]
    manifests = [*secrets, config_map("readable", namespace)]
    apply(manifests)
    # No controller fills in the built-in role here, so this stands for it.
    role = cluster.client.request("GET", "/apis/rbac.authorization.k8s.io/v1/clusterroles/reader").expect()
    view = cluster.client.get(role | {"metadata": {"name": "system:aggregate-to-view"}}).expect()
    cluster.client.patch(role, {"rules": view["rules"]}, "test").expect()
    command = (program, "diff", "-f", "-", "--fail-on", "stale-config")
    done = cluster.run(*command, stdin=listed(*manifests), read_only=True, check=False)
    assert done.returncode == 2
    names = ", ".join(f"Secret {namespace}/{name}" for name in "abc")
    assert f"3 resources could not be read: {names}" in done.stdout
    assert "1 unchanged" in done.stdout
    assert (done.stdout.count("forbidden"), done.stdout.count("failed:")) == (1, 1)

"""`kubedelta snapshot`, and the cluster state that a diff reads, against a real API server."""

import base64
import json

import pytest
import yaml
from command.reports import resource, said
from samples import config_map, deployment, listed, secret, widget, widget_definition
from server.cluster import wait_for


@pytest.fixture
def snapshot(program, cluster):
    def snapshot(*flags, **options):
        return cluster.run(program, "snapshot", *flags, check=False, **options)

    return snapshot


def documents(text):
    return {each["metadata"].get("selfLink"): each for each in yaml.safe_load_all(text)}


@pytest.mark.parametrize("read_only", [False, True])
def test_it_holds_key_names_and_no_credentials(snapshot, kubectl, cluster, namespace, read_only):
    web = deployment(namespace=namespace)
    web["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "DB_PASSWORD", "value": "canary-in-a-pod"}]
    login = secret("canary-in-a-secret", namespace)
    settings = config_map("settings", namespace, url="postgres://app:canary-in-a-url@db/app", mode="fast")
    copy = config_map("copy", namespace, note="canary-in-a-secret", own="canary-of-a-rule")
    release = secret("canary-in-a-release", namespace) | {"type": "helm.sh/release.v1"}
    release["metadata"] = {"name": "sh.helm.release.v1.shop.v1", "namespace": namespace}
    cluster.kubectl("apply", "-f", "-", stdin=listed(web, login, settings, copy, release))

    done = snapshot("-n", namespace, "--mask=.data.own", kubectl(), read_only=read_only)
    assert done.returncode == 0, done.stderr
    for hidden in ["canary", base64.b64encode(b"canary").decode(), "sh.helm.release"]:
        assert hidden not in done.stdout
    lists = documents(done.stdout)
    (saved,) = lists[f"/api/v1/namespaces/{namespace}/secrets"]["items"]
    assert saved["data"] == {"password": "(masked)"}
    assert not {"annotations", "managedFields"} & saved["metadata"].keys()
    maps = {each["metadata"]["name"]: each for each in lists[f"/api/v1/namespaces/{namespace}/configmaps"]["items"]}
    assert maps["settings"]["data"]["mode"] == "fast"
    assert "annotations" not in maps["settings"]["metadata"]


def test_a_diff_with_no_cluster_gets_schemas_and_namespaces_from_it(snapshot, program, cluster, namespace, tmp_path):
    group = f"{namespace}.test"
    cluster.client.create(widget_definition(group)).expect()
    (tmp_path / "state.yaml").write_text(snapshot("-n", namespace).stdout)
    (tmp_path / "live.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": []}))
    flags = ("--live", tmp_path / "live.json", "--cluster-state", tmp_path / "state.yaml", "--objects", "-o", "json")
    manifests = listed(widget(group, namespace, colour="red"), config_map("lost", "no-such-namespace"))
    report = json.loads(cluster.run(program, "diff", "-f", "-", *flags, stdin=manifests, check=False).stdout)
    assert resource(report, "knob")["predicted"]["spec"]["size"] == 3, said(report)
    assert (resource(report, "knob")["refused"], resource(report, "lost")["refused"]) == (False, True)


def test_it_leaves_no_policy_unchecked_where_the_version_is_not_named(snapshot, program, cluster, namespace, tmp_path):
    (tmp_path / "state.yaml").write_text(snapshot("-n", namespace).stdout)
    (tmp_path / "live.json").write_text(json.dumps(listed()))
    flags = ("--live", tmp_path / "live.json", "--cluster-state", tmp_path / "state.yaml", "-o", "json")
    done = cluster.run(program, "diff", "-f", "-", *flags, stdin=config_map("new", namespace), check=False)
    assert [gap for gap in json.loads(done.stdout)["unchecked"] if gap["topic"] == "admission"] == []


def test_each_list_says_where_it_is_whole(snapshot, cluster, namespace):
    other = cluster.client.namespace()
    some, everything = documents(snapshot("-n", f"{namespace},{other}").stdout), documents(snapshot("-A").stdout)
    assert {link for link in some if link.endswith("/secrets")} == {
        f"/api/v1/namespaces/{name}/secrets" for name in (namespace, other)
    }
    assert {link for link in everything if link.endswith("/secrets")} == {"/api/v1/secrets"}


def test_what_a_user_may_not_list_is_left_out_and_named(snapshot, diff, wrapper, cluster, namespace):
    cluster.kubectl("-n", namespace, "create", "role", "maps", "--verb=get,list", "--resource=configmaps")
    cluster.kubectl("-n", namespace, "create", "rolebinding", "maps", "--role=maps", "--user=guest")
    may_read = ("-n", namespace, "--as=guest", "auth", "can-i", "list", "configmaps")
    wait_for(lambda: cluster.kubectl(*may_read, check=False).returncode == 0, "the role to take effect")
    as_guest = wrapper('set -- "$@" --as=guest')

    done = snapshot("-n", namespace, as_guest)
    assert (done.returncode, list(documents(done.stdout))) == (0, [f"/api/v1/namespaces/{namespace}/configmaps"])
    assert f"secrets in {namespace} could not be read: status 403" in done.stderr
    nothing = snapshot("-n", "default", as_guest)
    assert (nothing.returncode, nothing.stdout) == (2, "")

    report = diff([config_map("new", namespace)], as_guest)
    assert report["ok"], said(report)
    assert any("the cluster state could not be read" in gap["message"] for gap in report["unchecked"])
    assert "the cluster state could not be read" not in json.dumps(diff([config_map("new", namespace)]))


def test_a_quota_refuses_alike_from_the_cluster_and_from_a_snapshot(snapshot, diff, cluster, namespace, tmp_path):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "none", "namespace": namespace}}
    cluster.kubectl("apply", "-f", "-", stdin=quota | {"spec": {"hard": {"configmaps": "0"}}})
    status = json.dumps({"status": {"hard": {"configmaps": "0"}, "used": {"configmaps": "0"}}})
    cluster.kubectl("-n", namespace, "patch", "quota", "none", "--subresource=status", "--type=merge", "-p", status)
    new = config_map("new", namespace)

    def is_refused_by_the_server():
        done = cluster.kubectl("apply", "--dry-run=server", "-f", "-", stdin=new, check=False)
        return "exceeded quota" in done.stderr

    wait_for(is_refused_by_the_server, "the quota to take effect")
    (tmp_path / "state.yaml").write_text(snapshot("-n", namespace, read_only=True).stdout)
    from_cluster = resource(diff([new], read_only=True), "new")
    assert from_cluster["refused"]
    assert resource(diff([new], "--cluster-state", tmp_path / "state.yaml"), "new") == from_cluster

"""The package against a real API server."""

import json
import socket

import kr8s
import kubedelta
import kubernetes
import lightkube
import pytest
from kubedelta._cluster import connect
from lightkube.resources.apps_v1 import Deployment
from samples import config_map, deployment, diagnostics, listed, statuses, widget, widget_definition


@pytest.fixture
def web(cluster, namespace):
    """A Deployment that was applied with 2 replicas and then scaled by hand."""
    manifest = deployment(namespace=namespace)
    cluster.kubectl("apply", "-f", "-", stdin=manifest)
    cluster.client.patch(manifest, {"spec": {"replicas": 5}}, "kubectl-edit").expect()
    return manifest


@pytest.fixture
def api_client(cluster):
    with kubernetes.config.new_client_from_config(str(cluster.kubeconfig)) as client:
        yield client


def assert_drift(report):
    assert report.ok, str(report)
    (change,) = report.resources[0].changes
    assert (change.path, change.explain()) == (".spec.replicas", "drift: kubectl-edit changed this")


@pytest.mark.parametrize("server_dry_run", [False, True])
def test_one_call_diffs_against_the_cluster_and_writes_nothing(cluster, namespace, web, server_dry_run):
    new, before = config_map(namespace=namespace), cluster.client.get(web).expect()
    report = kubedelta.diff_cluster(iter([web, new]), kubeconfig=cluster.kubeconfig, server_dry_run=server_dry_run)
    assert_drift(report)
    assert statuses(report.to_dict()) == {"web": "modified", "settings": "created"}
    assert {resource.method for resource in report.resources} == {"dry-run" if server_dry_run else "offline"}
    assert (cluster.client.get(web).expect(), cluster.client.get(new).status) == (before, 404)


def test_a_read_only_user_gets_the_offline_prediction_and_is_told_so(cluster, web):
    report = kubedelta.diff_cluster(web, kubeconfig=cluster.read_only_kubeconfig, server_dry_run=True)
    assert_drift(report)
    assert report.resources[0].method == "offline"
    assert any("forbidden" in each["message"] for each in diagnostics(report.to_dict()))


def test_any_of_the_official_clients_will_do(api_client, web):
    for client in (api_client, kubernetes.client.AppsV1Api(api_client), kubernetes.dynamic.DynamicClient(api_client)):
        assert_drift(kubedelta.diff_cluster(web, client=client))
    with pytest.raises(kubedelta.Error, match="ApiClient"):
        kubedelta.diff_cluster(web, client="prod")


def test_live_objects_come_from_any_client_library(cluster, namespace, api_client, web):
    apps = kubernetes.client.AppsV1Api(api_client)
    dynamic = kubernetes.dynamic.DynamicClient(api_client).resources.get(api_version="apps/v1", kind="Deployment")
    for live in (
        apps.read_namespaced_deployment("web", namespace),
        apps.list_namespaced_deployment(namespace),
        apps.list_namespaced_deployment(namespace).items,
        dynamic.get(namespace=namespace),
        kr8s.api(kubeconfig=str(cluster.kubeconfig)).get("deployments", namespace=namespace),
        lightkube.Client(lightkube.KubeConfig.from_file(cluster.kubeconfig)).list(Deployment, namespace=namespace),
    ):
        assert_drift(kubedelta.diff(web, live))


def test_a_custom_resource_is_read_with_its_crd(cluster, namespace):
    group = f"{namespace}.test"
    cluster.client.create(widget_definition(group)).expect()
    cluster.client.apply(widget(group, namespace, size=9, colour="red"), "gitops").expect()
    report = kubedelta.diff_cluster(widget(group, namespace, colour="red"), kubeconfig=cluster.read_only_kubeconfig)
    assert [change.explain() for change in report.resources[0].changes] == [
        "default: left the manifest, so it returns to 3"
    ]


def edited_kubeconfig(cluster, folder, section, **settings):
    config = json.loads(cluster.kubeconfig.read_text())
    config[f"{section}s"][0][section].update(settings)
    (folder / "kubeconfig").write_text(json.dumps(config))
    return folder / "kubeconfig"


def test_the_contexts_namespace_is_the_last_resort(cluster, namespace, tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(edited_kubeconfig(cluster, tmp_path, "context", namespace=namespace)))
    for options, expected in [({}, namespace), ({"namespace": "a"}, "a"), ({"config": {"namespace": "b"}}, "b")]:
        assert kubedelta.diff_cluster(config_map(namespace=None), **options).resources[0].namespace == expected


def test_a_kubeconfigs_impersonation_is_honoured(cluster, web, tmp_path):
    def diff_as(user, *groups):
        kubeconfig = edited_kubeconfig(cluster, tmp_path, "user", **{"as": user, "as-groups": groups})
        (resource,) = kubedelta.diff_cluster(web, kubeconfig=kubeconfig, server_dry_run=True).resources
        return resource

    refused = diff_as("stranger")
    assert refused.status == "error"
    assert any('User "stranger" cannot get' in each.message for each in refused.diagnostics)
    assert (diff_as("reader").status, diff_as("reader").method) == ("modified", "offline")
    assert diff_as("stranger", "visitors", "system:masters").method == "dry-run"


def test_the_server_sees_all_that_is_impersonated(cluster, tmp_path):
    settings = {"as": "ci", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": {"shop.test/team": ["c", "d"]}}
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    path = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
    request = {
        "method": "POST",
        "path": path,
        "url": path,
        "body": json.dumps(review),
        "contentType": "application/json",
    }
    with connect(None, edited_kubeconfig(cluster, tmp_path, "user", **settings), None, 30) as connection:
        attempt = connection.send(kubedelta.Request(request), connection.headers(), 30)
    assert json.loads(attempt["body"])["status"]["userInfo"] == {
        "username": "ci",
        "uid": "7",
        "groups": ["a", "b", "system:authenticated"],
        "extra": {"shop.test/team": ["c", "d"]},
    }


def test_a_failed_read_is_never_a_creation(cluster, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        unreachable = {"server": f"https://127.0.0.1:{closed.getsockname()[1]}"}
        for section, settings in [("user", {"token": "wrong"}), ("cluster", unreachable)]:
            kubeconfig = edited_kubeconfig(cluster, tmp_path, section, **settings)
            report = kubedelta.diff_cluster(config_map(), kubeconfig=kubeconfig)
            assert (report.ok, statuses(report.to_dict())) == (False, {"settings": "error"})


def test_an_unusable_kubeconfig_is_an_error(cluster, tmp_path):
    with pytest.raises(kubedelta.Error, match="no such file"):
        kubedelta.diff_cluster(config_map(), kubeconfig=tmp_path / "none")
    with pytest.raises(kubedelta.Error, match="elsewhere"):
        kubedelta.diff_cluster(config_map(), kubeconfig=cluster.kubeconfig, context="elsewhere")


def test_any_http_client_can_answer_the_requests(cluster, web):
    differ, replies = kubedelta.Differ(), []
    while requests := differ.requests(listed(web), replies):
        for request in requests:
            answer = cluster.client.request(request.method, request.url)
            replies.append(request.reply(answer.status, answer.text.encode(), answer.warnings))
            assert replies[-1].url == request.url
    assert_drift(differ.diff_replies(listed(web), replies))

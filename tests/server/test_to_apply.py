"""Applying `toApply` leaves no diff and keeps the ignored values, sync after sync, while others go on writing."""

import copy

import kubedelta
import pytest
from samples import deployment, secret, widget, widget_definition

from .cluster import DEFAULT_RELEASE

AUTOSCALER = "kube-controller-manager"
WAYS = {"client": {"apply": "client"}, "server": {"apply": "server", "field_manager": "deployer"}}


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


def send(cluster, way, manifest):
    if way == "client":
        cluster.kubectl("apply", "-f", "-", stdin=manifest)
    else:
        cluster.client.apply(manifest, "deployer", force=True).expect()


def diff(cluster, differ, manifest):
    (resource,) = differ.diff(manifest, cluster.client.get(manifest).expect()).to_dict()["resources"]
    return resource


def sync(cluster, way, differ, manifest):
    """Applies `toApply`, and returns the live object once nothing is left to change."""
    send(cluster, way, diff(cluster, differ, manifest)["toApply"])
    assert diff(cluster, differ, manifest)["changes"] == []
    return cluster.client.get(manifest).expect()


def differ_for(way, *rules, **options):
    options |= {"kubernetes_version": DEFAULT_RELEASE, "objects": True}
    return kubedelta.Differ(**WAYS[way], ignore_differences=list(rules), **options)


def scale(cluster, manifest, replicas):
    cluster.client.patch(manifest, {"spec": {"replicas": replicas}}, AUTOSCALER, subresource="scale").expect()


def container(deployment):
    return deployment["spec"]["template"]["spec"]["containers"][0]


@pytest.mark.parametrize(
    "selector",
    [{"managedFieldsManagers": [AUTOSCALER]}, {"jsonPointers": ["/spec/replicas"]}, {"paths": [".spec.replicas"]}],
)
def test_replicas_stay_as_the_autoscaler_set_them(cluster, namespace, way, selector):
    differ = differ_for(way, {"group": "apps", "kind": "Deployment", **selector})
    send(cluster, way, deployment(2, namespace))
    for release, replicas in enumerate([5, 9, 3, 7]):
        scale(cluster, deployment(2, namespace), replicas)
        manifest = deployment(2, namespace, image=f"nginx:2.{release}")
        if release >= 2:
            del manifest["spec"]["replicas"]
        live = sync(cluster, way, differ, manifest)
        assert (live["spec"]["replicas"], container(live)["image"]) == (replicas, f"nginx:2.{release}")


def test_a_write_between_the_diff_and_a_server_side_apply_survives(cluster, namespace):
    manifest = deployment(2, namespace)
    differ = differ_for("server", {"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]})
    send(cluster, "server", manifest)
    scale(cluster, manifest, 4)
    scale(cluster, manifest, 2)
    to_apply = diff(cluster, differ, manifest)["toApply"]
    scale(cluster, manifest, 8)
    send(cluster, "server", to_apply)
    assert cluster.client.get(manifest).expect()["spec"]["replicas"] == 8


def test_siblings_in_a_keyed_item_still_change(cluster, namespace, way):
    manifest = deployment(2, namespace)
    container(manifest)["resources"] = {"requests": {"cpu": "100m", "memory": "64Mi"}}
    differ = differ_for(way, {"paths": ['.spec.template.spec.containers[name="app"].resources.requests.cpu']})
    send(cluster, way, manifest)
    for step in range(1, 4):
        live = cluster.client.get(manifest).expect()
        tuned = next(each for each in live["spec"]["template"]["spec"]["containers"] if each["name"] == "app")
        tuned["resources"]["requests"]["cpu"] = f"{step}50m"
        cluster.client.update(live, "vertical-autoscaler").expect()

        containers = manifest["spec"]["template"]["spec"]["containers"]
        containers[-1]["resources"]["requests"]["memory"] = f"{step}00Mi"
        containers.insert(0, {"name": f"helper-{step}", "image": "busybox:1"})
        stored = sync(cluster, way, differ, manifest)["spec"]["template"]["spec"]["containers"]
        assert stored[-1]["resources"]["requests"] == {"cpu": f"{step}50m", "memory": f"{step}00Mi"}
        assert stored[0]["resources"] == {}


def test_values_in_an_atomic_list_of_a_custom_resource(cluster, namespace, way):
    group = f"{way}.to-apply.example.com"
    definition = widget_definition(group)
    fields = {"name": {"type": "string"}, "port": {"type": "integer"}, "share": {"type": "integer", "default": 1}}
    schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    schema["properties"]["spec"]["properties"]["targets"] = {
        "type": "array",
        "items": {"type": "object", "properties": fields},
    }
    cluster.client.create(definition).expect()
    manifest = widget(group, namespace, targets=[{"name": "stable", "port": 80}, {"name": "next", "port": 80}])
    cluster.client.collection(manifest)
    rule = {"group": group, "kind": "Widget", "jqPathExpressions": [".spec.targets[].share"]}
    differ = differ_for(way, rule, schemas=[definition])
    send(cluster, way, manifest)

    def shift_traffic(share):
        live = cluster.client.get(manifest).expect()
        for target in live["spec"]["targets"]:
            target["share"] = share if target["name"] == "next" else 100 - share
        cluster.client.update(live, "rollouts").expect()

    for share in (10, 40, 70):
        shift_traffic(share)
        manifest["spec"]["targets"].reverse()
        manifest["spec"]["targets"][0]["port"] += 1
        expected = copy.deepcopy(manifest["spec"]["targets"])
        for target in expected:
            target["share"] = share if target["name"] == "next" else 100 - share
        assert sync(cluster, way, differ, manifest)["spec"]["targets"] == expected

    if way == "server":
        stale = diff(cluster, differ, manifest)["toApply"]
        shift_traffic(99)
        assert cluster.client.apply(stale, "deployer", force=True).status == 409


def test_an_ignored_key_of_string_data(cluster, namespace, way):
    manifest = secret("generated-once", namespace)
    differ = differ_for(way, {"kind": "Secret", "jsonPointers": ["/data/password"]}, reveal_secrets=True)
    send(cluster, way, manifest)
    first = cluster.client.get(manifest).expect()["data"]["password"]
    for user in ("a", "b"):
        manifest["stringData"] = {"password": f"generated-for-{user}", "user": user}
        stored = sync(cluster, way, differ, manifest)["data"]
        assert stored == {"password": first, "user": {"a": "YQ==", "b": "Yg=="}[user]}

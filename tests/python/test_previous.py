"""`previous` through each call that takes it."""

import kubedelta
import pytest
from samples import applied, config_map, statuses

PREVIOUS = [config_map("kept", mode="old"), config_map("dropped")]
DESIRED = config_map("kept", mode="new")


def test_absent_live_objects_differ_from_none_at_all():
    revisions = kubedelta.diff(DESIRED, previous=PREVIOUS)
    assert statuses(revisions.to_dict()) == {"kept": "modified", "dropped": "pruned"}
    assert kubedelta.Differ().diff(DESIRED, None, previous=iter(PREVIOUS)) == revisions
    assert statuses(kubedelta.diff(DESIRED, [], previous=PREVIOUS).to_dict())["kept"] == "created"


def test_previous_settles_the_cause():
    live = config_map("kept", mode="old")
    for previous, cause in [(PREVIOUS[0], "manifest"), (DESIRED, "drift")]:
        assert [each.cause for each in kubedelta.diff(DESIRED, live, previous=previous).resources[0].changes] == [cause]


def test_a_resource_says_what_is_in_doubt_without_previous():
    live = applied(config_map("kept", mode="new"))
    (resource,) = kubedelta.diff(config_map("kept", mode="new", more="x"), live, field_manager="pipeline").resources
    assert resource.changes[0].explain() == "manifest: adds this"
    assert resource.explain_changes() == ["manifest: adds this, or puts back what someone deleted"]


@pytest.mark.parametrize("own_client", [False, True])
def test_deletions_are_found_in_a_cluster(cluster, namespace, own_client):
    previous = [config_map(name, namespace=None) for name in ("kept", "dropped")]
    for manifest in previous:
        cluster.kubectl("apply", "-n", namespace, "-f", "-", stdin=manifest)
    if own_client:
        differ, replies = kubedelta.Differ(), []
        deploy = {"previous": previous, "default_namespace": namespace}
        while requests := differ.requests(previous[0], replies, **deploy):
            for request in requests:
                answer = cluster.client.request(request.method, request.url)
                replies.append(request.reply(answer.status, answer.text))
        report = differ.diff_replies(previous[0], replies, **deploy)
    else:
        kubeconfig = cluster.read_only_kubeconfig
        report = kubedelta.diff_cluster(
            previous[0], previous=iter(previous), kubeconfig=kubeconfig, namespace=namespace
        )
    assert statuses(report.to_dict()) == {"kept": "unchanged", "dropped": "pruned"}

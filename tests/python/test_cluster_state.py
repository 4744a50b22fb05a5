"""`cluster_state` through each call that takes it."""

import kubedelta
from samples import config_map

NO_NAMESPACES = {"apiVersion": "v1", "kind": "NamespaceList", "items": []}


def test_a_typed_list_proves_absence_in_a_diff_and_in_a_session():
    assert not kubedelta.diff(config_map()).resources[0].refused
    report = kubedelta.diff(config_map(), cluster_state=NO_NAMESPACES)
    assert report.resources[0].refused
    with kubedelta.Differ().session() as session:
        session.set("desired", config_map())
        session.set("cluster_state", NO_NAMESPACES)
        assert session.diff() == report


def test_the_state_is_requested_unless_it_is_given():
    differ = kubedelta.Differ()
    for given in (None, NO_NAMESPACES):
        replies, purposes = [], set()
        while requests := differ.requests(config_map(), replies, cluster_state=given):
            purposes.update(request.purpose for request in requests)
            replies.extend(request.reply(404, "") for request in requests)
        report = differ.diff_replies(config_map(), replies, cluster_state=given)
        assert ("state" in purposes, report.resources[0].refused) == (given is None, given is not None)

"""A short round of effects against real controllers. `python -m tests.server.effects` plays long ones."""

import copy
import itertools

import kubedelta
import pytest

from .cluster import wait_for
from .effects import endpoints, owners, roles
from .effects.controllers import listed, settle, start_with_controllers
from .effects.rollouts import MANAGER, History, Round
from .programs import controller_manager_program


@pytest.fixture(scope="module")
def controlled(cluster, require):
    """`cluster` and `require` decide on skipping."""
    require(controller_manager_program, cluster.release)
    with start_with_controllers() as own:
        yield own


def test_pods_restart_exactly_when_the_report_says_so(controlled):
    played = Round(controlled, seed=1)
    played.play(workloads=12, steps=5)
    assert not played.mismatches, "\n".join(played.mismatches)
    assert all(0 < played.counts[code] < played.counts["edits"] for code in ("restarts", "scales", "stale-config"))


def test_a_service_is_unreachable_exactly_when_its_endpoint_slices_empty(controlled):
    played = endpoints.Round(controlled, seed=1)
    played.play(services=16, steps=3)
    assert not played.mismatches, "\n".join(played.mismatches)
    assert 0 < played.counts["at once"] < played.counts["edits"]


def test_grants_and_revokes_are_what_the_authorizer_changes_its_mind_on(controlled):
    assert list(roles.mismatches(controlled.client, seed=1, count=6)) == []


def test_an_aggregated_role_gains_what_the_controller_copies_into_it(controlled):
    client = controlled.client
    rule = {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}
    part = roles.role("part", []) | {"rules": [rule]}
    selectors = {"clusterRoleSelectors": [{"matchLabels": {"joins": "whole"}}]}
    whole = {"apiVersion": roles.RBAC, "kind": "ClusterRole", "metadata": {"name": "whole"}}
    whole["aggregationRule"] = selectors
    live = [client.apply(role, MANAGER).expect() for role in (whole, part)]
    part["metadata"]["labels"] = {"joins": "whole"}

    (found,) = kubedelta.diff([whole, part], live).matching("grants", "revokes")
    assert (found.resource, found.code, found.message) == ("ClusterRole whole", "grants", "get on secrets")
    client.apply(part, MANAGER).expect()
    assert wait_for(lambda: client.get(whole).expect().get("rules"), "the rules to be copied") == [rule]


def test_a_stateful_set_loses_claims_exactly_when_the_report_says_so(controlled):
    client = controlled.client
    namespace = client.namespace()
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    sets = {}
    for field, policy, action in itertools.product(
        ("whenScaled", "whenDeleted"), ("Delete", "Retain"), ("cut", "prune")
    ):
        history = History("StatefulSet", f"{field}-{policy}-{action}".lower(), namespace, seed=1)
        history.spec["replicas"] = 1
        history.spec["persistentVolumeClaimRetentionPolicy"] = {field: policy}
        history.spec["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]
        sets[history.name] = history.workload
        client.apply(history.workload, MANAGER).expect()
    live = [workload for workload, _ in settle(client, namespace).values()]

    desired = [copy.deepcopy(workload) for name, workload in sets.items() if name.endswith("cut")]
    for workload in desired:
        workload["spec"]["replicas"] = 0
    report = kubedelta.diff(desired, live, prune=True)
    said = {found.resource.partition("/")[2] for found in report.matching("loses-data")}
    assert len(said) == 2
    for workload in desired:
        client.apply(workload, MANAGER).expect()
    for resource in report.resources:
        if resource.status == "pruned":
            client.delete(sets[resource.name]).expect()

    def without_claims():
        claims = listed(client, "v1", "PersistentVolumeClaim", namespace)
        return sets.keys() - {claim["metadata"]["labels"]["app"] for claim in claims}

    wait_for(lambda: not listed(client, "v1", "Pod", namespace) and said <= without_claims(), "the claims to go", 90)
    settle(client, namespace)
    assert without_claims() == said


def test_the_garbage_collector_deletes_exactly_what_the_report_says(controlled):
    mismatches, counts = owners.play(controlled.client, seed=1, count=12)
    assert not mismatches, "\n".join(mismatches)
    assert counts["collected"] > 0
    assert counts["loses-data, read from the cluster"] > 0

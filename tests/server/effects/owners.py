"""Seeded owner graphs, judged by a real garbage collector: python -m tests.server.effects.owners --help."""

import argparse
import collections
import random
import sys
import time

import kubedelta

from ..cluster import DEFAULT_RELEASE, unwind_when_terminated
from ..differential import say
from .controllers import SETTLE_SECONDS, start_with_controllers

CLAIM = "PersistentVolumeClaim"
CLUSTER_ROLE = "ClusterRole"
API_VERSIONS = {"ConfigMap": "v1", "Secret": "v1", CLAIM: "v1", CLUSTER_ROLE: "rbac.authorization.k8s.io/v1"}
POLICIES = ("Background", "Foreground", "Background", "Orphan")
OBJECTS_PER_NAMESPACE = 7
#: The collector has no status, so it counts as done once it has written nothing for this long.
QUIET_SECONDS = 3


def manifest(kind, namespace, name):
    metadata = {"name": name} if kind == CLUSTER_ROLE else {"name": name, "namespace": namespace}
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return {"apiVersion": API_VERSIONS[kind], "kind": kind, "metadata": metadata} | (
        {"spec": spec} if kind == CLAIM else {}
    )


def key(each):
    return each["kind"], each["metadata"].get("namespace"), each["metadata"]["name"]


def options_for(policy):
    """kubectl deletes in the background, and Argo CD as its Application says."""
    if policy == "Background":
        return {"deployer": "kubectl"}
    sync = {"syncOptions": ["PrunePropagationPolicy=orphan"] if policy == "Orphan" else []}
    head = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "graph"}}
    return {"config": [head | {"spec": {"syncPolicy": sync}}]}


class Graph:
    """Two namespaces whose objects have the same names, and two ClusterRoles. Any object may own any other."""

    def __init__(self, client, seed, policy):
        self.client, self.seed, self.policy, self.dice = client, seed, policy, random.Random(seed)
        self.namespaces = [client.namespace(), client.namespace()]
        kinds = self.dice.choices(["ConfigMap", "Secret", CLAIM], k=OBJECTS_PER_NAMESPACE)
        manifests = [manifest(kind, space, f"n{at}") for space in self.namespaces for at, kind in enumerate(kinds)]
        manifests += [manifest(CLUSTER_ROLE, None, f"{space}-role") for space in self.namespaces]
        created = [client.create(each).expect() for each in manifests]

        self.pruned = self.dice.sample(manifests, self.dice.randint(2, 4))
        # In the foreground, or on an object that is pruned, the order would decide whether this finalizer counts.
        others = [key(each) for each in manifests if each not in self.pruned]
        self.orphaning = self.dice.sample(others, 2 if policy == "Background" else 0)
        self.near_pruned = {key(each) for each in self.pruned}
        self.live = [client.patch(each, self.metadata_for(each, created), "test").expect() for each in created]

    def metadata_for(self, dependent, objects):
        dice, namespace = self.dice, key(dependent)[1]
        # A cluster-scoped object may name a namespaced owner, and is then never collected.
        in_reach = [each for each in objects if key(each)[1] in (None, namespace or self.namespaces[0])]
        # Most owners are near a pruned object, so that chains are long enough to matter.
        weights = [10 if key(each) in self.near_pruned else 1 for each in in_reach]
        chosen = dice.choices(in_reach, weights, k=dice.choice((0, 1, 1, 1, 2, 2, 3)))
        owners = list({key(each): each for each in chosen}.values())
        # Argo CD prunes no object that has an owner.
        if self.policy != "Background" and any(key(each) == key(dependent) for each in self.pruned):
            owners = []
        if any(key(each) in self.near_pruned for each in owners):
            self.near_pruned.add(key(dependent))
        # Beside an owner that orphans, the order would decide whether another has the object collected.
        owners = [each for each in owners if key(each) in self.orphaning][:1] or owners
        references = [self.reference_to(each) for each in owners]
        if owners and namespace and dice.random() < 0.3:
            # The uid is that of the namesake in the other namespace, or of an object that is long gone.
            elsewhere = dice.choice([each for each in objects if key(each)[1] not in (None, namespace)])
            uid = dice.choice((elsewhere["metadata"]["uid"], f"gone-{dice.getrandbits(64):x}"))
            references.insert(dice.randint(0, len(references)), self.reference_to(elsewhere) | {"uid": uid})
        metadata = {"ownerReferences": references}
        if key(dependent) in self.orphaning:
            metadata["finalizers"] = [*dependent["metadata"].get("finalizers", []), "orphan"]
        return {"metadata": metadata}

    def reference_to(self, owner):
        names = {field: owner["metadata"][field] for field in ("name", "uid")}
        blocks = self.dice.random() < 0.5
        return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "blockOwnerDeletion": blocks} | names

    def predict(self):
        """What the report says is deleted, with all objects given, and which claims from reading the cluster."""
        differ = kubedelta.Differ(**options_for(self.policy))
        desired = [manifest("ConfigMap", self.namespaces[0], "anchor")]
        offline = differ.diff(desired, self.live, previous=self.pruned)

        # A built-in cluster-scoped owner starts no search, so those are left out of this half.
        replies, searched = [], all(each["kind"] != CLUSTER_ROLE for each in self.pruned)
        while requests := differ.requests(desired, replies, previous=self.pruned, dry_run=False):
            for request in requests:
                reply = self.client.request(request.method, request.path, **request.query)
                replies.append(request.reply(reply.status, reply.text))
        read = differ.diff_replies(desired, replies, previous=self.pruned)
        self.said = {"deletes": having(offline, "deletes"), "loses-data": having(offline, "loses-data")}
        if searched:
            self.said["loses-data, read from the cluster"] = having(read, "loses-data")

    def prune(self):
        for each in self.pruned:
            self.client.request("DELETE", self.client.url(each), propagationPolicy=self.policy)


def having(report, code):
    resources = (each for each in report.resources if any(effect.code == code for effect in each.effects))
    return {(each.kind, each.namespace, each.name) for each in resources}


def at_rest(client):
    """The keys of the objects that are neither gone nor going, once the collector is done."""
    deadline, last, quiet_since = time.monotonic() + SETTLE_SECONDS, None, None
    while time.monotonic() < deadline:
        objects = []
        for kind, api_version in API_VERSIONS.items():
            everywhere = client.collection(manifest(kind, "all", "")).replace("/namespaces/all", "")
            head = {"apiVersion": api_version, "kind": kind}
            objects += [head | each for each in client.request("GET", everywhere).expect()["items"]]
        versions = [each["metadata"]["resourceVersion"] for each in objects]
        if versions != last:
            last, quiet_since = versions, time.monotonic()
        elif time.monotonic() - quiet_since > QUIET_SECONDS:
            return {key(each) for each in objects if "deletionTimestamp" not in each["metadata"]}
        time.sleep(0.3)
    raise TimeoutError("the garbage collector did not come to rest")


def play(client, seed, count):
    """Returns the mismatches, and counts of what was judged."""
    graphs = [Graph(client, f"{seed}/{number}", POLICIES[number % len(POLICIES)]) for number in range(count)]
    at_rest(client)
    for graph in graphs:
        graph.predict()
    for graph in graphs:
        graph.prune()
    left = at_rest(client)

    mismatches, counts = [], collections.Counter(graphs=count)
    for graph in graphs:
        gone = {key(each) for each in graph.live} - left
        counts.update(objects=len(graph.live), pruned=len(graph.pruned), collected=len(gone) - len(graph.pruned))
        for question, said in graph.said.items():
            real = gone if question == "deletes" else {each for each in gone if each[0] == CLAIM}
            counts[question] += len(real)
            where = f"graph {graph.seed}, {graph.policy}, {question}"
            mismatches += [f"{where}: missed {each}" for each in real - said]
            mismatches += [f"{where}: wrongly given for {each}" for each in said - real]
    return mismatches, counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", default=DEFAULT_RELEASE)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--graphs", type=int, default=200)
    arguments = parser.parse_args()
    unwind_when_terminated()
    with start_with_controllers(arguments.release) as cluster:
        mismatches, counts = play(cluster.client, arguments.seed, arguments.graphs)
    for mismatch in mismatches:
        say(mismatch)
    for what, count in counts.items():
        say(f"{what}: {count}")
    say(f"mismatches: {len(mismatches)}")
    return int(bool(mismatches))


if __name__ == "__main__":
    sys.exit(main())

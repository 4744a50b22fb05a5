"""Seeded edits of a Service and its workloads. `unreachable` is compared with the Service's EndpointSlices.

A long round: python -m tests.server.effects.endpoints --help
"""

import argparse
import collections
import copy
import random
import sys
import time

import kubedelta

from ..cluster import DEFAULT_RELEASE, unwind_when_terminated
from ..differential import say
from .controllers import QUIET_SECONDS, listed, settle, start_with_controllers
from .rollouts import KINDS, MANAGER

LATER = "held back"
ON_DELETE = {"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": None}}}
PORT_NAMES = ("http", "api")
TRACKS = ("stable", "canary")


class Application:
    """A Service and up to two workloads. Each method named `edit_…` changes them."""

    def __init__(self, name, namespace, seed):
        self.random = random.Random(f"{seed} {name}")
        self.name, self.namespace, self.made = name, namespace, 0
        #: The manifests that were last applied, by name.
        self.deployed = {}
        self.reset()

    def reset(self):
        self.workloads = []
        self.edit_add()
        ports = [{"name": "main", "port": 80, "targetPort": "http"}]
        spec = {"selector": {"of": self.name, "track": "stable"}, "ports": ports}
        # No scheduler runs, and the controller otherwise leaves out the pods that have no node.
        spec["publishNotReadyAddresses"] = True
        self.service = {"apiVersion": "v1", "kind": "Service", "metadata": self.metadata(self.name), "spec": spec}

    def metadata(self, name):
        return {"name": name, "namespace": self.namespace}

    def objects(self):
        return copy.deepcopy([self.service, *self.workloads])

    def advance(self):
        """Makes one or two edits, and returns their names."""
        names = sorted(name for name in vars(Application) if name.startswith("edit_"))
        chosen = self.random.sample([*names, "edit_hold", "edit_both"], self.random.choice((1, 2)))
        for name in chosen:
            if self.workloads or name == "edit_add":
                getattr(self, name)()
        return [name.removeprefix("edit_") for name in chosen]

    def any_spec(self):
        return self.random.choice(self.workloads)["spec"]

    def edit_add(self):
        if len(self.workloads) == 2:
            return
        self.made += 1
        name, kind = f"{self.name}-w{self.made}", self.random.choice(KINDS)
        container = {"name": "app", "image": "app:1", "ports": [{"name": "http", "containerPort": 8080}]}
        labels = {"app": name, "of": self.name, "track": "stable"}
        template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
        spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
        if kind != "DaemonSet":
            spec["replicas"] = self.random.choice((1, 2))
        self.workloads.append({"apiVersion": "apps/v1", "kind": kind, "metadata": self.metadata(name), "spec": spec})

    def edit_prune(self):
        self.workloads.remove(self.random.choice(self.workloads))

    def edit_label(self):
        self.any_spec()["template"]["metadata"]["labels"][self.random.choice(("track", "version"))] = self.track()

    def edit_selector(self):
        self.service["spec"]["selector"] = {"of": self.name} | self.random.choice(({}, {"track": self.track()}))

    def edit_both(self):
        track = self.service["spec"]["selector"]["track"] = self.track()
        self.any_spec()["template"]["metadata"]["labels"]["track"] = track

    def edit_one_pod(self):
        name = f"{self.random.choice(self.workloads)['metadata']['name']}-{self.random.randrange(2)}"
        self.service["spec"]["selector"] = {"statefulset.kubernetes.io/pod-name": name}

    def edit_container_port(self):
        port = {"name": self.random.choice(PORT_NAMES), "containerPort": self.random.choice((8080, 9090))}
        port["protocol"] = self.random.choice(("TCP", "TCP", "UDP"))
        self.any_spec()["template"]["spec"]["containers"][0]["ports"] = [port]

    def edit_sidecar(self):
        pod = self.any_spec()["template"]["spec"]
        init = {"name": "proxy", "image": "proxy:1", "ports": [{"name": "api", "containerPort": 7070}]}
        pod["initContainers"] = [init | self.random.choice(({}, {"restartPolicy": "Always"}))]

    def edit_target(self):
        self.random.choice(self.service["spec"]["ports"])["targetPort"] = self.random.choice((*PORT_NAMES, 8080, 1))

    def edit_second_port(self):
        second = {"name": "second", "port": 81, "targetPort": self.random.choice((*PORT_NAMES, 9090))}
        ports = self.service["spec"]["ports"]
        ports[1:] = [] if len(ports) > 1 else [second]

    def edit_replicas(self):
        spec = self.any_spec()
        if "replicas" in spec:
            spec["replicas"] = self.random.choice((0, 1, 2))

    def edit_hold(self):
        """Holds back a rollout that has a new label. A workload that is yet to be created has none."""
        workload = self.random.choice(self.workloads)
        if workload["metadata"]["name"] not in self.deployed:
            return
        if workload["kind"] == "Deployment":
            workload["spec"]["paused"] = True
        elif workload["kind"] == "StatefulSet" and self.random.random() < 0.5:
            partition = {"partition": self.random.choice((1, 2))}
            workload["spec"]["updateStrategy"] = {"type": "RollingUpdate", "rollingUpdate": partition}
        else:
            workload["spec"]["updateStrategy"] = {"type": "OnDelete"}
        workload["spec"]["template"]["metadata"]["labels"]["track"] = self.track()

    def track(self):
        return self.random.choice(TRACKS)

    def release(self):
        for workload in self.workloads:
            workload["spec"].pop("paused", None)
            if "updateStrategy" in workload["spec"]:
                workload["spec"]["updateStrategy"] = {"type": "RollingUpdate"}


def served_ports(client, namespace):
    """Waits for the pods and their EndpointSlices. Returns the names of each Service's ports that have endpoints."""
    while True:
        owners = settle(client, namespace)
        # The garbage collector may still be deleting the pods of a pruned workload.
        if all(pod["metadata"]["labels"]["app"] in owners for pod in listed(client, "v1", "Pod", namespace)):
            break
    # The controller syncs a Service again a second after it has written one of its slices.
    slices = None
    while slices != (slices := listed(client, "discovery.k8s.io/v1", "EndpointSlice", namespace)):
        time.sleep(1 + QUIET_SECONDS)
    served = collections.defaultdict(set)
    for each in slices:
        if each.get("endpoints"):
            names = {port["name"] for port in each.get("ports") or ()}
            served[each["metadata"]["labels"]["kubernetes.io/service-name"]] |= names
    return served


def is_lost(before, after, service):
    """A port that stays has lost its endpoints, or the Service has lost all of them."""
    staying = {port["name"] for port in service["spec"]["ports"]}
    return bool(before & staying - after or (before and not after))


class Round:
    def __init__(self, cluster, seed):
        self.client, self.seed = cluster.client, seed
        self.differ = kubedelta.Differ(
            apply="server", field_manager=MANAGER, kubernetes_version=cluster.release, prune=True
        )
        self.counts = collections.Counter()
        self.mismatches = []

    def play(self, services, steps):
        """Edits so many applications side by side, each so many times."""
        namespace = self.client.namespace()
        applications = [Application(f"s{number}", namespace, self.seed) for number in range(services)]
        for application in applications:
            self.deploy(application)
        before = served_ports(self.client, namespace)
        for _ in range(steps):
            said = [self.edit(application) for application in applications]
            at_once = served_ports(self.client, namespace)
            for application in applications:
                application.release()
                self.deploy(application)
            later = served_ports(self.client, namespace)
            for application, (case, messages) in zip(applications, said, strict=True):
                name = application.name
                lost = [is_lost(before[name], after[name], application.service) for after in (at_once, later)]
                self.score(case, messages, *lost)
                # A Service with no endpoints has none to lose, so most of them start again.
                if not later[name] and application.random.random() < 0.8:
                    application.reset()
                    self.deploy(application)
            before = served_ports(self.client, namespace)

    def edit(self, application):
        old = list(application.deployed.values())
        edits = application.advance()
        for workload in application.workloads:
            if workload["spec"].get("updateStrategy") == {"type": "OnDelete"}:
                # An apply would keep the server's default for `rollingUpdate`, which is refused beside OnDelete.
                self.client.patch(workload, ON_DELETE, "test").expect()
        live = [self.client.get(each).expect() for each in old]
        report = self.differ.diff(application.objects(), live)
        self.deploy(application)
        assert report.ok, str(report)
        messages = [effect.message for effect in report.resources[0].effects if effect.code == "unreachable"]
        return f"{application.name} after {edits}, from {old} to {application.objects()}", messages

    def deploy(self, application):
        desired = {each["metadata"]["name"]: each for each in application.objects()}
        for name, each in desired.items():
            if each != application.deployed.get(name):
                self.client.apply(each, MANAGER, force=True).expect()
        for name in application.deployed.keys() - desired.keys():
            self.client.delete(application.deployed[name]).expect()
        application.deployed = desired

    def score(self, case, messages, lost_at_once, lost_later):
        real = "at once" if lost_at_once else "later" if lost_later else "never"
        said = "never" if not messages else "later" if LATER in messages[0] else "at once"
        self.counts["edits"] += 1
        self.counts[real] += 1
        if said != real:
            self.mismatches.append(f"unreachable {real}, but the report has {messages}: {case}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", default=DEFAULT_RELEASE)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--services", type=int, default=40)
    parser.add_argument("--steps", type=int, default=12, help="edits of each Service and its workloads")
    arguments = parser.parse_args()
    unwind_when_terminated()
    with start_with_controllers(arguments.release) as cluster:
        played = Round(cluster, arguments.seed)
        played.play(arguments.services, arguments.steps)
    for mismatch in played.mismatches:
        say(mismatch)
    for what, count in played.counts.items():
        say(f"{what}: {count}")
    say(f"mismatches: {len(played.mismatches)}")
    return int(bool(played.mismatches))


if __name__ == "__main__":
    sys.exit(main())

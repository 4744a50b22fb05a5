"""Seeded rollouts in hardened namespaces, by which real controllers judge `pods-refused`.

A long round: python -m tests.server.effects.pods --help
"""

import argparse
import collections
import copy
import random
import re
import sys
import time

import kubedelta

from ..cluster import DEFAULT_RELEASE, unwind_when_terminated
from ..differential import say
from ..hardened import ENFORCE, live_of, manifest, state_of, typed_list, wait_for_controllers
from .controllers import NODES, RUNNING, SETTLE_SECONDS, listed, start_with_controllers

MANAGER = "pipeline"
KINDS = ("Deployment", "Deployment", "Deployment", "StatefulSet", "DaemonSet", "Job")
#: No pod may come or go for this long, before and after each of so many reminders to the controllers.
QUIET_SECONDS, REMINDERS = 2, 2
#: So many namespaces are played side by side.
BATCH = 40
#: The number of pods that an effect's message says will run, by its wording.
PROMISES = [
    (r"no pod will start|will not start|an outage", lambda: 0),
    (r"only (\d+) of \d+ pods? (?:will|can) run", int),
    (r"with (\d+) old pods? still serving", int),
    (r"sticks at (\d+) new and (\d+) old", lambda new, old: int(new) + int(old)),
]


class Story:
    """One namespace with its rules, and one workload in it. Each method named `edit_…` changes the workload."""

    def __init__(self, name, seed):
        self.random, self.name = random.Random(f"{seed} {name}"), name
        self.kind = self.random.choice(KINDS)
        self.rules = {"Namespace": manifest("Namespace", name)}
        for tighten in (self.enforce, self.limit, self.ration):
            if self.random.random() < 0.5:
                tighten()
        resources = {"requests": {"cpu": "100m"}, "limits": {"cpu": "200m", "memory": "128Mi"}}
        context = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
        self.container = {"name": "app", "image": "app:0", "resources": resources, "securityContext": context}
        context = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
        self.pod = {"containers": [self.container], "securityContext": context}
        self.spec = {"template": {"metadata": {"labels": {"app": "web"}}, "spec": self.pod}}
        if self.kind == "Job":
            self.pod["restartPolicy"] = "Never"
        else:
            self.spec["selector"] = {"matchLabels": {"app": "web"}}
        if self.kind == "StatefulSet" and self.random.random() < 0.6:
            storage = {"requests": {"storage": self.random.choice(("1Gi", "1Gi", "3Gi"))}}
            claim = {"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": storage}}
            self.spec["volumeClaimTemplates"] = [claim]
        api_version = "batch/v1" if self.kind == "Job" else "apps/v1"
        self.workload = manifest(self.kind, "web", name, api_version=api_version, spec=self.spec)
        self.edit_size()
        self.edit_strategy()
        self.edits = self.edit() if self.kind == "Job" or self.random.random() < 0.25 else []

    @property
    def wanted(self):
        return self.spec.get("replicas", self.spec.get("parallelism", NODES))

    def enforce(self):
        self.rules["Namespace"]["metadata"]["labels"] = {ENFORCE: self.random.choice(("baseline", "restricted"))}

    def limit(self):
        items = [
            {"type": "Container", "max": {"memory": self.random.choice(("100Mi", "256Mi", "256Mi"))}},
            {"type": "Container", "default": {"cpu": self.random.choice(("50m", "300m"))}},
            {"type": "Container", "maxLimitRequestRatio": {"cpu": "3"}},
            {"type": "Pod", "max": {"cpu": "500m"}},
            {"type": "PersistentVolumeClaim", "max": {"storage": "2Gi"}},
        ]
        spec = {"limits": [self.random.choice(items)]}
        self.rules["LimitRange"] = manifest("LimitRange", "bounds", self.name, spec=spec)

    def ration(self):
        limits = {
            "pods": str(self.random.randint(2, 6)),
            "limits.cpu": f"{self.random.randint(4, 14)}00m",
            "requests.cpu": f"{self.random.randint(2, 8)}00m",
            "limits.memory": f"{self.random.randint(2, 8) * 128 + 1}Mi",
            "requests.storage": f"{self.random.randint(2, 9)}Gi",
        }
        hard = dict(self.random.sample(sorted(limits.items()), 2))
        self.rules["ResourceQuota"] = manifest("ResourceQuota", "budget", self.name, spec={"hard": hard})

    def edit(self):
        names = sorted(name for name in vars(Story) if name.startswith("edit_"))
        names += ["edit_size", "edit_image", "edit_image", "edit_cpu", "edit_cpu"]
        chosen = self.random.sample(names, self.random.choice((1, 2)))
        for name in chosen:
            getattr(self, name)()
        return chosen

    def edit_image(self):
        self.container["image"] = f"app:{self.random.randrange(1000)}"

    def edit_size(self):
        if self.kind != "DaemonSet":
            self.spec["parallelism" if self.kind == "Job" else "replicas"] = self.random.randint(1, 5)

    def edit_strategy(self):
        if self.kind == "Deployment" and "strategy" not in self.spec:
            bounds = [{}, {"maxSurge": 0, "maxUnavailable": 1}, {"maxSurge": 1, "maxUnavailable": 0}]
            strategies = [{"rollingUpdate": each} for each in [*bounds, {"maxUnavailable": "50%"}]]
            self.spec["strategy"] = self.random.choice([*strategies, {"type": "Recreate"}])
        elif self.kind == "DaemonSet":
            surge = self.random.choice((0, 1))
            self.spec["updateStrategy"] = {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": 1 - surge}}

    def edit_cpu(self):
        request, limit = self.random.choice([(50, 100), (100, 400), (200, 300), (300, 600)])
        self.container["resources"] = {
            "requests": {"cpu": f"{request}m"},
            "limits": {"cpu": f"{limit}m", "memory": self.random.choice(("64Mi", "128Mi", "512Mi"))},
        }

    def edit_limits(self):
        self.container["resources"].pop("limits", None)

    def edit_sidecar(self):
        sidecar = copy.deepcopy(self.container) | {"name": "proxy"}
        self.pod["initContainers"] = [sidecar | self.random.choice(({}, {"restartPolicy": "Always"}))]

    def edit_security(self):
        self.pod.update(self.random.choice([{"hostPID": True}, {"securityContext": {}}]))

    def edit_reference(self):
        field, existing = self.random.choice(
            [("serviceAccountName", "default"), ("priorityClassName", "system-node-critical"), ("runtimeClassName", "")]
        )
        self.pod[field] = self.random.choice(("missing", existing or "missing"))


class Round:
    def __init__(self, cluster, seed):
        self.client, self.seed = cluster.client, seed
        self.differ = kubedelta.Differ(apply="server", field_manager=MANAGER, kubernetes_version=cluster.release)
        self.counts = collections.Counter()
        self.mismatches = []

    def play(self, namespaces):
        for first in range(0, namespaces, BATCH):
            numbers = range(first, min(first + BATCH, namespaces))
            stories = [Story(f"pods-{self.seed}-{number}", self.seed) for number in numbers]
            for story in stories:
                self.apply(story, story.rules.values())
            running = [story for story in self.step(stories, self.deploy) if story.kind != "Job"]
            running = self.step(running, self.change)
            self.step(running, self.change)

    def step(self, stories, act):
        """Scores what `act` says of each story, and returns those whose pods all run."""
        said = {story: act(story) for story in stories}
        pods = self.settle(stories)
        running = []
        for story, messages in said.items():
            is_complete = self.is_complete(story, pods[story.name])
            self.score(story, messages, is_complete, len(pods[story.name]))
            running += [story] * is_complete
        return running

    def predict(self, story, manifests):
        state = state_of(self.client, story.name)
        report = self.differ.diff(manifests, live_of(self.client, manifests), cluster_state=state)
        assert report.ok, str(report)
        return [effect.message for each in report.resources for effect in each.effects if effect.code == "pods-refused"]

    def apply(self, story, manifests):
        for each in manifests:
            self.client.apply(each, MANAGER, force=True).expect()
        wait_for_controllers(self.client, story.name)

    def deploy(self, story):
        said = self.predict(story, [story.workload])
        self.apply(story, [story.workload])
        return said

    def recount(self, story):
        """The quota controller can lose a pod that replaces another, and admission then lets in one too many."""
        if quota := story.rules.get("ResourceQuota"):
            self.client.delete(quota).expect()
            self.apply(story, [quota])

    def change(self, story):
        self.recount(story)
        if story.random.random() < 0.7:
            story.edits = story.edit()
            return self.deploy(story)
        # The rules change under the workload, which is in the deploy or outside it. Then it loses a pod.
        tighten = story.random.choice((story.enforce, story.limit, story.ration))
        tighten()
        story.edits = [tighten.__name__]
        rules = list(story.rules.values())
        said = self.predict(story, rules + [story.workload] * story.random.choice((0, 1)))
        self.apply(story, rules)
        time.sleep(0.2)  # Admission reads the rules from a cache.
        pod = typed_list(self.client, "v1", "Pod", story.name)["items"][-1]
        self.client.delete(manifest("Pod", pod["metadata"]["name"], story.name)).expect()
        return said

    def settle(self, stories):
        """Starts each new pod until none has come or gone for a while. Returns the pods by namespace."""
        deadline, last_uids, quiet_since, reminders = time.monotonic() + SETTLE_SECONDS, None, None, 0
        while time.monotonic() < deadline:
            pods = collections.defaultdict(list)
            for pod in self.client.request("GET", "/api/v1/pods").expect()["items"]:
                pods[pod["metadata"]["namespace"]].append(pod)
                if pod["status"]["phase"] != "Running":
                    head = {"apiVersion": "v1", "kind": "Pod"}
                    self.client.patch(head | pod, RUNNING, "kubelet", subresource="status")  # It may be gone by now.
            uids = [pod["metadata"]["uid"] for story in stories for pod in pods[story.name]]
            if uids != last_uids:
                last_uids, quiet_since, reminders = uids, time.monotonic(), 0
            elif time.monotonic() - quiet_since > QUIET_SECONDS:
                if reminders == REMINDERS:
                    return pods
                self.remind(story for story in stories if not self.is_complete(story, pods[story.name]))
                quiet_since, reminders = time.monotonic(), reminders + 1
            time.sleep(0.2)
        raise TimeoutError("the pods did not come to rest")

    def remind(self, stories):
        """A controller that was refused waits ever longer before it tries again, unless its object changes."""
        patch = {"metadata": {"annotations": {"reminded": str(time.monotonic())}}}
        for story in stories:
            sets = listed(self.client, "apps/v1", "ReplicaSet", story.name)
            for owner in sets or [story.workload]:
                self.client.patch(owner, patch, "test").expect()

    def is_complete(self, story, pods):
        status = self.client.get(story.workload).expect()["status"]
        updated = status.get("updatedReplicas", status.get("updatedNumberScheduled", status.get("active", 0)))
        return len(pods) == updated == story.wanted

    def score(self, story, messages, is_complete, pods):
        self.counts["rollouts"] += 1
        self.counts["refused"] += not is_complete
        case = f"{story.name} after {story.edits}, with {pods} pods: {messages}\n  {story.rules}\n  {story.workload}"
        if bool(messages) == is_complete:
            self.mismatches.append(f"{'false alarm' if is_complete else 'missed'}: {case}")
            return
        self.counts["foreseen"] += not is_complete
        for pattern, promised in PROMISES:
            if found := re.search(pattern, " ".join(messages)):
                self.counts["with a number of pods"] += 1
                if promised(*found.groups()) != pods:
                    self.mismatches.append(f"wrong number: {case}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", default=DEFAULT_RELEASE)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--namespaces", type=int, default=240, help="each has up to three rollouts")
    arguments = parser.parse_args()
    unwind_when_terminated()
    with start_with_controllers(arguments.release, hardened=True) as cluster:
        played = Round(cluster, arguments.seed)
        played.play(arguments.namespaces)
    for mismatch in played.mismatches:
        say(mismatch)
    for what, count in played.counts.items():
        say(f"{what}: {count}")
    say(f"mismatches: {len(played.mismatches)}")
    return int(bool(played.mismatches))


if __name__ == "__main__":
    sys.exit(main())

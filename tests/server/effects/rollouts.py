"""Seeded edits of workloads. What kubedelta says of each is compared with what then happens to the pods."""

import collections
import copy
import random

import kubedelta

from .controllers import settle

KINDS = ("Deployment", "StatefulSet", "DaemonSet")
MANAGER = "pipeline"


def toggle(parent, key, value):
    if parent.pop(key, None) is None:
        parent[key] = value


class History:
    """One workload, and the ConfigMap of which it reads one key. Each method named `edit_…` changes them."""

    def __init__(self, kind, name, namespace, seed):
        self.random = random.Random(f"{seed} {name}")
        self.kind, self.name = kind, name
        metadata = {"name": name, "namespace": namespace}
        self.config = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"read": "", "other": ""}}
        container = {
            "name": "app",
            "image": "app:1",
            "env": [
                {"name": "A", "value": "1"},
                {"name": "B", "valueFrom": {"configMapKeyRef": {"name": name, "key": "read"}}},
            ],
            "resources": {"requests": {"cpu": "500m", "memory": "1Gi"}},
        }
        template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}}
        self.spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
        if kind != "DaemonSet":
            self.spec["replicas"] = self.random.choice((1, 2, 3))
        self.workload = {"apiVersion": "apps/v1", "kind": kind, "metadata": dict(metadata), "spec": self.spec}
        self.templates = []

    @property
    def pod(self):
        return self.spec["template"]["spec"]

    @property
    def container(self):
        return self.pod["containers"][0]

    def advance(self):
        """Makes one to three edits, and returns their names."""
        self.templates.append(copy.deepcopy(self.spec["template"]))
        names = sorted(name for name in vars(History) if name.startswith("edit_"))
        # Holding a rollout back and letting it go take several edits in a row, so they are drawn more often.
        names += ["edit_hold"] * 4 + ["edit_image", "edit_replicas", "edit_return", "edit_config"]
        chosen = self.random.sample(names, self.random.choice((1, 2, 3)))
        for name in chosen:
            getattr(self, name)()
        return [name.removeprefix("edit_") for name in chosen]

    def edit_image(self):
        self.container["image"] = f"app:{self.random.randrange(1000)}"

    def edit_template(self):
        choices = [
            (self.spec["template"]["metadata"], "annotations", {"checksum": "1"}),
            (self.pod, "initContainers", [{"name": "proxy", "image": "proxy:1", "restartPolicy": "Always"}]),
            (self.container, "securityContext", {}),
        ]
        toggle(*self.random.choice(choices))

    def edit_default(self):
        choices = [
            (self.container, "imagePullPolicy", "IfNotPresent"),
            (self.container, "args", []),
            (self.pod, "dnsPolicy", "ClusterFirst"),
            (self.pod, "securityContext", {}),
            (self.pod, "hostNetwork", False),
        ]
        toggle(*self.random.choice(choices))

    def edit_spelling(self):
        resource, spellings = self.random.choice(
            [("cpu", ("500m", "0.5")), ("memory", ("1Gi", "1024Mi", "1073741824"))]
        )
        self.container["resources"]["requests"][resource] = self.random.choice(spellings)

    def edit_order(self):
        self.container["env"].reverse()

    def edit_return(self):
        self.spec["template"] = copy.deepcopy(self.random.choice(self.templates[-3:]))

    def edit_outside(self):
        toggle(
            *self.random.choice(
                [(self.workload["metadata"], "labels", {"a": "b"}), (self.spec, "revisionHistoryLimit", 9)]
            )
        )

    def edit_replicas(self):
        if self.kind != "DaemonSet":
            self.spec["replicas"] = self.random.choice((0, 1, 2, 3))

    def edit_hold(self):
        if self.kind == "Deployment":
            toggle(self.spec, "paused", True)
            return
        strategies = [{"type": "OnDelete"}, {"type": "RollingUpdate"}]
        if self.kind == "StatefulSet":
            strategies += [{"type": "RollingUpdate", "rollingUpdate": {"partition": number}} for number in range(4)]
        self.spec["updateStrategy"] = self.random.choice(strategies)

    def edit_config(self):
        self.config["data"][self.random.choice(("read", "read", "other"))] += "x"


def uids(pods):
    return {pod["metadata"]["uid"] for pod in pods}


def what_happened(pods_before, pods_after, config_changed):
    """Pods that only come or only go are scaled, not restarted."""
    before, after = uids(pods_before), uids(pods_after)
    restarts = bool(before - after and after - before)
    return {
        "restarts": restarts,
        "scales": len(before) != len(after),
        "stale-config": config_changed and not restarts and bool(before & after),
    }


class Round:
    def __init__(self, cluster, seed):
        self.client, self.seed = cluster.client, seed
        self.differ = kubedelta.Differ(apply="server", field_manager=MANAGER, kubernetes_version=cluster.release)
        self.counts = collections.Counter()
        self.mismatches = []

    def play(self, workloads, steps):
        """Edits so many workloads side by side, each so many times."""
        namespace = self.client.namespace()
        histories = [History(KINDS[number % 3], f"w{number}", namespace, self.seed) for number in range(workloads)]
        for history in histories:
            self.client.apply(history.config, MANAGER).expect()
            self.client.apply(history.workload, MANAGER).expect()
        before = settle(self.client, namespace)
        for _ in range(steps):
            deployed = [self.deploy(history, before[history.name][0]) for history in histories]
            after = settle(self.client, namespace)
            for history, (edits, effects, config_changed) in zip(histories, deployed, strict=True):
                (live, old_pods), (_, new_pods) = before[history.name], after[history.name]
                real = what_happened(old_pods, new_pods, config_changed)
                self.score(f"{history.kind} {history.name} after {edits}, from {live['status']}", effects, real)
            before = after

    def deploy(self, history, live):
        """Returns the edits, the workload's effects, and whether the key that it reads has changed."""
        live_config = self.client.get(history.config).expect()
        edits = history.advance()
        report = self.differ.diff([history.workload, history.config], [live, live_config])
        reply = self.client.apply(history.workload, MANAGER, force=True)
        if not report.ok or not reply.ok:
            # The server keeps its default for `rollingUpdate`, and refuses it beside OnDelete. A patch drops it.
            assert report.ok == reply.ok, f"{report}\n{reply.text}"
            assert report.resources[0].effects == []
            self.counts["refused"] += 1
            strategy = {"rollingUpdate": None} | history.spec["updateStrategy"]
            live = self.client.patch(history.workload, {"spec": {"updateStrategy": strategy}}, "test").expect()
            report = self.differ.diff([history.workload, history.config], [live, live_config])
            self.client.apply(history.workload, MANAGER, force=True).expect()
        self.client.apply(history.config, MANAGER).expect()
        return edits, report.resources[0].effects, history.config["data"]["read"] != live_config["data"]["read"]

    def score(self, case, effects, real):
        self.counts["edits"] += 1
        said = {effect.code: effect.message for effect in effects}
        if "unless this returns" in said.get("restarts", "") and not real["restarts"]:
            self.counts["returned to the running template"] += 1
            return
        for code, happened in real.items():
            self.counts[code] += happened
            if happened != (code in said):
                self.mismatches.append(f"{code} {'missed' if happened else 'wrong'}: {case}: {said}")

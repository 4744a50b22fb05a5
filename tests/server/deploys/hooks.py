"""Histories of Helm releases that are mostly hooks: of every kind, event and delete policy.

Between revisions an object may become a hook, and a hook an ordinary object.
"""

import concurrent.futures
import copy
import dataclasses
import types

from .history import HOOK, ReleaseHistory, is_hook, name_of, with_metadata
from .tools import Helm

DELETE_POLICY = f"{HOOK}-delete-policy"
EVENTS = (
    *["pre-install,pre-upgrade", "post-install,post-upgrade"] * 4,
    *["pre-upgrade", "post-upgrade", "pre-install"] * 2,
    "post-install",
    "pre-install,post-upgrade",
    "pre-install,pre-upgrade,post-upgrade",
    "Pre-Install, Pre-Upgrade",
    "pre-upgrade,crd-install",
    "pre-delete,post-rollback",
    "test",
)
POLICIES = (
    *[None] * 5,
    *["before-hook-creation", "before-hook-creation,hook-succeeded"] * 2,
    "before-hook-creation,hook-failed",
    "hook-succeeded",
    "hook-succeeded,hook-failed",
    "hook-failed",
)
NOW = "2026-01-01T00:00:00Z"
SUCCEEDED = {
    "Pod": {"phase": "Succeeded"},
    "Job": {
        "startTime": NOW,
        "completionTime": NOW,
        "succeeded": 1,
        "conditions": [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")],
    },
}


def plain_manifest(kind, name, namespace):
    """A manifest of a kind that needs a controller's help, and so is not generated."""
    pod = {"restartPolicy": "Never", "containers": [{"name": "run", "image": "run:1"}]}
    metadata = {"name": name, "namespace": namespace}
    if kind == "Job":
        return {"apiVersion": "batch/v1", "kind": kind, "metadata": metadata, "spec": {"template": {"spec": pod}}}
    if kind == "Pod":
        return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": pod}
    if kind == "Namespace":
        return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}
    if kind == "PersistentVolumeClaim":
        spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    group = f"{name}.example.com"
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": kind,
        "metadata": {"name": f"gadgets.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "Gadget", "plural": "gadgets"},
            "versions": [version],
        },
    }


PLAIN_KINDS = ("Job", "Job", "Pod", "Namespace", "PersistentVolumeClaim", "CustomResourceDefinition")


class PlainAuthor:
    """Revises a plain manifest as a new chart version does: by a label."""

    def __init__(self, client, rng, manifest):
        self.client, self.rng, self.manifest = client, rng, manifest
        self.kind = types.SimpleNamespace(name=manifest["kind"], crd=None)
        self.live = None

    def look(self, manifest):
        reply = self.client.get(manifest)
        self.live = reply.body if reply.ok else None
        return self.live

    def revised(self, manifest):
        return with_metadata(manifest, labels={"chart": f"shop-{self.rng.randrange(1000)}"})


@dataclasses.dataclass
class AttendedHelm:
    """Helm waits for a hook to finish and for a deletion to end. This stands in for the controllers meanwhile."""

    helm: Helm
    history: "HookHistory"

    def deploy(self, cluster, namespace, manifests, *, validate):
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            deploying = pool.submit(self.helm.deploy, cluster, namespace, manifests, validate=validate)
            while concurrent.futures.wait([deploying], timeout=0.1).not_done:
                self.history.run_controllers()
        self.history.run_controllers()
        return deploying.result()

    def inputs(self, cluster, namespace):
        return self.helm.inputs(cluster, namespace)


def without_hook_annotations(manifest):
    manifest = copy.deepcopy(manifest)
    annotations = manifest["metadata"].pop("annotations", None) or {}
    if others := {key: value for key, value in annotations.items() if not key.startswith(HOOK)}:
        manifest["metadata"]["annotations"] = others
    return manifest


class HookHistory(ReleaseHistory):
    def __init__(self, cluster, kinds, seed, number):
        generated = [kind for kind in kinds if kind.name not in PLAIN_KINDS]
        super().__init__(cluster, generated, seed, number)
        self.namespace += "-hooks"
        self.way.first, self.way.last = (AttendedHelm(helm, self) for helm in (self.way.first, self.way.last))

    def run_controllers(self):
        for author in self.authors.values():
            if not isinstance(author, PlainAuthor) or not (live := author.look(author.manifest)):
                continue
            if "deletionTimestamp" in live["metadata"]:
                self.finish_deletion(live)
            elif live["kind"] in SUCCEEDED and is_hook(live):
                self.client.patch(live, {"status": SUCCEEDED[live["kind"]]}, "controller", subresource="status")

    def finish_deletion(self, live):
        if live["kind"] == "Namespace":
            self.client.request("PUT", self.client.url(live, "finalize"), live | {"spec": {}})
        elif live["kind"] == "PersistentVolumeClaim":
            unprotected = {"finalizers": None, "resourceVersion": live["metadata"]["resourceVersion"]}
            self.client.patch(live, {"metadata": unprotected}, "controller")

    def any_object(self):
        if self.chance(0.55):
            return self.new_object()
        kind = self.rng.choice(PLAIN_KINDS)
        manifest = plain_manifest(kind, f"plain-{self.namespace}-{len(self.authors)}", self.namespace)
        self.authors[name_of(manifest)] = PlainAuthor(self.client, self.rng, manifest)
        return manifest

    def as_hook(self, manifest):
        annotations = {HOOK: self.rng.choice(EVENTS)}
        if policy := self.rng.choice(POLICIES):
            annotations[DELETE_POLICY] = policy
        return with_metadata(without_hook_annotations(manifest), annotations=annotations)

    def new_hook(self):
        return self.as_hook(self.perhaps_marked(self.any_object(), 0.1))

    def first_revision(self):
        ordinary = [self.perhaps_marked(self.any_object(), 0.2) for _ in range(2)]
        return ordinary + [self.new_hook() for _ in range(3)]

    def next_revision(self, manifests, **_):
        revision = [self.next_manifest(manifest) for manifest in manifests if self.chance(0.9)]
        if not revision or self.chance(0.4):
            revision.append(self.new_hook())
        return revision

    def next_manifest(self, manifest):
        if not is_hook(manifest):
            if self.chance(0.5):
                self.events.append(f"{name_of(manifest)} becomes a hook")
                return self.as_hook(manifest)
            return manifest
        if self.chance(0.08):
            self.events.append(f"{name_of(manifest)} becomes an ordinary object")
            return without_hook_annotations(manifest)
        if self.chance(0.15):
            return self.as_hook(manifest)
        return self.revised_hook(manifest) if self.chance(0.35) else manifest

    def earlier_deploys(self, first):
        """Half the releases have been upgraded once, so that their upgrade hooks have run too."""
        latest = super().earlier_deploys(first)
        if not self.events and self.chance(0.5):
            self.way.first.deploy(self.cluster, self.namespace, self.as_written(first), validate=False)
        for manifest in filter(is_hook, latest):
            if self.chance(0.08) and (live := self.authors[name_of(manifest)].look(manifest)):
                self.delete(live)
        return latest

    def edit_by_hand(self, manifest):
        if not isinstance(self.authors[name_of(manifest)], PlainAuthor):
            super().edit_by_hand(manifest)

    def delete(self, stored):
        super().delete(stored)
        self.run_controllers()

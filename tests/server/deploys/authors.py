"""The manifests of a release: which kinds it may hold, and valid revisions of each object."""

import copy
import http
import random

from ..catalog import openapi_documents, stored_kinds
from ..custom import install_custom_kinds
from ..history import EDITS, History
from ..recorder import Coverage

#: What charts commonly hold, less the kinds that act on their neighbours, such as a LimitRange.
BUILT_IN = (
    "apps/v1/Deployment",
    "apps/v1/StatefulSet",
    "apps/v1/DaemonSet",
    "batch/v1/Job",
    "batch/v1/CronJob",
    "v1/Service",
    "v1/ConfigMap",
    "v1/Secret",
    "v1/ServiceAccount",
    "v1/PersistentVolumeClaim",
    "networking.k8s.io/v1/Ingress",
    "networking.k8s.io/v1/NetworkPolicy",
    "policy/v1/PodDisruptionBudget",
    "autoscaling/v2/HorizontalPodAutoscaler",
    "rbac.authorization.k8s.io/v1/Role",
    "rbac.authorization.k8s.io/v1/RoleBinding",
    "rbac.authorization.k8s.io/v1/ClusterRole",
    "storage.k8s.io/v1/StorageClass",
)
CUSTOM_RESOURCE_DEFINITIONS = 4
LEFT_OUT = (
    # No controller would remove one, so a tool that waits for a deletion would wait for ever.
    ("metadata", "finalizers"),
    # Helm 4 creates nothing that has both this and a name. At random it would end most histories.
    ("metadata", "generateName"),
)


def release_kinds(client, seed):
    """The built-in kinds, and those of a few random CRDs that it installs."""
    documents = openapi_documents(client)
    kinds = [kind for kind in stored_kinds(client, documents) if str(kind) in BUILT_IN]
    components = documents["api/v1"]["components"]["schemas"]
    rng = random.Random(seed)
    for number in range(CUSTOM_RESOURCE_DEFINITIONS):
        stored, *_ = install_custom_kinds(client, rng, f"s{seed}g{number}.example.com", components)
        kinds.append(stored)
    for kind in kinds:
        kind.writable = [path for path in kind.writable if path[:2] not in LEFT_OUT]
    return kinds


class Author(History):
    """Writes the revisions of one object, with the generator of the differential test."""

    def __init__(self, client, rng, kind, *, server_side):
        super().__init__(client, rng, kind, Coverage([]))
        self.server_side = server_side
        self.minds_immutable_fields = True

    def validate(self, manifest):
        """The refusal of the manifest as a new object, or else as an update of live."""
        fresh = copy.deepcopy(manifest)
        fresh["metadata"]["name"] = "rehearsal"
        if self.server_side:
            reply = self.client.apply(fresh, "rehearsal", dry_run=True)
        else:
            reply = self.client.create(fresh, dry_run=True)
        holds_its_own_address = self.live and "already allocated" in reply.text
        if not reply.ok and not holds_its_own_address:
            return reply
        if not self.live or not (self.minds_immutable_fields or holds_its_own_address):
            return None
        update = copy.deepcopy(manifest)
        update["metadata"]["resourceVersion"] = self.live["metadata"]["resourceVersion"]
        reply = self.client.update(update, "rehearsal", dry_run=True)
        return None if reply.ok or reply.status == http.HTTPStatus.NOT_FOUND else reply

    def repaired(self, manifest, attempt):
        try:
            return super().repaired(manifest, attempt)
        except ConnectionError:  # The server hangs up on the rare request that makes its handler panic.
            return None

    def look(self, manifest):
        """Reads the object as it is now. It is None if there is none."""
        self.manifest = manifest
        self.refresh()
        return self.live

    def revised(self, manifest):
        self.look(manifest)
        edits = self.rng.choices(list(EDITS), list(EDITS.values()), k=self.rng.randint(1, 4))
        return self.edited(manifest, edits)

    def edit_by_hand(self):
        """Live with a few valid edits, or None if none was found."""

        def refusal(body):
            reply = self.client.update(body, "rehearsal", dry_run=True)
            return None if reply.ok else reply

        return self.repaired(self.drifted(self.live, self.generator), refusal)

"""One release's life: a first deploy, perhaps a failed one, edits by hand, and the deploy that is scored."""

import copy
import json
import random
import tempfile

from .authors import Author
from .tools import RELEASE, Kubectl
from .ways import FLUX_FORCE, WAYS, way_of

HOOK = "helm.sh/hook"
#: These need no controller. `hooks.py` has histories with hooks of every kind.
HOOK_KINDS = ("ConfigMap", "Secret", "ServiceAccount", "Role")
HOOK_EVENTS = ("pre-install,pre-upgrade", "post-install,post-upgrade", "pre-upgrade", "pre-install", "test")
HOOK_POLICIES = (None, None, "before-hook-creation", "before-hook-creation,hook-succeeded")
#: The server refuses this. Helm comes to its kind after the other built-in ones, so it fails half way.
INVALID = {
    "apiVersion": "coordination.k8s.io/v1",
    "kind": "Lease",
    "metadata": {"name": "invalid"},
    "spec": {"leaseDurationSeconds": -1},
}


def name_of(manifest):
    return manifest["metadata"]["name"]


def is_hook(manifest):
    return HOOK in (manifest["metadata"].get("annotations") or {})


def with_metadata(manifest, **maps):
    """A copy with more labels or annotations."""
    manifest = copy.deepcopy(manifest)
    for field, entries in maps.items():
        manifest["metadata"][field] = (manifest["metadata"].get(field) or {}) | entries
    return manifest


class ReleaseHistory:
    """What happens depends on the seed and the number alone, so any history can be played by itself."""

    def __init__(self, cluster, kinds, seed, number):
        self.cluster = cluster
        self.client = cluster.client
        self.rng = random.Random(f"{seed}/{number}")
        self.number = number
        self.way = WAYS[way_of(number)](self.rng)
        self.namespace = f"s{seed}h{number}"
        self.kinds = kinds
        self.unused_kinds = self.shuffled_kinds()
        #: By name, the author of every object that may exist.
        self.authors = {}
        self.events = []

    def chance(self, probability):
        return self.rng.random() < probability

    def shuffled_kinds(self):
        """Each kind comes once, so that no two Services ask for one address. The richest tend to come early."""
        kinds = self.kinds
        if self.way.is_flux and self.chance(0.7):
            # Flux waits for a deletion before it recreates, and a claim's finalizer never goes here.
            kinds = [kind for kind in kinds if kind.name != "PersistentVolumeClaim"]
        weights = {"Deployment": 4, "Service": 3, "Secret": 2, "ConfigMap": 2}
        return sorted(kinds, key=lambda kind: self.rng.expovariate(weights.get(kind.name, 1)))

    def play(self):
        """The record of the last deploy. It leaves none of its objects behind."""
        self.client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace}}).expect()
        first = self.first_revision()
        latest = self.earlier_deploys(first)
        bystander = self.new_object()
        self.client.create(bystander, "someone").expect()
        for manifest in latest:
            if not is_hook(manifest) and self.chance(0.45):
                self.edit_by_hand(manifest)
        desired = self.next_revision(latest, careless=self.chance(0.12))
        if self.chance(0.02):
            self.events.append("generateName")
            desired.append(self.new_object())
            desired[-1]["metadata"]["generateName"] = "unused-"
        if self.chance(0.25):
            desired.append(self.existing_object())

        sent = self.as_written(desired)
        record = {"number": self.number, "way": way_of(self.number), "events": self.events, "desired": sent}
        record |= self.way.last.inputs(self.cluster, self.namespace)
        crds = [author.kind.crd for author in self.authors.values() if author.kind.crd]
        record["options"] |= {"namespace": self.namespace, "kubernetesVersion": self.cluster.release, "schemas": crds}
        record["live"] = self.objects()
        record["refused"] = self.way.last.deploy(self.cluster, self.namespace, sent, validate=True)
        record["after"] = self.objects()
        for stored in record["after"]:
            self.delete(stored)
        return record

    def earlier_deploys(self, first):
        """Deploys what comes before the scored deploy. Returns the revision that its authors go on from."""
        if self.chance(0.04):
            self.events.append("never deployed")
            return first
        if self.chance(0.04):
            self.events.append("failed install")
            self.deploy_and_fail(self.way.first, first)
            return first
        if refusal := self.way.first.deploy(self.cluster, self.namespace, self.as_written(first), validate=False):
            self.events.append(f"failed install: {refusal}")
            return first
        if not self.chance(0.2):
            return first
        self.events.append("failed upgrade")
        failed = self.next_revision(first, careless=False)
        self.deploy_and_fail(self.rng.choice((self.way.first, self.way.last)), failed)
        return self.rng.choice((first, failed))

    def deploy_and_fail(self, tool, manifests):
        invalid = INVALID | {"metadata": INVALID["metadata"] | {"namespace": self.namespace}}
        if not tool.deploy(self.cluster, self.namespace, [*self.as_written(manifests), invalid], validate=False):
            raise RuntimeError("a deploy with an invalid object succeeded")

    def as_written(self, manifests):
        """Every other release leaves the namespace to its tool. For Flux, kustomize would have set it."""
        manifests = copy.deepcopy(manifests)
        if self.number % 2 and not self.way.is_flux:
            for manifest in manifests:
                manifest["metadata"].pop("namespace", None)
        return manifests

    def objects(self):
        found = (author.look(author.manifest) for author in self.authors.values())
        return [stored for stored in found if stored]

    def delete(self, stored):
        if stored["metadata"].get("finalizers"):
            self.client.patch(stored, {"metadata": {"finalizers": None}}, "cleaner")
        self.client.delete(stored)

    def new_object(self, kind=None):
        """A valid manifest, by default of a kind that the release does not have yet."""
        while True:
            chosen = kind or self.unused_kinds.pop(0)
            author = Author(self.client, self.rng, chosen, server_side=self.way.server_side)
            name = f"{chosen.name.lower()}-{self.namespace}-{len(self.authors)}"
            if manifest := author.first_manifest(name, self.namespace):
                author.manifest = manifest
                self.authors[name] = author
                return manifest

    def new_hook(self):
        manifest = self.new_object(self.rng.choice([kind for kind in self.kinds if kind.name in HOOK_KINDS]))
        annotations = {HOOK: self.rng.choice(HOOK_EVENTS)}
        if policy := self.rng.choice(HOOK_POLICIES):
            annotations[f"{HOOK}-delete-policy"] = policy
        self.events.append("hook")
        return with_metadata(manifest, annotations=annotations)

    def perhaps_marked(self, manifest, probability):
        if not self.way.marks or not self.chance(probability):
            return manifest
        return with_metadata(manifest, annotations=self.rng.choice(self.way.marks))

    def first_revision(self):
        manifests = [self.perhaps_marked(self.new_object(), 0.2) for _ in range(self.rng.randint(4, 6))]
        if self.way.is_helm and self.chance(0.3):
            manifests.append(self.new_hook())
        return manifests

    def next_revision(self, manifests, *, careless):
        """A careless revision may change immutable fields."""
        revision = []
        for manifest in manifests:
            if self.chance(0.18):
                continue
            if is_hook(manifest):
                revision.append(self.revised_hook(manifest) if self.chance(0.5) else manifest)
            else:
                revision.append(self.revised(manifest, careless) if self.chance(0.65) else manifest)
        if not revision or self.chance(0.5):
            revision.append(self.perhaps_marked(self.new_object(), 0.2))
        if self.way.is_helm and self.chance(0.1):
            revision.append(self.new_hook())
        return revision

    def revised(self, manifest, careless):
        author = self.authors[name_of(manifest)]
        forced = self.way.is_flux and author.kind.name != "PersistentVolumeClaim" and self.chance(0.25)
        author.minds_immutable_fields = not (careless or forced)
        manifest = author.revised(manifest)
        if forced:
            return with_metadata(manifest, annotations=FLUX_FORCE)
        return self.perhaps_marked(manifest, 0.08)

    def revised_hook(self, manifest):
        author = self.authors[name_of(manifest)]
        author.minds_immutable_fields = False
        annotations = {key: value for key, value in manifest["metadata"]["annotations"].items() if key.startswith(HOOK)}
        return with_metadata(author.revised(manifest), annotations=annotations)

    def existing_object(self):
        """Makes an object outside the release, and returns the manifest with which the release claims it."""
        manifest = self.new_object()
        owner = self.rng.choice((RELEASE, RELEASE, RELEASE, "other", None))
        self.events.append(f"existing object of {owner or 'nobody'}")
        made = with_metadata(manifest, **self.way.ownership(owner, self.namespace)) if owner else manifest
        applied = self.chance(0.5) and not Kubectl().deploy(self.cluster, self.namespace, [made], validate=False)
        if not applied:
            self.client.create(made, self.rng.choice(("kubectl-create", "terraform"))).expect()
        return self.authors[name_of(manifest)].revised(manifest)

    def edit_by_hand(self, manifest):
        author = self.authors[name_of(manifest)]
        if not author.look(manifest):
            return
        edits = [self.kubectl_edit] * 3 + [self.kubectl_patch, self.operator_updates, self.rival_applies]
        edits.append(self.kubectl_delete)
        if "scale" in author.kind.subresources:
            edits += [self.kubectl_scale] * 3
        if self.way.marks:
            edits += [self.kubectl_annotate, self.another_release_claims]
        edit = self.rng.choice(edits)
        edit(author)
        self.events.append(f"{edit.__name__} {name_of(manifest)}")

    def kubectl(self, verb, author, *arguments):
        """The command that does this to the author's object."""
        group, _, version = author.kind.api_version.rpartition("/")
        target = f"{author.kind.name}.{version}.{group}/{name_of(author.live)}"
        return [self.cluster.kubectl_program, verb, target, "--namespace", self.namespace, *arguments]

    def kubectl_edit(self, author):
        edited = author.edit_by_hand()
        if not edited:
            return
        edited["metadata"].pop("managedFields", None)
        with tempfile.NamedTemporaryFile("w", suffix=".json") as saved:
            json.dump(edited, saved)
            saved.flush()
            command = self.kubectl("edit", author, "--output=json", "--validate=false")
            self.cluster.run("env", f"KUBE_EDITOR=cp {saved.name}", *command, check=False)

    def kubectl_patch(self, author):
        patch = {"metadata": {"labels": {"tier": "patched"}, "annotations": {"incident": "42"}}}
        self.cluster.run(*self.kubectl("patch", author, "--type=merge", "--patch", json.dumps(patch)))

    def kubectl_scale(self, author):
        self.cluster.run(*self.kubectl("scale", author, f"--replicas={self.rng.choice((0, 4, 8))}"))

    def kubectl_annotate(self, author):
        ((key, value),) = self.rng.choice(self.way.marks).items()
        self.cluster.run(*self.kubectl("annotate", author, "--overwrite", f"{key}={value}"))

    def kubectl_delete(self, author):
        self.delete(author.live)

    def operator_updates(self, author):
        author.other_updates()

    def rival_applies(self, author):
        author.other_applies()

    def another_release_claims(self, author):
        patch = {"metadata": self.way.ownership("other", self.namespace)}
        self.client.patch(author.live, patch, "kustomize-controller" if self.way.is_flux else "helm").expect()

"""One object's life on the server: applies, with edits and other managers' writes between them."""

import contextlib
import copy
import dataclasses
import http
import re

from .catalog import keys_of
from .cluster import wait_for
from .generator import Generator

#: How the object is made, then how it is applied.
STORIES = {
    "client": ("client", "client"),
    "server": ("server", "server"),
    "adopt-client": ("create", "client"),
    "adopt-server": ("create", "server"),
    "switch": ("client", "server"),
    "migrate": ("client", "migrate"),
}
STORY_WEIGHTS = (30, 45, 4, 7, 6, 8)
EDITS = {
    "add": 30,
    "change": 20,
    "remove": 22,
    "zero": 9,
    "null": 4,
    "reorder": 5,
    "duplicate": 4,
    "respell": 2,
    "pin": 5,
    "lengthen": 2,
}
OPTIONS = {
    "client": {"apply": "client"},
    "server": {"apply": "server", "fieldManager": "gitops"},
    "migrate": {"apply": "server", "fieldManager": "kubectl", "migrateClientSide": True},
}
APPLIES = 6
#: A history ends after this many, so that the fields of immutable kinds are reached by more creations.
REFUSALS = 2


@dataclasses.dataclass
class KubectlApply:
    """What a history yields to have kubectl run. It is sent the refusal, or None."""

    how: str
    manifest: dict


class History:
    def __init__(self, client, rng, kind, coverage):
        self.client = client
        self.rng = rng
        self.kind = kind
        self.coverage = coverage
        self.generator = Generator(rng, kind)
        self.story = rng.choices(list(STORIES), STORY_WEIGHTS)[0]
        self.manifest = None
        self.live = None
        self.cases = []

    def play(self, name, namespace):
        first, later = STORIES[self.story]
        self.manifest = self.first_manifest(name, namespace)
        if not self.manifest:
            return
        if first == "create":
            self.client.create(self.manifest, "creator")
            self.refresh()
        else:
            yield from self.apply(first, self.manifest, ["create"])
        for _ in range(APPLIES if self.live else 0):
            steps = [self.interfere()] if self.generator.chance(0.35) else []
            edits = self.rng.choices(list(EDITS), list(EDITS.values()), k=self.rng.choice((0, 1, 1, 2, 2, 3, 4)))
            yield from self.apply(later, self.edited(self.manifest, edits), steps + edits)
            if sum("refused" in case for case in self.cases) == REFUSALS:
                break

    def first_manifest(self, name, namespace):
        seeds = (self.generator.seed(name, namespace) for _ in range(3))
        manifest = next(filter(None, (self.repaired(seed, self.validate) for seed in seeds)), None)
        for _ in range(self.rng.randrange(7) if manifest else 0):
            manifest = self.edited(manifest, ["add"] * 4 + self.rng.choices(list(EDITS), list(EDITS.values())))
        return manifest

    def mutated(self, manifest, edits, generator):
        manifest = copy.deepcopy(manifest)
        for edit in edits:
            if edit == "add":
                path = self.coverage.target(self.rng, generator.kind)
                for target in (*self.coverage.neighbours(self.rng, generator.kind, path), path):
                    generator.reach(manifest, generator.kind.shape, target)
            else:
                generator.edit(manifest, edit, self.live)
        if generator.kind.crd and generator.chance(0.15):
            generator.stray(manifest)
        return manifest

    def edited(self, manifest, edits):
        """The manifest with these edits, as far as it stays valid."""
        tries = (self.repaired(self.mutated(manifest, edits, self.generator), self.validate) for _ in range(2))
        return next(filter(None, tries), manifest)

    def validate(self, manifest):
        """The refusal of the manifest as a new object. Being there already is no fault of the manifest's."""
        if not self.live and STORIES[self.story][1] != "client":  # Server-side apply is stricter.
            return unless_ok(self.client.apply(manifest, "validator", dry_run=True))
        reply = self.client.create(manifest, dry_run=True)
        taken = self.live and "already allocated" in reply.text
        return None if reply.ok or reply.status == http.HTTPStatus.CONFLICT or taken else reply

    def repaired(self, manifest, attempt):
        """Learns from refusals: drops the fields that the server names until it accepts. None if it never does."""
        for _ in range(4):
            refusal = attempt(manifest)
            if not refusal:
                return manifest
            self.coverage.refused(self.kind, refusal)
            if not drop_named_fields(manifest, refusal):
                break
        return None

    def refresh(self):
        reply = self.client.get(self.manifest)
        self.live = reply.body if reply.ok else None

    def is_settled(self):
        """A CRD's kind becomes immutable when it is established, which must not fall between a read and an apply."""
        self.refresh()
        if not self.live:
            return True
        conditions = {(it["type"], it["status"]) for it in self.live.get("status", {}).get("conditions") or []}
        return ("Established", "True") in conditions or ("NamesAccepted", "False") in conditions

    def apply(self, how, manifest, steps):
        """Applies for real, so that the server's answer to one case is the live object of the next."""
        if self.kind.name == "CustomResourceDefinition":
            # One whose names are in dispute may never be established.
            with contextlib.suppress(TimeoutError):
                wait_for(self.is_settled, "the CRD to be established", 5)
        if self.kind.name in WRITTEN_BY_THE_SERVER:
            self.refresh()
        case = {"kind": str(self.kind), "story": self.story, "steps": steps, "options": OPTIONS[how]}
        case |= {"desired": manifest, "live": self.live} | ({"crd": self.kind.crd} if self.kind.crd else {})
        case |= {"published": self.kind.published} if self.kind.published else {}
        if how == "server":
            refusal = self.apply_server_side(manifest, case)
        else:
            refusal = yield KubectlApply(how, manifest)
            self.refresh()
        if refusal or not self.live:
            self.cases.append(case | {"refused": refusal or "not created"})
            return False
        self.manifest = manifest
        self.coverage.reached(self.kind, manifest)
        self.cases.append(case | {"applied": self.live})
        return True

    def apply_server_side(self, manifest, case):
        manager = OPTIONS["server"]["fieldManager"]
        reply = self.client.apply(manifest, manager)
        case["conflicts"] = conflicts(reply)
        if case["conflicts"]:
            reply = self.client.apply(manifest, manager, force=True)
        if not reply.ok:
            return reply.body["message"]
        self.live = reply.body
        return None

    def interfere(self):
        """Another manager writes. Returns how."""
        writers = [self.other_updates, self.other_updates, self.other_applies, self.other_applies]
        writers += [self.other_scales] * ("scale" in self.kind.subresources)
        writers += [self.other_sets_status] * ("status" in self.kind.subresources)
        writers += [self.other_version_writes] * 3 * len(self.kind.siblings)
        writer = self.other_version_retires if self.generator.chance(0.04) else self.rng.choice(writers)
        writer()
        self.refresh()
        return writer.__name__

    def drifted(self, manifest, generator):
        return self.mutated(
            manifest, self.rng.choices(("add", "change", "change", "remove", "duplicate"), k=2), generator
        )

    def other_updates(self):
        drifted = self.drifted(self.live, self.generator)
        self.repaired(drifted, lambda body: unless_ok(self.client.update(body, "operator")))

    def other_applies(self):
        part = self.drifted(self.generator.part(self.manifest), self.generator)
        self.repaired(part, lambda body: unless_ok(self.client.apply(body, "rival", force=True)))

    def other_scales(self):
        patch = {"spec": {"replicas": self.rng.randrange(6)}}
        self.client.patch(self.manifest, patch, "autoscaler", subresource="scale")

    def other_sets_status(self):
        status = STATUSES.get(self.kind.name, {"observedGeneration": 1})
        self.client.patch(self.manifest, {"status": status}, "controller", subresource="status")

    def other_version_retires(self):
        """An entry of managedFields dates from an API version that the server no longer has."""
        if entries := copy.deepcopy(self.live["metadata"].get("managedFields")):
            entry = self.rng.choice(entries)
            entry["apiVersion"] = re.sub(r"v\d\w*$", "v1beta1", entry["apiVersion"])
            self.client.patch(self.manifest, {"metadata": {"managedFields": entries}}, "upgrade")

    def other_version_writes(self):
        """Ownership under another API version: an operator's, a rival's, or our own from before an upgrade."""
        generator = Generator(self.rng, self.rng.choice(self.kind.siblings))
        there = self.client.get(self.manifest | {"apiVersion": generator.kind.api_version}).expect()
        drifted = self.drifted(there, generator)
        manager = self.rng.choice((None, "rival", "gitops"))
        if manager:
            labelled = {
                key: value for key, value in drifted["metadata"].items() if key in ("name", "namespace", "labels")
            }
            self.client.apply(generator.part(drifted | {"metadata": labelled}), manager, force=True)
        else:
            self.client.update(drifted, "operator")


#: Kinds whose status the API server's own controllers write, after the reply.
WRITTEN_BY_THE_SERVER = ("CustomResourceDefinition", "APIService", "FlowSchema")
#: Statuses that change what an update may do.
STATUSES = {"PersistentVolumeClaim": {"phase": "Bound"}, "Job": {"startTime": "2024-01-02T03:04:05Z"}}


def unless_ok(reply):
    return None if reply.ok else reply


def causes(reply):
    return [] if reply.ok else (reply.body.get("details") or {}).get("causes", [])


def conflicts(reply):
    found = (cause for cause in causes(reply) if cause.get("reason") == "FieldManagerConflict")
    return sorted([re.search(r'"(.*?)"', cause["message"])[1], cause["field"]] for cause in found)


def drop_named_fields(manifest, refusal):
    """Removes each field that a refusal names, or the nearest thing above it. False if there was none."""
    spots = [locate(manifest, cause.get("field", "")) for cause in causes(refusal)]
    spots = {(id(spot[0]), spot[1]): spot for spot in spots if spot}.values()
    for container, key in sorted(spots, key=lambda spot: -spot[1] if isinstance(spot[1], int) else 0):
        del container[key]
    return bool(spots)


def locate(manifest, field):
    node, spot = manifest, None
    for name, index in re.findall(r"([^.\[\]]+)|\[(.*?)\]", field):
        key = int(index) if index.isdigit() and isinstance(node, list) else name or index
        if key not in keys_of(node):
            break
        spot, node = (node, key), node[key]
    identifies = spot and ((spot[1] in ("metadata", "spec") and spot[0] is manifest) or field == "metadata.name")
    return None if identifies else spot

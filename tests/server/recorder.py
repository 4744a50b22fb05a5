"""Plays many histories at once, so that one kubectl call serves them all, and keeps count of the fields reached."""

import collections
import itertools
import random
import re

from .catalog import nodes, stored_kinds
from .custom import install_custom_kinds
from .history import History

KUBECTL_FLAGS = {"client": (), "migrate": ("--server-side", "--force-conflicts")}
#: A migration is two applies, and kubectl only warns when the server refuses the second.
SECOND_APPLY_REFUSED = "Warning: failed to re-apply"
#: A PriorityClass can be the default of every new Pod, so these histories run alone and are deleted after.
SOLITARY = "PriorityClass"
CUSTOM_SHARE = 0.12
#: Extra weight for kinds with few fields and many rules.
INTRICATE = {
    "Service": 25,
    "HorizontalPodAutoscaler": 5,
    "PersistentVolumeClaim": 5,
    "PersistentVolume": 5,
    "Secret": 5,
}


class Coverage:
    """Which writable fields of the built-in kinds have stood, with a value, in a manifest that the server accepted."""

    def __init__(self, kinds):
        self.kinds = kinds
        self.missing = {kind: dict.fromkeys(kind.writable) for kind in kinds}
        self.refusals = collections.Counter()

    def target(self, rng, kind):
        """A field to set: one not yet reached, or else any, the shallow ones more often."""
        if self.missing.get(kind) and rng.random() < 0.75:
            return rng.choice(list(self.missing[kind]))
        return min(rng.choices(kind.writable, k=rng.choice((1, 3, 30))), key=len)

    def neighbours(self, rng, kind, path):
        """A few fields to set along with `path`, since the fields of one struct are what interact."""
        near = [other for other in kind.writable if other[: len(path) - 1] == path[:-1] and len(other) <= len(path) + 1]
        near = [other for other in near if other in self.missing.get(kind, ())] or near
        return rng.sample(near, min(len(near), rng.randrange(4)))

    def reached(self, kind, manifest):
        for container, key, _, path in nodes(manifest, kind.shape):
            if container[key] is not None:
                self.missing.get(kind, {}).pop(path, None)

    def refused(self, kind, reply):
        self.refusals[
            kind.name
            + re.sub(r'"[^"]*"|\d+', "", reply.body["message"].partition(" is invalid")[2] or reply.text)[:200]
        ] += 1

    def weights(self):
        return [
            len(kind.writable) ** 0.4 + len(self.missing[kind]) ** 0.7 / 2 + INTRICATE.get(kind.name, 0)
            for kind in self.kinds
        ]

    def summary(self):
        left_out = collections.Counter(kind.why_left_out(path) for kind in self.kinds for path in kind.shape.paths())
        return {
            "kinds": len(self.kinds),
            "writable": left_out.pop(None),
            "leftOut": left_out,
            "missing": [f"{kind}:{'.'.join(path)}" for kind in self.kinds for path in self.missing[kind]],
            "refusals": dict(self.refusals.most_common(100)),
        }


class Recorder:
    def __init__(self, cluster, documents, seed, only=""):
        self.cluster = cluster
        self.client = cluster.client
        self.rng = random.Random(seed)
        self.components = documents["api/v1"]["components"]["schemas"]
        self.coverage = Coverage([kind for kind in stored_kinds(self.client, documents) if re.search(only, str(kind))])
        self.with_custom = re.search(only, "Widget")
        self.count = 0
        self.ids = itertools.count()
        self.client.create(
            {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "plain"}, "handler": "plain"}
        )

    def namespace(self, kind):
        """One for each kind, since a LimitRange or a ResourceQuota acts on its neighbours."""
        name = kind.name.lower()
        self.client.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        return name

    def batch(self, size):
        """The cases of `size` histories. The first batch also has one history of each kind."""
        built_in = self.coverage.kinds
        kinds = [] if self.count else list(built_in)
        kinds += self.rng.choices(built_in, self.coverage.weights(), k=size) if built_in else []
        for _ in range(2 if self.with_custom else 0):
            group = f"g{self.rng.getrandbits(32):x}.example.com"
            versions = install_custom_kinds(self.client, self.rng, group, self.components)
            kinds += self.rng.choices(versions, k=max(1, round(size * CUSTOM_SHARE / 2)))
        for solitary in (True, False):
            yield from self.play([kind for kind in kinds if (kind.name == SOLITARY) == solitary])

    def play(self, kinds):
        histories = [History(self.client, random.Random(self.rng.random()), kind, self.coverage) for kind in kinds]
        answers = {}
        for history in histories:
            self.count += 1
            answers[history.play(f"case-{1000 + self.count}", self.namespace(history.kind))] = None
        while answers:
            requests = {player: resume(player, answer) for player, answer in answers.items()}
            answers = {}
            for how in KUBECTL_FLAGS:
                answers |= self.kubectl(
                    how, {player: r.manifest for player, r in requests.items() if r and r.how == how}
                )
        for history in histories:
            self.clean_up(history)
            for case in history.cases:
                options = case["options"] | {"kubernetesVersion": self.cluster.release}
                yield {"id": next(self.ids)} | case | {"options": options}
        for crd in {kind.crd["metadata"]["name"]: kind.crd for kind in kinds if kind.crd}.values():
            self.client.delete(crd)

    def kubectl(self, how, manifests):
        """Each player's refusal, or None."""
        if not manifests:
            return {}
        everything = {"apiVersion": "v1", "kind": "List", "items": list(manifests.values())}
        done = self.cluster.kubectl(
            "apply", "--validate=false", "-o", "name", "-f", "-", *KUBECTL_FLAGS[how], stdin=everything, check=False
        )
        applied = {line.partition("/")[2] for line in done.stdout.splitlines()}
        errors = re.split(r"(?m)^(?=Error from server|error[: ]|The \w+ \"|Warning: )", done.stderr)
        errors = [
            error for error in errors if error.startswith(SECOND_APPLY_REFUSED) or not error.startswith("Warning")
        ]

        def refusal(name):
            own = next((error for error in errors if name in error), "refused by kubectl")
            accepted = name in applied and not own.startswith(SECOND_APPLY_REFUSED)
            return None if accepted else own.rpartition("error when patching")[2]

        return {player: refusal(manifest["metadata"]["name"]) for player, manifest in manifests.items()}

    def clean_up(self, history):
        """Frees what is scarce or shared: node ports, the default priority, the server's list of API groups."""
        if history.live and (not history.kind.namespaced or history.kind.name == "Service"):
            self.client.patch(history.manifest, {"metadata": {"finalizers": None}}, "cleaner")
            self.client.delete(history.manifest)


def resume(player, answer):
    try:
        return player.send(answer)
    except StopIteration:
        return None
    except ConnectionError:  # The server hangs up on the rare request that makes its handler panic.
        return None

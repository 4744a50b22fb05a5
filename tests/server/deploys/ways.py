"""The ways of deploying a release: the tool that came first, the tool that comes last, and the marks they heed."""

import dataclasses

from .tools import FLUX, RELEASE, Flux, Helm, Kubectl

HELM_MARKS = ({"helm.sh/resource-policy": "keep"},)
FLUX_FORCE = {f"{FLUX}/force": "enabled"}
FLUX_MARKS = (
    {f"{FLUX}/prune": "disabled"},
    {f"{FLUX}/reconcile": "disabled"},
    {f"{FLUX}/ssa": "Ignore"},
    {f"{FLUX}/ssa": "IfNotPresent"},
    {f"{FLUX}/ssa": "Merge"},
    FLUX_FORCE,
)


@dataclasses.dataclass
class Way:
    first: Helm | Flux | Kubectl
    last: Helm | Flux | Kubectl
    #: Whether either applies server-side, which refuses more manifests.
    server_side: bool = True
    #: Annotations that make the tool keep, skip or recreate an object.
    marks: tuple = ()

    @property
    def is_helm(self):
        return not isinstance(self.last, Flux | Kubectl)

    @property
    def is_flux(self):
        return isinstance(self.last, Flux)

    def ownership(self, release, namespace):
        """The metadata by which the tool knows an object as one release's."""
        if self.is_flux:
            return {"labels": {f"{FLUX}/name": release, f"{FLUX}/namespace": "flux-system"}}
        return {
            "labels": {"app.kubernetes.io/managed-by": "Helm"},
            "annotations": {"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": namespace},
        }


def helm_way(rng, first, last, *, server_side):
    last.take_ownership = rng.random() < 0.1
    last.force_conflicts = server_side and rng.random() < 0.85
    last.force_replace = not server_side and rng.random() < 0.1
    return Way(first, last, server_side, HELM_MARKS)


def flux_way(rng):
    spec = {"prune": rng.random() < 0.9, "force": rng.random() < 0.15}
    if rng.random() < 0.2:
        spec["commonMetadata"] = {"labels": {"team": RELEASE}, "annotations": {"note": "common"}}
    flux = Flux(spec)
    return Way(flux, flux, marks=FLUX_MARKS)


WAYS = {
    "helm3": lambda rng: helm_way(rng, Helm(3), Helm(3), server_side=False),
    "helm4": lambda rng: helm_way(rng, Helm(4), Helm(4), server_side=True),
    "helm3-then-4": lambda rng: helm_way(rng, Helm(3), Helm(4), server_side=False),
    "helm3-then-4-server": lambda rng: helm_way(rng, Helm(3), Helm(4, server_side=True), server_side=True),
    "flux": flux_way,
    "kubectl-client-then-server": lambda _: Way(Kubectl(), Kubectl(field_manager="ci")),
}
HELM_WAYS = tuple(way for way in WAYS if way.startswith("helm"))
#: The ways take turns. Flux has two, since it has the most marks and settings.
TURNS = (*WAYS, "flux")


def way_of(number):
    """The name of the way in which the history with this number is deployed."""
    return TURNS[number % len(TURNS)]

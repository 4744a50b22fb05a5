"""The real deployers.

`deploy` returns the tool's refusal, or None. Reading schemas is most of a tool's work, so `validate` is on only for
the deploy that is scored. `inputs` is what a user of that tool would tell kubedelta.
"""

import dataclasses
import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path

from ..programs import TOOLS, go_program, helm_program

RELEASE = "shop"
FLUX = "kustomize.toolkit.fluxcd.io"
#: The status with which the program in flux/ says that the library gave up.
FLUX_REFUSED = 1

find_helm = functools.cache(helm_program)


@functools.cache
def flux_program():
    """Builds the program in flux/. Go's cache makes every build but the first quick."""
    # The folder `flux` has Flux's own command, which other tests run.
    program = TOOLS / "flux-apply" / "bin" / "flux"
    # Optimising the Kubernetes client would take far longer than the program ever runs.
    command = [go_program(), "build", "-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w", "-o", program, "."]
    subprocess.run(command, cwd=Path(__file__).parent / "flux", env=os.environ | {"CGO_ENABLED": "0"}, check=True)
    return program


def refusal(done):
    """Why a tool failed, or None."""
    return done.stderr.strip() if done.returncode else None


@dataclasses.dataclass
class Helm:
    major: int
    #: Helm 4's `--server-side=true`. Without it Helm 4 applies as the last release was applied.
    server_side: bool = False
    force_conflicts: bool = False
    take_ownership: bool = False
    force_replace: bool = False

    def flags(self):
        switches = {
            "--server-side=true": self.server_side,
            "--force-conflicts": self.force_conflicts,
            "--take-ownership": self.take_ownership,
            "--force" if self.major == 3 else "--force-replace": self.force_replace,
        }
        return [flag for flag, is_on in switches.items() if is_on]

    def deploy(self, cluster, namespace, manifests, *, validate):
        with tempfile.TemporaryDirectory() as folder:
            chart = Path(folder)
            (chart / "Chart.yaml").write_text(json.dumps({"apiVersion": "v2", "name": RELEASE, "version": "1.0.0"}))
            (chart / "templates").mkdir()
            for manifest in manifests:
                (chart / "templates" / f"{manifest['metadata']['name']}.yaml").write_text(json.dumps(manifest))
            upgrade = ["upgrade", "--install", RELEASE, chart, "--namespace", namespace, "--timeout=60s"]
            flags = [*self.flags(), f"--disable-openapi-validation={not validate}"]
            return refusal(cluster.run(find_helm(self.major), *upgrade, *flags, check=False))

    def inputs(self, cluster, namespace):
        options = {"deployer": f"helm{self.major}", "release": RELEASE}
        if self.major == 4:
            options["forceConflicts"] = self.force_conflicts
        if self.server_side:
            options["apply"] = "server"
        if self.take_ownership or self.force_replace:
            flags = {"takeOwnership": self.take_ownership, "forceReplace": self.force_replace}
            options["config"] = [{"kind": "HelmFlags"} | flags]
        path = f"/api/v1/namespaces/{namespace}/secrets"
        secrets = cluster.client.request("GET", path, labelSelector=f"owner=helm,name={RELEASE}").expect()
        if not secrets["items"]:
            options["allowEmpty"] = True
        return {"options": options, "previous": secrets}


class Flux:
    """One Kustomization, whose status this keeps as the controller would."""

    def __init__(self, spec):
        self.kustomization = {
            "apiVersion": f"{FLUX}/v1",
            "kind": "Kustomization",
            "metadata": {"name": RELEASE, "namespace": "flux-system"},
            "spec": spec,
        }

    def deploy(self, cluster, _namespace, manifests, **_):
        request = {"kustomization": self.kustomization, "objects": manifests}
        done = cluster.run(flux_program(), stdin=request, check=False)
        if done.returncode == FLUX_REFUSED:
            # The controller tries again. That matters when the library has deleted an object in order to recreate
            # it, and then failed to clean up its managedFields.
            done = cluster.run(flux_program(), stdin=request, check=False)
        if done.returncode not in (0, FLUX_REFUSED):
            raise RuntimeError(f"the Flux program broke: {done.stderr}")
        if not done.returncode:
            self.kustomization = self.kustomization | {"status": {"inventory": json.loads(done.stdout)}}
        return refusal(done)

    def inputs(self, _cluster, _namespace):
        return {"options": {"config": [self.kustomization], "prune": True}}


@dataclasses.dataclass
class Kubectl:
    #: The name under which it applies server-side. With none, it applies client-side.
    field_manager: str | None = None

    def deploy(self, cluster, namespace, manifests, *, validate):
        flags = ["--server-side", "--force-conflicts", f"--field-manager={self.field_manager}"]
        text = "\n---\n".join(map(json.dumps, manifests))
        command = ["apply", "--namespace", namespace, "-f", "-", *(flags if self.field_manager else [])]
        if not validate:
            command.append("--validate=false")
        # A text that starts with a brace would be read as a stream of JSON.
        return refusal(cluster.kubectl(*command, stdin=f"---\n{text}", check=False))

    def inputs(self, _cluster, _namespace):
        how = {"apply": "server", "fieldManager": self.field_manager} if self.field_manager else {"apply": "client"}
        return {"options": {"deployer": "kubectl"} | how}

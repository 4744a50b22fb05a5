"""Finds or installs the programs that the real-server tests run: etcd, Helm, Flux, Go, Kubernetes and more."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
#: The releases that conda-forge has. Any other is built from its Go module.
PACKAGED = {
    "1.29": "1.29.4",
    "1.30": "1.30.3",
    "1.31": "1.31.4",
    "1.32": "1.32.3",
    "1.33": "1.33.4",
    "1.34": "1.34.3",
}
OLDEST_PACKAGED, *_, NEWEST_PACKAGED = PACKAGED


class UnavailableError(Exception):
    """A program that the tests need is not here and cannot be installed."""


def candidates(name):
    """Copies of a program that are already installed, in order of preference."""
    folders = (os.environ.get("KUBEBUILDER_ASSETS"), os.environ.get("PATH"))
    found = (shutil.which(name, path=folder) for folder in folders if folder)
    return [Path(path) for path in found if path]


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def install(name, prefix, packages):
    """A program from conda-forge, installed once under .tools."""
    program = TOOLS / prefix / "bin" / name
    if program.exists():
        return program
    installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not installer:
        raise UnavailableError(
            f"{name} is not in KUBEBUILDER_ASSETS or on PATH, and there is no micromamba, mamba or conda to install it"
        )
    command = [installer, "create", "-y", "-p", TOOLS / prefix, "--override-channels", "-c", "conda-forge", *packages]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode or not program.exists():
        raise UnavailableError(f"{name} could not be installed from conda-forge: {done.stderr.strip()[-400:]}")
    return program


def etcd_program():
    return next(iter(candidates("etcd")), None) or install("etcd", "etcd", ["etcd"])


def helm_program(major):
    for program in candidates("helm"):
        if output_of(program, "version", "--short").startswith(f"v{major}."):
            return program
    return install("helm", f"helm{major}", [f"kubernetes-helm={major}"])


def go_program():
    return next(iter(candidates("go")), None) or install("go", "go", ["go-nocgo"])


def flux_program():
    return install("flux", "flux", ["flux=2.8"])


def actionlint_program():
    return next(iter(candidates("actionlint")), None) or install("actionlint", "actionlint", ["actionlint"])


def code_server_folder():
    """Where code-server is installed, with the Node that it needs. It is VS Code for a browser."""
    return install("code-server", "code-server", ["code-server=4.114"]).parents[1]


def neovim_program():
    return install("nvim", "nvim", ["nvim=0.12"])


def kubernetes_folder(release):
    """The folder with kube-apiserver and kubectl of a release such as "1.34".

    They go together, since kubectl's patches differ between releases too.
    """
    for server in candidates("kube-apiserver"):
        if f" v{release}." in output_of(server, "--version") and (server.parent / "kubectl").exists():
            return server.parent
    return own_kubernetes_program("kube-apiserver", release).parent


def controller_manager_program(release):
    """envtest's downloads have no kube-controller-manager, so it may be in another folder than kube-apiserver."""
    beside = kubernetes_folder(release) / "kube-controller-manager"
    return beside if beside.exists() else own_kubernetes_program(beside.name, release)


def own_kubernetes_program(name, release):
    """A program of Kubernetes, installed or built once under .tools, with kubectl beside it."""
    prefix = f"kubernetes-{release}"
    if release in PACKAGED:
        return install(name, prefix, [f"kubernetes-{part}={PACKAGED[release]}" for part in ("server", "client")])
    program = TOOLS / prefix / "bin" / name
    if not program.exists():
        build(release, [name, "kubectl"], program.parent)
    return program


def build(release, names, folder):
    """Builds the latest patch of a release, which takes about a quarter of an hour of CPU."""
    toolchain = go_program()
    with tempfile.TemporaryDirectory() as workspace:

        def go(*arguments):
            environment = os.environ | {"CGO_ENABLED": "0"}
            command = [toolchain, *arguments]
            return subprocess.run(command, cwd=workspace, env=environment, stdout=subprocess.PIPE, check=True).stdout

        go("mod", "init", "servers")
        module = json.loads(go("list", "-m", "-json", f"k8s.io/kubernetes@v{release}"))
        version = module["Version"]
        # The module finds k8s.io/api and its like in a folder that is not published. Their own releases stand in.
        staged = [entry["Old"]["Path"] for entry in json.loads(go("mod", "edit", "-json", module["GoMod"]))["Replace"]]
        replacements = [f"-replace={path}={path}@{version.replace('v1.', 'v0.', 1)}" for path in staged]
        go("mod", "edit", f"-require=k8s.io/kubernetes@{version}", *replacements)
        stamp = {"gitVersion": version, "gitMajor": "1", "gitMinor": release.removeprefix("1.")}
        packages = ("k8s.io/component-base/version", "k8s.io/client-go/pkg/version")
        flags = " ".join(f"-X {package}.{name}={value}" for package in packages for name, value in stamp.items())
        commands = [f"k8s.io/kubernetes/cmd/{name}" for name in names]
        go("build", "-mod=mod", f"-ldflags=-s -w {flags}", "-o", f"{folder}/", *commands)

import json
import shlex
import subprocess
from pathlib import Path

import pytest
from command.gateway import serving
from command.repository import Repository
from samples import ROOT, listed
from server.programs import NEWEST_PACKAGED, kubernetes_folder


@pytest.fixture(scope="session")
def program():
    """The path of the command, freshly built."""
    command = ["cargo", "build", "-q", "-p", "kubedelta-cli", "--message-format=json-render-diagnostics"]
    built = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return Path(next(filter(None, (json.loads(line).get("executable") for line in built))))


@pytest.fixture
def diff(program, cluster):
    """Gives the report of the command on some manifests, against the cluster."""

    def diff(manifests, *flags, read_only=False):
        command = (program, "diff", "-f", "-", "-o", "json", *flags)
        done = cluster.run(*command, stdin=listed(*manifests), read_only=read_only, check=False)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return diff


@pytest.fixture
def wrapper(cluster, tmp_path):
    """Makes a kubectl that runs some shell first, and gives the flag that selects it.

    Like many real wrappers, it starts the real kubectl as a child.
    """

    def wrapper(lines, real=cluster.kubectl_program):
        script = tmp_path / "kubectl"
        script.write_text(f'#!/bin/sh\n{lines}\n{shlex.quote(str(real))} "$@"\n')
        script.chmod(0o755)
        return f"--kubectl={script}"

    return wrapper


@pytest.fixture(params=["proxy", "runs"])
def kubectl(request, wrapper):
    """As `wrapper`, once for each way to the server. A kubectl that has no proxy is run for each request."""
    no_proxy = '[ "$1" = proxy ] && exit 1\n' if request.param == "runs" else ""
    return lambda lines="", **options: wrapper(no_proxy + lines, **options)


@pytest.fixture
def gateway(cluster, tmp_path):
    with serving(cluster, tmp_path) as running:
        yield running


@pytest.fixture(scope="session")
def renderers(require, helm):
    return [require(kubernetes_folder, NEWEST_PACKAGED) / "kubectl", helm(4)]


@pytest.fixture
def repository(program, renderers, tmp_path):
    """A repository that is still to be created, with the command, kubectl and Helm on its PATH."""
    return Repository(tmp_path / "checkout", [program, *renderers])

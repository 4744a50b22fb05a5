"""The commands and programs of the README and the manual, run as they are written there."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from samples import ROOT


@pytest.fixture
def shop(cluster):
    """The namespace that the commands name. With no controllers it could never be deleted, so it is only emptied."""
    cluster.client.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}, "test").expect()
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": "shop"}}
    cluster.client.apply(account, "test").expect()
    yield
    kinds = "deployments,networkpolicies,poddisruptionbudgets,secrets,services"
    cluster.kubectl("--namespace=shop", "delete", kinds, "--all")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run(script, environment, *programs, cwd=ROOT):
    path = os.pathsep.join([*(str(program.parent) for program in programs), environment["PATH"]])
    options = {"cwd": cwd, "env": environment | {"PATH": path}, "capture_output": True, "text": True}
    return subprocess.run(["/bin/sh", "-e", "-c", script], check=False, **options)


def headings(done):
    """The status, kind and name of each resource in the plan."""
    return re.findall(r"^ +((?:created|modified|pruned|replaced|refused|error) \S+ \S+)", done.stdout, re.MULTILINE)


def test_the_readme_shows_what_the_command_prints(program):
    (command,) = (block for block in blocks("README.md", "sh") if block.startswith("cargo run"))
    done = run(command.replace("cargo run --quiet --", "kubedelta"), {"PATH": str(program.parent)})
    assert [done.stdout] == blocks("README.md", "text"), done.stderr
    assert "unreachable" in done.stdout


@pytest.mark.usefixtures("shop")
def test_the_two_commands_of_the_readme_catch_the_outage(program, cluster, repository):
    main, pull_request = (ROOT / "examples" / "outage" / name for name in ("main.yaml", "pull-request.yaml"))
    repository.create({"manifests/shop.yaml": main.read_text()})
    repository.write({"manifests/shop.yaml": pull_request.read_text()})
    cluster.kubectl("apply", "-f", main)
    commands = blocks("README.md", "sh")[0].splitlines()
    environments = repository.environment, cluster.environment(read_only=True)
    for command, environment in zip(commands, environments, strict=True):
        done = run(command, environment, program, cwd=repository.root)
        assert (done.returncode, "Service shop/web  unreachable" in done.stdout) == (1, True), done.stdout + done.stderr


def test_the_page_on_renderings_shows_what_the_command_prints(program):
    (command,) = blocks("docs/rendering.md", "sh")
    assert [run(command, {"PATH": str(program.parent)}).stdout] == blocks("docs/rendering.md", "text")


@pytest.mark.parametrize("major", [3, 4])
@pytest.mark.usefixtures("shop")
def test_gating_a_helm_upgrade(program, cluster, helm, major):
    page = "docs/guides/gate-a-helm-upgrade.md"
    install, preview, gate = blocks(page, "sh")
    assert run(install, cluster.environment(), helm(major)).returncode == 0

    done = run(preview, cluster.environment(read_only=True), program, helm(major))
    (sample,) = blocks(page, "text")
    expected = sample if major == 4 else sample.replace("Helm 4, server-side", "Helm 3, client-side")
    assert (done.returncode, done.stdout) == (1, expected), done.stderr

    done = run(gate, cluster.environment(), program, helm(major))
    assert (done.returncode, done.stdout.count("has been upgraded")) == (1, 1), done.stdout + done.stderr
    assert "shop/shop-isolation: exposes" in done.stderr


@pytest.mark.usefixtures("shop")
def test_auditing_drift(program, cluster):
    page = "docs/guides/audit-drift.md"
    deploy_and_edit, audit, audit_with_rule = blocks(page, "sh")
    deploy, edit = deploy_and_edit.split("\n", 1)
    reader = cluster.environment(read_only=True)
    assert run(deploy, cluster.environment()).returncode == 0
    assert run(audit, reader, program).returncode == 0

    cluster.kubectl("--namespace=shop", "scale", "deployment", "web", "--replicas=0")
    assert re.search(r"\.spec\.replicas +\(drift", run(audit, reader, program).stdout)
    assert run(audit_with_rule, reader, program).returncode == 0

    assert run(deploy + "\n" + edit, cluster.environment()).returncode == 0
    done = run(audit, reader, program)
    assert (done.returncode, [done.stdout]) == (1, blocks(page, "text")), done.stderr


@pytest.mark.usefixtures("shop")
def test_applying_what_changed(cluster, tmp_path):
    page = "docs/guides/apply-what-changed-from-python.md"
    (source,), (command,) = blocks(page, "python"), blocks(page, "sh")
    (tmp_path / "deploy.py").write_text(source)
    manifests = tmp_path / "examples" / "manifests" / "desired.yaml"
    manifests.parent.mkdir(parents=True)
    text = (ROOT / "examples" / "manifests" / "desired.yaml").read_text().replace("spec:", "spec:\n  replicas: 2", 1)

    def applied(text, exit_code=0):
        manifests.write_text(text)
        done = run(command.replace("python", shlex.quote(sys.executable), 1), cluster.environment(), cwd=tmp_path)
        assert done.returncode == exit_code, done.stdout + done.stderr
        assert "a-new-sample-password" not in done.stdout + done.stderr
        return re.findall(r"^(\S+) serverside-applied", done.stdout, re.MULTILINE)

    assert applied(text) == ["deployment.apps/web", "service/web", "secret/database", "poddisruptionbudget.policy/web"]
    assert applied(text) == []
    assert applied(text.replace("port: 80", "port: 80000"), exit_code=1) == []

    cluster.kubectl("--namespace=shop", "scale", "deployment", "web", "--replicas=6")
    assert applied(text.replace("shop:1.5", "shop:1.6")) == ["deployment.apps/web"]
    assert cluster.kubectl("--namespace=shop", "get", "deployment/web", "-o=jsonpath={.spec.replicas}").stdout == "6"

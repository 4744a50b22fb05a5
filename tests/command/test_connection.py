"""The way to the server: gateways, throttling, logging in, and the life of the proxy."""

import contextlib
import json
import os
import select
import signal
import stat
import subprocess
import threading
from pathlib import Path

import pytest
from command.gateway import Answer, failure
from command.reports import changes, said
from samples import config_map, statuses, widget, widget_definition
from server.cluster import wait_for
from server.programs import OLDEST_PACKAGED, kubernetes_folder

PATIENCE_SECONDS = 120


@pytest.fixture
def held(gateway):
    """Has the gateway hold back its answer about any ConfigMap until the event is set."""
    release = threading.Event()

    def hold(url):
        if "/configmaps/" in url:
            release.wait(PATIENCE_SECONDS)

    gateway.intercept = hold
    yield release
    release.set()


@pytest.fixture
def start(program, cluster, tmp_path):
    """Starts the command on one ConfigMap."""
    with contextlib.ExitStack() as stack:

        def start(*flags, **options):
            (tmp_path / "map.json").write_text(json.dumps(config_map(namespace="default")))
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
            # A shell's background job ignores SIGINT, and so would the command.
            options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
            command = [program, "diff", "-f", tmp_path / "map.json", *flags]
            process = stack.enter_context(subprocess.Popen(command, env=cluster.environment(), **options))
            stack.callback(process.kill)
            return process

        yield start


def asked_for_a_map(gateway):
    return [url for _, url in gateway.requests if "/configmaps/" in url]


@pytest.mark.parametrize("is_old", [False, True], ids=["current kubectl", "old kubectl"])
def test_a_server_url_may_have_a_path(diff, cluster, namespace, gateway, kubectl, is_old):
    group = f"{namespace}.test"
    cluster.client.create(widget_definition(group)).expect()
    cluster.client.apply(widget(group, namespace, size=9, colour="red"), "gitops").expect()
    flag = kubectl(real=kubernetes_folder(OLDEST_PACKAGED) / "kubectl") if is_old else kubectl()
    manifests = [widget(group, namespace, colour="red"), config_map("new", namespace)]
    report = diff(manifests, gateway.flag, flag, "--server-dry-run")
    assert statuses(report) == {"knob": "modified", "new": "created"}, said(report)
    assert changes(report) == {("knob", ".spec.size"): 3}
    assert {each["method"] for each in report["resources"]} == {"dry-run"}
    assert gateway.writes() == []


@pytest.mark.parametrize(
    "answer", [failure(500, "InternalError"), Answer(502, b"Bad Gateway"), Answer(404, b"No route"), Answer(200, b"Hi")]
)
def test_a_failed_read_is_never_a_creation(diff, gateway, kubectl, answer):
    gateway.intercept = lambda url: answer if url.endswith("/configmaps/a") else None
    report = diff([config_map(name, "default") for name in "ab"], gateway.flag, kubectl())
    assert statuses(report) == {"a": "error", "b": "created"}


def test_a_name_that_looks_like_a_subresource_is_read(diff, cluster):
    cluster.client.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "pods"}}, "test").expect()
    assert statuses(diff([config_map("executor", "pods")])) == {"executor": "created"}


@pytest.mark.parametrize(
    ("retry_after", "refusals", "flags", "attempts", "status"),
    [
        ("0", 2, (), 3, "created"),
        ("0", 99, (), 11, "error"),
        ("3600", 99, (), 1, "error"),
        ("9", 99, ("--request-timeout=9s",), 1, "error"),
    ],
)
def test_throttling_gets_bounded_retries(diff, gateway, retry_after, refusals, flags, attempts, status):
    def throttle(url):
        is_refused = "/configmaps/" in url and len(asked_for_a_map(gateway)) <= refusals
        return failure(429, "TooManyRequests", ("Retry-After", retry_after)) if is_refused else None

    gateway.intercept = throttle
    report = diff([config_map("a", "default")], gateway.flag, *flags)
    assert (statuses(report), len(asked_for_a_map(gateway))) == ({"a": status}, attempts)


@pytest.mark.usefixtures("held")
def test_a_request_times_out(diff, gateway, kubectl):
    report = diff([config_map("a", "default")], gateway.flag, kubectl(), "--request-timeout=1")
    assert statuses(report) == {"a": "error"}


def test_long_work_shows_progress(start, gateway, held):
    process = start(gateway.flag)
    assert any(line.startswith("kubedelta: reading the cluster, ") for line in process.stderr)
    held.set()
    assert "created ConfigMap" in process.stdout.read()


def with_plugin(cluster, folder, script):
    """The flag for a kubeconfig that logs in by a shell script, which prints $CREDENTIAL if it is content."""
    config = json.loads(cluster.kubeconfig.read_text())
    api_version = "client.authentication.k8s.io/v1"
    credential = {"apiVersion": api_version, "kind": "ExecCredential", "status": config["users"][0]["user"]}
    plugin = {
        "apiVersion": api_version,
        "interactiveMode": "IfAvailable",
        "command": "sh",
        "args": ["-c", script],
        "env": [{"name": "CREDENTIAL", "value": json.dumps(credential)}],
    }
    config["users"][0]["user"] = {"exec": plugin}
    (folder / "plugin.json").write_text(json.dumps(config))
    return f"--kubeconfig={folder / 'plugin.json'}"


def test_a_plugins_prompt_is_seen_and_answered(start, cluster, kubectl, tmp_path):
    code = tmp_path / "code"
    script = f"""
        [ -e {code} ] || {{ printf 'Your code: ' >&2; read -r typed; echo "$typed" > {code}; }}
        grep -q 1234 {code} && echo "$CREDENTIAL"
    """
    screen, terminal = os.openpty()
    try:
        process = start(with_plugin(cluster, tmp_path, script), kubectl(), stdin=terminal, stderr=terminal)
        shown = b""
        while b"Your code: " not in shown:
            assert select.select([screen], [], [], PATIENCE_SECONDS)[0], shown
            shown += os.read(screen, 4096)
        os.write(screen, b"1234\n")
        assert "created ConfigMap" in process.stdout.read()
    finally:
        os.close(screen)
        os.close(terminal)


def test_a_failed_login_is_not_tried_again_for_each_object(diff, cluster, tmp_path):
    flag = with_plugin(cluster, tmp_path, f"echo tried >> {tmp_path / 'log'}; exit 1")
    report = diff([config_map(name, "default") for name in "abc"], flag)
    assert set(statuses(report).values()) == {"error"}
    assert "getting credentials" in said(report)
    assert (tmp_path / "log").read_text() == "tried\n"


def running_with(argument):
    """The command lines of the processes that have this argument."""
    lines = subprocess.run(["ps", "-A", "-ww", "-o", "args="], capture_output=True, text=True, check=True).stdout
    return [line.split() for line in lines.splitlines() if argument in line.split()]


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_no_kubectl_outlives_the_command(start, gateway, held, kubectl, ending):
    process = start(gateway.flag, kubectl())
    wait_for(lambda: asked_for_a_map(gateway), "the request", PATIENCE_SECONDS)
    runs = running_with(gateway.flag)
    assert any("proxy" in words or "get" in words for words in runs)
    prefix = "--unix-socket="
    folders = {Path(word.removeprefix(prefix)).parent for words in runs for word in words if word.startswith(prefix)}
    assert all(stat.S_IMODE(folder.stat().st_mode) == 0o700 for folder in folders)

    if ending:
        process.send_signal(ending)
    else:
        held.set()
    assert process.wait() == (-ending if ending else 1)
    wait_for(lambda: not running_with(gateway.flag), "kubectl to end")
    wait_for(lambda: not any(folder.exists() for folder in folders), "the socket's folder to go")

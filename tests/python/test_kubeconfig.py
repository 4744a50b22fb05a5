"""How diff_cluster reads a kubeconfig. A real kubectl judges the merge, and servers of the test's own take requests."""

import http.server
import importlib.util
import json
import os
import subprocess
import sys
import threading

import kubedelta
import pytest
import yaml
from kubedelta import _kubeconfig
from samples import config_map
from server.cluster import under_ci
from server.programs import NEWEST_PACKAGED, UnavailableError, kubernetes_folder

EXEC_VERSION = "client.authentication.k8s.io/v1"


def kubeconfig(name, *, current=True, cluster=None, user=None, context=None):
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name if current else "",
        "clusters": [{"name": name, "cluster": cluster or {"server": f"https://{name}.invalid"}}],
        "users": [{"name": name, "user": user or {"token": name}}],
        "contexts": [{"name": name, "context": context or {"cluster": name, "user": name, "namespace": name}}],
    }


def plugin(command, *arguments, **settings):
    fixed = {"apiVersion": EXEC_VERSION, "interactiveMode": "Never"}
    return {"exec": {**fixed, "command": command, "args": list(arguments), **settings}}


def write(folder, files):
    """Writes each file to a folder of its own, and returns the value for KUBECONFIG. `None` is a missing file."""
    paths = []
    for position, content in enumerate(files):
        path = folder / str(position) / "config"
        path.parent.mkdir()
        if content is not None:
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        paths.append(str(path))
    return os.pathsep.join(paths)


@pytest.fixture(scope="module")
def kubectl_view():
    try:
        program = kubernetes_folder(NEWEST_PACKAGED) / "kubectl"
    except UnavailableError as error:
        (pytest.fail if under_ci() else pytest.skip)(str(error))

    def view(paths, *flags):
        command = [program, "config", "view", "--minify", "--raw", "--output=json", *flags]
        done = subprocess.run(command, env=os.environ | {"KUBECONFIG": paths}, capture_output=True, check=False)
        return json.loads(done.stdout) if done.returncode == 0 else None

    return view


STAGING, PRODUCTION = kubeconfig("staging"), kubeconfig("production")
OTHER_STAGING = kubeconfig(
    "staging",
    cluster={"server": "https://other.invalid", "proxy-url": "http://bastion.invalid"},
    user={"token": "other", "as": "admin"},
    context={"cluster": "staging", "user": "staging", "namespace": "other"},
)
MERGES = {
    "the first current context wins": [STAGING, PRODUCTION],
    "in either order": [PRODUCTION, STAGING],
    "an empty current context is not set": [kubeconfig("staging", current=False), PRODUCTION],
    "empty and missing files are skipped": ["", None, "# nothing\n", STAGING, "", PRODUCTION],
    "a file may hold only the current context": ["current-context: production", STAGING, PRODUCTION],
    "the first entry of a name wins whole": [STAGING, OTHER_STAGING],
    "and keeps all its settings": [OTHER_STAGING, STAGING],
    "a context has no namespace from a later one": [
        kubeconfig("staging", context={"cluster": "staging", "user": "staging"}),
        STAGING,
    ],
    "a context may use entries of other files": [
        kubeconfig("mixed", context={"cluster": "production", "user": "staging"}),
        STAGING,
        PRODUCTION,
    ],
    "sections may be null": ["{clusters: null, contexts: null, users: null}", STAGING],
}


@pytest.mark.parametrize("files", MERGES.values(), ids=MERGES)
def test_a_list_of_files_merges_as_for_kubectl(kubectl_view, tmp_path, files):
    paths = write(tmp_path, files)
    for context in (None, "staging"):
        expected = kubectl_view(paths, f"--context={context or ''}")
        chosen = _kubeconfig.load(paths).context(context)
        assert chosen.cluster == expected["clusters"][0]["cluster"]
        assert chosen.user == expected["users"][0]["user"]
        assert chosen.namespace == expected["contexts"][0]["context"].get("namespace")


UNUSABLE = {
    "no current context": [kubeconfig("staging", current=False)],
    'no context "gone"': ["current-context: gone", STAGING],
    'no cluster "gone"': [kubeconfig("staging", context={"cluster": "gone", "user": "staging"})],
    "not valid YAML near line 1": [STAGING, "users: [{token: hunter2]"],
    "not a kubeconfig": [STAGING, config_map()],
    "not a list of named entries": [STAGING, "clusters: {a: b}"],
    'the user "staging" twice': [{**STAGING, "users": STAGING["users"] * 2}],
}


@pytest.mark.parametrize("message", UNUSABLE)
def test_what_kubectl_refuses_is_an_error(kubectl_view, tmp_path, message):
    paths = write(tmp_path, UNUSABLE[message])
    assert kubectl_view(paths) is None
    with pytest.raises(kubedelta.Error, match=message) as raised:
        kubedelta.diff_cluster(config_map(), kubeconfig=paths)
    assert "hunter2" not in str(raised.value)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        self.send_response(404)
        self.end_headers()


@pytest.fixture
def server(monkeypatch):
    """It has no objects. It can stand in for a proxy too, and then forwards nothing."""
    monkeypatch.setenv("no_proxy", "*")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield server
        server.shutdown()


def sent(server, header):
    return [headers[header] for _, headers in server.requests]


def test_the_environments_list_chooses_the_cluster(server, tmp_path, monkeypatch):
    files = ["", kubeconfig("staging", cluster={"server": server.url}), PRODUCTION]
    monkeypatch.setenv("KUBECONFIG", write(tmp_path, files))
    (resource,) = kubedelta.diff_cluster(config_map(namespace=None)).resources
    assert (resource.status, resource.namespace) == ("created", "staging")
    assert set(sent(server, "Authorization")) == {"Bearer staging"}


def test_a_relative_path_is_relative_to_its_own_file(kubectl_view, tmp_path):
    cluster = {"server": "https://staging.invalid", "certificate-authority": "ca.crt"}
    user = {"client-certificate": "user.crt", "client-key": "../user.key"}
    first = kubeconfig("mixed", context={"cluster": "a", "user": "b"})
    paths = write(tmp_path, [first, kubeconfig("a", cluster=cluster), kubeconfig("b", user=user)])
    files = [tmp_path / name for name in ("1/ca.crt", "2/user.crt", "user.key")]
    for file in files:
        file.write_text(file.name)
    assert kubectl_view(paths, "--flatten"), "kubectl finds the files in these places"
    chosen = _kubeconfig.load(paths).context(None)
    found = [chosen.cluster["certificate-authority"], chosen.user["client-certificate"], chosen.user["client-key"]]
    assert found == [str(file) for file in files]


def credential(**status):
    return json.dumps({"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": status})


@pytest.mark.parametrize("user", [{"tokenFile": "token"}, plugin("./login")])
def test_a_token_file_and_a_plugin_are_found_beside_the_users_file(server, tmp_path, user):
    first = kubeconfig("a", cluster={"server": server.url}, context={"cluster": "a", "user": "b"})
    paths = write(tmp_path, [first, kubeconfig("b", user=user)])
    (tmp_path / "1/token").write_text("found\n")
    (tmp_path / "1/login").write_text(f"#!/bin/sh\necho '{credential(token='found')}'")
    (tmp_path / "1/login").chmod(0o700)
    assert kubedelta.diff_cluster(config_map(), kubeconfig=paths).ok
    assert set(sent(server, "Authorization")) == {"Bearer found"}


@pytest.mark.parametrize(("expiry", "is_renewed"), [("2001-01-01T00:00:00Z", True), ("2999-01-01T00:00:00Z", False)])
def test_a_plugin_runs_again_only_when_its_token_has_expired(server, tmp_path, expiry, is_renewed):
    printed = credential(token="%s", expirationTimestamp=expiry)
    user = plugin(sys.executable, "-c", f"import os; print({printed!r} % os.getpid())")
    paths = write(tmp_path, [kubeconfig("a", cluster={"server": server.url}, user=user)])
    assert kubedelta.diff_cluster(config_map(), kubeconfig=paths).ok
    assert (len(set(sent(server, "Authorization"))) > 1) == is_renewed


@pytest.mark.parametrize(
    ("user", "message"),
    [
        (plugin("sh", "-c", "echo 'Your session has expired.' >&2; exit 3"), "returned 3. Your session has expired."),
        (plugin("./absent", installHint="Get it from IT."), "absent cannot be run: .*\nGet it from IT."),
        (plugin("echo", "hunter2"), "failed to decode"),
        (plugin("echo", "7"), "did not print an ExecCredential"),
        (plugin("echo", credential()), "gave no token"),
    ],
)
def test_a_plugin_that_fails_raises_its_own_message(server, tmp_path, user, message):
    paths = write(tmp_path, [kubeconfig("a", cluster={"server": server.url}, user=user)])
    with pytest.raises(kubedelta.Error, match=message) as raised:
        kubedelta.diff_cluster(config_map(), kubeconfig=paths)
    assert (server.requests, "hunter2" in str(raised.value)) == ([], False)


def test_a_refreshed_token_is_saved_to_the_users_file(server, tmp_path):
    printed = json.dumps({"credential": {"access_token": "new", "token_expiry": "2999-01-01T00:00:00Z"}})
    provider = {"name": "gcp", "config": {"cmd-path": "echo", "cmd-args": printed}}
    first = kubeconfig("a", cluster={"server": server.url}, context={"cluster": "a", "user": "b"})
    paths = write(tmp_path, [first, kubeconfig("b", user={"auth-provider": provider, "client-key": "key"})])
    assert kubedelta.diff_cluster(config_map(), kubeconfig=paths).ok
    saved = yaml.safe_load((tmp_path / "1/config").read_text())["users"][0]["user"]
    assert (saved["auth-provider"]["config"]["access-token"], saved["client-key"]) == ("new", "key")


def test_proxy_url_is_honoured_whatever_no_proxy_says(server, tmp_path):
    cluster = {"server": "http://staging.invalid", "proxy-url": server.url.replace("//", "//me:p%40ss@")}
    assert kubedelta.diff_cluster(config_map(), kubeconfig=write(tmp_path, [kubeconfig("a", cluster=cluster)])).ok
    assert "http://staging.invalid/version" in [path for path, _ in server.requests]
    assert set(sent(server, "Proxy-Authorization")) == {"Basic bWU6cEBzcw=="}


@pytest.mark.parametrize(("scheme", "message"), [("socks5", "PySocks"), ("ftp", "must start with http://")])
def test_a_proxy_url_that_cannot_be_used_is_refused(server, tmp_path, monkeypatch, scheme, message):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    cluster = {"server": server.url, "proxy-url": server.url.replace("http", scheme)}
    with pytest.raises(kubedelta.Error, match=message):
        kubedelta.diff_cluster(config_map(), kubeconfig=write(tmp_path, [kubeconfig("a", cluster=cluster)]))
    assert server.requests == []

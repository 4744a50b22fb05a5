"""diff_cluster against a server of the test's own, which throttles or fails as each test tells it to."""

import http.server
import json
import threading
import types

import kubedelta
import kubernetes
import pytest
from kubedelta import _cluster
from samples import applied, config_map, diagnostics

LIVE = applied(config_map(mode="old"))
DESIRED = config_map(mode="new")
PATH = "/api/v1/namespaces/shop/configmaps/settings"
HANG_UP = None


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.split("?")[0] != PATH:
            return self.send(404, {})
        self.server.asked.append(self.command)
        failures = self.server.failures[self.command]
        if not failures:
            return self.send(200, LIVE if self.command == "GET" else applied(DESIRED))
        if (failure := failures.pop(0)) is HANG_UP:
            return None
        code, retry_after = failure
        status = {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "message": "try later"}
        return self.send(code, status, retry_after)

    do_GET = do_PATCH = answer

    def send(self, code, body, retry_after=None):
        self.send_response(code)
        if retry_after is not None:
            self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def server():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.failures = [], {"GET": [], "PATCH": []}
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        yield server
        server.shutdown()


@pytest.fixture
def waits(monkeypatch):
    """The package's clock moves only when it sleeps, and this has the length of each sleep."""
    waits = []
    monkeypatch.setattr(_cluster, "time", types.SimpleNamespace(sleep=waits.append, monotonic=lambda: sum(waits)))
    return waits


def diff(server, **keywords):
    configuration = kubernetes.client.Configuration(host=f"http://127.0.0.1:{server.server_port}")
    configuration.proxy = None
    with kubernetes.client.ApiClient(configuration) as client:
        return kubedelta.diff_cluster(DESIRED, client=client, server_dry_run=True, **keywords)


def test_reads_and_dry_runs_are_tried_again_when_the_server_says(server, waits):
    server.failures = {"GET": [(429, "2"), (503, "3"), HANG_UP], "PATCH": [(429, "4"), (429, None)]}
    report = diff(server)
    assert (report.ok, report.resources[0].status, report.resources[0].method) == (True, "modified", "dry-run")
    assert waits == [2, 3, 0, 4, 1]


def test_another_failure_is_not_tried_again(server, waits):
    server.failures["GET"] = [(500, None)]
    assert diff(server).resources[0].status == "error"
    assert (server.asked, waits) == (["GET"], [])


@pytest.mark.parametrize(("retry_after", "expected"), [("8", [8, 8]), ("3600", []), ("0", [0] * 10)])
def test_retries_end_within_the_timeout_and_the_read_is_an_error(server, waits, retry_after, expected):
    server.failures["GET"] = [(429, retry_after)] * 100
    report = diff(server, timeout=20)
    assert (report.resources[0].status, waits, len(server.asked)) == ("error", expected, len(expected) + 1)


def test_a_dry_run_that_stays_throttled_is_not_a_refusal(server, waits):
    server.failures["PATCH"] = [(429, "3600")]
    report = diff(server)
    assert (report.resources[0].status, report.resources[0].method) == ("modified", "offline")
    (said,) = (each for each in diagnostics(report.to_dict()) if "try later" in each["message"])
    assert (said["code"], said["severity"]) != ("dry-run-rejected", "error")

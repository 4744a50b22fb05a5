"""Sends the core's requests with the official client's connection and credentials, but none of its models."""

import contextlib
import functools
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _native
from ._errors import Error
from ._requests import Request

try:
    import kubernetes
    import urllib3
    from urllib3._collections import HTTPHeaderDict  # urllib3 1 has it under no other name.
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        "diff_cluster needs the official client: `pip install kubernetes`, or install with the extra [cluster]",
        name="kubernetes",
    ) from None

from . import _kubeconfig
from ._login import Login

_PARALLEL_REQUESTS = 8
#: urllib3 refuses a timeout of 0, which is what is left after a sleep that ran late.
_LEAST_TIMEOUT = 0.001
_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


@dataclass
class Cluster:
    client: Any
    context: _kubeconfig.Context
    timeout: float
    login: Login | None = None

    def drive(self, diff: _native.ClusterDiff) -> None:
        """Sends every round of requests that the diff asks for."""
        workers = min(_PARALLEL_REQUESTS, self.client.configuration.connection_pool_maxsize or 1)
        with ThreadPoolExecutor(workers) as pool:
            while requests := diff.next_round():
                send = functools.partial(self._send_until_done, diff, self.headers())
                list(pool.map(send, range(len(requests)), map(Request, requests)))

    def _send_until_done(
        self, diff: _native.ClusterDiff, headers: HTTPHeaderDict, position: int, request: Request
    ) -> None:
        started = time.monotonic()
        while True:
            seconds_left = max(started + self.timeout - time.monotonic(), _LEAST_TIMEOUT)
            attempt = self.send(request, headers, seconds_left)
            delay = diff.receive(position, attempt, time.monotonic() - started)
            if delay is None:
                return
            time.sleep(delay)

    def headers(self) -> HTTPHeaderDict:
        headers = HTTPHeaderDict(self.client.default_headers)
        headers["Accept"] = "application/json"
        if self.login:
            self.login.renew_if_expired()
        for setting in self.client.configuration.auth_settings().values():  # This refreshes an expired token.
            if setting["in"] == "header" and setting["value"]:
                headers[setting["key"]] = setting["value"]
        for name, value in self.context.impersonation_headers():
            headers.add(name, value)
        return headers

    def send(self, request: Request, headers: HTTPHeaderDict, timeout: float) -> dict[str, Any]:
        """Sends the request once, and returns the core's `Attempt`."""
        if request.content_type:
            headers = headers.copy()
            headers["Content-Type"] = request.content_type
        try:
            response = self.client.rest_client.pool_manager.urlopen(
                request.method,
                self.client.configuration.host.rstrip("/") + request.url,
                body=None if request.body is None else request.body.encode(),
                headers=headers,
                timeout=urllib3.Timeout(total=timeout),
                # urllib3's own retries start the timeout anew each time, and pass over a dry run's PATCH.
                retries=False,
                redirect=False,
            )
        except urllib3.exceptions.HTTPError as error:
            is_lost = isinstance(error, urllib3.exceptions.ProtocolError)
            return {"status": 0, "body": str(error), "connectionLost": is_lost}
        return {
            "status": response.status,
            "body": response.data.decode(errors="replace"),
            "warnings": response.headers.getlist("Warning"),
            "retryAfter": response.headers.get("Retry-After"),
        }


@contextlib.contextmanager
def connect(
    client: Any, kubeconfig: str | os.PathLike[str] | None, context: str | None, timeout: float
) -> Iterator[Cluster]:
    if not timeout > 0:
        raise Error("bad option: `timeout` must be more than 0")
    if client is None:
        with _from_kubeconfig(kubeconfig, context, timeout) as cluster:
            yield cluster
    elif kubeconfig is None and context is None:
        yield Cluster(_api_client(client), _kubeconfig.Context(), timeout)
    else:
        raise Error("bad option: give either `client`, or `kubeconfig` and `context`")


def _api_client(client: object) -> object:
    """The `ApiClient` itself, or the one inside an API such as `CoreV1Api` or inside a `DynamicClient`."""
    attributes = getattr(client, "__dict__", {})
    for candidate in (client, attributes.get("api_client"), attributes.get("client")):
        if isinstance(candidate, kubernetes.client.ApiClient):
            return candidate
    raise Error(f"bad option: `client` must be a kubernetes.client.ApiClient, not a {type(client).__name__}")


@contextlib.contextmanager
def _from_kubeconfig(
    kubeconfig: str | os.PathLike[str] | None, context: str | None, timeout: float
) -> Iterator[Cluster]:
    """The cluster that kubectl would choose. With no kubeconfig, in a pod, that is the pod's own cluster."""
    config: Any = kubernetes.config
    paths = os.fspath(kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config")
    configuration = kubernetes.client.Configuration()
    try:
        merged = _kubeconfig.load(paths)
        if not (kubeconfig or context or merged.current_context) and _POD_NAMESPACE.exists():
            config.load_incluster_config(configuration)
            chosen = _kubeconfig.Context(_POD_NAMESPACE.read_text().strip())
            login = None
        else:
            chosen = merged.context(context)
            login = Login(chosen, configuration)
        with kubernetes.client.ApiClient(configuration) as client:
            yield Cluster(client, chosen, timeout, login)
    except (_kubeconfig.KubeconfigError, config.ConfigException) as error:
        raise Error(f"cannot use the kubeconfig {paths}: {error}") from error

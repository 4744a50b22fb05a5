"""Sends the core's requests with the official client's connection and credentials, but none of its models."""

import contextlib
import http
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._errors import Error
from ._requests import Reply, Request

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
_MAX_RETRIES = 10  # As many as client-go makes.
_DEFAULT_RETRY_SECONDS = 1
_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


@dataclass
class Cluster:
    client: Any
    context: _kubeconfig.Context
    timeout: float
    login: Login | None = None

    def answer(self, requests: list[Request]) -> list[Reply]:
        """The replies in the order of their requests."""
        headers = self._headers()
        workers = min(_PARALLEL_REQUESTS, self.client.configuration.connection_pool_maxsize or 1)
        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(lambda request: self._send_with_retries(request, headers), requests))

    def _headers(self) -> HTTPHeaderDict:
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

    def _send_with_retries(self, request: Request, headers: HTTPHeaderDict) -> Reply:
        """No request changes the cluster, so any of them can be sent again. The last answer stands."""
        deadline = time.monotonic() + self.timeout
        reply, delay = self._send_once(request, headers, self.timeout)
        for _ in range(_MAX_RETRIES):
            if delay is None:
                break
            seconds_left = deadline - time.monotonic() - delay
            if seconds_left <= 0:
                break
            time.sleep(delay)
            reply, delay = self._send_once(request, headers, seconds_left)
        return reply

    def _send_once(self, request: Request, headers: HTTPHeaderDict, timeout: float) -> tuple[Reply, float | None]:
        """The reply and, if another try may do better, the seconds to wait before it."""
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
        except urllib3.exceptions.ProtocolError as error:
            # The server or a load balancer has closed a connection that was kept alive.
            return request.reply(0, str(error)), 0
        except urllib3.exceptions.HTTPError as error:
            return request.reply(0, str(error)), None
        reply = request.reply(response.status, response.data, response.headers.getlist("Warning"))
        return reply, _retry_delay(response.status, response.headers.get("Retry-After", ""))


def _retry_delay(status: int, retry_after: str) -> float | None:
    """The seconds to wait, if the server asks to be tried again. This follows client-go's `checkWait`."""
    throttled = status == http.HTTPStatus.TOO_MANY_REQUESTS
    if not throttled and status < http.HTTPStatus.INTERNAL_SERVER_ERROR:
        return None
    if retry_after.isdecimal():
        return float(retry_after)
    return _DEFAULT_RETRY_SECONDS if throttled else None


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

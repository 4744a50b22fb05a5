"""Sends the core's requests with the official client's connection and credentials, but none of its models."""

import contextlib
import os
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
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        "diff_cluster needs the official client: `pip install kubernetes`, or install with the extra [cluster]",
        name="kubernetes",
    ) from None

_PARALLEL_REQUESTS = 8
_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


@dataclass
class Cluster:
    client: Any
    namespace: str | None
    timeout: float

    def answer(self, requests: list[Request]) -> list[Reply]:
        headers = {**self.client.default_headers, "Accept": "application/json"}
        for setting in self.client.configuration.auth_settings().values():  # This refreshes an expired token.
            if setting["in"] == "header" and setting["value"]:
                headers[setting["key"]] = setting["value"]
        workers = min(_PARALLEL_REQUESTS, self.client.configuration.connection_pool_maxsize or 1)
        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(lambda request: self._send(request, headers), requests))

    def _send(self, request: Request, headers: dict[str, str]) -> Reply:
        try:
            response = self.client.rest_client.pool_manager.request(
                request.method,
                self.client.configuration.host.rstrip("/") + request.url,
                body=request.body and request.body.encode(),
                headers={**headers, "Content-Type": request.content_type} if request.content_type else headers,
                timeout=self.timeout,
                redirect=False,
            )
        except urllib3.exceptions.HTTPError as error:
            return request.reply(0, str(error))
        return request.reply(response.status, response.data, response.headers.getlist("Warning"))


@contextlib.contextmanager
def connect(
    client: Any, kubeconfig: str | os.PathLike[str] | None, context: str | None, timeout: float
) -> Iterator[Cluster]:
    if client is None:
        configuration, namespace = _load_configuration(kubeconfig, context)
        with kubernetes.client.ApiClient(configuration) as own:
            yield Cluster(own, namespace, timeout)
    elif kubeconfig is None and context is None:
        yield Cluster(_api_client(client), None, timeout)
    else:
        raise Error("bad option: give either `client`, or `kubeconfig` and `context`")


def _api_client(client: object) -> object:
    held = getattr(client, "__dict__", {})
    for candidate in (client, held.get("api_client"), held.get("client")):
        if isinstance(candidate, kubernetes.client.ApiClient):
            return candidate
    raise Error(f"bad option: `client` must be a kubernetes.client.ApiClient, not a {type(client).__name__}")


def _load_configuration(kubeconfig: str | os.PathLike[str] | None, context: str | None) -> tuple[Any, str | None]:
    """The connection and the default namespace, found as kubectl finds them."""
    config: Any = kubernetes.config
    configuration = kubernetes.client.Configuration()
    chosen = os.fspath(kubeconfig or os.environ.get("KUBECONFIG", ""))
    default = Path("~/.kube/config").expanduser()
    try:
        if not (chosen or context or default.exists()) and _POD_NAMESPACE.exists():
            config.load_incluster_config(configuration)
            return configuration, _POD_NAMESPACE.read_text().strip()
        merged = config.kube_config.KubeConfigMerger(chosen or str(default))
        if merged.config is None:
            raise config.ConfigException("there is no such file")
        loader = config.kube_config.KubeConfigLoader(
            merged.config, active_context=context, config_base_path=None, config_persister=merged.save_changes
        )
        loader.load_and_set(configuration)
    except config.ConfigException as error:
        raise Error(f"cannot use the kubeconfig {chosen or default}: {error}") from error
    return configuration, loader.current_context["context"].get("namespace")

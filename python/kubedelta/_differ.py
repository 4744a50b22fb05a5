"""The package's entry points."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from . import _native, _options
from ._errors import Error
from ._inputs import Input, to_json
from ._options import Options
from ._report import Report
from ._requests import Reply, Request
from ._session import Session

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Differ:
    """Options, compiled once. It can be shared between threads, and it pickles with the files that it read."""

    __slots__ = ("_native", "_options")

    def __init__(self, **options: Unpack[Options]) -> None:
        self._options = _options.encode(options)
        self._native = _native.Differ(self._options)

    def diff(
        self,
        desired: Input,
        live: Input | None = None,
        dry_run: Input | None = None,
        *,
        previous: Input | None = None,
        cluster_state: Input | None = None,
    ) -> Report:
        """What applying `desired` will change. Bad input is an error diagnostic in the report, not an exception.

        `previous` is what was deployed last: manifests, or Helm's release Secrets. Where `live` is `None`, rather than
        empty, the cluster is taken to hold what deploying `previous` would store.

        `cluster_state` is objects that bear on the deploy and are no part of it, such as policies, quotas and CRDs. A
        typed list among them, such as a `SecretList`, also proves that there is no other object of its kind.
        """
        return Report(self._native.diff(desired, live, dry_run, previous, cluster_state))

    def session(self, *, default_namespace: str | None = None) -> Session:
        """A session with these options, for diffs that follow one another. It holds nothing yet."""
        return Session(_native.Session(self._native, default_namespace))

    def normalize(self, objects: Input) -> list[dict[str, Any]]:
        """The objects as the server would store them, less status and bookkeeping."""
        return self._native.normalize(objects)

    def requests(
        self,
        desired: Input,
        replies: Iterable[Reply] = (),
        *,
        previous: Input | None = None,
        cluster_state: Input | None = None,
        default_namespace: str | None = None,
        dry_run: bool = False,
    ) -> list[Request]:
        """The next round of requests, given all replies so far. When there are none, call `diff_replies`.

        `default_namespace` is the host's own, such as a kubeconfig context's. It serves where neither the options nor
        `config` set one.
        """
        answers = [reply._data for reply in replies]
        requests = self._native.requests(desired, previous, cluster_state, default_namespace, answers, dry_run)
        return [Request(each) for each in requests]

    def diff_replies(
        self,
        desired: Input,
        replies: Iterable[Reply],
        *,
        previous: Input | None = None,
        cluster_state: Input | None = None,
        default_namespace: str | None = None,
    ) -> Report:
        """What applying `desired` will change in the cluster that gave these replies."""
        answers = [reply._data for reply in replies]
        return Report(self._native.diff_replies(desired, previous, cluster_state, default_namespace, answers))

    def diff_cluster(
        self,
        desired: Input,
        *,
        previous: Input | None = None,
        cluster_state: Input | None = None,
        client: Any = None,
        kubeconfig: str | os.PathLike[str] | None = None,
        context: str | None = None,
        server_dry_run: bool = False,
        timeout: float = 30,
    ) -> Report:
        """Reads the cluster through the official `kubernetes` client, and never writes to it.

        `client` is an `ApiClient`, a `DynamicClient` or an API such as `CoreV1Api`. Without one, `kubeconfig` and
        `context` choose the cluster and the default namespace as they do for kubectl. `timeout` is in seconds, for
        each request together with its retries.
        """
        from ._cluster import connect  # It needs the official client, which is optional.

        with connect(client, kubeconfig, context, timeout) as cluster:
            namespace = cluster.context.namespace
            diff = _native.ClusterDiff(
                self._native, desired, previous, cluster_state, namespace, server_dry_run, timeout
            )
            cluster.drive(diff)
        return Report(diff.report())

    def __getstate__(self) -> str:
        return self._options

    def __setstate__(self, options: str) -> None:
        self._options = options
        self._native = _native.Differ(options)

    def __repr__(self) -> str:
        given = json.loads(self._options)
        shown = []
        for name in Options.__annotations__:
            value = given.get(_options.camel_case(name))
            if isinstance(value, list):
                shown.append(f"{name}=<{len(value)} given>")
            elif value is not None:
                shown.append(f"{name}={value!r}")
        return f"Differ({', '.join(shown)})"


_DEFAULT = Differ()


def diff(
    desired: Input,
    live: Input | None = None,
    dry_run: Input | None = None,
    *,
    previous: Input | None = None,
    cluster_state: Input | None = None,
    **options: Unpack[Options],
) -> Report:
    """`Differ(**options).diff(desired, live, dry_run, previous=previous, cluster_state=cluster_state)`."""
    differ = Differ(**options) if options else _DEFAULT
    return differ.diff(desired, live, dry_run, previous=previous, cluster_state=cluster_state)


def diff_cluster(
    desired: Input,
    *,
    previous: Input | None = None,
    cluster_state: Input | None = None,
    client: Any = None,
    kubeconfig: str | os.PathLike[str] | None = None,
    context: str | None = None,
    server_dry_run: bool = False,
    timeout: float = 30,
    **options: Unpack[Options],
) -> Report:
    """`Differ(**options).diff_cluster(desired, ...)`. Needs the extra `kubedelta[cluster]`."""
    return Differ(**options).diff_cluster(
        desired,
        previous=previous,
        cluster_state=cluster_state,
        client=client,
        kubeconfig=kubeconfig,
        context=context,
        server_dry_run=server_dry_run,
        timeout=timeout,
    )


def normalize(objects: Input, /, **options: Unpack[Options]) -> list[dict[str, Any]]:
    """`Differ(**options).normalize(objects)`."""
    return Differ(**options).normalize(objects)


def load(text: Input) -> list[dict[str, Any]]:
    """The objects in YAML or JSON text, or in any other input, as kubectl reads them. Raises `Error` on bad input."""
    return _native.load(text)


def to_yaml(value: object) -> str:
    """YAML that kubectl reads back as the same value. `None` raises `Error`, since kubectl would apply nothing."""
    if value is None:
        advice = "`to_apply` is None where it would hold a masked value, so use `report.manifests_to_apply()`"
        raise Error(f"to_yaml was given None; {advice}")
    return _native.to_yaml(to_json(value, "cannot write YAML"))

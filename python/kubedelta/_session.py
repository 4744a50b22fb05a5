"""Diffs that follow one another, each of which redoes only what has changed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, TypeAlias

from . import _native
from ._inputs import Input
from ._options import camel_case
from ._report import Report
from ._requests import Reply, Request

if TYPE_CHECKING:
    from typing_extensions import Self

Slot: TypeAlias = Literal["desired", "live", "previous", "dry_run", "schemas", "cluster_state"]


class Session:
    """Holds the inputs of a diff between calls. Get one from `Differ.session`.

    Each diff reads and compares again only the documents that changed, and gives the report that a fresh diff would.
    Threads may share a session, and take turns. Its memory is freed with it, or by `close` or a `with` block.
    """

    __slots__ = ("_native",)

    def __init__(self, native: _native.Session) -> None:
        self._native = native

    def set(self, slot: Slot, content: Input, name: str = "") -> None:
        """Adds a part to an input, or replaces the part of that name. A file is read now, and not at each diff.

        An input is its parts in the order in which they were first set, and is absent while it has none. `schemas` add
        to those of the options, and one that cannot be used raises `Error`.
        """
        self._native.set(camel_case(slot), name, content)

    def delete(self, slot: Slot, name: str = "") -> bool:
        """Removes a part, and says whether it was there."""
        return self._native.delete(camel_case(slot), name)

    def set_replies(self, replies: Iterable[Reply] | None) -> None:
        """The replies to every round of `requests` so far. They take the place of live objects until `None` is set."""
        self._native.set_replies(None if replies is None else [reply._data for reply in replies])

    def requests(self, *, dry_run: bool = False) -> list[Request]:
        """As `Differ.requests`, for what the session holds."""
        return [Request(each) for each in self._native.requests(dry_run)]

    def diff(self) -> Report:
        """What the deploy will change, as the inputs stand now."""
        return Report(self._native.diff())

    def close(self) -> None:
        """Frees all that the session holds. Its reports stay as they are."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

"""What to ask a cluster, and what it answered."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from ._record import Field, Record


class Reply(NamedTuple):
    """The server's raw answer to a `Request`. Status 0 means that none came, and `body` then says why."""

    method: str
    path: str
    status: int
    body: str
    warnings: tuple[str, ...] = ()

    def __repr__(self) -> str:
        # The body may be a Secret.
        return f"<Reply {self.status} to {self.method} {self.path}>"


class Request(Record):
    """One HTTP request to the API server. `url` is `path` with the encoded `query`. None of them writes."""

    __slots__ = ()
    purpose = Field[Literal["discovery", "schema", "live", "dry-run"]]()
    for_ = Field[dict[str, Any] | None]()
    method = Field[str]()
    path = Field[str]()
    query = Field[dict[str, str]]()
    url = Field[str]()
    content_type = Field[str | None]()
    body = Field[str | None]()

    def reply(self, status: int, body: str | bytes, warnings: str | Iterable[str] | None = None) -> Reply:
        """The answer to this request. `warnings` are the values of its Warning headers."""
        text = body if isinstance(body, str) else body.decode(errors="replace")
        headers = (warnings,) if isinstance(warnings, str) else tuple(warnings or ())
        return Reply(self.method, self.path, int(status), text, headers)

    def __repr__(self) -> str:
        return f"<Request {self.purpose}: {self.method} {self.url}>"

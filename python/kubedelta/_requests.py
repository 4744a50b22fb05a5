"""What to ask a cluster, and what it answered."""

from collections.abc import Iterable
from typing import Any

from ._record import Field, Record
from ._words import Purpose


class Reply(Record):
    """The server's raw answer, made by `Request.reply`. Status 0 means that none came, and `body` then says why."""

    __slots__ = ()
    method = Field[str]()
    path = Field[str]()
    url = Field[str | None]()
    for_ = Field[dict[str, Any] | None]()
    status = Field[int]()
    body = Field[str]()
    warnings = Field[list[str]]()

    def _describe(self) -> str:
        # The body may be a Secret.
        return f"<Reply {self.status} to {self.method} {self.path}>"


class Request(Record):
    """One HTTP request to the API server. `url` is `path` with the encoded `query`. None of them writes."""

    __slots__ = ()
    purpose = Field[Purpose]()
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
        headers = [warnings] if isinstance(warnings, str) else list(warnings or ())
        asked = {"method": self.method, "path": self.path, "url": self.url, "for": self.for_}
        return Reply({**asked, "status": int(status), "body": text, "warnings": headers})

    def _describe(self) -> str:
        return f"<Request {self.purpose}: {self.method} {self.url}>"

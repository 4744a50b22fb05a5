"""The result of a diff."""

import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import _native, _options
from ._inputs import to_json
from ._record import Field, Record, list_of
from ._words import Apply, Cause, Code, Deployer, EffectCode, Format, Method, Op, Severity, SourceField, Status, Topic


class Position(Record):
    """Lines and columns count from 1, columns in UTF-16 code units."""

    __slots__ = ()
    line = Field[int]()
    column = Field[int]()


class Range(Record):
    """A stretch of the user's own text. `end` is just past its last character.

    In Helm's output, `template` is the one that the comment `# Source:` names.
    """

    __slots__ = ()
    source = Field[str | None]()
    template = Field[str | None]()
    start = Field[Position](Position)
    end = Field[Position](Position)


class Diagnostic(Record):
    """Something to know about the input or the apply.

    `help` says what to do. `options` are the options and inputs that it names, in camelCase, and `suggestion` is what
    a likely typo stands for. For a refusal that is foreseen, `field` is spelt as in the server's own cause.
    """

    __slots__ = ()
    code = Field[Code]()
    severity = Field[Severity]()
    message = Field[str]()
    help = Field[str | None]()
    options = list_of(str)
    suggestion = Field[str | None]()
    pointer = Field[str | None]()
    field = Field[str | None]()
    policy = Field[str | None]()
    range = Field[Range | None](Range)

    def _describe(self) -> str:
        return f"<Diagnostic {self.severity} {self.code}: {self.message!r}>"


class Conflict(Record):
    """A field that an unforced server-side apply would be refused for."""

    __slots__ = ()
    manager = Field[str]()
    path = Field[str]()


class Effect(Record):
    """A consequence of the deploy for one resource. `path` is the field that it comes from."""

    __slots__ = ()
    code = Field[EffectCode]()
    message = Field[str]()
    path = Field[str | None]()
    range = Field[Range | None](Range)

    def _describe(self) -> str:
        return f"<Effect {self.code}: {self.message!r}>"


class InnerChange(Record):
    """One difference inside a string that holds JSON or YAML."""

    __slots__ = ()
    op = Field[Op]()
    path = Field[str]()
    before = Field[Any]()
    after = Field[Any]()


class Change(Record):
    """One difference between the live object and the prediction. Only an ignored change has a `reason`.

    `readable_path` is the path as renderings show it, where that differs. To compare paths, use `is_under`.
    """

    __slots__ = ()
    op = Field[Op]()
    path = Field[str]()
    readable_path = Field[str | None]()
    pointer = Field[str]()
    from_ = Field[str | None]()
    before = Field[Any]()
    after = Field[Any]()
    inner = list_of(InnerChange)
    cause = Field[Cause]()
    owners = Field[list[str]]()
    range = Field[Range | None](Range)
    reason = Field[str | None]()

    def is_under(self, path: str) -> bool:
        """Whether it is at or under a path as a report or any rendering gives it, or a JSON pointer.

        `*` stands for any key or item. A path that cannot be read raises `Error`.
        """
        return _native.is_under(self._data, path)

    def explain(self) -> str:
        """The cause in words, such as "drift: kubectl-edit changed this"."""
        return _native.explain(self._data)

    def _describe(self) -> str:
        values = " -> ".join(reprlib.repr(self._data[side]) for side in ("before", "after") if side in self._data)
        shown = f"{self.path}: {values}" if values else self.path
        return f"<Change {self.op} {shown} ({self.cause})>"


class Unchecked(Record):
    """A question that the diff could not answer. `help` says which input would answer it.

    A gate on any of `codes` closes, unless the option `allow_unchecked` has made the topic `allowed`.
    """

    __slots__ = ()
    topic = Field[Topic]()
    message = Field[str]()
    help = Field[str]()
    options = list_of(str)
    codes = Field[list[EffectCode | Code]]()
    allowed = Field[bool]()


class Match(Record):
    """An effect or a diagnostic whose code was asked for. `resource` reads as "Deployment shop/web".

    `unchecked` is set where nothing was found, but the code may be missing because that topic was not checked.
    """

    __slots__ = ()
    code = Field[EffectCode | Code]()
    message = Field[str]()
    resource = Field[str | None]()
    unchecked = Field[Topic | None]()


class Sides(NamedTuple):
    """YAML for a side-by-side view. A side with no object is empty."""

    before: str
    after: str


class SourceChange(Record):
    """A change of the chart, version or revision that is deployed. `of` is the chart or repository."""

    __slots__ = ()
    field = Field[SourceField]()
    of = Field[str | None]()
    before = Field[str | None]()
    after = Field[str | None]()


class SourceUser(Record):
    """A Kustomization or HelmRelease that reads a changed object."""

    __slots__ = ()
    kind = Field[str]()
    namespace = Field[str]()
    name = Field[str]()


class Resource(Record):
    """The verdict on one object. `live`, `predicted` and `to_apply` need the option `objects`.

    `refused` says that the server or the deployer will refuse the object. `to_apply` is `None` where it would hold a
    masked value; `Report.manifests_to_apply` gives them all.

    A created ConfigMap or Secret whose hashed name replaces a pruned one's has `renamed_from` and `rename_changes`.
    """

    __slots__ = ()
    api_version = Field[str]()
    kind = Field[str]()
    namespace = Field[str | None]()
    name = Field[str]()
    status = Field[Status]()
    refused = Field[bool]()
    method = Field[Method]()
    apply = Field[Apply]()
    field_manager = Field[str | None]()
    deployer = Field[Deployer | None]()
    effects = list_of(Effect)
    changes = list_of(Change)
    renamed_from = Field[str | None]()
    rename_changes = list_of(Change)
    source_changes = list_of(SourceChange)
    used_by = list_of(SourceUser)
    ignored = list_of(Change)
    unmanaged = list_of(Change)
    conflicts = list_of(Conflict)
    diagnostics = list_of(Diagnostic)
    range = Field[Range | None](Range)
    live = Field[dict[str, Any] | None]()
    predicted = Field[dict[str, Any] | None]()
    to_apply = Field[dict[str, Any] | None]()

    def __init__(self, data: dict[str, Any]) -> None:
        # A resource that an earlier release pickled lacks the field.
        self._data = data if "refused" in data else _native.upgrade_resource(data)

    def explain_changes(self) -> list[str]:
        """The cause of each of `changes` in words. Unlike `Change.explain`, it also says what is in doubt."""
        return _native.explain_changes(self._data)

    def sides(self) -> Sides:
        """The object before and after the apply. Raises `Error` without the option `objects`."""
        return Sides(*_native.sides(self._data))

    def _describe(self) -> str:
        name = f"{self.namespace}/{self.name}" if self.namespace else self.name
        lists = ("changes", "ignored", "unmanaged", "conflicts", "diagnostics")
        counts = "".join(f", {key}={len(self._data[key])}" for key in lists if self._data[key])
        return f"<Resource {self.kind} {name}: {self.status}{counts}>"


class _Records(NamedTuple):
    resources: list[Resource]
    diagnostics: list[Diagnostic]


class Report:
    """What applying a set of manifests will change. `str()` of it is the text rendering."""

    __slots__ = ("_native", "_records")

    def __init__(self, native: _native.Report) -> None:
        self._native = native
        self._records: _Records | None = None

    @classmethod
    def from_json(cls, text: str | bytes) -> "Report":
        """Opens a report saved by `to_json`, the command or another language."""
        return cls(_native.Report(text if isinstance(text, str) else _native.decode(text)))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Report":
        """The reverse of `to_dict`."""
        return cls.from_json(to_json(data, "cannot use the report"))

    @property
    def format_version(self) -> int:
        return self._native.format_version

    @property
    def ok(self) -> bool:
        """No diagnostic anywhere is an error."""
        return self._native.ok

    @property
    def changed(self) -> bool:
        """The report is not `ok`, or some resource is other than unchanged."""
        return self._native.changed

    @property
    def kubernetes_version(self) -> str | None:
        """The release of Kubernetes that the predictions are for, such as "1.34"."""
        return self._native.kubernetes_version

    @property
    def secrets_revealed(self) -> bool:
        """It was made with `reveal_secrets`, so nothing in it is masked."""
        return self._native.secrets_revealed

    @property
    def left_out(self) -> list[str]:
        """The manifests that have no resource, such as an excluded one: "Job shop/migrate". Needs `objects`."""
        return self._native.left_out

    @property
    def resources(self) -> list[Resource]:
        return self._converted().resources

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """Findings that belong to no single resource."""
        return self._converted().diagnostics

    @property
    def unchecked(self) -> list[Unchecked]:
        """What the diff could not check. Whatever is not listed here was checked."""
        return [Unchecked(each) for each in self._native.unchecked]

    def _converted(self) -> _Records:
        """The report stays in Rust until its lists are first read."""
        if self._records is None:
            data = self._native.to_dict()
            self._records = _Records(
                resources=[Resource(each) for each in data["resources"]],
                diagnostics=[Diagnostic(each) for each in data["diagnostics"]],
            )
        return self._records

    def to_dict(self) -> dict[str, Any]:
        """Plain data, the same as the JSON of every language."""
        return self._native.to_dict()

    def to_json(self) -> str:
        return self._native.to_json()

    def summary(self) -> str:
        """The verdict and its counts on one line."""
        return self._native.summary()

    def matching(self, code: EffectCode | Code, *more: EffectCode | Code) -> list[Match]:
        """The effects and diagnostics that have any of these codes. An unknown code raises `Error`.

        If there are none, it returns each unchecked topic that could hide one, so a gate closes then too. A gate
        should also ask for `ok`, since a refused resource has no effects.
        """
        return [Match(each) for each in self._native.matching([code, *more])]

    def manifests_to_apply(self, changed_only: bool = False) -> list[dict[str, Any]]:
        """Each resource's `to_apply`, Secrets and other credentials included, in the order of the manifests.

        It raises `Error` unless it can give them all. The report must be `ok` and be made with the option `objects`,
        and a saved or pickled report lacks the manifests that hold a masked value.
        """
        return self._native.manifests_to_apply(changed_only)

    def render(
        self,
        format: Format = "text",
        *,
        color: bool | None = None,
        context: int | None = None,
        max_length: int | None = None,
        verbose: bool | None = None,
    ) -> str:
        """The report for people. "summary" is the plan alone, and "unified" needs the option `objects`.

        `color` adds ANSI codes, `context` is the number of unchanged lines around a change in a line diff,
        `max_length` cuts Markdown to at most so many bytes, and `verbose` shows what is otherwise folded into a count.
        """
        options = {
            "color": color,
            "context": context,
            "max_length": max_length,
            "verbose": verbose,
            "spelling": "snake_case",
        }
        return self._native.render(format, _options.encode(options, known=options))

    def _repr_html_(self) -> str:
        return self.render("html")

    def __str__(self) -> str:
        return self.render().rstrip("\n")

    def __repr__(self) -> str:
        return f"<Report: {self.summary()}>"

    def __eq__(self, other: object) -> bool:
        return self._native == other._native if isinstance(other, Report) else NotImplemented

    def __reduce__(self) -> tuple[object, ...]:
        return Report.from_json, (self.to_json(),)

"""Keyword options, and their way to the core's spelling."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypedDict

from . import _native
from ._errors import Error, UnknownOptionError
from ._inputs import Input, Part, parts, to_json
from ._words import ApplyMode, DeployerMode, Topic


class Options(TypedDict, total=False):
    """The keywords of `Differ`, `diff`, `diff_cluster` and `normalize`. `None` means the default."""

    deployer: DeployerMode | None
    release: str | None
    selector: str | None
    applyset: str | None
    apply: ApplyMode | None
    field_manager: str | None
    migrate_client_side: bool | None
    force_conflicts: bool | None
    kubernetes_version: str | None
    namespace: str | None
    schemas: Input | None
    feature_gates: Mapping[str, bool] | None
    known_type_fields: Sequence[Mapping[str, str]] | None
    ignore_differences: Sequence[Mapping[str, Any]] | None
    exclude: Sequence[Mapping[str, Any]] | None
    ignore_aggregated_roles: bool | None
    include_mutation_webhook: bool | None
    argocd_annotations: bool | None
    prune: bool | None
    hand_tools: Sequence[str] | None
    count_unmanaged: bool | None
    objects: bool | None
    mask: Sequence[Mapping[str, Any]] | None
    reveal_secrets: bool | None
    config: Input | None
    allow_unchecked: Sequence[Topic] | None
    allow_empty: bool | None


_DOCUMENT_OPTIONS = ("schemas", "config")


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.title, rest))


def encode(options: Mapping[str, object], known: Collection[str] = Options.__optional_keys__) -> str:
    """The options as the core's JSON, with every file read, so that the text stands alone in a pickle."""
    members = []
    for name, value in options.items():
        if name not in known:
            raise _unknown(name, known)
        if value is None:
            continue
        try:
            if name in _DOCUMENT_OPTIONS:
                value = [_document(name, part) for part in parts(value)]
            # Each value is written by itself, so that an error can name its option.
            written = to_json(value, f"bad option: {name}")
        except Error as error:
            error.options = [name]
            raise
        members.append(f'"{camel_case(name)}":{written}')
    return "{" + ",".join(members) + "}"


def _unknown(name: str, known: Collection[str]) -> UnknownOptionError:
    meant = _native.nearest(name, list(known))
    advice = f"did you mean `{meant}`?" if meant else f"the options are {', '.join(sorted(known))}"
    return UnknownOptionError(f"bad option: unknown keyword `{name}`; {advice}")


def _document(option: str, part: Part) -> object:
    """One entry of `schemas` or `config`, as the core takes it in JSON."""
    where = f"bad option: {option}: {part.source}" if part.source else f"bad option: {option}"
    if part.problem:
        raise Error(f"{where}: {part.problem}")
    if not isinstance(part.content, str | bytes):
        return part.content
    try:
        text = part.content if isinstance(part.content, str) else _native.decode(part.content)
    except Error as error:
        raise Error(f"{where}: {error}") from None
    return text if part.source is None else {"source": part.source, "text": text}

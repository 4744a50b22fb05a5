"""Takes what users pass apart into texts and objects. Reading them is the core's work."""

import datetime
import enum
import io
import json
import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeGuard

from . import _native
from ._errors import Error


class _Model(Protocol):
    def to_dict(self) -> object: ...


Input: TypeAlias = str | bytes | os.PathLike[str] | Mapping[str, Any] | _Model | Iterable[Any]
"""YAML or JSON text, a file or folder, an object as a dict or a client's model, or any number of these."""

_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
_MAX_NESTING = 32
_CHUNK = 1 << 20
_TOO_LONG = f"longer than the limit of {_native.MAX_TEXT_BYTES} bytes"
_SNAKE_CASE = (
    "its keys are snake_case, as `to_dict()` of a `kubernetes` model writes them; "
    "pass the model itself, or `ApiClient().sanitize_for_serialization(model)`"
)


class Part(NamedTuple):
    """One text (str or bytes) or object, or else the problem that kept it from being read."""

    source: str | None
    content: object
    problem: str | None = None


def parts(value: object) -> Iterator[Part]:
    """The texts and objects in an input. An exception from the caller's own iterator or stream passes through."""
    return _parts(value, {}, 0)


def _parts(value: object, seen: dict[int, object], depth: int) -> Iterator[Part]:
    if type(value) is dict:
        yield from _object_parts(value)
    elif isinstance(value, Part):
        yield value
    elif isinstance(value, str):
        yield _text_part(value)
    elif isinstance(value, bytes | bytearray | memoryview):
        yield _unreadable(None, _TOO_LONG) if _is_too_long(value) else Part(None, bytes(value))
    elif isinstance(value, os.PathLike):
        path = Path(os.fsdecode(value))
        # A folder with no manifests counts as an empty file, which the core can refuse by its name.
        found = _path_parts(path)
        yield next(found, Part(_printable(path), ""))
        yield from found
    elif isinstance(value, Mapping) or hasattr(type(value), "to_dict"):
        yield from _model_parts(value)
    elif getattr(value, "read", None):
        yield _stream_part(getattr(value, "name", None), value)
    elif isinstance(value, Iterable):
        yield from _item_parts(value, seen, depth)
    elif value is not None:
        yield _unreadable(None, f"a value of type {type(value).__name__} is not text, a path or an object")


def _item_parts(items: Iterable[object], seen: dict[int, object], depth: int) -> Iterator[Part]:
    """`seen` has the lists that were entered so far, by their id."""
    if id(items) in seen or depth > _MAX_NESTING:
        yield _unreadable(None, f"a list contains itself, is given twice, or is more than {_MAX_NESTING} lists deep")
        return
    for item in items:
        # Python has only one empty tuple, so an empty list is not noted. The others are kept alive here, so that no
        # later list gets the same id.
        seen[id(items)] = items
        yield from _parts(item, seen, depth + 1)


def _is_too_long(text: str | bytes | bytearray | memoryview) -> bool:
    """Tells without a copy. A string whose characters pass may still fail on its bytes, which the core counts."""
    return (text.nbytes if isinstance(text, memoryview) else len(text)) > _native.MAX_TEXT_BYTES


def _stream_part(source: object, stream: Any) -> Part:
    """A file that is past the limit is not read at all, and any other stream only as far as the limit."""
    read = stream.read
    if not isinstance(stream, io.IOBase):
        return Part(_printable(source), read())
    if _bytes_left_in_file(stream) > _native.MAX_TEXT_BYTES:
        return _unreadable(source, _TOO_LONG)
    chunks, length = [], 0
    while chunk := read(_CHUNK):
        chunks.append(chunk)
        length += len(chunk)
        if length > _native.MAX_TEXT_BYTES:
            return _unreadable(source, _TOO_LONG)
    return Part(_printable(source), chunk.join(chunks))


def _bytes_left_in_file(stream: io.IOBase) -> int:
    try:
        return os.fstat(stream.fileno()).st_size - stream.tell()
    except (OSError, ValueError, AttributeError):
        # It is a pipe, or has no file behind it.
        return 0


def _text_part(text: str) -> Part:
    if _is_too_long(text):
        return _unreadable(None, _TOO_LONG)
    if text.endswith(_MANIFEST_SUFFIXES) and "\n" not in text and ": " not in text:
        return _unreadable(None, f"{text!r} is taken as YAML text; to read that file, pass `pathlib.Path({text!r})`")
    return Part(None, text)


def _path_parts(path: Path) -> Iterator[Part]:
    """A folder gives its manifests at every depth, in order of name, less what is hidden."""
    try:
        if not path.is_dir():
            with path.open("rb") as file:
                part = _stream_part(path, file)
            yield part
            return
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        yield _unreadable(path, f"cannot be read: {error.strerror}")
        return
    for entry in entries:
        if entry.is_dir() and entry.resolve() in {parent.resolve() for parent in entry.parents}:
            yield _unreadable(entry, "cannot be read: it links to a folder that contains it")
        elif entry.is_dir():
            yield from _path_parts(entry)
        elif entry.is_symlink() and not entry.exists():
            # Whatever its name, it may have led to a folder of manifests.
            yield _unreadable(entry, "cannot be read: it links to nothing")
        elif entry.suffix.lower() not in _MANIFEST_SUFFIXES:
            continue
        elif entry.is_file():
            for part in _path_parts(entry):
                # An empty file in a folder is no sign that a command has failed.
                if not isinstance(part.content, bytes) or part.content.strip():
                    yield part
        else:
            # Reading a named pipe could wait for ever.
            yield _unreadable(entry, "cannot be read: it is not a regular file")


def _model_parts(model: object) -> Iterator[Part]:
    try:
        fields = _fields(model)
    except Exception as error:  # A library's own `to_dict` can raise anything.
        yield _unreadable(None, f"a {type(model).__name__} cannot be read: {error}")
        return
    # The items of a typed list come with no apiVersion and kind, but their class tells both.
    if "kind" not in fields and (known := _native.model_type(type(model).__name__)):
        api_version, kind = known
        fields = {"apiVersion": api_version, "kind": kind, **fields}
    yield from _object_parts(fields)


def _object_parts(fields: dict[Any, Any]) -> Iterator[Part]:
    """A dict may be an object, a List, a named text or a server's reply."""
    if _is_snake_case(fields):
        yield _unreadable(None, f"{title(fields)}: {_SNAKE_CASE}")
    elif _is_named_text(fields) and _is_too_long(fields["text"]):
        yield _unreadable(fields.get("source"), _TOO_LONG)
    elif _is_named_text(fields):
        yield Part(_printable(fields.get("source")), fields["text"])
    elif _is_reply_in_bytes(fields) and _is_too_long(fields["body"]):
        yield _unreadable(None, f"a reply is {_TOO_LONG}")
    elif _is_reply_in_bytes(fields):
        yield Part(None, {**fields, "body": fields["body"].decode(errors="replace")})
    elif any(map(_is_snake_case, _list_items(fields))):
        for item, item_as_list in zip(fields["items"], split_list(fields), strict=True):
            if _is_snake_case(item):
                yield from _object_parts(item)
            else:
                yield Part(None, item_as_list)
    else:
        yield Part(None, fields)


def _is_named_text(fields: dict[Any, Any]) -> bool:
    return isinstance(fields.get("text"), str | bytes) and fields.keys() <= {"source", "text"}


def _is_reply_in_bytes(fields: dict[Any, Any]) -> bool:
    return fields.get("kind") is None and isinstance(fields.get("body"), bytes)


def _is_snake_case(value: object) -> TypeGuard[dict[Any, Any]]:
    return isinstance(value, dict) and "api_version" in value


def _list_items(fields: dict[Any, Any]) -> list[object]:
    kind, items = fields.get("kind"), fields.get("items")
    return items if isinstance(kind, str) and kind.endswith("List") and isinstance(items, list) else []


def split_list(fields: dict[Any, Any]) -> list[object]:
    """One List for each item of a List, so that a bad item loses no other. Any other object gives none."""
    head = {key: fields.get(key) for key in ("apiVersion", "kind")}
    return [{**head, "items": [item]} for item in _list_items(fields)]


def _fields(model: Any) -> dict[Any, Any]:
    """The top level of an object, spelt as the API spells it."""
    if isinstance(model, Mapping):
        return dict(model.items())
    # The official client's models list their attributes with the API's name for each.
    if api_names := getattr(type(model), "attribute_map", None):
        fields = {api_name: getattr(model, attribute) for attribute, api_name in api_names.items()}
        return {api_name: value for api_name, value in fields.items() if value is not None}
    return dict(model.to_dict())


def simplify(value: Any) -> object:
    """Converts a value of a type that JSON lacks to one that it has. Its children are left as they are."""
    if isinstance(value, datetime.date):
        # PyYAML and the typed client make these of timestamps, which Kubernetes writes with a Z.
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, Mapping) or hasattr(type(value), "to_dict"):
        return _fields(value)
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, enum.Enum):
        return value.value
    if hasattr(type(value), "__index__"):
        return operator.index(value)
    advice = "; give the text, in base64 where the field takes that" if isinstance(value, bytes) else ""
    raise TypeError(f"JSON has no {type(value).__name__}{advice}")


def to_json(value: object, what: str) -> str:
    """For values that cross to the core once, such as options. `what` starts the message of an error."""
    try:
        return json.dumps(value, default=simplify, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise Error(f"{what}: {error}") from None


def title(fields: dict[Any, Any]) -> str:
    """Names an object in a message, as far as it can be named."""
    items = fields.get("items")
    if isinstance(items, list) and len(items) == 1 and isinstance(items[0], dict):
        fields = items[0]
    metadata = fields.get("metadata")
    name = metadata.get("name") if isinstance(metadata, Mapping) else getattr(metadata, "name", None)
    return " ".join(word for word in (fields.get("kind"), name) if isinstance(word, str)) or "an object"


def _unreadable(source: object, problem: str) -> Part:
    return Part(_printable(source), None, _printable(problem))


def _printable(name: object) -> str | None:
    """Escapes what is not Unicode, which a file's name can hold and the core cannot take."""
    return None if name is None else str(name).encode(errors="backslashreplace").decode()

"""Typed, read-only views of the core's plain data. A field is converted only when it is read."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast, overload

from . import _native
from ._options import camel_case

T = TypeVar("T")


class Record:
    __slots__ = ("_data",)

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data

    def to_dict(self) -> dict[str, Any]:
        """A copy as plain data, spelt as in the JSON of every language."""
        import copy  # It is seldom needed, and would slow the package's import.

        return copy.deepcopy(self._data)

    def __eq__(self, other: object) -> bool:
        return self._data == other._data if type(other) is type(self) else NotImplemented

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._data,)

    def __repr__(self) -> str:
        """It may quote the user's text, which must act neither on a terminal nor on a CI runner."""
        return _native.escape_controls(self._describe())

    def _describe(self) -> str:
        names = [name for name, member in vars(type(self)).items() if isinstance(member, Field)]
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"{type(self).__name__}({fields})"


class Field(Generic[T]):
    """The entry whose key is the attribute's name in camelCase, or `absent` where there is none."""

    def __init__(self, convert: Callable[[Any], T] | None = None, absent: object = None) -> None:
        self._convert = convert
        self._absent = absent

    def __set_name__(self, owner: type, name: str) -> None:
        self.key = camel_case(name)

    @overload
    def __get__(self, record: None, owner: type) -> "Field[T]": ...
    @overload
    def __get__(self, record: Record, owner: type) -> T: ...
    def __get__(self, record: Record | None, owner: type) -> "T | Field[T]":
        if record is None:
            return self
        value = record._data.get(self.key, self._absent)
        if value is not None and self._convert is not None:
            return self._convert(value)
        return cast(T, value)


def list_of(convert: Callable[[Any], T]) -> Field[list[T]]:
    return Field(lambda items: [convert(item) for item in items], absent=())

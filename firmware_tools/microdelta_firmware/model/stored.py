"""A part's stored form: named fields of numbers, text, arrays, lists and further parts.

Each part writes its own fields, and reads them back through `Fields`, which checks every type.
docs/formats.md lists them.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Stored = dict[str, Any]
T = TypeVar("T")

_INTEGER_LIMIT = 1 << 63


class Kind(Protocol):
    """One of several things that can fill a place in a model. Its tag says which."""

    TAG: ClassVar[str]

    def stored(self) -> Stored: ...

    @classmethod
    def read(cls, fields: "Fields") -> Self: ...


K = TypeVar("K", bound=Kind)


def tagged(part: Kind) -> Stored:
    return {"kind": part.TAG, **part.stored()}


def require(condition: object) -> None:
    if not condition:
        raise ValueError("not what a model file holds")


def read_part(stored: Any, read: Callable[["Fields"], T]) -> T:
    """What `read` makes of these fields. One that it leaves unread is refused, not lost."""
    fields = Fields(stored)
    part = read(fields)
    require(not fields.unread)
    return part


class Fields:
    """Each method takes one field. A missing one raises KeyError, and a wrong one ValueError."""

    def __init__(self, stored: Any) -> None:
        require(type(stored) is dict)
        self.unread: Stored = dict(stored)

    def has(self, name: str) -> bool:
        """Whether an optional field is there, and not null."""
        if self.unread.get(name) is None:
            self.unread.pop(name, None)
        return name in self.unread

    def integer(self, name: str) -> int:
        return _integer(self.unread.pop(name))

    def real(self, name: str) -> float:
        return _real(self.unread.pop(name))

    def text(self, name: str) -> str:
        return _exactly(str, self.unread.pop(name))

    def flag(self, name: str) -> bool:
        return _exactly(bool, self.unread.pop(name))

    def integers(self, name: str) -> tuple[int, ...]:
        return tuple(map(_integer, self.items(name)))

    def reals(self, name: str) -> tuple[float, ...]:
        return tuple(map(_real, self.items(name)))

    def texts(self, name: str) -> tuple[str, ...]:
        return tuple(_exactly(str, item) for item in self.items(name))

    def items(self, name: str) -> list[Any]:
        return _exactly(list, self.unread.pop(name))

    def integer_array(self, name: str) -> NDArray[np.int64]:
        values = _exactly(np.ndarray, self.unread.pop(name))
        require(values.dtype.kind == "i")
        return values.astype(np.int64)

    def real_array(self, name: str) -> NDArray[Any]:
        """In float32 if that holds it exactly, else in float64."""
        values = _exactly(np.ndarray, self.unread.pop(name))
        require(values.dtype.kind == "f" and np.isfinite(values).all())
        return values.copy()

    def part(self, name: str, read: Callable[["Fields"], T]) -> T:
        return read_part(self.unread.pop(name), read)

    def parts(self, name: str, read: Callable[["Fields"], T]) -> tuple[T, ...]:
        return tuple(read_part(item, read) for item in self.items(name))


def one_of(kinds: Iterable[type[K]]) -> Callable[[Fields], K]:
    """A reader for whichever of these kinds a part's tag names."""
    by_tag = {kind.TAG: kind for kind in kinds}
    return lambda fields: by_tag[fields.text("kind")].read(fields)


def _exactly(kind: type[T], value: Any) -> T:
    require(type(value) is kind)
    checked: T = value
    return checked


def _integer(value: Any) -> int:
    require(type(value) is int and abs(value) < _INTEGER_LIMIT)
    return int(value)


def _real(value: Any) -> float:
    require(type(value) in (int, float) and math.isfinite(value))
    return float(value)

"""A program, its feeds and the rig that runs it, as files for one folder of a board."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from microdelta.board.program.source import Source
from microdelta_firmware.board.rig import compiled_rig
from microdelta_firmware.errors import MicrodeltaError

Inputs = Mapping[Any, Any]  # a sequence of values, or one that never changes, by name

_WHOLE_NUMBERS = ("adc", "pin")


@dataclass(frozen=True)
class Package:
    name: str  # the program's
    files: dict[str, bytes]


def package(program: Path, inputs: Mapping[str, Inputs | None]) -> Package:
    """`inputs` are by kind: "function", "adc", "pin", "i2c" or "uart"."""
    source = Source(program)
    files = source.modules()
    feeds: list[tuple[tuple[str, Any], bool]] = []  # each key, and whether it is steady
    replaced = []
    for kind, named in inputs.items():
        if not isinstance(named, Mapping | None):
            raise MicrodeltaError(f"Give the {kind} feeds as a dict of values, by name or number.")
        for name, values in (named or {}).items():
            name = _plain(name)
            if kind == "function" and (path := source.feed(str(name))):
                replaced.append((name, path))
            if kind == "i2c" and isinstance(name, int):
                name = name, None
            values = _plain(np.asarray(values) if hasattr(values, "__array__") else values)
            steady = not isinstance(values, list | tuple)
            rows = (_line(kind, name, value) for value in ([values] if steady else values))
            files[str(len(feeds))] = "".join(rows).encode()
            feeds.append(((kind, name), steady))
    uses_models = any(b"udelta" in text for text in (source.text, *files.values()))
    plan = repr((program.name, feeds, replaced, uses_models)).encode()
    return Package(program.name, {**files, **compiled_rig(), "main": source.text, "plan": plan})


def _line(kind: str, name: Any, value: Any) -> str:
    if kind in _WHOLE_NUMBERS:
        number = value[0] if isinstance(value, list) and len(value) == 1 else value
        if not isinstance(number, int | float) or not np.isfinite(number):
            raise MicrodeltaError(f"Feed {kind} {name!r} one number at a time, not {value!r:.40}.")
        value = round(number)
    elif kind == "uart" and isinstance(value, str):
        value = value.encode()
    elif kind == "i2c" and not isinstance(value, bytes):
        raise MicrodeltaError(f"Feed I2C {name!r} bytes, as struct.pack gives, not {value!r:.40}.")
    return f"{value!r}\n"


def _plain(value: Any) -> Any:
    """Of Python's own types, whose repr a board can read."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, list | range):
        return [_plain(item) for item in value]
    if isinstance(value, tuple):
        return tuple(_plain(item) for item in value)
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, bytearray):
        return bytes(value)
    if not isinstance(value, int | float | str | bytes | None):
        raise MicrodeltaError(f"A feed holds numbers, text, bytes and lists, not {value!r:.40}.")
    return value

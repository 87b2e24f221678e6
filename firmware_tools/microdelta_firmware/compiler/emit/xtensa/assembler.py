"""Xtensa instructions with labels, laid out as position-independent code."""

import itertools
from dataclasses import dataclass

from microdelta_firmware.compiler.emit.xtensa.encoding import FORMS, form_for

_OPPOSITES = {"beq": "bne", "bne": "beq", "blt": "bge", "bge": "blt"}
_STORES = ("s8i", "s16i", "s32i")
_LONG_BRANCH = 6  # bytes: the opposite branch, over a jump
_ADDMI_REACH = 127 * 256


@dataclass
class _Reference:
    """An instruction whose last operand is a label."""

    name: str
    operands: tuple[int, ...]
    label: str
    size: int  # it only ever grows, so the layout settles


@dataclass(frozen=True)
class _Label:
    name: str
    aligned: bool  # to a word, with bytes that are never run


class Assembler:
    """With `fenced`, each store is followed by a barrier."""

    def __init__(self, fenced: bool = False) -> None:
        self._parts: list[bytes | _Reference | _Label] = []
        self._fenced, self._numbers = fenced, itertools.count()

    @property
    def size(self) -> int:
        """Of the code so far, if every branch in it reaches."""
        return self._lay_out()[0][-1]

    def put(self, name: str, *operands: int, stack: bool = False) -> None:
        """The `stack` is in the chip's own RAM, and needs no barrier."""
        form = form_for(name, operands)
        if form is None:
            raise ValueError(f"{name} cannot hold {operands}")
        self._parts.append(form.encode(operands))
        if self._fenced and name in _STORES and not stack:
            self.put("memw")

    def refer(self, name: str, *operands: int, label: str, short: bool = True) -> None:
        """Only a branch forward can be `short`."""
        self._parts.append(_Reference(name, operands, label, FORMS[name][0 if short else -1].size))

    def new_label(self) -> str:
        return f"local {next(self._numbers)}"

    def mark(self, label: str, aligned: bool = False) -> None:
        self._parts.append(_Label(label, aligned))

    def data(self, content: bytes) -> None:
        self._parts.append(content)

    def extend(self, other: "Assembler") -> None:
        self._parts += other._parts

    def offset(self, to: int, base: int, distance: int) -> None:
        """to = base + distance, with no other register."""
        low = (distance + 128) % 256 - 128
        high = distance - low
        while high:
            part = min(max(high, -_ADDMI_REACH), _ADDMI_REACH)
            self.put("addmi", to, base, part)
            base, high = to, high - part
        if low:
            self.put("addi", to, base, low)
        elif to != base:
            self.put("mov", to, base)

    def finish(self) -> tuple[bytes, dict[str, int]]:
        """The code, and where each label is."""
        while True:
            starts, labels = self._lay_out()
            code, settled = bytearray(), True
            for part, start, end in zip(self._parts, starts, starts[1:], strict=False):
                if isinstance(part, _Reference):
                    encoded = _resolve(part, start, labels[part.label])
                    settled &= len(encoded) == part.size
                    part.size = len(encoded)
                    code += encoded
                else:
                    code += bytes(end - start) if isinstance(part, _Label) else part
            if settled:
                return bytes(code), labels

    def _lay_out(self) -> tuple[list[int], dict[str, int]]:
        starts, labels = [0], {}
        for part in self._parts:
            at = starts[-1]
            if isinstance(part, _Label):
                labels[part.name] = at = at + (-at % 4 if part.aligned else 0)
            else:
                at += part.size if isinstance(part, _Reference) else len(part)
            starts.append(at)
        return starts, labels


def _resolve(part: _Reference, at: int, target: int) -> bytes:
    origin = {"l32r": (at + 3) & ~3, "call0": (at & ~3) + 4}.get(part.name, at + 4)
    operands = (*part.operands, target - origin)
    if form := form_for(part.name, operands, part.size):
        return form.encode(operands)
    if part.name[:3] not in _OPPOSITES:
        raise ValueError(f"{part.name} does not reach {part.label}")
    opposite, (jump,) = FORMS[_OPPOSITES[part.name[:3]] + part.name[3:]][-1], FORMS["j"]
    over = opposite.encode((*part.operands, _LONG_BRANCH - 4))
    return over + jump.encode((target - (origin + opposite.size),))

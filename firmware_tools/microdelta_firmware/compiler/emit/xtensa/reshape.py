"""RISC-V's idioms rewritten, before translation, as those that are short on Xtensa.

Xtensa can branch on a small constant and add a multiple of 256, but its loads reach less far and it
has no instruction that sets a register by a comparison.
"""

import re
from collections.abc import Callable

from microdelta_firmware.compiler.emit.xtensa.encoding import COMPARED, COMPARED_UNSIGNED

Line = list[str]  # an instruction's words, or a label with its colon

_ARGUMENTS = frozenset(f"a{number}" for number in range(6))
_REGISTER = re.compile(r"\b(?:ra|sp|[ast]\d)\b")
_KEPT = frozenset(("ra", "sp", "s0", "s1"))  # what a function must give back
_STORES, _LOADS = ("sw", "sh", "sb"), ("lw", "lh", "lhu", "lb", "lbu")
_MOVES_IF = ("th.mvnez", "th.mveqz")
_SCALES = {"add": 1, "sh1add": 2, "sh2add": 4, "sh3add": 8}
_OPPOSITE_ORDER = {"blt": "bge", "bge": "blt", "bltu": "bgeu", "bgeu": "bltu"}
_STEP, _ADDMI_REACH = 256, 1 << 15


def _is_branch(line: Line) -> bool:
    return line[0] == "j" or (line[0].startswith("b") and line[-1].startswith(".L"))


def _written(line: Line) -> str | None:
    plain = len(line) > 2 and line[0] not in _STORES and not _is_branch(line)
    return line[1] if plain else None


def _address(line: Line) -> tuple[int, str]:
    offset, base = re.split(r"[()]", line[2])[:2]
    return int(offset), base


class Reshaper:
    """One function. `needs(name)` gives the registers that another one reads on entry."""

    def __init__(
        self, name: str, lines: list[Line], needs: Callable[[str], frozenset[str]]
    ) -> None:
        self._name, self._lines, self._needs = name, lines, needs
        self._labels = {line[0][:-1]: at for at, line in enumerate(lines) if line[0].endswith(":")}
        self._live = self._liveness()  # before each line; a rewrite only ever shortens a life
        self.needed = self._live[0] & _ARGUMENTS

    def reshaped(self) -> list[Line]:
        lines, extra = self._lines, dict[int, list[Line]]()
        for at, line in enumerate(lines):
            if line[0] in ("li", "lui"):
                self._fold_constant(at, int(line[2]) << (12 if line[0] == "lui" else 0))
        for at, line in enumerate(lines):
            if line[0] == "addi" and line[1] != "sp":
                self._share_offset(at)
            elif line[0] in ("slt", "sltu", "slti", "sltiu") and (branch := self._as_branch(at)):
                extra[at] = branch
        every = (each for at, line in enumerate(lines) for each in extra.get(at, [line]))
        return [line for line in every if line != ["nop"]]

    def _read(self, line: Line) -> frozenset[str]:
        if line[0] in ("call", "tail"):
            return self._needs(line[1]) | (_KEPT if line[0] == "tail" else {"sp"})
        skipped = 2 if _written(line) and line[0] not in _MOVES_IF else 1
        named = frozenset(_REGISTER.findall(" ".join(line[skipped:])))
        if line[0] in ("jalr", "jr"):
            return named | _ARGUMENTS | _KEPT
        return _KEPT | {"a0"} if line[0] == "ret" else named

    def _liveness(self) -> list[frozenset[str]]:
        """A call is taken to change no register, which errs on the safe side."""
        lines = self._lines
        reads, live = [self._read(line) for line in lines], [frozenset[str]()] * (len(lines) + 1)
        written = [{_written(line)} for line in lines]
        targets = [self._labels[line[-1]] if _is_branch(line) else None for line in lines]
        settled = False
        while not settled:
            settled = True
            for at, line in reversed(list(enumerate(lines))):
                after = frozenset[str]() if line[0] in ("j", "jr", "ret", "tail") else live[at + 1]
                if (target := targets[at]) is not None:
                    after |= live[target]
                before = (after - written[at]) | reads[at]
                settled &= before == live[at]
                live[at] = before
        return live

    def _users(self, at: int) -> list[Line]:
        """The lines that read what this one writes; none unless it alone can reach them all."""
        register, users = self._lines[at][1], []
        for later in range(at + 1, len(self._lines)):
            line = self._lines[later]
            if register not in self._live[later]:
                break
            leaves = _is_branch(line) and register in self._live[self._labels[line[-1]]]
            if leaves or line[0].endswith(":"):
                return []
            if register in self._read(line):
                users.append(line)
            if _written(line) == register or line[0] in ("j", "jr", "ret", "tail"):
                break
        return users

    def _fold_constant(self, at: int, value: int) -> None:
        register, users = self._lines[at][1], self._users(at)
        if len(users) != 1 or len(users[0]) != 4:
            return
        (user,), value = users, (value + (1 << 31)) % (1 << 32) - (1 << 31)
        name, first, second, third = user
        if _is_branch(user) and first != second and "zero" not in user:
            if first == register:
                first = second
                if name in _OPPOSITE_ORDER:  # c < x is x >= c + 1
                    name, value = _OPPOSITE_ORDER[name], value + 1
            if value not in (COMPARED_UNSIGNED if name.endswith("u") else COMPARED):
                return
            user[:] = name, first, str(value), third
        elif name in _SCALES and second != third and (second == register or name == "add"):
            base, value = third if second == register else second, value * _SCALES[name]
            if abs(value) >= _ADDMI_REACH:
                return
            user[:] = "addi", first, base, str(value)
        else:
            return
        self._lines[at][:] = ["nop"]

    def _share_offset(self, at: int) -> None:
        """A sum that is only a base for loads and stores adds whole steps, and they the rest."""
        line, users = self._lines[at], self._users(at)
        if not users or not all(
            (user[0] in _LOADS or (user[0] in _STORES and user[1] != line[1]))
            and _address(user)[1] == line[1]
            for user in users
        ):
            return
        offsets = [int(line[3]) + _address(user)[0] for user in users]
        shared = min(offsets) // _STEP * _STEP
        if max(offsets) - shared < _STEP and all(offset % 4 == 0 for offset in offsets):
            line[3] = str(shared)
            for user, offset in zip(users, offsets, strict=True):
                user[2] = f"{offset - shared}({line[1]})"

    def _as_branch(self, at: int) -> list[Line]:
        """A comparison whose only use is the conditional move that follows it."""
        (name, flag, a, b), move = self._lines[at], self._lines[at + 1]
        if move[0] not in _MOVES_IF or move[3] != flag or flag in move[1:3]:
            return []
        if flag in self._live[at + 2]:
            return []
        test = ("bge" if move[0] == "th.mvnez" else "blt") + ("u" if name.endswith("u") else "")
        label = f".L{self._name}.{at}"
        lines = [[test, a, b, label], ["mv", *move[1:3]], [f"{label}:"]]
        move[:] = ["nop"]
        return lines

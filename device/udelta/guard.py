"""All-or-nothing updates for a kernel that a Ctrl-C can stop halfway.

A board never interrupts machine code, but it does interrupt bytecode, and the unix port jumps
out of either. Turning Ctrl-C off would swallow it on a board and make it fatal on the unix port.
So the state is copied before each update, and an unfinished one is undone at the next use.
"""

from collections.abc import Callable
from typing import Any

from udelta import ops


class _Slices:
    def __getitem__(self, part: slice) -> slice:
        return part


_ALL = _Slices()[:]  # written in place, [:] would allocate each time


class Guard:
    """`run` stands in for the kernel's."""

    def __init__(
        self, run: Callable[[bytearray, int, Any], int], memory: bytearray, start: int, size: int
    ) -> None:
        self._run = run
        self._memory = memory
        self._state = memoryview(memory)[start : start + size]
        self._old_state = bytearray(size)
        self._gathered: Any = None  # the buffer that the latest update worked on, if any
        self._old_gathered: Any = None
        self._unfinished = False

    def run(self, memory: bytearray, operation: int, data: Any) -> int:
        if self._unfinished:
            self.mend()
        if not operation & ops.CHANGES_STATE:
            return self._run(memory, operation, data)
        if data:
            if self._old_gathered is None:
                self._old_gathered = bytearray(len(data))
            self._old_gathered[_ALL] = data
        self._gathered = data
        self._old_state[_ALL] = self._state
        self._unfinished = True
        result = self._run(memory, operation, data)
        self._unfinished = False
        return result

    def mend(self) -> None:
        """If this is interrupted too, it is simply done again."""
        if self._unfinished:
            self._state[_ALL] = self._old_state
            if self._gathered:
                self._gathered[_ALL] = self._old_gathered
            self._run(self._memory, ops.PREPARE, None)
            self._unfinished = False

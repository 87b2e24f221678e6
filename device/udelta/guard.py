"""All-or-nothing updates for a kernel that a Ctrl-C can stop halfway (see undo.py).

Turning Ctrl-C off would swallow it on a board and make it fatal on the unix port. So the state is
copied before each update, and an unfinished one is undone at the next use.
"""

from collections.abc import Callable
from typing import Any

from udelta import ops
from udelta.whole import WHOLE


class Guard:
    """`run` stands in for the kernel's. It is called in jobs, and so makes no jump."""

    def __init__(self, run: Callable[[bytearray, int, Any], int], state: memoryview) -> None:
        self._run, self._state = run, state
        self.old_state = bytearray(len(state))
        self.unfinished = False
        self._gathered = self._unused = bytearray()  # the buffer that the update works on
        self._old_gathered = bytearray()
        self._mend_if = (bool, self._mend)
        self._update_if = (run, self._update)
        self._keep_if = (bool, self._keep_gathered)

    def run(self, memory: bytearray, operation: int, data: Any) -> int:
        self._mend_if[self.unfinished](memory)
        return self._update_if[(operation & ops.CHANGES_STATE) > 0](memory, operation, data)

    def _update(self, memory: bytearray, operation: int, data: Any) -> int:
        self._gathered = self._unused
        self._keep_if[(operation & ops.CODE_MASK) in (ops.GATHER, ops.APPLY)](data)
        self.old_state[WHOLE] = self._state
        self.unfinished = True
        result = self._run(memory, operation, data)
        self.unfinished = False
        return result

    def _keep_gathered(self, gathered: bytearray) -> None:
        self._old_gathered[WHOLE] = self._gathered = gathered

    def _mend(self, memory: bytearray) -> None:
        """If this is interrupted too, it is simply done again."""
        self._state[WHOLE] = self.old_state
        self._gathered[WHOLE] = self._old_gathered[: len(self._gathered)]
        self._run(memory, ops.PREPARE, None)
        self.unfinished = False

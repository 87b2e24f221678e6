"""A further load of a model that learns and has a window or a history. Imported only for one.

It shares the first load's memory, and so all that is learned. But it has its own scratch, which
it puts in place for the length of each job.
"""

from collections.abc import Callable
from typing import Any

from udelta import ops
from udelta.whole import WHOLE

_PREPARE_IF = (ops.NOTHING, ops.PREPARE)  # NOTHING too undoes what a Ctrl-C left unfinished


class OwnScratch:
    def __init__(self, model: Any, offset: int) -> None:
        self._run, self._memory, self._learned = model._run, model._memory, model._learned
        self._shared, self._is_bytecode = model._alone, model.backend == "bytecode"
        self._in_place = memoryview(model._memory)[offset:]
        self._own, self._firsts = bytearray(len(self._in_place)), bytearray(len(self._in_place))
        self._changes = -1  # the count for which what its scratch derives from the state was built

    def alone(self, job: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        def call(first: Any, second: Any) -> Any:
            before = self._enter()
            try:
                self._prepare(self._changes)
                return job(first, second)
            finally:
                self._leave(before)

        # A timer's call into bytecode works on a copy of the memory, and so swaps nothing.
        return self._shared(call, job) if self._is_bytecode else self._shared(call)

    def _enter(self) -> int:
        self._run(self._memory, ops.NOTHING, None)
        self._firsts[WHOLE] = self._in_place
        self._in_place[WHOLE] = self._own
        return self._learned.changes[0]

    def _leave(self, before: int) -> None:
        self._run(self._memory, ops.NOTHING, None)
        self._own[WHOLE] = self._in_place
        self._in_place[WHOLE] = self._firsts
        self._changes = self._learned.changes[0]
        self._prepare(before)

    def _prepare(self, changes: int) -> None:
        self._run(self._memory, _PREPARE_IF[changes != self._learned.changes[0]], None)

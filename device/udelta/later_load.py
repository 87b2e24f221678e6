"""A further load of a model that learns. Imported only for one.

It shares the first load's memory, and so all that is learned. Its window, last prediction and
rate are its own: it has its own scratch, which it puts in place for the length of each job.
"""

from collections.abc import Callable
from typing import Any

from udelta import ops
from udelta.whole import WHOLE


class OwnScratch:
    def __init__(self, model: Any, offset: int) -> None:
        self._model, self._learned = model, model._learned
        self._in_place = memoryview(model._memory)[offset:]
        self._own, self._firsts = bytearray(len(self._in_place)), bytearray(len(self._in_place))
        self._changes = -1  # the count for which what is derived from the state was built
        self._before = 0  # and the count when the first load's was put aside
        self._run_if = (ops.NOTHING, ops.PREPARE)

    def alone(self, job: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        def call(first: Any, second: Any) -> Any:
            self._enter()
            try:
                self._prepare(self._changes)
                return job(first, second)
            finally:
                self._leave()

        return call

    def _enter(self) -> None:
        self._model._call(ops.NOTHING, None)  # undoes what a Ctrl-C left unfinished
        self._before = self._learned.changes
        self._firsts[WHOLE] = self._in_place
        self._in_place[WHOLE] = self._own

    def _leave(self) -> None:
        self._model._call(ops.NOTHING, None)
        self._own[WHOLE] = self._in_place
        self._in_place[WHOLE] = self._firsts
        self._changes = self._learned.changes
        self._prepare(self._before)

    def _prepare(self, changes: int) -> None:
        self._model._call(self._run_if[changes != self._learned.changes], None)

"""Serves a soft timer that calls a model while its bytecode kernel is at work.

Machine code holds timers off, but bytecode is full of jumps. The timer's call runs on a copy of
the memory, with the state as it was before any update that is under way.
"""

from typing import Any

from udelta import ops

try:
    from _thread import get_ident
except ImportError:
    get_ident = int


class Interpreted:
    """`run` stands in for the kernel's."""

    def __init__(self, run: Any, guard: Any, record: dict[str, Any], model: Any) -> None:
        self._locked, self._remembers = model._alone, model._remembers
        self._bare, self._guard, self._buffers = run, guard, model._buffers
        self._usual = guard.run if guard else run
        self._state_offset = record["state_offset"]
        self._caller: int | None = None  # the thread whose job is under way
        self._nested = False
        self._copy: bytearray | None = None  # lasts as long as the job that is interrupted

    def alone(self, job: Any, bare_job: Any = None) -> Any:
        """`bare_job` is the same without a later load's swapping, which the copy does not need."""

        def marked(first: Any, second: Any) -> Any:
            try:
                self._caller = get_ident()
                return job(first, second)
            finally:
                self._caller = self._copy = None

        usual, bare_job = self._locked(marked), bare_job or job

        def call(first: Any, second: Any) -> Any:
            if self._caller != get_ident():
                return usual(first, second)
            return self._interrupt(bare_job, first, second)

        return call

    def _interrupt(self, job: Any, first: Any, second: Any) -> Any:
        kept = [buffer[:] for buffer in self._buffers]
        try:
            self._nested = True
            return job(first, second)
        finally:
            self._nested = False
            for buffer, content in zip(self._buffers, kept):
                buffer[:] = content

    def run(self, memory: bytearray, operation: int, data: Any) -> int:
        if not self._nested:
            return self._usual(memory, operation, data)
        if operation & ops.CHANGES_STATE or self._remembers:  # what the copy takes in is lost
            raise RuntimeError(
                "This call interrupts another to the same model, and as bytecode it can then only "
                "predict, with no window or lags. Nothing was changed."
            )
        if self._copy is None:
            copy, guard = bytearray(memory), self._guard
            if guard and guard.unfinished:
                start = self._state_offset
                copy[start : start + len(guard.old_state)] = guard.old_state
                self._bare(copy, ops.PREPARE, None)
            self._copy = copy
        return self._bare(self._copy, operation, data)

"""What every loaded model has. loading.py joins this class with the parts that its record names.

A part is a file with a class `Part`: one for the head, such as classes.py, and perhaps one for
the front end, such as stream.py. Each part's `_start(record)` runs once. A part names Model as
its base for type checking only: MicroPython would look there before it looked in the next part.

Kernel calls that belong together form a job: a function of two arguments, wrapped by `_alone`.
MicroPython runs a soft timer's callback only after a jump (py/vm.c), so a job has none: no `if`,
`and`, `or`, loop or `except`. It chooses by indexing a pair, as in `self._infer_if[is_read]`.
"""

import gc
import sys
from collections.abc import Callable
from typing import Any

import udelta
from udelta import ops

_COLLECT_BYTES = 4096


def load(
    name: str,
    rate: float | None = None,
    autosave_s: float | None = None,
    min_confidence: float = 0,
) -> Any:
    """The model with all that it has learned."""
    return packed(lambda: borrow("loading").load(name, rate, autosave_s, min_confidence))


def packed(work: Callable[[], Any]) -> Any:
    """Collecting often keeps what lasts packed together, and so the free heap in one piece."""
    threshold: Any = getattr(gc, "threshold", int)  # SAMD firmware has none
    usual = threshold()
    threshold(_COLLECT_BYTES)
    try:
        return work()
    finally:
        threshold(usual)


def _on_first_use(name: str) -> Any:
    """The package's `__getattr__`. It gives `udelta.poll`, whose code only then takes RAM."""
    if name != "poll":
        raise AttributeError("udelta has no attribute %r." % name)
    udelta.poll = poll = packed(lambda: borrow("polling").poll)  # type: ignore[attr-defined]
    return poll


udelta.__getattr__ = _on_first_use  # type: ignore[method-assign]  # a board's __init__ never changes


def borrow(name: str) -> Any:
    """A module of the runtime. "loading" and "storage" last only as long as they are held."""
    package = __name__[: __name__.rfind(".")]
    try:
        return __import__(package + "." + name, None, None, (name,))
    finally:
        for each in ("loading", "storage"):
            sys.modules.pop(package + "." + each, None)
            setattr(sys.modules[package], each, None)
            delattr(sys.modules[package], each)


class Model:
    """A reading is a list, a tuple or an array, in the sensor's own units."""

    labels: Any = None
    _values: Any = None  # a regression's last outputs
    _converts = False  # the front end has `_take`, from what the user gives to what `_read` takes
    _least = 0  # min_confidence, Q14
    _autosave_ms = 0
    _rate: float | None = None
    _again = False  # the program holds other loads of this name, or has held them
    _remembers = False  # a window or a history, of which each load needs its own
    _quick = False  # whether closures that are all machine code may serve the calls
    _lock: Any = 0  # for those closures: (acquire, release), where there is a gate.py

    # loading.py sets these, so that the code that does it need not stay in RAM.
    backend: str
    _identity: str
    _run: Callable[[bytearray, int, Any], int]
    _memory: bytearray
    _inputs: int
    _buffers: list[Any]  # what jobs write outside `_memory`

    # From the head. `_infer` ends a job that predicts: it gives a refusal, or what `_answer` takes.
    _infer: Callable[[int], Any]
    _infer_if: Any  # (int, self._infer): a refusal passes through

    def _start(self, record: dict[str, Any]) -> None:
        self._armed: tuple[list[Any], ...] = ([], [], [])  # for predicting, learning and asking
        self._infer_if = (int, self._infer)
        self._predict = self._alone(self._read_and_infer)
        self._ask = self._alone(self._call)

    def predict(self, reading: Any) -> Any:
        """A label, or None under `min_confidence`. For regression, a float or a list of them."""
        return self._finish(self._predict, self._take(reading) if self._converts else reading)

    @property
    def confidence(self) -> float | None:
        """How sure the last prediction was, 0 to 1; None for a model that cannot say."""
        sure = self._sure()
        return sure / ops.ONE if sure >= 0 else None

    @property
    def familiar(self) -> bool:
        """False if the last reading was unlike anything learned. Its confidence is then 0."""
        return self._known() != 0

    @property
    def min_confidence(self) -> float:
        return self._least / ops.ONE

    @min_confidence.setter
    def min_confidence(self, least: float) -> None:
        if not 0 <= least <= 1 or (least and self.confidence is None):
            raise ValueError("min_confidence is 0 to 1, and for a model that has a confidence.")
        self._least = -int(-least * ops.ONE // 1)
        self._bind()

    def _bind(self) -> None:
        """Choose the quickest calls that the options now allow (see closures.py)."""
        options = [self._autosave if self._autosave_ms else 0, self._least] * self._quick
        self._armed[0][:] = options
        self._armed[1][:] = options * (self._rate is None)
        self._armed[2][:] = [0, 0] * self._quick

    def _sure(self) -> Any:
        return self._ask(ops.CONFIDENCE, None)

    def _known(self) -> Any:
        return self._ask(ops.FAMILIAR, None)

    def _alone(self, job: Any) -> Any:
        """The job, made safe from other threads. Where there are none, it is safe as it is."""
        return job

    def _call(self, operation: int, data: Any) -> int:
        """The job `_ask`: one kernel call."""
        return self._run(self._memory, operation, data)

    def _read(self, reading: Any) -> int:
        """In a job: make this the kernel's present input. Gives 0 or a refusal."""
        return self._run(self._memory, ops.READ, reading)

    def _read_and_infer(self, reading: Any, _: None) -> Any:
        result = self._read(reading)
        return self._infer_if[result == 0](result)

    def _finish(self, job: Any, reading: Any) -> Any:
        """Run a job that predicts, and give the user's answer."""
        result = job(reading, None)
        if self._autosave_ms:
            self._autosave()
        if type(result) is not int or result >= 0:
            return self._answer(result)
        if result == ops.NO_ANSWER:
            return None
        return self._finish(job, self._mended(reading, result))

    def _answer(self, result: Any) -> Any:
        return result

    def _mended(self, reading: Any, refusal: int) -> Any:
        """The kernel has refused a reading: give it in a form that it takes, or raise."""
        from udelta.refusals import mended

        return mended("reading", reading, self._inputs, refusal)

    def __getattr__(self, name: str) -> Any:
        from udelta.refusals import stand_in

        return stand_in(name)

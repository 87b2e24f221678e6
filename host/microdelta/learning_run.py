"""Predicting and learning row after row on the laptop."""

import functools
import importlib.util
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.model.fronts import Row
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Floats
from microdelta_firmware.reference.learner import Learner
from udelta import ops

COMPILED_FROM = 1000  # lessons: for fewer, compiling takes longer than the reference does


class Run(Protocol):
    """`rows` are what the first layer's scaling is given, and `lessons` what a board's `learn` is:
    class numbers (lessons,), or quantities in the user's units (lessons, targets).
    """

    BLOCK: ClassVar[int]  # lessons between reports of progress

    @property
    def state(self) -> bytes: ...

    def learn(self, rows: Floats, lessons: NDArray[Any], every: int) -> NDArray[Any]:
        """Predict each row, and learn the last of each `every`. Gives the predictions."""
        ...


def learn_rows(
    network: Network,
    state: bytes,
    rows: Floats,
    lessons: NDArray[Any],
    every: int,
    progress: Callable[[int, int], None] | None,
) -> tuple[NDArray[Any], bytes]:
    """The predictions, and the state afterwards."""
    compiled = len(lessons) >= COMPILED_FROM and importlib.util.find_spec("llvmlite")
    run: Run = CompiledRun(network, state) if compiled else ReferenceRun(network, state)
    found, block = [], run.BLOCK * every
    for start in range(0, max(len(rows), 1), block):
        found.append(run.learn(rows[start:][:block], lessons[start // every :][: run.BLOCK], every))
        if progress:
            progress(min(start + block, len(rows)), len(rows))
    return np.concatenate(found), run.state


class ReferenceRun:
    BLOCK: ClassVar[int] = 64

    def __init__(self, network: Network, state: bytes) -> None:
        self._learner = Learner(network, state)

    @property
    def state(self) -> bytes:
        return self._learner.state

    def learn(self, rows: Floats, lessons: NDArray[Any], every: int) -> NDArray[Any]:
        learner = self._learner
        wanted, found = learner.head.scaled(lessons), [learner.predict(learner.scaled(rows[:0]))]
        for lesson, start in enumerate(range(0, len(rows), every)):
            x = learner.scaled(rows[start : start + every])
            found.append(learner.predict(x))
            if lesson < len(wanted):
                learner.learn(x[-1], wanted[lesson])
        return learner.head.real(np.concatenate(found))


class CompiledRun:
    """The calls that a board's `predict` and `learn` make, to the same kernel."""

    BLOCK: ClassVar[int] = 8192

    def __init__(self, network: Network, state: bytes) -> None:
        from microdelta_firmware.compiler.laptop import LaptopKernel

        self._network = network
        self._kernel = LaptopKernel(_taking_rows(network), state)

    @property
    def state(self) -> bytes:
        return self._kernel.state

    def learn(self, rows: Floats, lessons: NDArray[Any], every: int) -> NDArray[Any]:
        from microdelta_firmware.compiler.laptop import Call

        count, values = len(rows), self._network.head.values
        taught = slice(every - 1, None, every)
        targets, found = np.zeros((2, count, values), np.float32)
        aim, learn = np.full((2, count), ops.NOTHING)
        with np.errstate(over="ignore"):
            readings = np.ascontiguousarray(rows, np.float32)
            if values:
                targets[taught], aim[taught], learn[taught] = lessons, ops.TARGET, ops.LEARN
            else:
                learn[taught] = ops.LEARN + ops.ARGUMENT * lessons
        calls = [
            Call(ops.PREDICT, readings),
            Call(ops.RESULT, found),
            Call(aim, targets),
            Call(learn),
        ]
        numbers = self._kernel.repeat(count, calls)[:, 0]
        if (numbers < 0).any():
            Learner(self._network).scaled(rows)  # raises the reason
        return found if values else numbers.astype(np.int64)


@functools.lru_cache(8)
def _taking_rows(network: Network) -> Network:
    """For rows that have been through the front end, but for its last scaling."""
    return replace(network, front=Row(network.inputs, network.front.unit))

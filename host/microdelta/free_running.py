"""Running a model with lags on its own outputs, on the laptop."""

import importlib.util

import numpy as np
from numpy.typing import NDArray

from microdelta_firmware.model.lags import Lags
from microdelta_firmware.model.scaling import Floats
from microdelta_firmware.reference.lags import run_free, whole_rows
from microdelta_firmware.reference.learner import Learner
from udelta import ops

COMPILED_FROM = 5000  # rows in one stretch: for fewer, compiling takes longer than the reference


def answers(learner: Learner, whole: Floats) -> Floats:
    """(rows, targets)."""
    return learner.head.real(learner.predict(learner.scaled(whole)))


def free_rows(learner: Learner, lags: Lags, whole: Floats, starts: NDArray[np.bool_]) -> Floats:
    """The whole rows, with the targets' past as the model gave it since the last start."""
    longest = np.diff(np.flatnonzero(starts), append=len(whole)).max(initial=0)
    if longest >= COMPILED_FROM and importlib.util.find_spec("llvmlite"):
        return _compiled(learner, lags, whole, starts)
    return run_free(lags, lambda rows: answers(learner, rows), whole, starts)


def _compiled(learner: Learner, lags: Lags, whole: Floats, starts: NDArray[np.bool_]) -> Floats:
    """As a board would: the past of each stretch's first row is played to it first."""
    from microdelta_firmware.compiler.laptop import Call, LaptopKernel

    stretch = starts.cumsum() - 1
    places = np.arange(len(whole)) + lags.count * (stretch + 1)  # of the rows, among the turns
    turns, first = int(places[-1]) + 1, places[starts]
    values = np.zeros((turns, lags.inputs + lags.targets))
    values[places, : lags.inputs] = whole[:, lags.newest[: lags.inputs]]
    values[first[:, None] - lags.age, lags.channel] = whole[starts]
    restart, observe = np.full(turns, ops.NOTHING), np.full(turns, ops.OBSERVE)
    restart[first - lags.count], observe[places] = ops.RESTART, ops.NOTHING
    x, y = np.hsplit(values, [lags.inputs])
    with np.errstate(over="ignore"):
        readings, measured = (np.ascontiguousarray(each, np.float32) for each in (x, y))
    found = np.zeros_like(measured)
    calls = [
        Call(restart),
        Call(ops.PREDICT, readings),
        Call(ops.RESULT, found),
        Call(observe, measured),
    ]
    LaptopKernel(learner.network, learner.state).repeat(turns, calls)
    y[places] = found[places]
    return np.asarray(whole_rows(lags, x, y, np.zeros(turns, np.int64), y[0])[places])

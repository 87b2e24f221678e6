"""The last layer's errors, for each kind of loss."""

from collections.abc import Callable
from typing import Any

from microdelta_firmware.compiler.ir import Expr, Program, Value, Variable
from microdelta_firmware.compiler.kernel.arithmetic import rescale
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.rules.slopes import times_slope
from microdelta_firmware.compiler.kernel.rules.stages import Stages
from microdelta_firmware.model import tables
from microdelta_firmware.model.rules.backprop import ERROR_LIMIT
from microdelta_firmware.model.rules.losses import (
    CrossEntropy,
    DeltaError,
    Loss,
    NetError,
    OutputError,
)
from microdelta_firmware.model.tables import ONE, ONE_BITS


def output_errors(loss: Loss, stages: Stages, head: HeadKernel, label: Expr) -> None:
    """Fill the last stage's errors from the layers' sums."""
    _LOSSES[type(loss)](loss, stages, head, label)


def _cross_entropy(loss: CrossEntropy, stages: Stages, head: HeadKernel, label: Expr) -> None:
    k, last, sums = stages.k, stages.all[-1], stages.layers.sums
    errors, rows = last.errors, last.rows if isinstance(last.rows, int) else k.let(last.rows)
    top, total, excess = k.let(sums[0]), k.let(0), k.let(0)
    sharpened = loss.sharpened(last.layer)

    def find_odds(row: Value) -> None:
        errors[row] = odds = stages.layers.activations.odds(sharpened, top - sums[row])
        total.add(odds)

    def find_error(row: Value) -> None:
        errors[row] = error = k.let(-((errors[row] * scale) >> ONE_BITS))
        excess.add(error)

    stages.each_row(last, rows, lambda row: top.set(k.maximum(sums[row], top)))
    stages.each_row(last, rows, find_odds)
    scale = _reciprocal(k, total)
    stages.each_row(last, rows, find_error)
    errors[label] = errors[label] - excess


def _reciprocal(k: Program, total: Expr) -> Expr:
    rest, octaves = k.let(total), k.let(0)
    with k.loop(rest >= 2 * ONE):
        rest.set(rest >> 1)
        octaves.add(1)
    guess = k.let(((3 * ONE - rest) * tables.RECIPROCAL_SLOPE) >> tables.RECIPROCAL_BITS)
    guess.set((guess * (2 * ONE - 1 - ((rest * guess) >> ONE_BITS))) >> ONE_BITS)
    return k.let(guess >> octaves)


def _output(loss: OutputError, stages: Stages, head: HeadKernel, label: Expr) -> None:
    with stages.k.each(stages.all[-1].rows) as row:
        _, stages.all[-1].errors[row] = _difference(loss, head, row, label)


def _delta(loss: DeltaError, stages: Stages, head: HeadKernel, label: Expr) -> None:
    with stages.k.each(stages.all[-1].rows) as row:
        y, error = _difference(loss, head, row, label)
        times_slope(stages.k, head.last, y, error)
        stages.all[-1].errors[row] = error


def _difference(
    loss: OutputError, head: HeadKernel, row: Expr, label: Expr
) -> tuple[Expr, Variable]:
    """One output, and its error."""
    y = head.layers.activations.activate(head.last, head.k.let(head.layers.sums[row]))
    difference = head.aim(row, label, loss.off, loss.on) - y
    return y, head.k.clip(difference * (1 << loss.lift), -loss.limit, loss.limit)


def _net(loss: NetError, stages: Stages, head: HeadKernel, label: Expr) -> None:
    k = stages.k
    with k.each(stages.all[-1].rows) as row:
        net = rescale(k, stages.layers.sums[row], loss.shift, -ERROR_LIMIT, ERROR_LIMIT)
        difference = head.aim(row, label, loss.off, loss.on) - net
        stages.all[-1].errors[row] = k.clip(difference, -loss.limit, loss.limit)


_LOSSES: dict[type[Loss], Callable[[Any, Stages, HeadKernel, Expr], None]] = {
    CrossEntropy: _cross_entropy,
    OutputError: _output,
    DeltaError: _delta,
    NetError: _net,
}

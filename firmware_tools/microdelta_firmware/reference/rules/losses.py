"""The last layer's errors, for each kind of loss."""

from collections.abc import Callable
from typing import Any

from microdelta_firmware.model import tables
from microdelta_firmware.model.rules.backprop import ERROR_LIMIT
from microdelta_firmware.model.rules.losses import (
    CrossEntropy,
    DeltaError,
    Loss,
    NetError,
    OutputError,
)
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.tables import ONE, ONE_BITS
from microdelta_firmware.reference.forward import activate, clip, odds, rescale
from microdelta_firmware.reference.heads.base import HeadReference, Wanted
from microdelta_firmware.reference.rules.backprop import times_slope


def output_error(loss: Loss, head: HeadReference, total: Ints, wanted: Wanted) -> Ints:
    return _LOSSES[type(loss)](loss, head, total, wanted)


def _cross_entropy(loss: CrossEntropy, head: HeadReference, total: Ints, wanted: Wanted) -> Ints:
    shares = odds(loss.sharpened(head.last), total)
    error = -((shares * _reciprocal(int(shares.sum()))) >> ONE_BITS)
    # Errors that add up to exactly 0 cannot push all the rows towards a limit together.
    error[wanted] -= error.sum()
    return error


def _output(loss: OutputError, head: HeadReference, total: Ints, wanted: Wanted) -> Ints:
    difference = head.aims(wanted, loss.off, loss.on) - activate(head.last, total)
    return clip(difference << loss.lift, -loss.limit, loss.limit)


def _delta(loss: DeltaError, head: HeadReference, total: Ints, wanted: Wanted) -> Ints:
    return times_slope(head.last, activate(head.last, total), _output(loss, head, total, wanted))


def _net(loss: NetError, head: HeadReference, total: Ints, wanted: Wanted) -> Ints:
    net = rescale(total, loss.shift, -ERROR_LIMIT, ERROR_LIMIT)
    return clip(head.aims(wanted, loss.off, loss.on) - net, -loss.limit, loss.limit)


def _reciprocal(total: int) -> int:
    """1 / total for a total of 1 or more, both Q14: a line and a Newton step, up to 0.5% low."""
    octaves = total.bit_length() - ONE_BITS - 1
    rest = total >> octaves
    guess = ((3 * ONE - rest) * tables.RECIPROCAL_SLOPE) >> tables.RECIPROCAL_BITS
    guess = (guess * (2 * ONE - 1 - ((rest * guess) >> ONE_BITS))) >> ONE_BITS
    return guess >> octaves


_LOSSES: dict[type[Loss], Callable[[Any, HeadReference, Ints, Wanted], Ints]] = {
    CrossEntropy: _cross_entropy,
    OutputError: _output,
    DeltaError: _delta,
    NetError: _net,
}

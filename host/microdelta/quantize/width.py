"""The choice among 8, 16 and 32 bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta.quantize import class_loss
from microdelta.quantize.network import quantize
from microdelta.quantize.precise import quantize_precise
from microdelta.quantize.rounding import balanced
from microdelta.training.activations import Array
from microdelta.training.floats import FloatNetwork, forward
from microdelta.training.options import Options
from microdelta.training.patterns import spread
from microdelta_firmware.model import precise
from microdelta_firmware.model.network import Network
from microdelta_firmware.reference import forward as reference
from microdelta_firmware.reference.learner import Learner

CALIBRATION_ROWS = 8192
RMSE_LOSS = 0.002  # as a share of the float network's
PRECISE_LOSS = 0.015  # the same for 16 bits, which still learn in every layer

Rows = tuple[Array, NDArray[Any] | None]  # readings, and their class numbers or quantities if known


def narrowest(
    floats: FloatNetwork, rows: Rows, options: Options, unseen: Rows | None = None
) -> Network:
    """`floats` in the width that `options` name, or in 8 bits if those keep its accuracy.

    `rows` set the ranges. Accuracy is judged on them too, unless there are `unseen` ones.
    """
    readings, y = _sample(rows)
    classes = None
    if floats.targets is None:
        classes = floats.predict(readings) if y is None else y
    if options.bits == precise.BITS or floats.layers[-1].direct:  # which no other format has
        return quantize_precise(floats, readings, options)
    if options.bits not in ("auto", 8):
        return quantize(floats, readings, classes, options, int(options.bits))
    narrow, judged = quantize(floats, readings, classes, options, 8), unseen or (readings, y)
    keeps = _keeps_classes if floats.targets is None else _keeps_quantities
    if keeps(narrow, floats, *judged):
        return narrow
    if floats.targets is None:
        # Only now, since it takes from the room that quiet units have for drift.
        narrow = quantize(balanced(floats, readings), readings, classes, options, 8)
    if options.bits == 8 or keeps(narrow, floats, *judged):
        return narrow
    wide = quantize(floats, readings, classes, options, 16)
    # On its own rows a network may have no error at all, beside which any rounding would show.
    judgeable = y is not None and (unseen is not None or len(floats.layers) == 1)
    if floats.targets is None or not (judgeable and options.is_free):
        return wide
    if _keeps_quantities(wide, floats, *judged, loss=PRECISE_LOSS):
        return wide
    return quantize_precise(floats, readings, options)


def predict(network: Network, readings: Array) -> NDArray[Any]:
    """Class numbers (rows,) or quantities (rows, outputs), as `FloatNetwork.predict` gives."""
    learner = Learner(network)
    return learner.head.real(learner.predict(reference.scale(network.inputs, readings)))


def _sample(rows: Rows) -> Rows:
    readings, y = rows
    chosen = spread(len(readings), CALIBRATION_ROWS)
    if y is not None and y.ndim == 1:  # no class is left out, however rare
        chosen = np.union1d(chosen, np.unique(y, return_index=True)[1])
    return readings[chosen], None if y is None else y[chosen]


def _keeps_classes(
    network: Network, floats: FloatNetwork, readings: Array, y: NDArray[Any] | None
) -> bool:
    net = forward(floats.layers, floats.inputs.standardize(readings))[1]
    sums = Learner(network).scores(reference.scale(network.inputs, readings))
    return class_loss.is_bearable(net, sums * network.layers[-1].sum_unit, y)


def _keeps_quantities(
    network: Network,
    floats: FloatNetwork,
    readings: Array,
    y: NDArray[Any] | None,
    loss: float = RMSE_LOSS,
) -> bool:
    """Rounding adds to the squared error. Measured on its own, it cannot be hidden by luck."""
    if y is None:
        return False
    floating, fixed = floats.predict(readings), predict(network, readings)
    assert floats.targets is not None
    limit = floats.targets.scale  # one glitch in y must not make every error look large
    error, rounding = (
        np.mean(np.square(np.clip(each - floating, -limit, limit)), axis=0) for each in (y, fixed)
    )
    return bool(np.all(rounding <= 2 * loss * error))

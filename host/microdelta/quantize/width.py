"""The choice between 8 and 16 bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta import scores
from microdelta.quantize.network import quantize
from microdelta.reference import forward
from microdelta.reference.learner import Learner
from microdelta.training.activations import Array
from microdelta.training.floats import FloatNetwork
from microdelta.training.options import Options
from microdelta.training.patterns import spread
from microdelta_firmware.network import Network

CALIBRATION_ROWS = 8192
ACCURACY_LOSS = 0.002
RMSE_LOSS = 0.002  # as a share of the float network's


def narrowest(
    floats: FloatNetwork, readings: Array, y: NDArray[Any] | None, options: Options
) -> Network:
    """`floats` in the width that `options` name, or in 8 bits if those keep its accuracy.

    y: class numbers (rows,), quantities (rows, outputs), or None if the answers are not known.
    """
    rows = spread(len(readings), CALIBRATION_ROWS)
    readings = readings[rows]
    floating = floats.predict(readings)
    wanted = floating if y is None else y[rows]
    classes = wanted if floats.targets is None else None
    if options.bits != "auto":
        return quantize(floats, readings, classes, options, int(options.bits))
    narrow = quantize(floats, readings, classes, options, 8)
    if _keeps_accuracy(predict(narrow, readings), floating, wanted):
        return narrow
    return quantize(floats, readings, classes, options, 16)


def predict(network: Network, readings: Array) -> NDArray[Any]:
    """Class numbers (rows,) or quantities (rows, outputs), as `FloatNetwork.predict` gives."""
    outputs = Learner(network).predict(forward.scale(network.inputs, readings))
    return outputs if network.targets is None else forward.unscale(network.targets, outputs)


def _keeps_accuracy(fixed: NDArray[Any], floating: NDArray[Any], wanted: NDArray[Any]) -> bool:
    if wanted.ndim == 1:
        before, after = (scores.score(each, wanted, classify=True) for each in (floating, fixed))
        return after >= before - ACCURACY_LOSS
    # Rounding adds to the squared error. Measured on its own it cannot be hidden by luck.
    error, rounding = (np.mean(np.square(each - floating), axis=0) for each in (wanted, fixed))
    return bool(np.all(rounding <= 2 * RMSE_LOSS * error))

"""The choice between 8 and 16 bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from microdelta.quantize.network import quantize
from microdelta.training.activations import Array
from microdelta.training.floats import FloatNetwork, forward
from microdelta.training.options import Options
from microdelta.training.patterns import spread
from microdelta_firmware.model.network import Network
from microdelta_firmware.reference import forward as reference
from microdelta_firmware.reference.learner import Learner

CALIBRATION_ROWS = 8192
FEW_CHANGES = 0.004  # of the predictions; about half of the changed ones get worse
ACCURACY_LOSS = 0.003
RMSE_LOSS = 0.002  # as a share of the float network's
CLOSE_CALL = 5  # a lead under this many deviations of the rounding noise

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
    if options.bits != "auto":
        return quantize(floats, readings, classes, options, int(options.bits))
    narrow = quantize(floats, readings, classes, options, 8)
    keeps = _keeps_classes if floats.targets is None else _keeps_quantities
    if keeps(narrow, floats, *(unseen or (readings, y))):
        return narrow
    return quantize(floats, readings, classes, options, 16)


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
    """Whether few predictions change, or enough rows show that the changes do no harm."""
    net = forward(floats.layers, floats.inputs.standardize(readings))[1]
    sums = Learner(network).scores(reference.scale(network.inputs, readings))
    ranked = np.argsort(net, axis=1)[:, -2:]
    lead, fixed_lead = (np.diff(np.take_along_axis(each, ranked, 1)) for each in (net, sums))
    noise = np.sqrt(np.mean(np.square(fixed_lead * network.layers[-1].sum_unit - lead)))
    # Close calls are many more than changes, so they give a steadier estimate from few rows.
    # If their leads are spread evenly, normal noise overturns this share of them.
    changes = np.mean(lead <= CLOSE_CALL * noise) / (CLOSE_CALL * np.sqrt(2 * np.pi))
    if changes <= FEW_CHANGES or y is None:
        return bool(changes <= FEW_CHANGES)
    loss = np.mean(net.argmax(axis=1) == y) - np.mean(sums.argmax(axis=1) == y)
    return bool(max(loss, 0) + np.sqrt(changes / len(y)) <= ACCURACY_LOSS)


def _keeps_quantities(
    network: Network, floats: FloatNetwork, readings: Array, y: NDArray[Any] | None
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
    return bool(np.all(rounding <= 2 * RMSE_LOSS * error))

"""Random networks in the precise format, with sums at the edge of their range."""

from itertools import pairwise

import numpy as np

from microdelta_firmware.model.fronts import Row
from microdelta_firmware.model.heads import Quantities
from microdelta_firmware.model.layer import SUM_LIMIT
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.precise import FULL, PreciseLayer, PreciseScaling, output_range

# Centres and reaches: volts, a 24-bit converter, counts near its top, and tiny and huge units.
COLUMNS = np.array([(1.6, 3), (0, 2**23), (16e6, 100), (-3e-12, 1e-13), (1e25, 1e26), (-40, 1e-3)])


def random_scaling(columns, rng):
    return PreciseScaling.covering(*COLUMNS[rng.permutation(columns) % len(COLUMNS)].T)


def random_precise(shape, hidden="bipolar", shift=-2, seed=0):
    rng = np.random.default_rng(seed)
    layers = []
    for index, (inputs, rows) in enumerate(pairwise(shape), 1):
        last = index == len(shape) - 1
        direct = shape[0] if last and layers else 0
        parts = rng.uniform(-1, 1, (rows, 1 + inputs + direct))
        parts *= (SUM_LIMIT - 1) / np.abs(parts).sum(axis=1, keepdims=True)
        parts = parts.astype(np.int64).clip(-FULL, FULL)
        activation = "linear" if last else hidden
        form = activation, 0 if last else shift, *output_range(activation), 1 / FULL, 1 / FULL
        weights, direct = parts[:, 1 : 1 + inputs], parts[:, 1 + inputs :]
        layers.append(PreciseLayer(weights, parts[:, 0], 32, *form, direct=direct))
    front = Row(random_scaling(shape[0], rng), 1 / FULL)
    return Network(front, tuple(layers), Quantities(random_scaling(shape[-1], rng)))

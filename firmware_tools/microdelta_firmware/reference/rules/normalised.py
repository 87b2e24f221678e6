"""How far a normalised step moves one layer, given its input x and its rows' errors."""

from typing import NamedTuple

import numpy as np

from microdelta_firmware.model.rules.normalised import (
    ENERGY_BITS,
    PACE_BITS,
    RECIPROCAL_LINE,
    SLIGHT_BITS,
    LayerStep,
)
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.rules.backprop import dithered


class Direction(NamedTuple):
    u: Ints  # what a step moves each row along
    energy: int
    bias_gain: int  # what a bias moves by for a d of 1


def coarsened(step: LayerStep, x: Ints) -> Direction:
    u = (x + (1 << step.coarse) // 2) >> step.coarse
    return Direction(u, int(u @ u), step.bias_gain)


def factors(most: int, step: LayerStep, squares: int, error: Ints, pace: int, random: int) -> Ints:
    """d, for weights += outer(d, u)."""
    energy = step.least_energy + squares
    octaves = energy.bit_length() - ENERGY_BITS
    reciprocal = RECIPROCAL_LINE - (energy >> octaves)
    gain = ((step.gain >> octaves) * reciprocal * pace) >> (ENERGY_BITS + PACE_BITS)
    if most:
        gain = min(gain, (most * pace) >> PACE_BITS)
    return dithered(error * gain, step.shift, random)


def without_slight(error: Ints) -> Ints:
    """Zero the smallest errors, whose rows then cost no work."""
    size = np.abs(error)
    result: Ints = error * (size > np.bitwise_or.reduce(size) >> SLIGHT_BITS)
    return result

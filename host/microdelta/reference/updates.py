"""How far one layer's weights move, given its input x and its rows' errors."""

import numpy as np

from microdelta.reference.forward import clip, rescale
from microdelta_firmware.learning import (
    CHANGE_BITS,
    ENERGY_BITS,
    ERROR_BITS,
    RANDOM_BITS,
    RATE_WIDTH,
    LayerStep,
    fraction_bits,
)
from microdelta_firmware.scaling import Ints

CHANGE_LIMIT = 1 << CHANGE_BITS


def dither(random: int, bits: int) -> int:
    """A number under 2^bits. Added before a shift, it rounds up as often as is fair."""
    return random << bits >> RANDOM_BITS


def normalised(step: LayerStep, x: Ints, error: Ints, random: int, limit: int) -> tuple[Ints, Ints]:
    """The default rule: (d, u), for weights += outer(d, u).

    Dividing by the input's energy makes each sum move by a fixed share of its error.
    """
    u = x + (1 << step.coarse >> 1) >> step.coarse
    energy = step.least_energy + int(u @ u)
    octaves = energy.bit_length() - ENERGY_BITS
    # For m in 16..31, 48 - m is 544 / m to within 6%.
    gain = (step.gain >> octaves) * (48 - (energy >> octaves)) >> ENERGY_BITS
    return clip(error * gain + dither(random, step.shift) >> step.shift, -limit, limit), u


def plain(step: LayerStep, x: Ints, error: Ints, rate: int) -> tuple[Ints, Ints]:
    """The handbook's c * x * error for the weights and the biases, with fraction bits."""
    octaves = RATE_WIDTH - rate.bit_length()
    gain = (rate << octaves >> RATE_WIDTH - 15) * step.plain_gain >> 15
    d = error * gain + (1 << ERROR_BITS - 1) >> ERROR_BITS  # within +-2^15
    return (
        _change(np.multiply.outer(d, x), step.plain_shift + octaves),
        _change(d * step.bias_input, step.bias_shift + octaves),
    )


def moved(values: Ints, change: Ints, limit: int, random: int) -> Ints:
    """Weights or biases after a plain rule's change."""
    bits = fraction_bits(limit)
    return clip(values + (change + dither(random, bits) >> bits), -limit, limit)


def _change(products: Ints, shift: int) -> Ints:
    up = min(max(-shift, 0), CHANGE_BITS)
    limit = CHANGE_LIMIT >> up
    return rescale(products, min(max(shift, 0), 30), -limit, limit) << up

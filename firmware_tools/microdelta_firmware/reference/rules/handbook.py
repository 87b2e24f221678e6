"""How far the handbook's rules move one layer, given its input x and its rows' errors."""

import numpy as np

from microdelta_firmware.model.rules.backprop import ERROR_BITS, ERROR_LIMIT, GAIN_BITS
from microdelta_firmware.model.rules.handbook import (
    PRODUCT_BITS,
    RATE_WIDTH,
    LayerChange,
    fraction_bits,
)
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.forward import clip
from microdelta_firmware.reference.rules.backprop import dithered


def changes(
    layer: LayerChange, x: Ints, largest_x: int, error: Ints, rate: int
) -> tuple[Ints, Ints]:
    """c * x * error for the weights and for the biases, with fraction bits."""
    octaves = RATE_WIDTH - rate.bit_length()
    mantissa = (rate << octaves) >> (RATE_WIDTH - GAIN_BITS)
    gain = (mantissa * layer.gain) >> GAIN_BITS
    d = (error * gain + ERROR_LIMIT // 2) >> ERROR_BITS  # within +-2^15
    return (
        _change(d, x, largest_x, layer.shift + octaves),
        _change(d, layer.bias_input, layer.bias_input, layer.bias_shift + octaves),
    )


def moved(values: Ints, change: Ints, limit: int, random: int) -> Ints:
    """Weights or biases after a change."""
    return clip(values + dithered(change, fraction_bits(limit), random), -limit, limit)


def _change(d: Ints, x: Ints | int, largest_x: int, shift: int) -> Ints:
    """d * x / 2^shift. Where that would overflow, d saturates, which keeps the direction."""
    spare = PRODUCT_BITS - largest_x.bit_length()
    up, down = min(max(-shift, 0), spare), min(max(shift, 0), PRODUCT_BITS)
    limit = 1 << (spare - up)
    products: Ints = np.multiply.outer(clip(d, -limit, limit) << up, x)
    return products >> down

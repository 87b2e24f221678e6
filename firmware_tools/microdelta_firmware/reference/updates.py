"""How far one layer's weights move, given its input x and its rows' errors."""

import numpy as np

from microdelta_firmware.model import learning as rule
from microdelta_firmware.model.learning import LayerStep
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.forward import clip


def next_random(number: int, multiplier: int = rule.RANDOM_MULTIPLIER) -> int:
    return (number * multiplier + rule.RANDOM_INCREMENT) % (1 << rule.RANDOM_BITS)


def dithered(values: Ints, shift: int, random: int) -> Ints:
    """values / 2^shift, rounded up just as often as makes the mean exact."""
    return values + (random << shift >> rule.RANDOM_BITS) >> shift


def normalised(step: LayerStep, x: Ints, error: Ints, pace: int, random: int) -> tuple[Ints, Ints]:
    """The default rule: (d, u), for weights += outer(d, u).

    Dividing by the input's energy makes each sum move by a fixed share of its error.
    """
    u = x + (1 << step.coarse >> 1) >> step.coarse
    energy = step.least_energy + int(u @ u)
    octaves = energy.bit_length() - rule.ENERGY_BITS
    reciprocal = 48 - (energy >> octaves)  # for m in 16..31, 48 - m is 544 / m to within 6%
    gain = (step.gain >> octaves) * reciprocal * pace >> rule.ENERGY_BITS + rule.PACE_BITS
    return dithered(error * gain, step.shift, random), u


def plain(step: LayerStep, x: Ints, largest_x: int, error: Ints, rate: int) -> tuple[Ints, Ints]:
    """The handbook's c * x * error for the weights and for the biases, with fraction bits."""
    octaves = rule.RATE_WIDTH - rate.bit_length()
    mantissa = rate << octaves >> rule.RATE_WIDTH - rule.GAIN_BITS
    gain = mantissa * step.plain_gain >> rule.GAIN_BITS
    d = error * gain + rule.ERROR_LIMIT // 2 >> rule.ERROR_BITS  # within +-2^15
    return (
        _change(d, x, largest_x, step.plain_shift + octaves),
        _change(d, step.bias_input, step.bias_input, step.bias_shift + octaves),
    )


def moved(values: Ints, change: Ints, limit: int, random: int) -> Ints:
    """Weights or biases after a plain rule's change."""
    return clip(values + dithered(change, rule.fraction_bits(limit), random), -limit, limit)


def _change(d: Ints, x: Ints | int, largest_x: int, shift: int) -> Ints:
    """d * x / 2^shift. Where that would overflow, d saturates, which keeps the direction."""
    spare = rule.PRODUCT_BITS - largest_x.bit_length()
    up, down = min(max(-shift, 0), spare), min(max(shift, 0), rule.PRODUCT_BITS)
    limit = 1 << spare - up
    products: Ints = np.multiply.outer(clip(d, -limit, limit) << up, x)
    return products >> down

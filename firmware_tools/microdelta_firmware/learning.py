"""How a network learns on a board: the constants that the reference and the kernels share."""

from dataclasses import dataclass

from microdelta_firmware.scaling import Ints

ERROR_BITS = 14
ERROR_LIMIT = 1 << ERROR_BITS  # every unit's error is within +-this
GAIN_LIMIT = 1 << 15  # what multiplies an error is at most this
PRODUCT_LIMIT = (1 << 15) - 1  # of one weight's change under the default rule
ENERGY_BITS = 5  # an energy is normalised to 16..31 before its reciprocal is taken

# The plain rules. Their constant c is Q22, and a change carries fraction bits until it is applied.
RATE_BITS = 22
RATE_WIDTH = 26
CHANGE_BITS = 28

# A linear congruential generator whose product stays under 2^30.
RANDOM_BITS = 20
RANDOM_MULTIPLIER = 957
RANDOM_INCREMENT = 221591

STEPS_LIMIT = (1 << 30) - 1


@dataclass(frozen=True, eq=False)
class LayerStep:
    """One learning layer's constants. Its errors have a unit of their own, folded into these."""

    error_shift: int  # from the raw error, of the output or carried back, to this layer's unit
    # The default rule: u = (x + half) >> coarse, d = error * gain / energy >> shift.
    coarse: int
    gain: int
    shift: int
    bias_gain: int  # a bias moves by d times this
    least_energy: int  # the bias's part of the energy
    # The plain rules: d = error * c * plain_gain, and a change is d * x >> plain_shift.
    plain_gain: int
    plain_shift: int
    bias_input: int  # stands for x in a bias's change
    bias_shift: int


@dataclass(frozen=True, eq=False)
class Learning:
    """The settings of every learning rule, for one network."""

    steps: tuple[LayerStep, ...]  # one for each layer that learns
    rate: int  # c until RATE sets another, Q22
    lms: bool  # a class's error is wanted - net, which needs no derivative
    net_shift: int  # for LMS: from a sum to the unit of `off` and `on`
    off: int  # what a wrong class should put out
    on: int  # and the right one
    error_limit: int  # the default rule clips an output's error here
    recent: int  # rows in the ring of the newest samples
    kept_rows: Ints  # (kept, inputs), scaled rows that stand for the training data
    kept_classes: Ints  # (kept,)


def fraction_bits(limit: int) -> int:
    """The bits below one count that a plain rule's change has, for values within +-limit."""
    return min(max(CHANGE_BITS - limit.bit_length(), 0), RANDOM_BITS)


def back_bits(rows: int, dropped_bits: int) -> int:
    """The low bits of a weight that the backward pass leaves out, so that its sums fit."""
    return max(dropped_bits, (rows - 1).bit_length())


def slope_shift(low: int, high: int) -> int:
    """Brings (y - low) * (high - y), which a sigmoid's slope is proportional to, under 2^14."""
    return 2 * (high - low).bit_length() - 2 - ERROR_BITS


def factor_limit(step: LayerStep, low: int, high: int) -> int:
    """The largest d of the default rule, for inputs in low..high."""
    return PRODUCT_LIMIT // ((max(high, -low) >> step.coarse) + 1)

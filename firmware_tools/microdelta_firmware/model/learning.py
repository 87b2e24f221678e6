"""How a network learns on a board: the constants that the reference and the kernels share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from microdelta_firmware.model.scaling import Ints, Scaling

if TYPE_CHECKING:
    from microdelta_firmware.model.network import Layer, Network

ERROR_BITS = 14
ERROR_LIMIT = 1 << ERROR_BITS  # every unit's error is within +-this
GAIN_BITS = 15  # what multiplies an error is under 2^this
STEPS_LIMIT = (1 << 30) - 1

# A linear congruential generator whose product stays under 2^30. The plain rules only add
# the increment: steps of the golden ratio spread evenly, so their roundings cancel much sooner.
RANDOM_BITS = 20
RANDOM_MULTIPLIER = 957
RANDOM_INCREMENT = 648055

# One step of the default rule.
COARSE_BITS = 7  # u is within +-2^this
ENERGY_BITS = 5  # an energy is brought to 16..31 before its reciprocal is taken
SLIGHT_BITS = 3  # a hidden unit is passed over if its error is about 1/8 of the largest or less
SLIGHT_INPUTS = 8  # in a layer with fewer, that would save less than it costs
WAKING_BITS = 2  # after a mistake, an idle ReLU unit gets 1/4 of an error that would raise it
BIAS_GAIN_LIMIT = 1 << 20

# The pace, in 256ths of a full step, follows two running shares of wrong predictions, Q14.
PACE_BITS = 8
FULL_PACE, RESTING_PACE, DOUBTING_PACE = 256, 40, 8
FAST_BITS, SLOW_BITS = 3, 5  # they remember about 8 and 32 samples
PACE_PER_MISS = 560  # for a fast share that is higher than the slow one by 1
DOUBT = 11469  # 0.7 of the share that guessing gets wrong
SUSPECT_BITS = 3  # a reading that is mostly saturated, or repeats the last, gets 1/8 of the pace
SAME_BITS = 7  # it repeats if the mean difference is within 1/128 of the inputs' range

# Replay.
KEPT_REPLAYS, RECENT_REPLAYS = 1, 6  # before each new sample
CROWDED_REPLAYS = 14  # kept rows in place of those, while one class could crowd out the others
RUN_ROWS = 2  # of the ring, at most, that a run of equal labels takes
LONG_RUN = 32  # equal labels in a row, or a new class's first examples
MAX_REPLAY_ROWS = 1 << 14

# The plain rules. Their constant c is Q22, and a change has fraction bits until it is applied.
RATE_BITS = 22
RATE_WIDTH = 26
CHANGE_BITS = 28
CHANGE_LIMIT = 1 << CHANGE_BITS  # of all that is gathered for one weight
PRODUCT_BITS = 29  # of one sample's change


@dataclass(frozen=True, eq=False)
class LayerStep:
    """One learning layer's constants. Its errors have a unit of their own, folded into these."""

    error_shift: int  # from the raw error, of the output or carried back, to that unit
    # The default rule: u = (x + half) >> coarse, and d = error * gain / energy >> shift.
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

    def fits(self, largest_input: int) -> bool:
        """Whether a step's products all stay within 2^30."""
        return (
            0 <= self.coarse <= ERROR_BITS
            and largest_input >> self.coarse < 1 << COARSE_BITS
            and 1 << ENERGY_BITS - 1 <= self.least_energy < 1 << 19
            and 0 <= self.gain >> self.least_energy.bit_length() - ENERGY_BITS < 1 << GAIN_BITS
            and 0 <= self.shift <= CHANGE_BITS
            and 0 <= self.bias_gain <= BIAS_GAIN_LIMIT
            and 0 <= self.plain_gain < 1 << GAIN_BITS
            and 0 <= self.bias_input < ERROR_LIMIT
            and max(abs(self.plain_shift), abs(self.bias_shift)) < 1 << 10
        )


@dataclass(frozen=True, eq=False)
class Learning:
    """The settings of every learning rule, for one network."""

    steps: tuple[LayerStep, ...]  # one for each layer that learns
    rate: int  # c until RATE sets another, Q22
    lms: bool  # a class's error is wanted - net, which needs no derivative
    net_shift: int  # for LMS: from a sum to the unit of `off` and `on`
    # What a wrong class and the right one should put out. Softmax needs no `on`, and only its
    # default rule has an `off`: the label smoothing that it was trained with.
    off: int
    on: int
    error_limit: int  # the default rule clips an output's error here
    ring: int  # rows for the newest samples
    examples: int  # rows kept for each class that is taught later
    kept_rows: Ints  # (kept, inputs), scaled rows that stand for the training data
    kept_classes: Ints  # (kept,)

    def replay_rows(self, spare_classes: int) -> int:
        """The rows of replay memory: the ring, the training data's, then those of new classes."""
        return self.ring + len(self.kept_rows) + spare_classes * self.examples

    def fits(self, network: "Network") -> bool:
        """Whether a kernel with these constants stays within its integers and its memory."""
        ranges = [network.input_range(i) for i, layer in enumerate(network.layers) if layer.learns]
        if len(ranges) != len(self.steps) or self.kept_classes.ndim != 1:
            return False
        rows = self.replay_rows(network.layers[-1].rows - network.classes)
        softmax = network.layers[-1].activation == "softmax"
        return bool(
            all(s.fits(max(b, -a)) for s, (a, b) in zip(self.steps, ranges, strict=True))
            and all(0 <= step.error_shift <= CHANGE_BITS for step in self.steps[:-1])
            and -ERROR_BITS <= self.steps[-1].error_shift <= 0
            and 0 < self.rate < 1 << RATE_WIDTH
            and -ERROR_BITS <= self.net_shift <= 29
            and -ERROR_LIMIT <= self.off <= self.on <= ERROR_LIMIT
            and not (softmax and not 0 <= self.off * network.layers[-1].rows <= ERROR_LIMIT)
            and not (self.lms and (softmax or not network.classes))
            and 0 < self.error_limit <= ERROR_LIMIT
            and min(self.ring, self.examples) >= 0
            and rows <= (MAX_REPLAY_ROWS if self.ring and network.classes else 0)
            and self.kept_rows.shape == (len(self.kept_classes), len(network.inputs))
            and within(self.kept_rows, network.inputs.low, network.inputs.high)
            and within(self.kept_classes, 0, network.classes - 1)
        )


def within(values: Ints, low: int, high: int) -> bool:
    return bool(np.all((low <= values) & (values <= high)))


def same_distance(inputs: Scaling) -> int:
    """The most that the differences between two rows add up to, if one repeats the other."""
    return len(inputs) * (inputs.high - inputs.low) >> SAME_BITS


def factor_range(weight_limit: int) -> tuple[int, int]:
    """Of the default rule's d. Larger steps would throw small weights about, and kill units."""
    return -(weight_limit >> 7) - 1, max(weight_limit >> 7, 1)


def fraction_bits(limit: int) -> int:
    """The bits below one count that a plain rule's change has, for values within +-limit."""
    return min(max(CHANGE_BITS - limit.bit_length(), 0), RANDOM_BITS)


def back_bits(rows: int, dropped_bits: int) -> int:
    """The low bits of a weight that the backward pass leaves out, so that its sums fit."""
    return max(dropped_bits, (rows - 1).bit_length())


def error_spread(layer: "Layer") -> int:
    """The sizes of a layer's errors add up to at most this many times ERROR_LIMIT."""
    return 2 if layer.activation == "softmax" else layer.rows


def slope_shift(low: int, high: int) -> int:
    """Brings (y - low) * (high - y), which a sigmoid's slope is proportional to, under 2^14."""
    return 2 * (high - low).bit_length() - 2 - ERROR_BITS

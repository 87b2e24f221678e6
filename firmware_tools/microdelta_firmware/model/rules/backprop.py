"""The integers of backpropagation, which every gradient rule shares."""

from microdelta_firmware.model.layer import Layer

ERROR_BITS = 14
ERROR_LIMIT = 1 << ERROR_BITS  # every unit's error is within +-this
GAIN_BITS = 15  # what multiplies an error is under 2^this
MOST_SHIFT = 28  # of a product that is within +-2^29
WAKING_BITS = 2  # after a mistake, an idle ReLU unit gets 1/4 of an error that would raise it

# A linear congruential generator whose product stays under 2^30. The handbook's rules only add
# the increment: steps of the golden ratio spread evenly, so their roundings cancel much sooner.
RANDOM_BITS = 20
RANDOM_MASK = (1 << RANDOM_BITS) - 1
RANDOM_MULTIPLIER = 957
RANDOM_INCREMENT = 648055


def back_bits(layer: Layer) -> int:
    """The low bits of a weight that the backward pass leaves out, so that its sums fit."""
    return max(layer.dropped_bits, (layer.rows - 1).bit_length())


def error_spread(layer: Layer) -> int:
    """The sizes of a layer's errors add up to at most this many times ERROR_LIMIT."""
    return 2 if layer.activation == "softmax" else layer.rows


def slope_shift(layer: Layer) -> int:
    """Brings (y - low) * (high - y), which a sigmoid's slope is proportional to, under 2^14."""
    return 2 * (layer.high - layer.low).bit_length() - 2 - ERROR_BITS

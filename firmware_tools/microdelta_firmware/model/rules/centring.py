"""The direction in which a classifier's step moves a row of weights.

Recent samples share most of their values: the drift itself, a person's own style. A step along x
would move the answer for all of them. So it follows what sets x apart from them:

    u = x - mean - (the part of that which lies along `axis`)

`axis` is the direction in which recent samples differ most, such as a gas's concentration; only
the first layer that learns has one. The bias makes up for what the step does to the sum at `mean`.
"""

from microdelta_firmware.model.body import Body
from microdelta_firmware.model.rules.normalised import COARSE_BITS, Normalised
from microdelta_firmware.model.state_field import StateField, counter

FINE_BITS = 3  # a mean and the axis are in 8ths of a count of u
FINE_HALF = 1 << (FINE_BITS - 1)
# A few inputs that are far out then do not decide a step, and a row's room lasts many steps.
U_BITS = 4
U_LIMIT = 1 << U_BITS
FINE_LIMIT = 1 << (COARSE_BITS + FINE_BITS)  # of a mean, of the axis, and of x - mean

RATE_BITS = 6
RATE_HALF = 1 << (RATE_BITS - 1)
MEAN_RATE, AXIS_RATE = 10, 4  # in 64ths: how far each moves towards a new sample

# `length` is the sum of (axis * axis) >> LENGTH_BITS. It is made a 16th longer, so that a little
# of the axis stays in u, and longer for each input, so that an early axis counts less.
LENGTH_BITS = 4
INPUT_LENGTH, LENGTH_LIMIT = 3, 1 << 29
PART_BITS = 5  # the multiple of the axis that is taken out is in 32nds
PART_LIMIT_BITS = 3  # and under 8


def centring_fits(body: Body, normalised: Normalised) -> bool:
    ranges = map(body.input_range, body.learners)
    return all(
        (high - low) >> step.coarse < 1 << COARSE_BITS
        for (low, high), step in zip(ranges, normalised.layers, strict=True)
    )


def centring_state(body: Body, normalised: Normalised) -> list[StateField]:
    def padded(index: int) -> tuple[int]:
        inputs = body.layers[index].inputs
        return (inputs + inputs % 2,)

    fields = [
        counter("length", LENGTH_LIMIT, low=1, start=1),
        StateField("axis", "<i2", padded(body.learners[0]), -FINE_LIMIT, FINE_LIMIT),
    ]
    for index, step in zip(body.learners, normalised.layers, strict=True):
        low, high = ((end << FINE_BITS) >> step.coarse for end in body.input_range(index))
        fields.append(StateField(f"mean{index}", "<i2", padded(index), low, high))
    return fields

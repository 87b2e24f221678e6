"""Following a drift that carries an input out of its range, where it would saturate for ever.

An input that keeps saturating has its scaling's origin moved after it. From then on the origin
keeps the input's mean in the middle, which undoes a sensor's offset, until it is home again. One
that saturates on the side of home goes straight there.
Only a lesson whose answer differs from the last one's counts: a run of like lessons at one end of
the range is no drift.
"""

from microdelta_firmware.model.scaling import Scaling
from microdelta_firmware.model.state_field import StateField

# An input's strain counts its saturations at the high end up, and at the low end down. It falls
# back by 1 when there is none, and to 0 at one on the other side, as noise would give.
STRAIN_AT_HOME, STRAIN_AWAY = 12, 2  # at which its origin is pushed
GIVEN_UP = 2000  # the strain of one that was out of reach: it counts down while that lasts
PUSH_BITS = 4  # by 1/16 of the range
HASTE_BITS = 3  # and 1/8 of the way that it has come
TRACKING_BITS = 5  # the mean remembers 32 lessons
HOME_BITS = 5  # within 1/32 of the range, the origin goes home
REACH_BITS = 5  # and from beyond 32 ranges too
ANSWER_BITS = 6  # quantities differ if they are 1/64 of their range apart


def sliding_state(inputs: Scaling) -> list[StateField]:
    count, reach = len(inputs), inputs.span << REACH_BITS
    low, high = inputs.origin - reach, inputs.origin + reach
    return [
        StateField("origin", "<i4", (count,), low, high, inputs.origin),
        StateField("strain", "<i2", (count + count % 2,), -STRAIN_AT_HOME, GIVEN_UP),
    ]

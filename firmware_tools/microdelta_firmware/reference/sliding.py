"""Moving the origins of inputs that have drifted out of their range."""

from copy import copy

import numpy as np

from microdelta_firmware.model import sliding as rule
from microdelta_firmware.model.scaling import Ints, Scaling
from microdelta_firmware.reference.forward import clip
from microdelta_firmware.reference.memory import Memory


def present_scaling(memory: Memory) -> Scaling:
    """The first layer's, with its origins where learning has taken them."""
    if not memory.network.slides:
        return memory.network.inputs
    # Not `replace`, which would check the whole scaling again for every row.
    scaling = copy(memory.network.inputs)
    vars(scaling)["origin"] = memory.arrays["origin"]
    return scaling


def slide(memory: Memory, x: Ints) -> None:
    if not memory.network.slides:
        return
    inputs, strain = memory.network.inputs, memory.arrays["strain"][: len(x)]
    span, away = inputs.span, memory.arrays["origin"] - inputs.origin
    side = (x == inputs.high).astype(np.int64) - (x == inputs.low)
    strain[:] = clip(strain + np.where(side, 1, -1), 0, rule.STRAIN_AT_HOME)
    pushed = strain >= np.where(away, rule.STRAIN_AWAY, rule.STRAIN_AT_HOME)
    push = side * pushed * ((span >> rule.PUSH_BITS) + (np.abs(away) >> rule.HASTE_BITS))
    push = np.where(pushed & (side * away < 0), -away, push)
    bits = (inputs.high - inputs.low).bit_length() + rule.TRACKING_BITS
    tracking = ((x * span + (1 << bits) // 2) >> bits) * (away != 0)
    moved = away + np.where(side, push, tracking)
    reach = span << rule.REACH_BITS
    memory.arrays["origin"] = inputs.origin + np.where(
        np.abs(moved) < span >> rule.HOME_BITS, 0, clip(moved, -reach, reach)
    )

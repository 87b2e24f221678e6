"""Moving the origins of inputs that have drifted out of their range."""

from copy import copy

import numpy as np

from microdelta_firmware.model import sliding as rule
from microdelta_firmware.model.scaling import Ints, Scaling
from microdelta_firmware.reference.memory import Memory

_FIELDS = ("origin", "strain")
_MOST = rule.STRAIN_AT_HOME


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
    inputs, origins, strains = memory.network.inputs, *(memory.arrays[n] for n in _FIELDS)
    sides = (x == inputs.high).astype(np.int64) - (x == inputs.low)
    away = origins - inputs.origin
    for column in np.flatnonzero(sides | away | strains[: len(x)]):
        span, side = int(inputs.span[column]), int(sides[column])
        strain, moved = _strained(int(strains[column]), side), int(away[column])
        if not side and moved:
            bits = (inputs.high - inputs.low).bit_length() + rule.TRACKING_BITS
            moved += (int(x[column]) * span + (1 << bits) // 2) >> bits
        elif strains[column] <= _MOST and strain * side >= (rule.STRAIN_AWAY if moved else _MOST):
            push = (span >> rule.PUSH_BITS) + (abs(moved) >> rule.HASTE_BITS)
            moved = 0 if side * moved < 0 else moved + side * push
        if abs(moved) > span << rule.REACH_BITS:
            strain, moved = rule.GIVEN_UP, 0
        if abs(moved) <= span >> rule.HOME_BITS:
            moved = 0
        strains[column], origins[column] = strain, inputs.origin[column] + moved


def _strained(strain: int, side: int) -> int:
    if strain > _MOST:
        return strain - 1 if side else 0
    if not side:
        return strain - int(np.sign(strain))
    return side * min(max(strain * side, 0) + 1, _MOST)

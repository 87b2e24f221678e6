"""The constants of the default rule for quantities."""

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np

from microdelta.quantize.rules.gradient import MEASURED_ROWS, output_losses, plan_gradient
from microdelta.quantize.rules.wishes import Wishes
from microdelta.training import adaptable
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.body import Body
from microdelta_firmware.model.heads import Quantities
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.rules import Correcting, Stepping, correcting
from microdelta_firmware.model.rules.correcting import FEATURE_DEVIATION, Correction
from microdelta_firmware.model.rules.stepping import FULL_YOUTH
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.reference.memory import Memory

HIDDEN_ENERGY = 3.3  # as features, all hidden outputs together weigh as much as this many inputs
UNKNOWN_SPREAD = 1 / 64  # of a target's deviation. One that starts too small soon grows

Kind = TypeVar("Kind", bound=Correcting)


def plan_stepping(body: Body, x: Ints, y: Ints | None, wishes: Wishes) -> Correcting:
    if wishes.replay:
        raise MicrodeltaError("Only a classifier replays old samples. Leave out --replay.")
    correction = _correction(body, x[:: 1 + len(x) // MEASURED_ROWS])
    if not body.learners:
        return Correcting(correction)
    losses = output_losses(body.layers[-1])
    gradient = plan_gradient(body, x, losses, adaptable.REGRESSION_SHARES, wishes.rate)
    return Stepping(correction=correction, gradient=gradient, youth=0, sliding=True)


def expecting(rule: Kind, body: Body, errors: Floats) -> Kind:
    """The rule for a network whose errors are usually this large, in each target's own units."""
    assert isinstance(body.head, Quantities)
    spreads = _spreads(body, errors / body.head.scaling.step)
    return replace(rule, correction=replace(rule.correction, spreads=spreads))


def untrained(rule: Stepping, body: Body) -> Stepping:
    spreads = _spreads(body, np.full(body.head.outputs, 0.5 / body.layers[-1].output_unit))
    correction = replace(rule.correction, spreads=spreads, trust=correcting.FULL_GAIN)
    return replace(rule, correction=correction, youth=FULL_YOUTH)


def _correction(body: Body, x: Ints) -> Correction:
    shifts = [-math.log2(FEATURE_DEVIATION * body.front.unit)]
    if len(body.layers) > 1:
        frozen = [replace(layer, weight_limit=0) for layer in body.layers]
        memory = Memory(Network(body.front, tuple(frozen), body.head), None)
        hidden = memory.forward(x, body.head.outputs)[0][-1].astype(np.float64)
        energy = max(float(np.square(hidden).sum(axis=1).mean()), 1)
        shifts.append(math.log2(math.sqrt(energy / HIDDEN_ENERGY) / FEATURE_DEVIATION))
    spread = UNKNOWN_SPREAD / body.layers[-1].output_unit
    return Correction(
        tuple(max(round(shift), -correcting.SHARE_BITS) for shift in shifts),
        _spreads(body, np.full(body.head.outputs, spread)),
        correcting.TRUST_START,
    )


def _spreads(body: Body, counts: Floats) -> Ints:
    fine = np.ldexp(counts, -correcting.fine_shift(body))
    return np.clip(fine, correcting.least_spread(body), correcting.SPREAD_LIMIT).astype(np.int64)

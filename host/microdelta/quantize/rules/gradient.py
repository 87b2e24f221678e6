"""Turn the gradient rules' real numbers into one network's integer constants."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from microdelta.training import adaptable
from microdelta.training.activations import Array
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.body import Body
from microdelta_firmware.model.layer import LEAST_SHIFT, MOST_SHIFT, SMOOTH, Layer
from microdelta_firmware.model.rules import backprop, handbook, normalised
from microdelta_firmware.model.rules.backprop import ERROR_BITS, ERROR_LIMIT, GAIN_BITS
from microdelta_firmware.model.rules.gradient import Gradient
from microdelta_firmware.model.rules.losses import (
    CrossEntropy,
    DeltaError,
    Loss,
    NetError,
    OutputError,
)
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.model.tables import ONE
from microdelta_firmware.reference.forward import activate, sums
from microdelta_firmware.reference.rules.backprop import times_slope
from udelta import rates

MEASURED_ROWS = 256
LEAST_REACH = 0.25  # a hidden layer with less effect on the outputs gets no larger step for it
NET_UNIT = 2**-12  # that LMS measures a net in
RECIPROCAL_FACTOR = 17  # 544 / 32: what the normalised step's reciprocal multiplies by


class Losses(NamedTuple):
    default: Loss
    handbook: Loss
    unit: float  # the real value of one count of the default's error
    slope: float  # the handbook's unit is this many times that, since its errors include f'


class _Stage(NamedTuple):
    """A layer, with what comes into it."""

    layer: Layer
    x: Ints  # (rows, inputs), a sample
    width: int  # of its inputs' range
    unit: float

    @property
    def weight_unit(self) -> float:
        return math.ldexp(self.layer.sum_unit / self.unit, -self.layer.dropped_bits)


def softmax_losses() -> Losses:
    return Losses(CrossEntropy(doublings=1), CrossEntropy(doublings=0), 1 / ONE, 1)


def net_losses(last: Layer, signed: bool) -> Losses:
    shift = min(max(round(math.log2(NET_UNIT / last.sum_unit)), LEAST_SHIFT), MOST_SHIFT)
    unit = math.ldexp(last.sum_unit, shift)
    on = min(max(round(1 / unit), 1), ERROR_LIMIT)
    loss = NetError(off=-on if signed else 0, on=on, shift=shift, limit=_error_limit(unit))
    return Losses(loss, replace(loss, limit=ERROR_LIMIT), unit, 1)


def output_losses(last: Layer) -> Losses:
    lift = ERROR_BITS - (last.high - last.low).bit_length()
    unit = math.ldexp(last.output_unit, -lift)
    default = OutputError(*last.off_on, lift=lift, limit=_error_limit(unit))
    delta = DeltaError(*last.off_on, lift=lift, limit=ERROR_LIMIT)
    return Losses(default, delta, unit, _slope_factor(last))


def plan_gradient(
    body: Body, x: Ints, losses: Losses, shares: adaptable.Shares, rate: float | None
) -> Gradient:
    """x is scaled rows like those trained on. `rate` is the handbook's c."""
    seen = layer_inputs(body, x[:: 1 + len(x) // MEASURED_ROWS])
    units = [body.front.unit, *(layer.output_unit for layer in body.layers)]
    widths = [high - low for low, high in map(body.input_range, range(len(body.layers)))]
    stages = [_Stage(body.layers[i], seen[i], widths[i], units[i]) for i in body.learners]
    steps, changes = zip(*reversed(list(_constants(stages, losses, shares))), strict=True)
    number = rate_number(adaptable.RATE if rate is None else rate)
    return Gradient(
        tuple(_error_shift(stage.layer) for stage in stages[1:]),
        normalised.Normalised(losses.default, steps),
        handbook.Handbook(losses.handbook, number, changes),
    )


def rate_number(rate: float) -> int:
    """The handbook's constant c, as RATE and `Learner.rate` take it."""
    try:
        return rates.rate_number(rate)
    except ValueError as error:
        raise MicrodeltaError(f"{error} Choose another, or use --learn none.") from None


def layer_inputs(body: Body, x: Ints) -> list[Ints]:
    seen = [x]
    for layer in body.layers[:-1]:
        seen.append(activate(layer, sums(layer.weights, layer.bias, layer.dropped_bits, seen[-1])))
    return seen


def _error_limit(unit: float) -> int:
    return min(math.ceil(adaptable.ERROR_CLIP / unit), ERROR_LIMIT)


def _error_shift(layer: Layer) -> int:
    """For what it carries back: up to two errors at their limit pass through weights at theirs."""
    shift = max(layer.weight_limit.bit_length() - backprop.back_bits(layer), 0)
    return shift + (backprop.error_spread(layer) == 2)


def _constants(
    stages: list[_Stage], losses: Losses, shares: adaptable.Shares
) -> Iterator[tuple[normalised.LayerStep, handbook.LayerChange]]:
    """Each stage's, the last first. `unit` follows the errors back."""
    last, hidden, unit = stages[-1], len(stages) - 1, losses.unit
    share = shares.last if hidden else shares.alone
    # Errors of length 1, carried back in real numbers, show how far a layer reaches the outputs.
    used = (np.abs(last.layer.weights).max(axis=1) >> last.layer.dropped_bits) > 0
    probe = np.random.default_rng(0).normal(size=(len(last.x), len(used))) * used
    probe /= math.sqrt(max(used.sum(), 1))
    for index in reversed(range(len(stages))):
        stage = stages[index]
        step = _layer_step(stage, share * unit, shares if index == 0 else shares._replace(floor=0))
        yield step, _change(stage, losses.slope * unit)
        if index:
            below = stages[index - 1].layer
            probe = probe @ stage.layer.weights * stage.weight_unit * _slopes(below, stage.x)
            reach = float(np.square(probe).sum(axis=1).mean())
            share = shares.hidden / hidden / max(reach, LEAST_REACH)
            lost_bits = backprop.back_bits(stage.layer) + _error_shift(stage.layer)
            unit *= math.ldexp(stage.weight_unit, lost_bits) * _slope_factor(below)


def _layer_step(
    stage: _Stage, net_per_error: float, shares: adaptable.Shares
) -> normalised.LayerStep:
    """To move a net this far for an error of 1."""
    power, dropped = float(np.mean(np.square(stage.x))) + 1, stage.layer.dropped_bits
    fitting = stage.width.bit_length() - normalised.COARSE_BITS
    coarse = max(round(math.log2(math.sqrt(power) / shares.size)), fitting, 0)
    whole = dropped - normalised.bias_fraction(stage.layer)
    bias_gain = round(math.ldexp(shares.bias * power, -coarse - whole))
    bias_gain = min(max(bias_gain, 1), normalised.BIAS_GAIN_LIMIT)
    least_energy = (bias_gain << whole) >> coarse
    least_energy += round(math.ldexp(shares.floor * stage.layer.inputs * power, -2 * coarse))
    least_energy = min(max(least_energy, normalised.LEAST_ENERGY), normalised.ENERGY_LIMIT - 1)
    # A sum moves by d * energy * 2^(coarse - dropped).
    wanted = math.ldexp(net_per_error / stage.layer.sum_unit, dropped - coarse) / RECIPROCAL_FACTOR
    gain, shift = _mantissa(wanted, GAIN_BITS)
    octaves = least_energy.bit_length() - normalised.ENERGY_BITS
    shift += octaves
    return normalised.LayerStep(
        coarse=coarse,
        gain=(gain << octaves) >> max(shift - backprop.MOST_SHIFT, 0),
        shift=min(max(shift, 0), backprop.MOST_SHIFT),
        bias_gain=bias_gain,
        least_energy=least_energy,
    )


def _change(stage: _Stage, error_unit: float) -> handbook.LayerChange:
    layer = stage.layer
    scale = math.ldexp(error_unit, handbook.RATE_WIDTH - handbook.RATE_BITS + ERROR_BITS)
    weight = math.ldexp(stage.unit / stage.weight_unit, handbook.fraction_bits(layer.weight_limit))
    bias = math.ldexp(1 / layer.sum_unit, handbook.fraction_bits(layer.bias_limit))
    gain, shift = _mantissa(scale * weight, GAIN_BITS)
    bias_input, bias_shift = _mantissa(scale * bias / gain, ERROR_BITS)
    return handbook.LayerChange(
        gain=gain, shift=shift, bias_input=bias_input, bias_shift=bias_shift
    )


def _mantissa(value: float, bits: int) -> tuple[int, int]:
    """(m, shift) with value = m / 2^shift, and m of exactly `bits` bits."""
    fraction, exponent = math.frexp(value)
    return int(fraction * (1 << bits)), bits - exponent


def _slope_factor(layer: Layer) -> float:
    """By how much `times_slope` changes the unit of an error."""
    if layer.activation not in SMOOTH:
        return 1
    shift = backprop.slope_shift(layer) + ERROR_BITS
    return math.ldexp(layer.output_unit / (layer.high - layer.low), shift)


def _slopes(layer: Layer, y: Ints) -> Array:
    """f' as real numbers, at the outputs y."""
    counts = times_slope(layer, y, np.full_like(y, ERROR_LIMIT))
    return counts * (_slope_factor(layer) / ERROR_LIMIT)

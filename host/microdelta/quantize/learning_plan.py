"""Turn the learning rules' real numbers into one network's integer constants."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from microdelta.training import adaptable
from microdelta.training.activations import Array, softmax
from microdelta.training.prototypes import prototypes
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model import learning as rule
from microdelta_firmware.model.learning import LayerStep, Learning
from microdelta_firmware.model.network import HARD, SMOOTH, Layer
from microdelta_firmware.model.scaling import Ints, Scaling
from microdelta_firmware.model.tables import ONE
from microdelta_firmware.reference import errors
from microdelta_firmware.reference.forward import activate, sums
from udelta import rates

COARSE_SIZE = 2.5  # the root mean square that a coarsened input should have
MEASURED_ROWS = 256
LEAST_DOUBT = 0.05
LEAST_REACH = 0.25  # a hidden layer with less effect on the outputs gets no larger step for it
# How many times faster than softmax or the logistic function an output follows its sum.
STEEPNESS = {"softmax": 1, "unipolar": 1, "bipolar": 2}


class _Stage(NamedTuple):
    """A layer, with what comes into it."""

    layer: Layer
    x: Ints  # (rows, inputs), a sample
    largest: int
    unit: float
    dropped: int

    @property
    def weight_unit(self) -> float:
        return math.ldexp(self.layer.sum_unit / self.unit, -self.dropped)


def make_learning(
    layers: Sequence[Layer],
    inputs: Scaling,
    input_unit: float,
    bits: int,
    x: Ints,
    y: Ints | None = None,
    *,
    classes: int,
    replay: int | None = None,
    rate: float | None = None,
    lms: bool = False,
) -> Learning:
    """The first arguments are those of the Network to be.

    x: scaled rows like those trained on, (rows, inputs).
    y: their class numbers, (rows,). Without them no training rows are kept for replay.
    replay: rows held for replay. rate: the plain rules' c. lms: trained by the LMS rule.
    """
    last, dropped = layers[-1], 16 - bits
    lms = classes > 0 and last.activation != "softmax" and (lms or last.activation in HARD)
    net_shift = min(max(round(math.log2(2**-12 / last.sum_unit)), -14), 29) if lms else 0
    unit, error_shift, off, on = _output_format(last, classes, net_shift if lms else None)
    shares = adaptable.CLASS_SHARES if classes else adaptable.REGRESSION_SHARES
    if classes:
        shares = shares.slower(4 if lms else STEEPNESS.get(last.activation, 4))
    stages = _stages(layers, inputs, input_unit, dropped, x[:: 1 + len(x) // MEASURED_ROWS])
    steps = _steps([s for s in stages if s.layer.learns], unit, error_shift, shares, lms)
    rows = _replay_rows(replay, classes, len(inputs) * bits // 8)
    kept = 0 if y is None else int(rows * adaptable.KEPT_SHARE + 0.01)
    learning = Learning(
        steps=tuple(steps)[::-1],
        rate=rate_number(adaptable.RATE if rate is None else rate),
        lms=lms,
        net_shift=net_shift,
        off=off,
        on=on,
        error_limit=min(math.ceil(adaptable.ERROR_CLIP / unit), rule.ERROR_LIMIT),
        ring=rows - kept,
        examples=min(-(-rows // 8), adaptable.EXAMPLES),
        kept_rows=x[:0],
        kept_classes=np.zeros(0, np.int64),
    )
    if y is None or not kept:
        return learning
    # The rows that the network is least sure of are those that hold its borders in place.
    final = _stages(layers, inputs, input_unit, dropped, x)[-1].x
    total = sums(last.weights[:classes], last.bias[:classes], dropped, final)
    if last.activation == "softmax":
        outputs = softmax(total * last.sum_unit)
    else:
        outputs = errors.outputs(learning, last, total) / on
    doubt = np.clip(1 - outputs[np.arange(len(y)), y], LEAST_DOUBT, 1)
    kept_rows, kept_classes = prototypes(x, y, doubt, kept)
    return replace(learning, kept_rows=kept_rows, kept_classes=kept_classes)


def rate_number(rate: float) -> int:
    """The plain rules' constant c, as RATE and `Learner.rate` take it."""
    try:
        return rates.rate_number(rate)
    except ValueError as error:
        raise MicrodeltaError(f"{error} Choose another, or use --learn none.") from None


def _replay_rows(asked: int | None, classes: int, row_bytes: int) -> int:
    if asked and not classes:
        raise MicrodeltaError("Only a classifier replays old samples. Leave out --replay.")
    if asked is not None or not classes:
        return asked or 0
    wished = max(adaptable.REPLAY_ROWS, 4 * classes)
    return min(wished, max(adaptable.REPLAY_BYTES // row_bytes, adaptable.REPLAY_ROWS // 2))


def _output_format(last: Layer, classes: int, net_shift: int | None) -> tuple[float, int, int, int]:
    """The real value of one count of an output's error, its `error_shift`, `off` and `on`."""
    if last.activation == "softmax":
        smoothing = min(adaptable.LABEL_SMOOTHING / classes, 0.5 / last.rows)
        return 1 / ONE, 0, round(smoothing * ONE), ONE
    if net_shift is not None:
        unit = math.ldexp(last.sum_unit, net_shift)
        on = min(max(round(1 / unit), 1), rule.ERROR_LIMIT)
        # A hard threshold lies at a net of 0, so the two aims must be on either side of it.
        return unit, 0, -on if last.activation in (*HARD, "bipolar") else 0, on
    shift = (last.high - last.low).bit_length() - rule.ERROR_BITS
    return math.ldexp(last.output_unit, shift), shift, *last.off_on


def _stages(
    layers: Sequence[Layer], inputs: Scaling, unit: float, dropped: int, x: Ints
) -> list[_Stage]:
    stages = [_Stage(layers[0], x, max(inputs.high, -inputs.low), unit, dropped)]
    for below, layer in itertools.pairwise(layers):
        x = activate(below, sums(below.weights, below.bias, dropped, x))
        stages.append(_Stage(layer, x, max(below.high, -below.low), below.output_unit, dropped))
    return stages


def _steps(
    stages: list[_Stage], unit: float, error_shift: int, shares: adaptable.Shares, lms: bool
) -> Iterator[LayerStep]:
    """Each stage's constants, the last first. `unit` follows the errors back."""
    last, hidden = stages[-1], len(stages) - 1
    slope = 1 if lms else _slope_factor(last.layer)  # the plain rules' errors include f'
    share = shares.last if hidden else shares.alone
    # Errors of length 1, carried back in real numbers, show how far a layer reaches the outputs.
    used = np.abs(last.layer.weights).max(axis=1) >> last.dropped > 0
    probe = np.random.default_rng(0).normal(size=(len(last.x), len(used))) * used
    probe /= math.sqrt(max(used.sum(), 1))
    for index in reversed(range(len(stages))):
        stage = stages[index]
        yield LayerStep(
            error_shift,
            *_default_constants(stage, share * unit, shares.bias),
            *_plain_constants(stage, slope * unit),
        )
        if index:
            below = stages[index - 1].layer
            probe = probe @ stage.layer.weights * stage.weight_unit * _slopes(below, stage.x)
            reach = float(np.square(probe).sum(axis=1).mean())
            share = shares.hidden / hidden / max(reach, LEAST_REACH)
            # Up to two errors at their limit pass unclipped through weights at theirs.
            back = rule.back_bits(stage.layer.rows, stage.dropped)
            error_shift = max(stage.layer.weight_limit.bit_length() - back, 0)
            error_shift += rule.error_spread(stage.layer) == 2
            unit *= math.ldexp(stage.weight_unit, back + error_shift) * _slope_factor(below)


def _default_constants(stage: _Stage, net_per_error: float, bias_weight: float) -> tuple[int, ...]:
    """coarse, gain, shift, bias_gain and least_energy, to move a net this far for an error of 1.

    The bias counts as `bias_weight` more inputs of the usual size.
    """
    power = float(np.mean(np.square(stage.x))) + 1
    fitting = stage.largest.bit_length() - rule.COARSE_BITS
    coarse = max(round(math.log2(math.sqrt(power) / COARSE_SIZE)), fitting, 0)
    bias_gain = round(math.ldexp(bias_weight * power, -coarse - stage.dropped))
    bias_gain = min(max(bias_gain, 1), rule.BIAS_GAIN_LIMIT)
    least_energy = max(bias_gain << stage.dropped >> coarse, 1 << rule.ENERGY_BITS - 1)
    # A sum moves by d * energy * 2^(coarse - dropped), and the reciprocal brings a factor of 17.
    wanted = math.ldexp(net_per_error / stage.layer.sum_unit, stage.dropped - coarse) / 17
    gain, shift = _mantissa(wanted, rule.GAIN_BITS)
    octaves = least_energy.bit_length() - rule.ENERGY_BITS
    shift += octaves
    gain = gain << octaves >> max(shift - rule.CHANGE_BITS, 0)
    return coarse, gain, min(max(shift, 0), rule.CHANGE_BITS), bias_gain, least_energy


def _plain_constants(stage: _Stage, error_unit: float) -> tuple[int, ...]:
    """plain_gain, plain_shift, bias_input and bias_shift."""
    layer = stage.layer
    scale = math.ldexp(error_unit, rule.RATE_WIDTH - rule.RATE_BITS + rule.ERROR_BITS)
    weight = math.ldexp(stage.unit / stage.weight_unit, rule.fraction_bits(layer.weight_limit))
    bias = math.ldexp(1 / layer.sum_unit, rule.fraction_bits(layer.bias_limit))
    gain, shift = _mantissa(scale * weight, rule.GAIN_BITS)
    return gain, shift, *_mantissa(scale * bias / gain, rule.ERROR_BITS)


def _mantissa(value: float, bits: int) -> tuple[int, int]:
    """(m, shift) with value = m / 2^shift, and m of exactly `bits` bits."""
    fraction, exponent = math.frexp(value)
    return int(fraction * (1 << bits)), bits - exponent


def _slope_factor(layer: Layer) -> float:
    """By how much `times_slope` changes the unit of an error."""
    if layer.activation not in SMOOTH:
        return 1
    shift = rule.slope_shift(layer.low, layer.high) + rule.ERROR_BITS
    return math.ldexp(layer.output_unit / (layer.high - layer.low), shift)


def _slopes(layer: Layer, y: Ints) -> Array:
    """f' as real numbers, at the outputs y."""
    counts = errors.times_slope(layer, y, np.full_like(y, rule.ERROR_LIMIT))
    return counts * (_slope_factor(layer) / rule.ERROR_LIMIT)

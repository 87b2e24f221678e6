"""Turn the learning rules' real numbers into one network's integer constants."""

import math
from collections.abc import Sequence

import numpy as np

from microdelta.reference.forward import activate, sums
from microdelta_firmware import learning as rule
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.learning import LayerStep, Learning
from microdelta_firmware.network import HARD, SMOOTH, Layer
from microdelta_firmware.scaling import Ints, Scaling
from microdelta_firmware.tables import ONE

DEFAULT_RATE = 0.01
DEFAULT_REPLAY = 64
CLASS_SHARE = 0.7  # of its error, that one step moves a sum by
REGRESSION_SHARE = 0.125
COARSE_SIZE = 4  # the root mean square that a layer's coarsened input should have
SAMPLE_ROWS = 2000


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
    """The arguments are those of the Network to be, and:

    x: scaled rows like those trained on, (rows, inputs).
    y: their class numbers, (rows,). Without them no training rows are kept for replay.
    replay: rows held for replay. rate: the plain rules' c. lms: trained by the LMS rule.
    """
    last, dropped = layers[-1], 16 - bits
    lms = classes > 0 and last.activation != "softmax" and (lms or last.activation in HARD)
    net_shift = max(round(math.log2(2**-12 / last.sum_unit)), -14) if lms else 0
    if last.activation == "softmax":
        unit, width, (off, on) = 1 / ONE, ONE - 1, (0, ONE)
    elif lms:
        unit, width = last.sum_unit * 2.0**net_shift, rule.ERROR_LIMIT - 1
        on = round(1 / unit)
        off = -on if last.activation in (*HARD, "bipolar") else 0  # a threshold lies between them
    else:
        unit, width, (off, on) = last.output_unit, last.high - last.low, last.off_on
    shift = width.bit_length() - rule.ERROR_BITS
    unit *= 2.0**shift
    error_limit = min(max(round(1 / unit), 1), rule.ERROR_LIMIT)
    share = CLASS_SHARE if classes and last.activation in ("softmax", *SMOOTH) else REGRESSION_SHARE
    plain = 1 if lms else _slope_factor(last)

    samples = [x[:: 1 + len(x) // SAMPLE_ROWS]]
    for layer in layers[:-1]:
        samples.append(activate(layer, sums(layer.weights, layer.bias, dropped, samples[-1])))
    units = [input_unit, *(layer.output_unit for layer in layers)]
    sources = [inputs, *layers]
    steps: list[LayerStep] = []
    for index in reversed(range(len(layers))):
        layer, source = layers[index], sources[index]
        if not layer.learns:
            break
        size = math.sqrt(np.mean(np.square(samples[index])) + 1)
        largest = max(source.high, -source.low)
        coarse = max(round(math.log2(size / COARSE_SIZE)), largest.bit_length() - 7, 0)
        bias_gain = max(round(size**2 / 2 ** (coarse + dropped)), 1)
        bias_gain = min(max(bias_gain, 16 << coarse >> dropped), 1 << 13)
        least = max(bias_gain << dropped >> coarse, 16)
        # gain / energy is at its most, under 2^15, when the energy is at its least.
        gain, down = _mantissa(share * unit / layer.sum_unit * 2.0 ** (dropped - coarse) / 17)
        octaves = least.bit_length() - rule.ENERGY_BITS
        down += octaves
        gain = int(gain * 2.0 ** (octaves + min(28 - down, 0)))
        weight_unit = layer.sum_unit / units[index] / 2**dropped
        scale = plain * unit * 2.0 ** (rule.RATE_WIDTH - rule.RATE_BITS + rule.ERROR_BITS)
        plain_gain, plain_shift = _mantissa(
            scale * units[index] / weight_unit * 2 ** rule.fraction_bits(layer.weight_limit)
        )
        bias_input, bias_shift = _mantissa(
            scale / plain_gain / layer.sum_unit * 2 ** rule.fraction_bits(layer.bias_limit), 14
        )
        down = min(max(down, 0), 28)
        steps.append(
            LayerStep(
                shift, coarse, gain, down, bias_gain, least,
                plain_gain, plain_shift, bias_input, bias_shift,
            )
        )  # fmt: skip
        if index:
            back = rule.back_bits(layer.rows, dropped)
            shift = max(layer.weight_limit.bit_length() - back, 0)
            unit *= weight_unit * 2.0 ** (back + shift) * _slope_factor(layers[index - 1])

    total = (DEFAULT_REPLAY if replay is None else replay) if classes else 0
    kept = np.linspace(0, len(x) - 1, total // 2 if y is not None else 0).astype(np.int64)
    return Learning(
        steps=tuple(reversed(steps)),
        rate=rate_number(DEFAULT_RATE if rate is None else rate),
        lms=lms,
        net_shift=net_shift,
        off=off,
        on=on,
        error_limit=error_limit,
        recent=total - total // 2,
        kept_rows=x[kept],
        kept_classes=kept if y is None or not classes else y[kept],
    )


def rate_number(rate: float) -> int:
    """The plain rules' constant c as RATE takes it."""
    if not 1 <= rate * (1 << rule.RATE_BITS) < (1 << rule.RATE_WIDTH) - 1:
        raise MicrodeltaError(f"A board takes rates from 0.000001 to 15, not {rate}.")
    return int(rate * (1 << rule.RATE_BITS) + 0.5)


def _mantissa(value: float, bits: int = 15) -> tuple[int, int]:
    """(m, shift) with value = m / 2^shift, and m of exactly `bits` bits."""
    fraction, exponent = math.frexp(value)
    return int(fraction * (1 << bits)), bits - exponent


def _slope_factor(layer: Layer) -> float:
    """By how much `times_slope` changes the unit of an error."""
    if layer.activation not in SMOOTH:
        return 1
    shift = rule.slope_shift(layer.low, layer.high) + rule.ERROR_BITS
    return layer.output_unit / (layer.high - layer.low) * 2.0**shift

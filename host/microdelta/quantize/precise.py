"""A regression from floating point to the precise format, where rounding needs no cure."""

import math

import numpy as np

from microdelta.quantize.rules import Wishes, plan_rule
from microdelta.training.activations import Array
from microdelta.training.columns import Columns
from microdelta.training.floats import FloatLayer, FloatNetwork
from microdelta.training.options import Options
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model import precise
from microdelta_firmware.model.body import Body
from microdelta_firmware.model.fronts import Row
from microdelta_firmware.model.heads import Quantities
from microdelta_firmware.model.layer import SMOOTH, SUM_LIMIT
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.precise import FULL, PreciseLayer, PreciseScaling
from microdelta_firmware.model.scaling import Floats
from microdelta_firmware.reference import forward as reference

SUM_ROOM = 0.99 * SUM_LIMIT  # the rest is for the rounding of each weight


def quantize_precise(floats: FloatNetwork, readings: Array, options: Options) -> Network:
    """`readings` (rows, inputs) are typical ones, for the learning plan."""
    if floats.targets is None:
        raise MicrodeltaError(
            "--bits 32 is for quantities: a class is no surer for finer steps. Use --bits 16."
        )
    if floats.layers[-1].activation != "linear":
        raise MicrodeltaError(
            f"--bits 32 needs a linear output, and this one is {floats.layers[-1].activation}. "
            "Use --bits 16, or give --activation linear."
        )
    inputs, targets = _scaling(floats.inputs), _scaling(floats.targets)
    first = _as_given(inputs, floats.inputs)
    given, layers = first, []
    for layer in floats.layers[:-1]:
        weights, bias = _on_integers(layer, *given)
        # No output of the layer can pass this, so a ReLU never saturates.
        bound = float(np.max(np.abs(bias) + np.abs(weights).sum(axis=1))) or 1.0
        reach = 1.0 if layer.activation in SMOOTH else bound
        layers.append(_layer(weights, bias, layer.activation, reach, 0))
        given = np.full(len(bias), reach), np.zeros(len(bias))
    last = floats.layers[-1]
    if last.direct:
        given = np.append(given[0], first[0]), np.append(given[1], first[1])
    weights, bias = _on_integers(last, *given)
    reach = floats.targets.clip
    size, middle = _as_given(targets, floats.targets)  # each row takes up its target's own step
    weights, bias = weights * (reach / size)[:, None], (bias - middle) * reach / size
    layers.append(_layer(weights, bias, "linear", reach, len(inputs) * last.direct))
    body = Body(Row(inputs, floats.inputs.clip / FULL), tuple(layers), Quantities(targets))
    if options.learn == "none":
        return Network(body.front, body.layers, body.head)
    wishes = Wishes(replay=options.replay, correct=True)
    rule = plan_rule(body, reference.scale(inputs, readings), None, wishes)
    return Network(body.front, body.layers, body.head, rule)


def _scaling(columns: Columns) -> PreciseScaling:
    return PreciseScaling.covering(columns.center, columns.clip * columns.scale)


def _as_given(scaling: PreciseScaling, columns: Columns) -> tuple[Floats, Floats]:
    """(size, middle), such that a standardized value is middle + size * x / 2^28."""
    return scaling.step * FULL / columns.scale, (scaling.center - columns.center) / columns.scale


def _on_integers(layer: FloatLayer, size: Floats, middle: Floats) -> tuple[Floats, Floats]:
    """The layer's weights and bias, for inputs x / 2^28."""
    weights = layer.weights.astype(np.float64)
    return weights * size, layer.bias + weights @ middle


def _layer(
    weights: Floats, bias: Floats, activation: str, reach: float, direct: int
) -> PreciseLayer:
    """With the finest sum that cannot overflow. y is 2^28 at `reach`."""
    step = 2.0**-precise.NET_BITS if activation in SMOOTH else reach / FULL
    bound = np.max(np.abs(bias) + np.abs(weights).sum(axis=1))
    finest = max(float(bound) / SUM_ROOM, float(np.abs(weights).max()) / FULL, step / FULL)
    shift = math.floor(math.log2(step / finest))
    if shift < -precise.MOST_SHIFT:
        raise MicrodeltaError(
            "The weights are too large for fixed point. Train with a smaller rate, or fewer epochs."
        )
    unit = math.ldexp(step, -shift)
    whole = np.round(weights / unit).astype(np.int64)
    # Each product is floored, and loses half a count on average.
    start = np.round(bias / unit).astype(np.int64) + np.count_nonzero(whole, axis=1) // 2
    own = weights.shape[1] - direct
    low, high = precise.output_range(activation)
    return PreciseLayer(
        whole[:, :own],
        start,
        precise.BITS,
        activation,
        shift,
        low,
        high,
        unit,
        reach / FULL,
        direct=whole[:, own:],
    )

"""A whole network from floating point to integers."""

from dataclasses import replace

import numpy as np

from microdelta.quantize.layer import (
    Format,
    is_signed,
    largest_input,
    output_format,
    quantize_layer,
)
from microdelta.quantize.rules import Wishes, plan_rule
from microdelta.training import adaptable
from microdelta.training.activations import Array
from microdelta.training.columns import Columns
from microdelta.training.floats import FloatNetwork, forward
from microdelta.training.options import Options
from microdelta_firmware.model.body import Body
from microdelta_firmware.model.fronts import Row
from microdelta_firmware.model.heads import Classes, Head, Quantities
from microdelta_firmware.model.layer import Layer
from microdelta_firmware.model.limits import MAX_UNITS
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Floats, Ints, Scaling
from microdelta_firmware.reference import forward as reference

FROZEN_HEADROOM = 1.5  # later readings drive a hidden unit further than the training rows did
LARGEST_OUTPUT = 4096  # of the last layer's y, which no further sum has to make room for
FLOAT32_STEP = 2.0**-22  # of a value: the finest step that Scaling accepts


def quantize(
    floats: FloatNetwork, readings: Array, classes: Ints | None, options: Options, bits: int
) -> Network:
    """The integer form of `floats`, with the learning that `options` ask for.

    `readings` (rows, inputs) set each layer's range. With their class numbers (rows,), some are
    kept for replay.
    """
    count = len(floats.layers)
    first_learner = {"all": 0, "last": count - 1, "none": count}[options.learn]
    high = largest_input(bits, floats.shape[0], first_learner == 0, signed=True)
    given = Format(-high - 1, high, floats.inputs.clip / (high + 0.5))
    inputs = _scaling(floats.inputs, given)
    x = reference.scale(inputs, readings)
    # A column's real step differs a little from the one asked for; its weights make that up.
    stretch = inputs.step / (floats.inputs.scale * given.unit)
    layers = _layers(floats, readings, x, stretch, given, bits, first_learner)

    last = layers[-1]
    head: Head
    if floats.targets is None:
        head = Classes(last.rows)
        layers[-1] = with_spare_rows(last, spare_outputs(options, last.rows))
    else:
        head = Quantities(_scaling(floats.targets, Format(last.low, last.high, last.output_unit)))
    body = Body(Row(inputs, given.unit), tuple(layers), head)
    rate = options.rate if options.update_mode != "minibatch" else None
    wishes = Wishes(replay=options.replay, rate=rate, lms=options.rule == "lms")
    return Network(body.front, body.layers, head, plan_rule(body, x, classes, wishes))


def spare_outputs(options: Options, classes: int) -> int:
    """How many outputs wait for classes that are taught on the board."""
    if not classes or options.learn == "none":
        return 0
    if options.spare_classes is None:
        return max(min(adaptable.SPARE_CLASSES, MAX_UNITS - classes), 0)
    return options.spare_classes


def _layers(
    floats: FloatNetwork,
    readings: Array,
    x: Ints,
    stretch: Floats,
    given: Format,
    bits: int,
    first_learner: int,
) -> list[Layer]:
    """Each layer in turn, fitted to what the integer layers before it really put out."""
    seen, last_net = forward(floats.layers, floats.inputs.standardize(readings))
    far = forward(floats.layers, _far_rows(floats))[0]
    layers: list[Layer] = []
    for index, layer in enumerate(floats.layers):
        learns = index >= first_learner
        if layer is floats.layers[-1]:
            result = _last_format(floats, last_net)
        else:
            signed = is_signed(layer.activation)
            high = largest_input(bits, len(layer.bias), index + 1 >= first_learner, signed)
            headroom = adaptable.ACTIVATION_HEADROOM if learns else FROZEN_HEADROOM
            headroom = max(headroom, floats.inputs.clip / adaptable.INPUT_CLIP)  # if it was widened
            reach = float(np.abs(seen[index + 1]).max()) or 1.0
            reach = max(headroom * reach, float(np.abs(far[index + 1]).max(initial=0)))
            result = output_format(layer.activation, high, reach)
        weights = layer.weights.astype(np.float64)
        mean_net = weights @ seen[index].mean(axis=0, dtype=np.float64) + layer.bias
        if layers:
            before = layers[-1]
            x = reference.activate(
                before, reference.sums(before.weights, before.bias, before.dropped_bits, x)
            )
        else:
            weights *= stretch
        layers.append(
            quantize_layer(weights, layer.activation, mean_net, x, given, result, bits, learns)
        )
        given = result
    return layers


def _far_rows(floats: FloatNetwork) -> Array:
    """For a widened network, the rows at its edge that drive each first unit hardest.

    Sensors that moved together in training may part later, in directions that no row has shown.
    """
    weights, clip = floats.layers[0].weights, floats.inputs.clip
    if clip <= adaptable.INPUT_CLIP:
        return weights[:0]
    lengths = np.linalg.norm(weights, axis=1, keepdims=True)
    rows: Array = clip * weights / np.where(lengths > 0, lengths, 1)
    return rows


def with_spare_rows(layer: Layer, spare: int) -> Layer:
    zero = (1 << layer.dropped_bits) // 2  # the middle of the stored weights that count as 0
    weights = np.pad(layer.weights, ((0, spare), (0, 0)), constant_values=zero)
    return replace(layer, weights=weights, bias=np.pad(layer.bias, (0, spare)))


def _scaling(columns: Columns, form: Format) -> Scaling:
    return Scaling.around(columns.center, columns.scale * form.unit, form.low, form.high)


def _last_format(floats: FloatNetwork, net: Array) -> Format:
    activation, targets = floats.layers[-1].activation, floats.targets
    if targets is None:
        reach = adaptable.ACTIVATION_HEADROOM * max(float(np.abs(net).max()), 1.0)
        return output_format(activation, LARGEST_OUTPUT, reach)
    form = output_format(activation, 2 * LARGEST_OUTPUT - 1, targets.clip)
    # A target that is nearly constant beside its size has fewer steps that float32 tells apart.
    finest = float(np.max(np.abs(targets.center) * FLOAT32_STEP / targets.scale))
    high = form.high if finest <= form.unit else max(1, int(form.high * form.unit / finest))
    return output_format(activation, high, targets.clip)

"""Random integer networks, which reach corners that trained ones do not."""

import math

import numpy as np

from microdelta.quantize.rules import Wishes, plan_rule
from microdelta_firmware.model.body import Body
from microdelta_firmware.model.fronts import Row
from microdelta_firmware.model.heads import Classes, Quantities
from microdelta_firmware.model.layer import SUM_LIMIT, WEIGHT_LIMIT, Layer
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Scaling
from microdelta_firmware.reference import forward


def random_readings(network, rows, seed=0):
    """Rows that cover each input's range and a little more, (rows, inputs)."""
    scaling = network.inputs
    steps = np.random.default_rng(seed).uniform(scaling.low, scaling.high, (rows, len(scaling)))
    return scaling.center + 1.1 * steps * scaling.step


def random_network(
    shape,
    bits=8,
    *,
    seed=0,
    hidden="relu",
    output="softmax",
    regress=False,
    learn="none",
    spare=0,
    extreme=False,
    **learning,
):
    """With `extreme`, every weight of a row is at the same end of its range."""
    rng = np.random.default_rng(seed)
    half = 64 if bits == 8 else 1024
    inputs = Scaling.around(
        rng.normal(0, 50, shape[0]), rng.uniform(5, 90, shape[0]) / half, -half, half - 1
    )
    x = rng.integers(-half, half, (64, shape[0]))
    layers, values, unit, largest = [], x, 4 / half, half
    for index, rows in enumerate(shape[1:], 1):
        last = index == len(shape) - 1
        activation = hidden if not last else "linear" if regress and output == "softmax" else output
        high = 4095 if last else 2 * half - 1
        low, high = (
            (0, high) if activation.endswith(("relu", "unipolar")) else (-(high // 2), high // 2)
        )
        count = values.shape[1]
        most = WEIGHT_LIMIT >> (bits == 16 and seed % 2)  # a 16-bit layer has two stored forms
        limit = min(most, (SUM_LIMIT // 4 << 16 - bits) // (count * largest))
        weights = rng.integers(-limit // 2, limit // 2 + 1, (rows, count))
        if extreme:
            weights[:] = rng.choice([-limit, limit], (rows, 1))
        spread = max(np.abs(forward.sums(weights, 0, 16 - bits, values)).mean(), 1)
        bias = rng.integers(-int(spread) // 2, int(spread) // 2 + 1, rows)
        # The real value of one count of sum >> shift, and the counts of a typical sum.
        if activation == "softmax":
            count_unit, typical = math.log(2) / 32, 64
        elif activation in ("unipolar", "bipolar"):
            count_unit, typical = 1 / 512, 512
        else:
            count_unit, typical = (1 if "hard" in activation else 4) / high, high / 4
        shift = max(round(math.log2(spread / typical)), -14)
        output_unit = 1 / high if activation.endswith("polar") else count_unit
        if last and spare:
            weights, bias = np.pad(weights, ((0, spare), (0, 0))), np.pad(bias, (0, spare))
        learns = learn == "all" or (learn == "last" and last)
        limits = (limit, 4 * int(spread) + 4) if learns else (0, 0)
        layers.append(
            Layer(
                weights,
                bias,
                bits,
                activation,
                shift,
                low,
                high,
                count_unit / 2.0**shift,
                output_unit,
                *limits,
            )
        )
        if not last:
            values = forward.activate(layers[-1], forward.sums(weights, bias, 16 - bits, values))
        largest = high
    head, y = Classes(shape[-1]), np.arange(len(x)) % shape[-1]
    if regress:
        steps = rng.normal(0, 50, rows), 10 ** rng.uniform(-4, 2, rows)
        head, y = Quantities(Scaling.around(*steps, low, high)), None
    parts = Row(inputs, unit), tuple(layers), head
    return Network(*parts, plan_rule(Body(*parts), x, y, Wishes(**learning)))

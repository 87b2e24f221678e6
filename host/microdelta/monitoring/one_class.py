"""One-class networks: trained on normal rows, or blank, to learn in place."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from microdelta.monitoring.metric import Metric
from microdelta.training.clusters import clusters
from microdelta_firmware.model.fronts import Front, Row, Windowed
from microdelta_firmware.model.heads import one_class as head
from microdelta_firmware.model.heads.one_class import HIGH, LOW, OneClass
from microdelta_firmware.model.layer import SUM_LIMIT, WEIGHT_BITS, WEIGHT_LIMIT, Layer
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.rules import Absorbing, Frozen, Settling
from microdelta_firmware.model.rules.settling import READY
from microdelta_firmware.model.scaling import Floats, Ints, Scaling
from microdelta_firmware.model.window import Window
from microdelta_firmware.reference import forward
from microdelta_firmware.reference.heads.one_class import OneClassReference
from microdelta_firmware.reference.logarithms import log2
from microdelta_firmware.reference.memory import Memory

SPARE_SLOTS = 8  # for what is taught later
BLANK_SLOTS = 48
PROTOTYPE_VALUES = 1200  # in all the trained ones, within the next line's counts
FEWEST_PROTOTYPES, MOST_PROTOTYPES = 40, 64
ROWS_PER_PROTOTYPE = 8
# A smaller cluster is taken for glitches, while those hold few rows: else it is a rare state.
LEAST_MEMBERS, GLITCH_SHARE = 3, 0.005
COUNTS = 32  # to a deviation
REACH = 2  # the scaling takes values this many times as far out as the training rows'
FEATURE_STEP = 2  # of a window's features, which lie within +-2^14
BLANK_RANGES = 4  # a blank model's scaling spans this many times each stated range

FOLDS, STRETCHES = 4, 64  # each row is scored by a model made without its stretch
FALSE_ALARMS = 1 / 100
# Windows of a steady machine stray about 2.5 times as far above the median as the calmest sixth
# lie below it. Any much stranger come from knocks, and must not set the threshold.
CALM, LONGEST_TAIL = 1 / 6, 3
STEADY_BITS = 3  # for windows end to end

MakeMetric = Callable[[Floats, int], Metric]  # from rows and a count of prototypes


def trained(
    x: Floats, make_metric: MakeMetric, window: Window | None, seed: int, learns: bool
) -> Network:
    """The threshold comes from each row's strangeness to a model that had not seen it."""
    folds = np.arange(len(x)) * min(STRETCHES, len(x)) // len(x) % FOLDS
    unseen = np.zeros(len(x), np.int64)
    for fold in range(FOLDS):
        trial = _prototypes(x[folds != fold], make_metric, window, seed)
        unseen[folds == fold] = _reference(trial).least_distances(_inputs(trial, x[folds == fold]))
    network = _prototypes(x, make_metric, window, seed)
    own = network.head
    assert isinstance(own, OneClass)
    calm, typical, tail = map(round, np.quantile(unseen, [CALM, 0.5, 1 - FALSE_ALARMS]).clip(0))
    reach = tail - typical
    if own.steady_bits:
        reach = min(reach, LONGEST_TAIL * (typical - calm)) // 2 + head.STEADY_MARGIN
    final = replace(
        own,
        radii=np.maximum(own.radii + typical - own.typical, 0),
        slots=own.slots + SPARE_SLOTS * learns,
        typical=typical,
        threshold=max(typical + reach, int(log2(own.outputs + head.LEAST_SQUARES))),
    )
    return replace(network, head=final, rule=Absorbing() if learns else Frozen())


def blank(low: Floats, high: Floats, window: Window | None) -> Network:
    """For readings between `low` and `high`, or for the features of a window of them."""
    if window is None:
        middle, step = (low + high) / 2, BLANK_RANGES * (high - low) / (HIGH - LOW)
    else:
        middle, step = np.zeros(window.features), np.full(window.features, FEATURE_STEP)
    nothing = OneClass(
        centres=np.zeros((0, len(step)), np.int64),
        radii=np.zeros(0, np.int64),
        gains=np.full(len(step), 1 << head.GAIN_BITS),
        slots=BLANK_SLOTS,
        typical=0,
        threshold=0,
        steady_bits=_steady_bits(window),
        waiting=READY,
    )
    front = _front(Scaling.around(middle, step, LOW, HIGH), window)
    return Network(front, (), nothing, Settling(pooling_bits=int(window is not None)))


def _prototypes(x: Floats, make_metric: MakeMetric, window: Window | None, seed: int) -> Network:
    """A frozen network that can score rows, and has no threshold yet."""
    room = np.clip(PROTOTYPE_VALUES // x.shape[1], FEWEST_PROTOTYPES, MOST_PROTOTYPES)
    count = int(np.clip(len(x) // ROWS_PER_PROTOTYPE, 1, room))
    metric = make_metric(x, count)
    step = np.maximum(metric.deviation / COUNTS, REACH * _far(x - metric.center) / HIGH)
    scaling = Scaling.around(metric.center, step, LOW, HIGH)
    rows, deviations = forward.scale(scaling, x), scaling.step / metric.deviation  # in one count
    layers: tuple[Layer, ...] = ()
    if metric.mixing is not None:
        weights = metric.mixing * deviations
        counts = min(COUNTS, HIGH / (REACH * max(_far(rows @ weights.T).max(), 1)))
        layer = _mixing_layer(weights * counts)
        rows = forward.activate(layer, forward.sums(layer.weights, layer.bias, 0, rows))
        layers, deviations = (layer,), np.full(len(step), 1 / counts)
    gains = np.clip(deviations * (head.DEVIATION << head.GAIN_BITS), 1, head.GAIN_LIMIT).round()
    centres, nearest = clusters(rows * gains, count, seed)
    members = np.bincount(nearest, minlength=len(centres))
    rank = np.argsort(members, kind="stable")
    few = members[rank].cumsum()[rank.argsort()] <= max(GLITCH_SHARE * len(x), 1)
    kept = (members > 0) & ~(few & (members < LEAST_MEMBERS))
    own = OneClass(
        centres=np.round(centres[kept] / gains).astype(np.int64),
        radii=np.zeros(kept.sum(), np.int64),
        gains=gains.astype(np.int64),
        slots=int(kept.sum() + kept.sum() % 2),
        typical=0,
        threshold=0,
        steady_bits=_steady_bits(window),
    )
    return _with_radii(Network(_front(scaling, window), layers, own), rows)


def _far(rows: Floats) -> Floats:
    """The size that each column passes only in glitches."""
    return np.asarray(np.quantile(np.abs(rows), 1 - GLITCH_SHARE / 2, axis=0, method="lower"))


def _with_radii(network: Network, rows: Ints) -> Network:
    reference = _reference(network)
    blocks = np.array_split(rows, 1 + rows.size // 2048)
    distances = np.concatenate([reference.distances(block) for block in blocks])
    nearest, least, count = distances.argmin(axis=1), distances.min(axis=1), distances.shape[1]
    # The mean of a few members counts for less: a typical radius stands in for as many again.
    typical = round(float(np.median(least)))
    totals = np.bincount(nearest, least, count) + ROWS_PER_PROTOTYPE * typical
    radii = totals // (np.bincount(nearest, minlength=count) + ROWS_PER_PROTOTYPE)
    own = replace(reference.constants, radii=radii.astype(np.int64), typical=typical)
    return replace(network, head=own)


def _mixing_layer(weights: Floats) -> Layer:
    sizes = np.abs(weights)
    most = min(WEIGHT_LIMIT / sizes.max(), SUM_LIMIT / (-2 * LOW * sizes.sum(axis=1).max()))
    shift = min(int(np.floor(np.log2(most))), WEIGHT_BITS)
    integers = np.round(np.ldexp(weights, shift)).astype(np.int64)
    bias = np.full(len(weights), (1 << max(shift, 0)) >> 1)
    unit = 1 / COUNTS
    return Layer(integers, bias, WEIGHT_BITS, "linear", shift, LOW, HIGH, unit / 2**shift, unit)


def _front(scaling: Scaling, window: Window | None) -> Front:
    return Row(scaling, 1 / COUNTS) if window is None else Windowed(scaling, 1 / COUNTS, window)


def _steady_bits(window: Window | None) -> int:
    """The running mean spans about eight windows' worth of readings, however they overlap."""
    if window is None or window.whole:
        return 0
    overlap = max(window.length // window.hop, 1).bit_length() - 1
    return min(STEADY_BITS + overlap, head.MAX_STEADY_BITS)


def _reference(network: Network) -> OneClassReference:
    return OneClassReference(Memory(network, None))


def _inputs(network: Network, x: Floats) -> Ints:
    return forward.scale(network.inputs, x)

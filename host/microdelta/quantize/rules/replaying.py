"""The constants of the default rule for classes, and the rows that it keeps."""

import math
from dataclasses import replace

import numpy as np

from microdelta.quantize.rules import gradient
from microdelta.quantize.rules.wishes import Wishes
from microdelta.training import adaptable
from microdelta.training.activations import Array, softmax
from microdelta.training.prototypes import prototypes
from microdelta_firmware.model.body import Body
from microdelta_firmware.model.layer import HARD
from microdelta_firmware.model.rules import Replaying, pacing
from microdelta_firmware.model.rules.backprop import ERROR_LIMIT
from microdelta_firmware.model.rules.losses import Loss, NetError, OutputError
from microdelta_firmware.model.rules.replaying import MARGIN_LIMIT
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.forward import activate, rescale, sums

LEAST_DOUBT = 0.05
LEAST_CREDIT = 2
NOISE_HALVINGS = 12  # times the share of its training rows that a network has wrong
NOISE_CREDIT = 3 * pacing.MISTAKE
MOST_HALVINGS = 6  # of the pace at rest, however many rows were trained on
ROWS_FOR_A_CLASS = 4  # at least, by default
ROWS_FOR_AN_EXAMPLE = 8  # a new class keeps one example for so many rows
# How many times faster than softmax or the logistic function an output follows its sum.
STEEPNESS = {"softmax": 1, "unipolar": 1, "bipolar": 2}
NET_STEEPNESS = 4


def plan_replaying(body: Body, x: Ints, y: Ints | None, wishes: Wishes) -> Replaying:
    """Without y, the class numbers of the rows x, no training rows are kept."""
    last = body.layers[-1]
    steepness = STEEPNESS.get(last.activation, NET_STEEPNESS)
    if last.activation == "softmax":
        losses = gradient.softmax_losses()
    elif wishes.lms or last.activation in HARD:
        # A hard threshold lies at a net of 0, so the two aims must be on either side of it.
        losses = gradient.net_losses(last, signed=last.activation in (*HARD, "bipolar"))
        steepness = NET_STEEPNESS
    else:
        losses = gradient.output_losses(last)
    shares = adaptable.CLASS_SHARES.slower(steepness)
    rows = _usual_rows(body) if wishes.replay is None else wishes.replay
    kept = 0 if y is None else int(rows * adaptable.KEPT_SHARE + 0.01)
    kept_rows, kept_classes = x[:0], np.zeros(0, np.int64)
    if y is not None and kept:
        # The rows that the network is least sure of are those that hold its borders in place.
        doubt = 1 - _outputs(body, losses.default, x)[np.arange(len(y)), y]
        kept_rows, kept_classes = prototypes(x, y, np.clip(doubt, LEAST_DOUBT, 1), kept)
    return Replaying(
        gradient=gradient.plan_gradient(body, x, losses, shares, wishes.rate),
        pacing=pacing_after(len(x) if rows else 0),
        margin=min(math.ceil(adaptable.CLASS_MARGIN / steepness / last.sum_unit), MARGIN_LIMIT),
        ring=rows - kept,
        known=body.head.outputs,
        examples=min(-(-rows // ROWS_FOR_AN_EXAMPLE), adaptable.EXAMPLES),
        kept_rows=kept_rows,
        kept_classes=kept_classes,
    )


def untrained(body: Body, x: Ints, replay: int | None) -> Replaying:
    """With no training rows to keep, every class keeps its first examples."""
    rule = plan_replaying(body, x, None, Wishes(replay=replay))
    rows = rule.ring
    ring = rows - int(rows * adaptable.KEPT_SHARE + 0.01)
    return replace(eager(rule), ring=ring, known=0)


def eager(rule: Replaying) -> Replaying:
    """For a network that has little to lose: it takes full steps from its first lesson."""
    return replace(
        rule, pacing=pacing.Pacing(caution=0, calm=pacing.LEAST_CALM, credit=LEAST_CREDIT)
    )


def allowing(rule: Replaying, wrong: float) -> Replaying:
    """For a network that has this share of even its training rows wrong: classes overlap."""
    halvings = min(rule.pacing.caution / pacing.HALVING + NOISE_HALVINGS * wrong, MOST_HALVINGS + 1)
    credit = LEAST_CREDIT + round(NOISE_CREDIT * wrong / max(1 - wrong, 0.5))
    caution = round(halvings * pacing.HALVING) if rule.ring else 0
    return replace(rule, pacing=replace(rule.pacing, caution=caution, credit=credit))


def pacing_after(trained_rows: int) -> pacing.Pacing:
    halvings = min(math.log2(max(trained_rows / adaptable.CONFIDENT_ROWS, 1)), MOST_HALVINGS)
    return pacing.Pacing(round(halvings * pacing.HALVING), pacing.MOST_CALM, LEAST_CREDIT)


def _usual_rows(body: Body) -> int:
    row_bytes = len(body.inputs) * body.layers[0].bits // 8
    wished = max(adaptable.REPLAY_ROWS, ROWS_FOR_A_CLASS * body.head.outputs)
    return min(wished, max(adaptable.REPLAY_BYTES // row_bytes, adaptable.REPLAY_ROWS // 2))


def _outputs(body: Body, loss: Loss, x: Ints) -> Array:
    """What the loss compares with its aims, (rows, classes), with 1 for the right class's aim."""
    last, classes = body.layers[-1], body.head.outputs
    final = gradient.layer_inputs(body, x)[-1]
    total = sums(last.weights[:classes], last.bias[:classes], last.dropped_bits, final)
    if isinstance(loss, NetError):
        return rescale(total, loss.shift, -ERROR_LIMIT, ERROR_LIMIT) / loss.on
    if isinstance(loss, OutputError):
        return activate(last, total) / loss.on
    return softmax(total * last.sum_unit)

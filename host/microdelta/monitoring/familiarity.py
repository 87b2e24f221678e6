"""Giving a network the means to tell an unfamiliar reading, from the rows that it was made with."""

from dataclasses import replace

import numpy as np

from microdelta.training.clusters import clusters
from microdelta.training.patterns import spread
from microdelta_firmware.model import familiarity as rule
from microdelta_firmware.model.familiarity import MIDDLE, OPEN, WORD, Familiarity
from microdelta_firmware.model.network import Network
from microdelta_firmware.model.scaling import Floats, Ints
from microdelta_firmware.model.tables import ONE
from microdelta_firmware.reference import forward
from microdelta_firmware.reference.familiarity import beyond, shortfalls, signature
from microdelta_firmware.reference.learner import Learner

MOST_ROWS = 4000
BLOCK_VALUES = 1 << 16  # of all the rows, worked on at a time
MOST_SUMS = 12
CLASS_INPUTS, QUANTITY_INPUTS = 4, 12  # a classifier with a word of sums or less takes twice that
CLASS_PROTOTYPES, QUANTITY_PROTOTYPES = 6, 12  # in a group
MOST_TRAINED = 256  # in all groups
TAUGHT, BLANK_TAUGHT = 16, 32
ROWS_PER_PROTOTYPE = 4

# Counts of a signature.
SUM_SPAN = 24  # from the middle to the training rows' largest shortfall
DEVIATION, SLIGHT_DEVIATION = 16, 4  # of an input; the second where over four stand beside sums

# A radius is ROOM times that which holds nearly all the training rows. With few rows in a group
# that says less of new ones, and FEW_ROWS_ROOM over the root of their number is added.
NEARLY_ALL, ROOM, FEW_ROWS_ROOM = 0.99, 1.1, 2.5
RADIUS_POWER = 0.3  # 0 would give all one radius, and 1 each in proportion to its members' spread
PRIOR_MEMBERS = 3  # at the group's mean distance, which steady a small prototype's radius
LEAST_RADIUS = 2.0  # for each value of a signature
MOST_ROOM = 2  # that held-out rows can ask for
TAUGHT_ROOM = 1.25  # a single lesson lies off the middle of its kind
WILD_RANGES = 1  # an input is wild this many times its range beyond that range


def with_familiarity(
    network: Network, rows: Floats, classes: bool, seed: int = 0, room: float = 1
) -> Network:
    """`rows` are what the network's input scaling is given. `room` widens every radius."""
    learner, some = Learner(network), rows[spread(len(rows), MOST_ROWS)]
    x = forward.scale(network.inputs, some)
    sums = learner.scores(x)
    known = _unfitted(network, rows, sums if classes else None)
    groups = sums.argmax(axis=1) if classes else np.zeros(len(x), np.int64)
    most = min(CLASS_PROTOTYPES, max(MOST_TRAINED // len(known.radii), 1))
    count = most if classes else QUANTITY_PROTOTYPES
    values = signature(known, x, sums)
    known = _with_prototypes(known, values, groups, count, seed, room)
    return replace(network, familiarity=replace(known, taught=TAUGHT * network.learns))


def room_for_unseen(trial: Network, rows: Floats, held: Floats, seed: int) -> float:
    """A classifier is surer of its training rows than of any others, and most so if they are few.

    This is how much wider the radii of one that was trained on `rows` had to be for those `held`.
    """
    learner = Learner(with_familiarity(trial, rows, True, seed))
    found = learner.strangeness(held[spread(len(held), MOST_ROWS)]) / ONE
    return float(np.clip(ROOM * np.quantile(found, NEARLY_ALL, method="higher"), 1, MOST_ROOM))


def with_blank_familiarity(network: Network, low: Floats, high: Floats) -> Network:
    """For a network that has learned nothing: only what it is taught will be familiar."""
    rows = np.random.default_rng(0).uniform(low, high, (MOST_ROWS // 4, len(low)))
    known = with_familiarity(network, rows, classes=False).familiarity
    assert known is not None
    empty = replace(known, centres=known.centres[:, :0], radii=known.radii[:, :0])
    return replace(network, familiarity=replace(empty, taught=BLANK_TAUGHT))


def _unfitted(network: Network, rows: Floats, sums: Ints | None) -> Familiarity:
    """The signature's make-up and each input's reach, with no prototypes yet."""
    own = 0 if sums is None else min(sums.shape[1], MOST_SUMS)
    middle, shift, gain = 0, 0, 0
    if sums is not None:
        middle = round(np.quantile(shortfalls(sums)[:, :own], NEARLY_ALL) / 2)
        half = max(middle, SUM_SPAN)
        shift = int(np.log2(half / SUM_SPAN))
        gain = round(SUM_SPAN / half * 2.0 ** (shift + rule.SUM_GAIN_BITS))
    varying = np.flatnonzero(np.ptp(rows, axis=0) > 0) if np.ptp(rows, axis=0).any() else [0]
    count = min(len(varying), CLASS_INPUTS << (own <= WORD) if own else QUANTITY_INPUTS)
    columns = np.take(varying, np.linspace(0, len(varying) - 1, count).round().astype(int))
    deviation = SLIGHT_DEVIATION if own and count > WORD else DEVIATION
    groups = 1 if sums is None else sums.shape[1]
    return Familiarity(
        sums=own,
        sum_middle=middle,
        sum_shift=shift,
        sum_gain=gain,
        columns=columns,
        input_shift=max(round(-np.log2(deviation * network.front.unit)), 0),
        centres=np.zeros((groups, 0, own + count), np.int64),
        radii=np.zeros((groups, 0), np.int64),
        reach=_reach(network, rows),
        taught=0,
        taught_radius=1,
        same_radius=count if own else 0,
    )


def _reach(network: Network, rows: Floats) -> Ints:
    """The range leaves out glitches, which saturate. An end that rows often reach stays open."""
    scaling = network.inputs
    extremes, outside = [], []
    for block in np.array_split(rows, 1 + rows.size // BLOCK_VALUES):
        past = np.maximum(*np.moveaxis(beyond(scaling, block), -1, 0))
        usual = np.where(past > 1, scaling.center, block)
        extremes += [usual.min(axis=0), usual.max(axis=0)]
        outside.append(block[past.any(axis=1)])
    low, high = np.min(extremes, axis=0), np.max(extremes, axis=0)
    limits = np.stack([low, high]) + WILD_RANGES * np.outer([-1, 1], high - low)
    sizes = beyond(scaling, limits).max(axis=0)
    reach = np.log2(sizes.clip(1, 1 << rule.MOST_REACH)).astype(np.int64)
    railed = np.zeros_like(reach)
    for block in outside:
        x = forward.scale(scaling, block)
        ends = np.stack([x == scaling.low, x == scaling.high], axis=-1)
        railed += (ends & ((beyond(scaling, block) >> reach) > 0)).sum(axis=0)
    return np.where(railed / len(rows) > 1 - NEARLY_ALL, OPEN, reach)


def _with_prototypes(
    known: Familiarity, values: Ints, groups: Ints, count: int, seed: int, room: float
) -> Familiarity:
    centres = np.full((len(known.radii), count, values.shape[1]), MIDDLE)
    sizes, ratios = np.zeros(centres.shape[:2]), []
    for group in np.unique(groups):
        own = values[groups == group]
        wanted = int(np.clip(len(own) // ROWS_PER_PROTOTYPE, 1, count))
        found, nearest = clusters(own.astype(np.float64), wanted, seed)
        # The commonest come first, since a search ends at the first that knows a reading.
        found = found[np.argsort(-np.bincount(nearest, minlength=len(found)))].round()
        distances = np.abs(own[:, None] - found).sum(axis=-1) + 1
        nearest, least = distances.argmin(axis=1), distances.min(axis=1)
        totals = np.bincount(nearest, least, len(found)) + PRIOR_MEMBERS * least.mean()
        members = np.bincount(nearest, minlength=len(found)) + PRIOR_MEMBERS
        size = (totals / members) ** RADIUS_POWER
        centres[group, : len(found)], sizes[group, : len(found)] = found, size
        # Rows lie closer to centres that were fitted to them than new rows will.
        ratios.append(
            (distances / size).min(axis=1) * (len(own) + len(found)) / max(len(own) - len(found), 1)
        )
    scale = (ROOM + FEW_ROWS_ROOM / np.sqrt(len(values) / len(ratios))) * np.quantile(
        np.concatenate(ratios), NEARLY_ALL
    )
    scale *= room
    least_radius = LEAST_RADIUS * values.shape[1]
    radii = np.clip(scale * sizes, least_radius, rule.RADIUS_LIMIT).round().astype(np.int64)
    radii[sizes == 0] = 0
    used = int((radii > 0).sum(axis=1).max())
    taught_radius = min(round(TAUGHT_ROOM * radii[radii > 0].mean()), rule.RADIUS_LIMIT)
    return replace(
        known, centres=centres[:, :used], radii=radii[:, :used], taught_radius=taught_radius
    )

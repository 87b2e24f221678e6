"""Whether a reading is like those that a network has learned."""

import numpy as np
from numpy.typing import ArrayLike

from microdelta_firmware.model import familiarity as rule
from microdelta_firmware.model.familiarity import MIDDLE, OPEN, TOP, Familiarity
from microdelta_firmware.model.precise import PreciseScaling
from microdelta_firmware.model.scaling import Ints, Scaling
from microdelta_firmware.model.tables import ONE
from microdelta_firmware.reference.forward import clip, counts
from microdelta_firmware.reference.heads.base import HeadReference
from microdelta_firmware.reference.held import held
from microdelta_firmware.reference.sliding import present_scaling

FAR = ONE << 10  # the strangeness of a reading that meets no prototype


def shortfalls(sums: Ints) -> Ints:
    """Of each class, from the winner. A kernel may leave out what all the sums share."""
    result: Ints = sums.max(axis=-1, keepdims=True) - sums
    return result


def signature(known: Familiarity, x: Ints, sums: Ints) -> Ints:
    """(..., sums + columns), from the first layer's inputs and the last one's sums."""
    shifted = (shortfalls(sums)[..., : known.sums] - known.sum_middle) >> known.sum_shift
    own = (clip(shifted, -rule.SUM_REACH, rule.SUM_REACH) * known.sum_gain) >> rule.SUM_GAIN_BITS
    inputs = x[..., known.columns] >> known.input_shift
    return clip(MIDDLE + np.concatenate([own, inputs], axis=-1), 0, TOP)


def beyond(scaling: Scaling, rows: ArrayLike) -> Ints:
    """(..., columns, 2): the counts by which each value is below and above its scaling's ends.

    A precise scaling reaches so far that its ends are wild already, and count as 1.
    """
    found, edge = counts(scaling, rows), isinstance(scaling, PreciseScaling)
    sizes = np.maximum(np.stack([edge - found, found - scaling.span + edge], axis=-1), 0)
    result: Ints = np.minimum(sizes, 1) if edge else sizes
    return result


class FamiliarityReference:
    def __init__(self, head: HeadReference, known: Familiarity) -> None:
        self._head, self._known, self._count = head, known, head.memory.count
        self._scaling = present_scaling(head.memory)
        fields = held(head.memory, known.state())
        self._reach = fields["familiar_reach"][: known.reach.size].reshape(-1, 2)
        self._trained, self._taught = known.padded(known.centres), fields["familiar_taught"]

    def strangeness(self, rows: ArrayLike, x: Ints) -> Ints:
        """For rows and their scaled x: the distance over the radius, Q14, rounded up.

        A wild row's is over 1, however near it is.
        """
        nearest = self._nearest(*self._signature(x))
        wild = (beyond(self._scaling, rows) >> self._reach).any(axis=(-2, -1))
        return np.asarray(np.maximum(nearest, wild * (ONE + 1)))

    def learn(self, x: Ints) -> None:
        """Before the rule learns it. An input that saturates is never again wild on that side."""
        known, count = self._known, self._count
        self._reach[np.column_stack([x == self._scaling.low, x == self._scaling.high])] = OPEN
        values, groups = self._signature(x[None])
        if known.taught and self._nearest(values, groups)[0] > ONE:
            self._taught[count["familiar_next"]] = values[0]
            count["familiar_used"] = max(count["familiar_used"], count["familiar_next"] + 1)
            count["familiar_next"] = (count["familiar_next"] + 1) % known.taught

    def _nearest(self, values: Ints, groups: Ints) -> Ints:
        known = self._known
        own = np.minimum(groups, len(known.radii) - 1)  # a class that was taught later has none
        trained = np.abs(values[:, None] - self._trained[own])
        taught = np.abs(values[:, None] - self._taught[: self._count.get("familiar_used", 0)])
        ratios = [
            _ratio(trained.sum(axis=-1), known.radii[own] * (groups == own)[:, None]),
            _ratio(taught.sum(axis=-1), known.taught_radius),
            _ratio(taught[..., known.first_input :].sum(axis=-1), known.same_radius),
        ]
        return np.asarray(np.hstack(ratios).min(axis=1, initial=FAR))

    def _signature(self, x: Ints) -> tuple[Ints, Ints]:
        """In its form in memory, with the group that it meets."""
        sums = self._head.scores(x) if self._known.sums else np.zeros((*x.shape[:-1], 1), np.int64)
        return self._known.padded(signature(self._known, x, sums)), sums.argmax(axis=-1)


def _ratio(distances: Ints, radii: Ints | int) -> Ints:
    return np.where(radii, -(-distances * ONE // np.maximum(radii, 1)), FAR)

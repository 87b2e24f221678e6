"""Prototypes that take in what is taught as normal."""

import numpy as np

from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.heads.one_class import DISTANCE_LIMIT, MOST_SLACK, TOLERANCE
from microdelta_firmware.model.rules import absorbing as rule
from microdelta_firmware.model.scaling import Ints
from microdelta_firmware.reference.heads.base import HeadReference, Wanted
from microdelta_firmware.reference.heads.one_class import OneClassReference
from microdelta_firmware.reference.logarithms import log2
from microdelta_firmware.reference.rules.base import RuleReference


class AbsorbingReference(RuleReference):
    head: OneClassReference

    def __init__(self, head: HeadReference) -> None:
        super().__init__(head)
        self._first, self._slots = len(self.head.constants.radii), self.head.constants.slots
        self._members, self._costs = self.memory.arrays["members"], self.memory.arrays["costs"]

    def learn(self, x: Ints, wanted: Wanted) -> None:
        self.begin(wanted)
        row, threshold = self.head.row(x), self.count["threshold"]
        distances = self.head.distances(row)
        strangeness = distances - self.head.slack()
        in_run = self.note_run(strangeness[: self._first].min() > threshold)
        if self.count["run"]:
            self.absorb(row, distances, strangeness.min() > threshold, in_run)

    def step(self, x: Ints, wanted: Wanted, rate: int) -> None:
        raise MicrodeltaError("A one-class model has no weights for the handbook's rules.")

    gather = step

    def note_run(self, strange: bool) -> bool:
        """Count strange lessons in a row. Gives whether this one and the last both are."""
        self.count["run"] = min(self.count["run"] + 1, rule.LONG_RUN) if strange else 0
        return self.count["run"] > 1

    def absorb(self, row: Ints, distances: Ints, alarms: bool, in_run: bool) -> None:
        """A lesson that `alarms` always becomes a prototype, so that it then is normal."""
        count, radii, typical = self.count, self.head.radii, self.count["typical"]
        nearest, distance = 0, 0
        if count["used"] > self._first:
            nearest = self._first + int(distances[self._first :].argmin())
            distance = int(distances[nearest])
        radius = min(distance, typical + TOLERANCE + MOST_SLACK, DISTANCE_LIMIT)
        if count["used"] < self._slots:
            place = count["used"]
            count["used"] += 1
        else:
            kept, place = self._cheapest_pair()
            if not alarms and self._costs[kept] >= distance + _weight(self._members[nearest], 1):
                old = max(int(radii[nearest]), typical - TOLERANCE)
                radii[nearest] = old + ((radius - old) >> rule.RADIUS_BITS)
                self._move(nearest, row, 1)
                return
            if self._members[place] > self._members[kept]:
                kept, place = place, kept
            self._move(kept, self.head.centres[place].astype(np.int64), int(self._members[place]))
            self._costs[kept] = rule.UNKNOWN_COST
        # A run of strange lessons is a new state of the machine, which may vary more than the old.
        radii[place] = radius if in_run else 0
        self.head.centres[place], self._members[place] = row, 1
        if count["used"] == self._slots:
            self._best_partner(place)

    def _cheapest_pair(self) -> tuple[int, int]:
        """Near enough: each lesson renews one prototype's cost, and that of the cheapest."""
        turn = self.count["turn"] + 1
        self.count["turn"] = turn if turn < self._slots else self._first
        self._best_partner(self.count["turn"])
        cheapest = self._first + int(self._costs[self._first :].argmin())
        return cheapest, self._best_partner(cheapest)

    def _best_partner(self, index: int) -> int:
        """By Ward's cost, which is how much a merger adds to the members' squared distances."""
        costs = self.head.distances(self.head.centres[index])
        costs += _weight(self._members[index], self._members.astype(np.int64))
        costs[: self._first] = costs[index] = rule.UNKNOWN_COST
        partner = int(costs.argmin())
        self._costs[index] = costs[partner]
        return partner

    def _move(self, index: int, row: Ints, members: int) -> None:
        together, centre = int(self._members[index]) + members, self.head.centres[index]
        share = (members << rule.SHARE_BITS) // together
        dither = (self.count["steps"] * rule.DITHER_STEP) % (1 << rule.SHARE_BITS)
        centre[:] = centre + (((row - centre) * share + dither) >> rule.SHARE_BITS)
        self._members[index] = min(together, rule.MOST_MEMBERS)


def _weight(members: int, others: Ints | int) -> Ints:
    return log2(int(members) * others) - log2(int(members) + others)

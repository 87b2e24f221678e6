"""Prototypes that take in what is taught as normal."""

from microdelta_firmware.compiler.ir import I16, Expr, Value, Variable, View
from microdelta_firmware.compiler.kernel.arithmetic import divide
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.heads.one_class import OneClassKernel
from microdelta_firmware.compiler.kernel.request import Operations, Request
from microdelta_firmware.model.heads.one_class import DISTANCE_LIMIT, MOST_SLACK, TOLERANCE
from microdelta_firmware.model.rules import absorbing as rule
from microdelta_firmware.model.state import STEPS_LIMIT
from udelta import ops


class AbsorbingKernel:
    def __init__(self, head: HeadKernel) -> None:
        assert isinstance(head, OneClassKernel)
        self.head, self.k, self.state = head, head.k, head.layers.state
        self._first, self._slots = len(head.constants.radii), head.constants.slots
        self._members, self._costs = self.state("members"), self.state("costs")
        self.lesson = self.k.scratch(I16, head.constants.stride)  # while `row` holds a prototype
        self._best_partner = self.k.function(self._describe_best_partner, 1)
        self._move = self.k.function(self._describe_move, 2)
        self._weight = self.k.function(self._describe_weight, 2)

    def operations(self) -> Operations:
        return {ops.LEARN: self._learn, ops.PREPARE: lambda _: self.head.forget_stream()}

    def learn(self) -> None:
        k, head = self.k, self.head
        trained, _, _ = self.search(0, self._first)
        in_run = self.note_run(trained > head.count("threshold"))
        with k.when(self.state("run")[0]):
            taught, nearest, distance = self.search(self._first, head.count("used"))
            self.absorb(nearest, distance, k.let(taught > head.count("threshold")), in_run)

    def search(self, first: int, end: Value) -> tuple[Variable, Variable, Variable]:
        """Among these prototypes: the strangeness, the nearest, and its distance (0 if none)."""
        k = self.k
        strangeness, nearest, least = k.let(DISTANCE_LIMIT), k.let(first), k.let(0)
        with k.each(end, first) as index:
            distance = self.head.distance(index)
            strangeness.set(k.minimum(distance - self.head.slack(index), strangeness))
            with k.when(index.eq(first) | (distance < least)):
                nearest.set(index)
                least.set(distance)
        return strangeness, nearest, least

    def note_run(self, strange: Expr) -> Expr:
        k, run = self.k, self.state("run")
        run[0] = k.select(strange, k.minimum(run[0] + 1, rule.LONG_RUN), 0)
        return k.let(run[0] > 1)

    def absorb(self, nearest: Expr, distance: Expr, alarms: Expr, in_run: Expr) -> None:
        """This ends the function that it is in."""
        k, head, members = self.k, self.head, self._members
        used, radii, typical = self.state("used"), self.state("radii"), head.count("typical")
        radius = k.minimum(k.minimum(distance, typical + TOLERANCE + MOST_SLACK), DISTANCE_LIMIT)
        self._copy(head.row, self.lesson)
        place = k.let(used[0])
        with k.when(place < self._slots):
            used[0] = place + 1
        with k.otherwise():
            kept = self._cheapest()
            place.set(self._best_partner(kept))
            joining = distance + self._weight(members[nearest], 1)
            with k.when(alarms.eq(0)), k.when(self._costs[kept] >= joining):
                old = k.maximum(radii[nearest], typical - TOLERANCE)
                radii[nearest] = old + ((radius - old) >> rule.RADIUS_BITS)
                self._copy(self.lesson, head.row)
                self._move(nearest, 1)
                k.give()
            with k.when(members[place] > members[kept]):
                other = k.let(kept)
                kept.set(place)
                place.set(other)
            self._copy(head.centre(place), head.row)
            self._move(kept, members[place])
            self._costs[kept] = rule.UNKNOWN_COST
        radii[place], members[place] = k.select(in_run, radius, 0), 1
        self._copy(self.lesson, head.centre(place))
        with k.when(used[0].eq(self._slots)):
            self._best_partner(place)

    def _learn(self, _: Request) -> None:
        steps = self.state("steps")
        steps[0] = self.k.minimum(steps[0], STEPS_LIMIT - 1) + 1
        self.head.take_row()
        self.k.function(self.learn)()
        self.head.take_row()  # ops.UNUSUAL then tells of this lesson, and not of a prototype

    def _copy(self, source: View, destination: View) -> None:
        with self.k.each(self.head.constants.outputs) as column:
            destination[column] = source[column]

    def _cheapest(self) -> Variable:
        k, turn = self.k, self.state("turn")
        turn[0] = k.select(turn[0] + 1 < self._slots, turn[0] + 1, self._first)
        self._best_partner(turn[0])
        cheapest = k.let(self._first)
        with k.each(self._slots, self._first) as index:
            with k.when(self._costs[index] < self._costs[cheapest]):
                cheapest.set(index)
        return cheapest

    def _describe_best_partner(self, index: Expr) -> Expr:
        k, head, members = self.k, self.head, self._members
        self._copy(head.centre(index), head.row)
        partner, least = k.let(0), k.let(rule.UNKNOWN_COST)
        with k.each(self._slots, self._first) as other:
            with k.when(other.ne(index)):
                cost = k.let(head.distance(other) + self._weight(members[index], members[other]))
                with k.when(cost < least):
                    partner.set(other)
                    least.set(cost)
        self._costs[index] = least
        return partner

    def _describe_weight(self, members: Expr, others: Expr) -> Expr:
        return self.head.log2(members * others) - self.head.log2(members + others)

    def _describe_move(self, index: Expr, members: Expr) -> None:
        """Towards `row`."""
        k, head = self.k, self.head
        together, mask = k.let(self._members[index] + members), (1 << rule.SHARE_BITS) - 1
        share = divide(k, members, together, rule.SHARE_BITS)
        dither = k.let(((self.state("steps")[0] & mask) * rule.DITHER_STEP) & mask)
        centre = head.centre(index)
        with k.each(head.constants.outputs) as column:
            step = ((head.row[column] - centre[column]) * share + dither) >> rule.SHARE_BITS
            centre[column] = centre[column] + step
        self._members[index] = k.minimum(together, rule.MOST_MEMBERS)

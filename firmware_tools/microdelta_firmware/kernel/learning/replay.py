"""What the default rule does with a labelled sample: how large a step, and on which rows."""

from microdelta_firmware import learning as rule
from microdelta_firmware.ir import Expr, Value
from microdelta_firmware.kernel.learning.default import DefaultRule
from microdelta_firmware.kernel.learning.stages import Stages
from microdelta_firmware.state import state_layout
from microdelta_firmware.tables import ONE, ONE_BITS


class Replay:
    def __init__(self, stages: Stages, default: DefaultRule) -> None:
        self._stages, self._step, self._k = stages, default.step, stages.k
        self._layers, self._state = stages.layers, stages.layers.state
        self._ring, self._x = stages.learning.ring, stages.layers.dense[0].x
        self._width = state_layout(self._layers.network)["rows"].shape[1]
        self._is_wrong = self._k.function(self._describe_is_wrong, 1, separate=True)
        self._put = self._k.function(self._describe_put, 2, separate=True)
        self._take = self._k.function(self._describe_take, 1, separate=True)
        self.learn = self._k.function(self._learn, 1, separate=True)

    def _learn(self, label: Expr) -> None:
        k = self._k
        pace = self._choose_pace(self._is_wrong(label))
        crowding = self._add(label)
        if self._ring:
            self._go_over(crowding, pace)
            self._take(self._state("newest")[0])
        with k.when(crowding), k.when(self._is_wrong(label).eq(0)):
            k.give()
        self._step(label, pace)

    def _choose_pace(self, wrong: Expr) -> Expr:
        k, classes = self._k, self._state("classes")[0]
        fast, slow = self._state("fast"), self._state("slow")
        for share, bits in ((fast, rule.FAST_BITS), (slow, rule.SLOW_BITS)):
            share[0] = share[0] + (wrong * ONE - share[0] >> bits)
        rise = k.maximum(fast[0] - slow[0], 0) * rule.PACE_PER_MISS >> ONE_BITS
        pace = k.minimum(rise + rule.RESTING_PACE, rule.FULL_PACE)
        with k.when(slow[0] * classes > (classes - 1) * rule.DOUBT):
            pace.set(rule.DOUBTING_PACE)
        return pace

    def _add(self, label: Expr) -> Expr:
        """Remember the sample. Gives 1 if its class could crowd out the others."""
        k, state, network = self._k, self._state, self._layers.network
        run = k.let(1)
        with k.when(label.eq(state("label")[0])):
            run.set(k.minimum(state("run")[0] + 1, rule.LONG_RUN))
        state("run")[0], state("label")[0] = run, label
        if self._ring:
            newest, recent = state("newest"), state("recent")
            with k.when(run <= rule.RUN_ROWS):
                newest[0] = k.select(newest[0].eq(self._ring - 1), 0, newest[0] + 1)
                recent[0] = k.minimum(recent[0] + 1, self._ring)
            self._put(newest[0], label)
        crowding = k.let(run.eq(rule.LONG_RUN))
        if network.layers[-1].rows > network.classes:
            with k.when(label >= network.classes):
                taught, kept = k.cursor(state("taught"), label - network.classes), state("kept")
                with k.when(taught[0] < self._stages.learning.examples):
                    self._put(kept[0] + self._ring, label)
                    kept[0] = kept[0] + 1
                with k.when(taught[0] < rule.LONG_RUN):
                    taught[0] = taught[0] + 1
                    crowding.set(1)
        return crowding

    def _go_over(self, only_kept: Expr, pace: Expr) -> None:
        k = self._k
        with k.each(rule.KEPT_REPLAYS + rule.RECENT_REPLAYS) as turn:
            first, size = k.let(0), k.let(self._state("recent")[0])
            with k.when(only_kept | (turn < rule.KEPT_REPLAYS)):
                first.set(self._ring)
                size.set(self._state("kept")[0])
            with k.when(size):
                drawn = (self._stages.next_random() >> 4) * size >> rule.RANDOM_BITS - 4
                self._step(self._take(first + drawn), pace)

    def _describe_is_wrong(self, label: Expr) -> Value:
        k, sums = self._k, self._layers.sums
        self._layers.forward()
        own = k.let(sums[label])
        with k.each(self._layers.outputs) as row:
            with k.when(sums[row] + (row < label) > own):  # the first of equals wins
                k.give(1)
        return 0

    def _describe_put(self, row: Expr, label: Expr) -> None:
        k = self._k
        self._state("labels")[row] = label
        stored = k.cursor(self._state("rows"), row * self._width)
        with k.each(self._x.count) as column:
            stored[column] = self._x[column]

    def _describe_take(self, row: Expr) -> Value:
        """Make a row the present input, and give its class."""
        k = self._k
        stored = k.cursor(self._state("rows"), row * self._width)
        with k.each(self._x.count) as column:
            self._x[column] = stored[column]
        return self._state("labels")[row]

"""The default rule for classes: how large a step to take, and on which rows."""

from microdelta_firmware.compiler.ir import Expr, Value, Variable
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.rules.gradient import GradientKernel
from microdelta_firmware.model.rules import replaying as rule
from microdelta_firmware.model.rules.backprop import RANDOM_BITS
from microdelta_firmware.model.rules.normalised import FULL_PACE
from microdelta_firmware.model.state import state_layout
from microdelta_firmware.model.tables import ONE, ONE_BITS


class ReplayingKernel(GradientKernel):
    def __init__(self, head: HeadKernel) -> None:
        super().__init__(head)
        constants = self.layers.network.rule
        assert isinstance(constants, rule.Replaying)
        self._ring, self._examples = constants.ring, constants.examples
        self._state, self._x = self.layers.state, self.layers.dense[0].x
        self._width = state_layout(self.layers.network)["rows"].shape[1]
        self._is_wrong = self.k.function(self._describe_is_wrong, 1, separate=True)
        self._put = self.k.function(self._describe_put, 2, separate=True)
        self._take = self.k.function(self._describe_take, 1, separate=True)

    def learn(self, label: Expr) -> None:
        self.k.function(self._learn, 1, separate=True)(label)

    def _learn(self, label: Expr) -> None:
        k = self.k
        wrong = self._is_wrong(label)
        pace, repeated, saturated = self._pace(wrong), *self._inspect()
        with k.when(repeated | saturated):
            pace.set(pace >> rule.SUSPECT_BITS)
        long_run, new_class = self._remember(label, repeated), self._keep_example(label)
        with k.when(long_run & (wrong | new_class).eq(0)):
            k.give()
        crowded = k.let(long_run | new_class)
        if self._ring:
            self._go_over(crowded, pace)
            self._take(self._state("newest")[0])
        with k.when(crowded), k.when(self._is_wrong(label).eq(0)):
            k.give()
        self.stages.waking[0] = wrong & (pace >= rule.RESTING_PACE)
        self.step(label, pace)
        self.stages.waking[0] = 0

    def _pace(self, wrong: Expr) -> Variable:
        k, classes = self.k, self._state("classes")[0]
        fast, slow = self._state("fast"), self._state("slow")
        for share, bits in ((fast, rule.FAST_BITS), (slow, rule.SLOW_BITS)):
            share[0] = share[0] + ((wrong * ONE - share[0]) >> bits)
        rise = k.maximum(fast[0] - slow[0], 0) * rule.PACE_PER_MISS >> ONE_BITS
        pace = k.minimum(rise + rule.RESTING_PACE, FULL_PACE)
        with k.when(slow[0] * classes > (classes - 1) * rule.DOUBT):
            pace.set(rule.DOUBTING_PACE)
        return pace

    def _inspect(self) -> tuple[Expr, Expr]:
        """Whether the present input repeats the last, and whether most of it is saturated."""
        k, x = self.k, self._x
        distance, saturated = k.let(0), k.let(0)
        last = k.cursor(self._state("rows"), self._state("newest")[0] * self._width)
        with k.each(x.count) as column:
            value = k.let(x[column])
            saturated.add(value.eq(x.low) | value.eq(x.high))
            if self._ring:
                distance.add(k.absolute(value - last[column]))
        near = distance <= rule.same_distance(self.layers.network.inputs)
        return k.let(near & (self._state("recent")[0] > 0)), saturated > x.count // 2

    def _remember(self, label: Expr, repeated: Expr) -> Expr:
        """Put the sample in the ring. Gives 1 if it is part of a long run of equal labels."""
        k, state = self.k, self._state
        run = k.let(1)
        with k.when(label.eq(state("label")[0])):
            run.set(k.minimum(state("run")[0] + 1, rule.LONG_RUN))
        state("run")[0], state("label")[0] = run, label
        if self._ring:
            newest, recent = state("newest"), state("recent")
            with k.when((run <= rule.RUN_ROWS) & repeated.eq(0)):
                newest[0] = k.select(newest[0].eq(self._ring - 1), 0, newest[0] + 1)
                recent[0] = k.minimum(recent[0] + 1, self._ring)
            self._put(newest[0], label)
        return run.eq(rule.LONG_RUN)

    def _keep_example(self, label: Expr) -> Expr:
        """Gives 1 for the first examples of a class that was not trained."""
        k, network, kept = self.k, self.layers.network, self._state("kept")
        new = k.let(0)
        if network.spare_outputs:
            with k.when(label >= network.head.outputs):
                taught = k.cursor(self._state("taught"), label - network.head.outputs)
                with k.when(taught[0] < self._examples):
                    self._put(kept[0] + self._ring, label)
                    kept[0] = kept[0] + 1
                new.set(taught[0] < rule.LONG_RUN)
                taught[0] = taught[0] + new
        return new

    def _go_over(self, crowded: Expr, pace: Expr) -> None:
        k, state = self.k, self._state
        usual = rule.KEPT_REPLAYS + rule.RECENT_REPLAYS
        with k.each(k.select(crowded, rule.CROWDED_REPLAYS, usual)) as turn:
            kept = k.let(crowded | (turn < rule.KEPT_REPLAYS))
            size = k.select(kept, state("kept")[0], state("recent")[0] - 1)
            with k.when(size > 0):
                draw = self.stages.next_random() >> (RANDOM_BITS - rule.DRAW_BITS)
                row = k.let((draw * size) >> rule.DRAW_BITS)
                row.add(k.select(kept, self._ring, row >= state("newest")[0]))
                self.step(self._take(row), pace)

    def _describe_is_wrong(self, label: Expr) -> Value:
        k, sums = self.k, self.layers.sums
        self.layers.forward()
        own = k.let(sums[label])
        with k.each(self.layers.outputs) as row:
            with k.when(sums[row] + (row < label) > own):  # the first of equals wins
                k.give(1)
        return 0

    def _describe_put(self, row: Expr, label: Expr) -> None:
        k = self.k
        self._state("labels")[row] = label
        stored = k.cursor(self._state("rows"), row * self._width)
        with k.each(self._x.count) as column:
            stored[column] = self._x[column]

    def _describe_take(self, row: Expr) -> Value:
        """Make a row the present input, and give its class."""
        k = self.k
        stored = k.cursor(self._state("rows"), row * self._width)
        with k.each(self._x.count) as column:
            self._x[column] = stored[column]
        return self._state("labels")[row]

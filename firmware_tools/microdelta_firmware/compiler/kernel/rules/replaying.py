"""The default rule for classes: which rows to go over, and for how long."""

from collections.abc import Callable

from microdelta_firmware.compiler.ir import I32, Expr, Value, View
from microdelta_firmware.compiler.kernel.arithmetic import divide
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.rules.centring import Centring
from microdelta_firmware.compiler.kernel.rules.coarse import Coarse
from microdelta_firmware.compiler.kernel.rules.gradient import GradientKernel
from microdelta_firmware.compiler.kernel.rules.pacing import Pacer
from microdelta_firmware.compiler.kernel.rules.stages import Stage
from microdelta_firmware.model.rules import pacing
from microdelta_firmware.model.rules import replaying as rule
from microdelta_firmware.model.rules.backprop import RANDOM_BITS
from microdelta_firmware.model.rules.normalised import LayerStep
from microdelta_firmware.model.state import state_layout

_FAR = 1 << 29  # more than the distance between any two rows


class ReplayingKernel(GradientKernel):
    def __init__(self, head: HeadKernel) -> None:
        super().__init__(head)
        constants, k = self.layers.network.rule, self.k
        assert isinstance(constants, rule.Replaying)
        self._ring, self._examples = constants.ring, constants.examples
        self._margin, self._known = constants.margin, constants.known
        self._state, self._x = self.layers.state, self.layers.x
        self._width = state_layout(self.layers.network)["rows"].shape[1]
        self._centring, self._pacer = Centring(self.stages), Pacer(constants.pacing, self.layers)
        self._ahead = k.scratch(I32, 1)  # how many classes beat the label in the last `_lead`
        self._lead = k.function(self._describe_lead, 1, separate=True)
        self._put = k.function(self._describe_put, 2, separate=True)

    def learn(self, label: Expr) -> None:
        self.k.function(self._learn, 1, separate=True)(label)

    def direction(self, stage: Stage, step: LayerStep) -> Coarse:
        return self._centring.direction(stage, step)

    def _learn(self, label: Expr) -> None:
        k, state = self.k, self._state
        if not self.head.accept_passes_forward:
            self.layers.forward()
        lead = self._lead(label)
        wrong = k.let(self._ahead[0] > 0)
        self._pacer.score(wrong)
        run = k.let(1)
        with k.when(label.eq(state("label")[0])):
            run.set(k.minimum(state("run")[0] + 1, rule.LONG_RUN))
        state("run")[0], state("label")[0] = run, label
        with k.when(run <= rule.RUN_ROWS):
            self.head.slide()
        with k.when((label < self._known) & self._is_saturated()):
            k.give()
        with k.when(wrong):
            surprise = k.let((self._ahead[0] > 1) | (lead < -2 * self._margin))
            self._pacer.mistake(surprise, self._doubt(label, run, surprise))
        with k.otherwise():
            self._pacer.right_answer()
        self._remember(label, run)
        new_class = self._keep_example(label)
        pace = k.select(new_class, rule.NEW_CLASS_PACE, self._pacer.pace())
        with k.when(pace.eq(0)):
            k.give()
        work = k.let(rule.CLEAR_WORK)
        with k.when(lead < self._margin >> (new_class * rule.NEW_MARGIN_BITS)):
            self.stages.waking[0] = wrong
            self.step(label, pace)
            self.stages.waking[0] = 0
            work.set(k.select(wrong, rule.MISTAKE_WORK, rule.CLOSE_WORK))
        owed = k.minimum(state("owed")[0] + work * pace, rule.MOST_OWED)
        state("owed")[0] = k.select(new_class, rule.MOST_WORK, owed)
        if self._ring:
            crowded = new_class | run.eq(rule.LONG_RUN)
            kept_share = (state("score")[0] >= rule.CAUGHT_UP) * rule.KEPT_SHARE
            self._go_over(k.select(crowded, rule.ALL_KEPT, kept_share), pace)

    def _is_saturated(self) -> Expr:
        k, x, saturated = self.k, self._x, self.k.let(0)
        with k.each(x.count) as column:
            saturated.add(x.is_saturated(column))
        return saturated >= max(x.count // 2 + 1, rule.LEAST_SATURATED)

    def _doubt(self, label: Expr, run: Expr, surprise: Expr) -> Expr:
        k, recent = self.k, self._state("recent")[0]
        doubt = k.let((surprise & (run >= pacing.INSISTING_RUN)) * -pacing.INSISTED)
        if not self._ring:
            return doubt
        with k.when(run.eq(1)):
            alike, confirmed, least = k.let(0), k.let(0), k.let(_FAR)
            near = pacing.same_distance(self.layers.network.inputs)
            distance_to = k.function(self._describe_distance, 1, separate=True)
            with k.each(recent) as row:
                same, distance = k.let(self._state("labels")[row].eq(label)), distance_to(row)
                alike.add(same)
                with k.when(same.eq(0) & (distance <= near)):
                    doubt.set(pacing.CONTRADICTED)
                with k.when(distance < least):
                    least.set(distance)
                    confirmed.set(same)
            with k.when(alike), k.when(doubt.eq(0)):
                earned = confirmed * pacing.HALVING - divide(k, alike, recent, pacing.HALVING_BITS)
                doubt.set(pacing.UNCONFIRMED - ((earned * pacing.CONFIRMED) >> pacing.HALVING_BITS))
        return doubt

    def _remember(self, label: Expr, run: Expr) -> None:
        k, newest, recent = self.k, self._state("newest"), self._state("recent")
        with k.when(run <= rule.RUN_ROWS):
            k.function(self._centring.follow, separate=True)()
            if self._ring:
                newest[0] = k.select(newest[0].eq(self._ring - 1), 0, newest[0] + 1)
                recent[0] = k.minimum(recent[0] + 1, self._ring)
        if self._ring:
            self._put(newest[0], label)

    def _keep_example(self, label: Expr) -> Expr:
        """Gives 1 for the first examples of a class that was not trained."""
        k, kept = self.k, self._state("kept")
        new = k.let(0)
        if self._known < self.head.last.rows:
            with k.when(label >= self._known):
                taught = k.cursor(self._state("taught"), label - self._known)
                with k.when(taught[0] < self._examples):
                    self._put(kept[0] + self._ring, label)
                    kept[0] = kept[0] + 1
                new.set(taught[0] < rule.LONG_RUN)
                taught[0] = taught[0] + new
        return new

    def _go_over(self, kept_share: Expr, pace: Expr) -> None:
        k, owed = self.k, self._state("owed")
        until = k.maximum(owed[0] - rule.MOST_WORK, 0)
        with k.loop((self._state("recent")[0] > 0) & (owed[0] > until)):
            row = self._draw(kept_share)
            self._take(row)
            label = k.let(self._state("labels")[row])
            owed[0] = owed[0] - rule.LOOK_WORK
            self.layers.forward()
            with k.when(self._lead(label) < self._margin):
                self.step(label, pace)
                owed[0] = owed[0] - rule.UPDATE_WORK

    def _draw(self, kept_share: Expr) -> Expr:
        k, kept, replayed = self.k, self._state("kept")[0], self._state("replayed")
        row = k.let(-1)
        with k.when(kept):
            with k.when(self.stages.next_random() >> (RANDOM_BITS - rule.SHARE_BITS) < kept_share):
                draw = self.stages.next_random() >> (RANDOM_BITS - rule.DRAW_BITS)
                row.set(self._ring + ((draw * kept) >> rule.DRAW_BITS))
        with k.when(row < 0):
            row.set(k.select(replayed[0], replayed[0], self._state("recent")[0]) - 1)
            replayed[0] = row
        return row

    def _describe_lead(self, label: Expr) -> Value:
        """After a pass forward, the label's lead over the best of the other classes."""
        k, sums = self.k, self.layers.sums
        own, lead, ahead = k.let(sums[label]), k.let(rule.MARGIN_LIMIT), k.let(0)
        with k.each(self.layers.outputs) as row, k.when(row.ne(label)):
            gap = k.let(own - sums[row])
            lead.set(k.minimum(lead, gap))
            ahead.add(gap < (row < label))  # the first of equals wins
        self._ahead[0] = ahead
        return lead

    def _describe_distance(self, row: Expr) -> Value:
        k, distance = self.k, self.k.let(0)

        def add(word: View, half: int, stored: View) -> None:
            distance.add(k.absolute(self._x.in_word(word, half) - stored[half]))

        self._each_value(row, add)
        return distance

    def _describe_put(self, row: Expr, label: Expr) -> None:
        def put(word: View, half: int, stored: View) -> None:
            stored[half] = self._x.in_word(word, half)

        self._state("labels")[row] = label
        self._each_value(row, put)

    def _take(self, row: Expr) -> None:
        """Make a row the present input."""
        self._each_value(row, lambda word, half, stored: self._x.put(word, half, stored[half]))

    def _each_value(self, row: Expr, describe: Callable[[View, int, View], None]) -> None:
        """Given a word of the present input, which half of it, and that pair in the stored row."""
        k, x = self.k, self._x
        stored = k.cursor(self._state("rows"), row * self._width)
        if x.count > 1:
            with k.along(x.words, x.count // 2) as word:
                describe(word, 0, stored)
                describe(word, 1, stored)
                stored.advance(2)
        if x.count % 2:
            describe(x.words.skip(x.count // 2), 0, stored)

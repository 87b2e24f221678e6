"""Whether a reading is like those that a network has learned.

A prediction only notes a few of its inputs. The search waits until somebody asks for its result.
"""

from microdelta_firmware.compiler.ir import I32, U8, U16, Expr, Value, View
from microdelta_firmware.compiler.kernel.differences import differences
from microdelta_firmware.compiler.kernel.heads.base import HeadKernel
from microdelta_firmware.compiler.kernel.held import held
from microdelta_firmware.compiler.kernel.request import Operations, Request
from microdelta_firmware.model import familiarity as rule
from microdelta_firmware.model.familiarity import MIDDLE, OPEN, TOP, WORD, Familiarity
from microdelta_firmware.model.precise import PreciseScaling
from udelta import ops

_NONE, _PLAIN, _WILD = range(3)  # what a reading is; _NONE before the first


class FamiliarityKernel:
    """It stands in for the head's `infer` and `accept`, so make it before anything uses them."""

    def __init__(self, head: HeadKernel, known: Familiarity) -> None:
        self._k = k = head.k
        self._head, self._known, self._layers = head, known, head.layers
        self._held = held(head.layers, known.state())
        self._centres = k.constant(U8, known.padded(known.centres).ravel())
        self._radii = k.constant(U16, known.radii.ravel())
        self._present, self._last, self._group = (k.scratch(I32, 1) for _ in range(3))
        # The last prediction's signature, and then a lesson's.
        self._signatures = k.scratch(U8, known.width * (1 + head.layers.network.learns))
        # A precise scaling's ends are wild already, so `_infer` looks for values that lie at them.
        self._scans = isinstance(head.layers.network.inputs, PreciseScaling)
        self._plain_infer, head.infer = head.infer, k.function(self._infer)
        self._plain_accept = head.accept
        head.accept = self._accept  # type: ignore[method-assign]
        head.accept_passes_forward = known.sums > 0
        self._saturate = k.function(self._describe_saturate, 3, separate=True)
        self._knows = k.function(self._describe_knows, 2, separate=True)
        self._familiar = k.function(self._describe_familiar)
        self._learn = k.function(self._describe_learn, separate=True)

    def begin_row(self) -> None:
        """The first layer's Scaler calls this and the next."""
        if not self._scans:
            self._present[0] = _PLAIN

    def saturate(self, column: Expr, counts: Expr, span: Expr) -> None:
        """`counts` are outside 0..span."""
        if not self._scans:
            self._saturate(column, counts, span)  # apart, to leave the loop its registers

    def _describe_saturate(self, column: Expr, counts: Expr, span: Expr) -> None:
        k, above = self._k, self._k.let(counts > 0)
        size = k.select(above, counts - span, -counts)
        with k.when(size >> self._held["familiar_reach"][2 * column + above]):
            self._present[0] = _WILD

    def around(self, operations: Operations) -> Operations:
        """The model's operations, with those that ask this too."""
        k, sure = self._k, operations.get(ops.CONFIDENCE, lambda _: ops.ONE)

        def confidence(request: Request) -> Expr | int | None:
            with k.when(self._familiar().eq(0)):
                k.give(0)
            return sure(request)

        return operations | {ops.CONFIDENCE: confidence, ops.FAMILIAR: lambda _: self._familiar()}

    def _accept(self, label: Expr) -> None:
        self._plain_accept(label)
        self._learn()

    def _infer(self) -> Value:
        k, known, x = self._k, self._known, self._layers.x
        self._note_inputs(self._signatures)
        if self._scans:
            self._present[0] = _PLAIN
            with k.each(x.count) as column:
                with k.when(x.is_saturated(column), seldom=True):
                    with k.when(self._held["familiar_reach"][2 * column + (x[column] > 0)].eq(0)):
                        self._present[0] = _WILD
        self._last[0] = self._present[0]
        result = self._plain_infer()
        if known.sums:
            self._group[0] = result
        return result

    def _note_inputs(self, signature: View) -> None:
        known, x = self._known, self._layers.x
        fits = x.low >> known.input_shift >= -MIDDLE and x.high >> known.input_shift <= TOP - MIDDLE
        for place, column in enumerate(known.columns.tolist(), known.first_input):
            value = (x[column] >> known.input_shift) + MIDDLE
            signature[place] = value if fits else self._k.clip(value, 0, TOP)

    def _note_sums(self, signature: View, sums: View, winner: Expr) -> None:
        k, known = self._k, self._known
        if known.sums:
            top = k.let(sums[winner] - known.sum_middle)
            with k.each(known.sums) as row:
                shifted = (top - sums[row]) >> known.sum_shift
                value = k.clip(shifted, -rule.SUM_REACH, rule.SUM_REACH) * known.sum_gain
                signature[row] = k.clip((value >> rule.SUM_GAIN_BITS) + MIDDLE, 0, TOP)

    def _describe_knows(self, start: Expr, group: Expr) -> Value:
        """1 if some prototype knows the signature that starts there."""
        k, known = self._k, self._known
        signature, (groups, size) = k.cursor(self._signatures, start), known.radii.shape
        first, input_words = known.first_input, (known.width - known.first_input) // WORD
        if size:
            with k.when(group < groups):
                centre = k.cursor(self._centres, group * (size * known.width))
                with k.along(k.cursor(self._radii, group * size), size) as radius:
                    distance = differences(k, signature, centre, known.width // WORD)
                    with k.when(distance <= radius[0]), k.when(radius[0]):
                        k.give(1)
                    centre.advance(known.width)
                    k.pin(centre)  # or LLVM writes the loop out
        if known.taught:
            taught, used = self._held["familiar_taught"], self._held["familiar_used"]
            with k.along(taught, used[0], known.width) as other:
                apart = differences(k, signature.skip(first), other.skip(first), input_words)
                if known.same_radius:
                    with k.when(apart <= known.same_radius):
                        k.give(1)
                whole = apart + differences(k, signature, other, first // WORD)
                with k.when(whole <= known.taught_radius):
                    k.give(1)
        return 0

    def _describe_familiar(self) -> Value:
        k = self._k
        with k.when(self._last[0].ne(_PLAIN)):
            k.give(k.select(self._last[0].eq(_NONE), 1, 0))
        self._note_sums(self._signatures, self._head.sums, self._group[0])
        return self._knows(0, self._group[0])

    def _describe_learn(self) -> None:
        k, known, layers, x = self._k, self._known, self._layers, self._layers.x
        lesson, group = self._signatures.skip(known.width), k.let(0)
        with k.each(x.count) as column:
            with k.when(x.is_saturated(column), seldom=True):
                self._held["familiar_reach"][2 * column + (x[column] > 0)] = OPEN
        self._note_inputs(lesson)
        if known.sums:
            layers.forward()
            with k.each(layers.outputs) as row, k.when(layers.sums[row] > layers.sums[group]):
                group.set(row)
            self._note_sums(lesson, layers.sums, group)
        if known.taught:
            with k.when(self._knows(known.width, group)):
                k.give()
            used, turn = self._held["familiar_used"], self._held["familiar_next"]
            centre = k.cursor(self._held["familiar_taught"], turn[0] * known.width)
            with k.each(known.width) as index:
                centre[index] = lesson[index]
            used[0] = k.maximum(used[0], turn[0] + 1)
            turn[0] = k.select(turn[0] + 1 < known.taught, turn[0] + 1, 0)
